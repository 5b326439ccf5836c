-- Gives each run its status and error, and fills the common shape.
--
-- Takes: caller, child_run, entry_run, execution, measured, message, owned_statistic, package_end, parameter, $item_names
-- Changes: source_activity, source_notice, source_run, source_task
-- Gives: source_error: one error message.

CREATE OR REPLACE MACRO status_word(status) AS CASE WHEN status BETWEEN 1 AND 9 THEN [
    'Created', 'Running', 'Canceled', 'Failed', 'Pending', 'Ended unexpectedly', 'Succeeded', 'Stopping', 'Completed'
][status] ELSE status::VARCHAR END;

-- Grain: one execution. status_word() names its statuses. One that was only created has no outcome, and is given up in
-- time.
CREATE OR REPLACE TABLE entry_outcome AS
SELECT entry_run.*, root.executable_guid,
    CASE
        WHEN status = 7 THEN 'Succeeded'
        WHEN status IN (4, 6) THEN 'Failed'
        WHEN status = 3 THEN 'Cancelled'
        WHEN status IN (2, 5, 8) AND NOT has_vanished THEN 'Running'
        WHEN status = 9 AND entry_run.end_utc IS NOT NULL THEN result_status(root.outcome)
    END AS outcome
FROM entry_run
LEFT JOIN (
    SELECT exec, min(executable_guid) AS executable_guid, max(outcome) AS outcome
    FROM package_end WHERE is_entry GROUP BY exec
) root USING (exec);

-- Grain: one package run.
CREATE OR REPLACE TABLE catalog_run AS
SELECT run_id, exec, NULL::BIGINT AS parent_id, 0::BIGINT AS statistics_id, package, executable_guid,
    start_utc, end_utc, row_time AS first_seen, outcome AS status, status_word(entry_outcome.status) AS source_status
FROM entry_outcome
UNION ALL BY NAME
SELECT child.run_id, exec, coalesce(parent_id, entry.run_id) AS parent_id, statistics_id, child.package,
    child.executable_guid, child.start_utc, child.end_utc, began AS first_seen,
    CASE
        WHEN first_task IS NULL THEN coalesce(result_status(child.outcome), 'Abandoned')
        WHEN entry.outcome IS NULL OR entry.outcome IN ('Running', 'Cancelled') THEN entry.outcome
        WHEN has_failed_task THEN 'Failed'
        ELSE 'Abandoned'
    END AS status,
    CASE WHEN result_status(child.outcome) IS NULL THEN child.outcome::VARCHAR END AS source_status
FROM child_run child JOIN entry_outcome entry USING (exec) LEFT JOIN caller ON caller.run_id = child.run_id;

CREATE OR REPLACE TEMP VIEW logged_cause AS SELECT run_id, task_id, error FROM measured WHERE error IS NOT NULL;

