-- Finds the package runs.
--
-- Takes: child_link, event, executable, executable_in_file, host, loose_event, made_up_exec
-- Changes: span
-- Gives: execution_extent: one execution, with its first and last time.
-- Gives: package: one package run.
-- Gives: run_part: one thing that happened inside a package run: a task's span, a message of a task with none, or the
--     copy of a child's start.
-- Gives: shared_parent: one run in a shared execution, with its parent.
-- Gives: shared_owner: one run_part in a shared execution, with its run.
-- Returns: one row: whether any runs share an execution.

-- Validation is left out, as not all of it is read.
CREATE OR REPLACE TABLE execution_extent AS
WITH seen AS (
    SELECT exec, min(first_utc) AS first_utc, max(last_utc) AS last_utc, min(computer) AS computer, min(operator) AS operator
    FROM (
        SELECT exec, host, min(utc) AS first_utc, max(utc) AS last_utc FROM event
        WHERE kind <> 'OnPreValidate'::event_kind AND exec IS NOT NULL GROUP BY exec, host
    ) JOIN host USING (host)
    GROUP BY exec
)
SELECT seen.*, CASE WHEN made_up_exec.exec IS NULL THEN seen.exec ELSE logged_exec END AS logged_exec
FROM seen LEFT JOIN made_up_exec USING (exec);

-- Without PackageStart and PackageEnd, a package is what package files call one, else the span that
-- encloses all others of its execution.
UPDATE span SET is_package = true
WHERE NOT is_package AND executable IN (SELECT executable FROM executable_in_file WHERE is_package);

UPDATE span SET is_package = true
WHERE span_id IN (
    SELECT span_id FROM span
    WHERE exec NOT IN (SELECT exec FROM span WHERE is_package AND exec IS NOT NULL)
    QUALIFY from_pos = min(from_pos) OVER (PARTITION BY exec) AND to_pos = max(to_pos) OVER (PARTITION BY exec)
        AND executable NOT IN (SELECT executable FROM executable_in_file)
);

-- A child with no end cannot outlast a parent that has ended: it reaches to the end of what called it.
UPDATE span SET to_pos = capped.to_pos
FROM (
    SELECT child.span_id, arg_max(around.to_pos, around.from_pos) FILTER (around.end_utc IS NOT NULL) AS to_pos
    FROM span around JOIN (FROM span WHERE is_package AND end_utc IS NULL) child USING (exec)
    WHERE around.from_pos < child.from_pos AND around.to_pos > child.from_pos
        AND (around.end_utc IS NOT NULL OR around.is_package)
    GROUP BY child.span_id
    -- The outermost span around it is a package that has ended.
    HAVING arg_min(around.is_package AND around.end_utc IS NOT NULL, around.from_pos)
) capped
WHERE capped.span_id = span.span_id;

-- Grain: one execution that logged no package. It lasts from its first event to its last.
CREATE OR REPLACE TABLE implied_run AS
WITH implied_event AS (
    FROM event SEMI JOIN (FROM execution_extent ANTI JOIN (SELECT exec FROM span WHERE is_package) USING (exec)) USING (exec)
    WHERE kind <> 'OnPreValidate'::event_kind
), found AS (
    SELECT exec, min(pos) AS from_pos, max(pos) AS to_pos, min(utc) AS start_utc, max(utc) AS end_utc,
        count_if(kind = 'OnPreExecute') > count_if(kind = 'OnPostExecute')
            AND count_if(kind = 'OnPostExecute') > 0 AS has_open_task,
        count_if(is_boundary(kind)) > 0 AS has_tasks
    FROM implied_event
    GROUP BY exec
    -- Warnings, progress and validation alone make no run.
    HAVING bool_or(kind NOT IN ('OnWarning', 'OnProgress') AND NOT (kind = 'ComponentTime' AND measure_text LIKE '% Validate%'))
), file_match AS (
    -- Copies share tasks, so the package is the one file that holds more of the executables than any other.
    SELECT exec, package_name, package_id, count(DISTINCT executable) AS executables
    FROM implied_event JOIN executable_in_file USING (executable)
    GROUP BY ALL
), named AS (
    -- Only a file that comes first, with no tie.
    FROM file_match QUALIFY count(*) OVER (PARTITION BY exec ORDER BY executables DESC) = 1
), failed_validation AS (
    -- A package that fails validation never starts. It is the last to repeat its task's error.
    SELECT exec, arg_min(executable, first_pos) AS executable
    FROM (
        SELECT exec, min(pos) AS first_pos, arg_max(executable, pos) AS executable FROM implied_event
        WHERE kind = 'OnError' AND message_key IS NOT NULL GROUP BY exec, message_key
        HAVING min(implied_event.executable) <> max(implied_event.executable)
    ) SEMI JOIN (FROM found WHERE NOT has_tasks) USING (exec)
    GROUP BY exec
)
SELECT exec, executable, from_pos, to_pos, start_utc, CASE WHEN NOT has_open_task THEN end_utc END AS end_utc,
    coalesce(name, package_name, 'Unknown') AS name, CASE WHEN executable IS NULL THEN package_id ELSE guid END AS guid
FROM found LEFT JOIN named USING (exec) LEFT JOIN failed_validation USING (exec) LEFT JOIN executable USING (executable);

CREATE OR REPLACE TABLE package AS
WITH found AS (
    SELECT span.*, coalesce(name, 'Unknown') AS name, guid FROM span JOIN executable USING (executable) WHERE is_package
    UNION ALL BY NAME
    FROM implied_run
), seen AS MATERIALIZED (
    SELECT *, coalesce(start_utc, first_utc) AS first_seen FROM found JOIN execution_extent USING (exec)
), sharing AS (
    SELECT exec, span_id,
        row_number() OVER (PARTITION BY logged_exec, guid, name, first_seen ORDER BY from_pos, to_pos) AS occurrence,
        lag(to_pos) OVER (PARTITION BY exec, executable ORDER BY from_pos, to_pos) AS earlier_to_pos,
        count(*) OVER (PARTITION BY exec) > 1 OR (exec = logged_exec) IS TRUE AS shares_execution
    FROM seen
    WHERE logged_exec IS NULL OR logged_exec IN (SELECT logged_exec FROM seen GROUP BY logged_exec HAVING count(*) > 1)
)
SELECT seen.*, seen.span_id IS NULL AS lacks_package_events, coalesce(shares_execution, false) AS shares_execution,
    run_key(concat(logged_exec, '|', guid, '|', name, '|', to_local(first_seen), '|', coalesce(occurrence, 1))) AS run_id,
    coalesce(earlier_to_pos, no_start_pos()) AS previous_to_pos
FROM seen LEFT JOIN sharing ON sharing.exec = seen.exec AND sharing.span_id IS NOT DISTINCT FROM seen.span_id;

CREATE OR REPLACE TEMP VIEW run_part AS
SELECT span_id, exec, executable, from_pos, to_pos, true AS is_span, start_utc, end_utc FROM span WHERE NOT is_package
UNION ALL SELECT span_id, exec, executable, pos, pos, false, NULL, NULL FROM loose_event
UNION ALL SELECT DISTINCT link_id(exec, pos), exec, NULL, pos, pos, false, NULL, NULL FROM child_link;

-- sharing.sql fills this table and the next.
CREATE OR REPLACE TABLE shared_parent (run_id BIGINT, parent_id BIGINT);

CREATE OR REPLACE TABLE shared_owner (span_id BIGINT, run_id BIGINT, is_unowned BOOLEAN);

SELECT EXISTS (FROM package WHERE shares_execution);
