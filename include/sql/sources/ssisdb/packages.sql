-- Finds the package that each executable belongs to, and the package runs that have ended.
--
-- An execution's own package is its entry. A package's root is its own execution_path, with which those of its tasks
-- begin. `outcome` is the catalog's execution_result: 0 success, 1 failure, 2 completion, 3 cancelled.
--
-- Takes: execution, statistic, vanished, $excluded_sites, $included_sites
-- Gives: entry_run: one execution that `folders` picks.
-- Gives: rooted_statistic: one statistics row, with its package and root.
-- Gives: package_end: one package run that has ended.
-- Gives: reused_root: one root that serves several runs in an execution, one after another or side by side.
-- Gives: task_run_end: one task under a reused root, with its run.
-- Gives: execution_key(), result_status(), without_extension(), names_of_site()
-- Returns: one row: whether any root is reused.

-- Ids start again in a rebuilt catalog, so an execution is its id and the time it was created.
CREATE OR REPLACE MACRO execution_key(row_id, row_time) AS hash(row_id, row_time);

CREATE OR REPLACE MACRO result_status(outcome) AS
    CASE outcome WHEN 0 THEN 'Succeeded' WHEN 1 THEN 'Failed' WHEN 2 THEN 'Succeeded' WHEN 3 THEN 'Cancelled' END;

CREATE OR REPLACE MACRO without_extension(package) AS regexp_replace(non_blank(package), '(?i)\.dtsx$', '');
CREATE OR REPLACE MACRO count_of(part, text) AS len(string_split(text, part)) - 1;

CREATE OR REPLACE MACRO names_of_site(folder, project, environment) AS
    [renamed(folder), renamed(folder) || '/' || renamed(project), renamed(environment)];

-- Grain: one site (a folder, project and environment) that `folders` picks.
CREATE OR REPLACE TABLE picked_site AS
SELECT hash(folder, project, environment) AS site_id
FROM (
    SELECT *, unnest(names_of_site(folder, project, environment)) AS name
    FROM (SELECT DISTINCT folder, project, environment FROM execution)
)
GROUP BY site_id
HAVING (getvariable('included_sites') IS NULL
        OR bool_or(regexp_full_match(plain_name(name), getvariable('included_sites')::VARCHAR)))
    AND bool_or(regexp_full_match(plain_name(name), getvariable('excluded_sites')::VARCHAR)) IS NOT TRUE;

CREATE OR REPLACE TABLE entry_run AS
SELECT execution.*, execution_key(row_id, row_time) AS exec,
    run_key(concat(row_id, '|', epoch_us(row_time))) AS run_id, plain_name(package) AS plain_package,
    vanished.row_id IS NOT NULL AS has_vanished
FROM execution LEFT JOIN vanished USING (row_id, row_time)
WHERE hash(folder, project, environment) IN (FROM picked_site);

-- Grain: one path at which an executable has run. Its execution_path is its package's root, followed by as many levels as
-- its package_path has below \Package.
CREATE OR REPLACE TABLE executable_path AS
WITH counted AS (
    SELECT *,
        -- An event handler that the execution_path does not attach to its owner's name is a level of its own.
        count_of('\', trim(package_path, '\'))
            + greatest(count_of('.EventHandlers[', package_path) - count_of('.EventHandlers[', execution_path), 0)
            AS levels
    FROM (SELECT DISTINCT package, package_path, execution_path FROM statistic)
)
SELECT hash(package, package_path, execution_path) AS path_id, package, plain_name(package) AS plain_package,
    levels = 0 AND NOT contains(package_path, '.EventHandlers[') AS is_package,
    regexp_replace(
        array_to_string(string_split(execution_path, '\')[:-levels - 1], '\'), '\.EventHandlers\[[^\\]*$', ''
    ) AS root_path,
    hash(plain_package, root_path) AS root, contains(package_path, '.EventHandlers[') AS in_handler
FROM counted;

CREATE OR REPLACE TEMP VIEW rooted_statistic AS
SELECT statistic.*, execution_key(row_id, row_time) AS exec,
    hash(row_id, row_time, statistics_id) >> 1 AS task_id,  -- halved, to fit a BIGINT
    plain_package, coalesce(is_package, false) AS is_package, root_path, root, path_id, in_handler
FROM statistic JOIN executable_path ON path_id = hash(statistic.package, package_path, execution_path);

CREATE OR REPLACE TABLE package_end AS
SELECT exec, root, root_path, rooted_statistic.package, executable_guid, outcome, statistics_id, task_id,
    rooted_statistic.start_utc, rooted_statistic.end_utc,
    rooted_statistic.plain_package = entry_run.plain_package AND count_of('\', ltrim(root_path, '\')) = 0 AS is_entry
FROM rooted_statistic JOIN entry_run USING (exec)
WHERE is_package;

-- A run has each path once, as the path holds a loop's iteration. Only an event handler can come again.
CREATE OR REPLACE TABLE reused_root AS
SELECT DISTINCT exec, root
FROM (SELECT exec, root FROM rooted_statistic WHERE NOT in_handler GROUP BY exec, root, path_id HAVING count(*) > 1)
ANTI JOIN (FROM package_end WHERE is_entry) USING (exec, root);

-- reused.sql replaces this table.
CREATE OR REPLACE TABLE task_run_end (task_id UBIGINT, end_id UBIGINT, open_run_number BIGINT);

SELECT EXISTS (FROM reused_root);