-- Grain: one task in a failed run, or one executable with an error. An event handler runs as part of its task.
CREATE OR REPLACE TABLE error_task AS
WITH task AS MATERIALIZED (
    FROM owned_statistic SEMI JOIN (FROM catalog_run WHERE status = 'Failed') USING (run_id)
    WHERE NOT is_package AND NOT contains(package_path, '.EventHandlers[')
), failure AS (
    SELECT *, array_to_string(parts[:unnest(range(2, len(parts) + 1))], '\') AS around_path
    FROM (SELECT *, string_split(package_path, '\') AS parts
        FROM task WHERE outcome = 1 OR task_id IN (SELECT task_id FROM logged_cause))
), contained AS (
    -- It succeeded all the same, or a container around it did.
    SELECT failure.task_id FROM failure ASOF JOIN task around
        ON around.run_id = failure.run_id AND around.package_path = around_path AND around.start_utc <= failure.start_utc
    WHERE result_status(around.outcome) = 'Succeeded' AND around.end_utc >= failure.end_utc
)
SELECT run_id, package_path AS executable, epoch_us(coalesce(start_utc, error.utc)) AS from_pos,
    epoch_us(coalesce(end_utc, error.utc)) AS to_pos, outcome = 1 OR error IS NOT NULL AS has_failed,
    task_id IN (FROM contained) AS is_contained, error
FROM task FULL JOIN logged_cause USING (run_id, task_id);

-- The catalog logs an error once, so a parent that failed takes its children's.
CREATE OR REPLACE TEMP VIEW error_run AS
SELECT run_id, parent_id, status, epoch_us(first_seen) AS from_pos, epoch_us(end_utc) AS to_pos FROM catalog_run;
CREATE OR REPLACE TABLE run_cause AS SELECT run_id, error.message_key FROM causes_of(error_run, error_task, 1000000);

-- Grain: one task of one run, with the iteration that logged the run's error, else its own likeliest cause.
CREATE OR REPLACE TABLE task_cause AS
SELECT unnest(arg_min({task_id: task_id, message_key: error.message_key},
    (error.message_key IS DISTINCT FROM run_cause.message_key, error)))
FROM owned_statistic JOIN logged_cause USING (run_id, task_id) LEFT JOIN run_cause USING (run_id)
GROUP BY run_id, package_path;

CREATE OR REPLACE TEMP VIEW source_error AS
SELECT message_key_of(message) AS error_key, message AS text FROM message WHERE message_type = 120;

INSERT INTO source_run BY NAME
WITH total AS (
    SELECT run_id, sum(rows_written) AS rows_written, sum(rows_read) AS rows_read FROM measured GROUP BY run_id
), last_row AS (
    SELECT run_id, max(end_utc) AS last_seen FROM owned_statistic GROUP BY run_id
), chosen AS (
    -- Of the parameters that `item` names, the first with a value. The package's goes before the project's.
    SELECT execution_key(row_id, row_time) AS exec, arg_min(item, (choice, -object_type)) AS item
    FROM (SELECT *, list_position(getvariable('item_names')::VARCHAR[], lower(parameter)) AS choice FROM parameter)
    WHERE choice IS NOT NULL AND storable_item(item) IS NOT NULL
    GROUP BY exec
)
SELECT run.run_id, parent_id,
    entry.row_id * 2 + least(run.statistics_id, 1) AS log_order,  -- by execution, and its entry before its children
    coalesce(without_extension(run.package), 'Unknown') AS name,
    TRY_CAST(trim(run.executable_guid, '{}') AS UUID) AS guid,
    coalesce(folder, '') AS folder, coalesce(project, '') AS project, coalesce(environment, '') AS environment, item,
    entry.row_id::VARCHAR AS execution_id, run.start_utc, run.end_utc, run.first_seen,
    CASE WHEN run.end_utc IS NULL THEN last_seen END AS last_seen,
    run.status, source_status, rows_written, rows_read, run_cause.message_key AS error_key,
    project_lsn::VARCHAR AS version, coalesce(non_blank(machine_name), non_blank(server_name)) AS computer,
    non_blank(executed_as_name) AS operator
FROM catalog_run run
JOIN entry_run entry USING (exec)
LEFT JOIN chosen USING (exec)
LEFT JOIN total ON total.run_id = run.run_id
LEFT JOIN run_cause ON run_cause.run_id = run.run_id
LEFT JOIN last_row ON last_row.run_id = run.run_id;

INSERT INTO source_task BY NAME
SELECT owned_statistic.run_id, owned_statistic.task_id, coalesce(non_blank(executable_name), 'Unknown') AS name,
    TRY_CAST(trim(executable_guid, '{}') AS UUID) AS guid, ltrim(package_path, '\') AS path, start_utc, end_utc,
    coalesce(result_status(outcome), 'Abandoned') AS status, rows_written, rows_read, task_cause.message_key AS error_key
FROM owned_statistic LEFT JOIN measured USING (run_id, task_id)
LEFT JOIN task_cause USING (task_id)
WHERE NOT is_package;

-- Folders that are left out still show that time has passed.
INSERT INTO source_activity (execution_id, last_seen) SELECT NULL, max(unless_future(row_time)) FROM execution;

INSERT INTO source_notice
SELECT DISTINCT format('Status {} is not one that the catalog is known to have. Such runs never count as succeeded.', status)
FROM entry_run WHERE status NOT BETWEEN 1 AND 9
UNION ALL
SELECT DISTINCT format('Result {} is not one that the catalog is known to have. Such runs never count as succeeded.', outcome)
FROM owned_statistic WHERE outcome NOT BETWEEN 0 AND 3;
