-- A workflow run is a package run, and its sessions are its tasks.
--
-- Takes: session, $are_sites, $excluded_folders, $included_folders
-- Changes: source_notice, source_run, source_task
-- Gives: source_error: one session's error, or its workflow's.
-- Gives: source_text: one name or error of a session.

CREATE OR REPLACE MACRO code_word(code) AS coalesce([
    'Succeeded', 'Disabled', 'Failed', 'Stopped', 'Aborted', 'Running', 'Suspending', 'Suspended', 'Stopping',
    'Aborting', 'Waiting', 'Scheduled', 'Unscheduled', 'Unknown', 'Terminated'][CASE WHEN code > 0 THEN code END],
    code::VARCHAR, 'NULL');

CREATE OR REPLACE MACRO code_status(code) AS CASE
    WHEN code = 1 THEN 'Succeeded'
    WHEN code = 2 THEN 'Skipped'
    WHEN code IN (3, 15) THEN 'Failed'
    WHEN code IN (4, 5) THEN 'Cancelled'
    WHEN code BETWEEN 6 AND 11 THEN 'Running'
END;

CREATE OR REPLACE TEMP VIEW source_error AS
SELECT error_key(error) AS error_key, error AS text FROM session
UNION ALL SELECT error_key(workflow_error), workflow_error FROM session;

CREATE OR REPLACE TEMP VIEW keyed_session AS
SELECT * REPLACE (known_count(rows_written) AS rows_written, known_count(rows_read) AS rows_read,
        known_count(rows_failed) AS rows_failed, error_key(workflow_error) AS workflow_error),
    hash(row_id, folder, workflow, row_time) AS run_ref, error_key(error) AS error_key,
    -- The row of a workflow that failed before its first session holds no later attempt back.
    session IS NULL AND code IS NULL AS is_workflows_own,
    CASE WHEN is_workflows_own THEN 'Succeeded' ELSE code_status(code) END AS status
FROM session
WHERE regexp_full_match(plain_name(renamed(folder)), getvariable('included_folders')::VARCHAR) IS NOT FALSE
    AND regexp_full_match(plain_name(renamed(folder)), getvariable('excluded_folders')::VARCHAR) IS NOT TRUE;

CREATE OR REPLACE TEMP VIEW timed_session AS FROM steps_in_utc(keyed_session);

-- Grain: one workflow run. The session that started last holds the latest word on its workflow.
CREATE OR REPLACE TABLE workflow_run AS
WITH total AS (
    SELECT run_ref, row_id, workflow, folder, run_key(concat(row_id, '|', folder, '|', workflow, '|', row_time)) AS run_id,
        worst_status(status) AS sessions_status,
        min(start_utc) AS first_start, max(end_utc) AS last_end, max(greatest(start_utc, end_utc)) AS last_seen,
        arg_max_null(code, (status IS DISTINCT FROM 'Skipped', status IS DISTINCT FROM 'Succeeded', status IS NOT NULL,
            status = 'Running', start_utc, code)) AS session_code,
        unnest(arg_max({workflow_code: workflow_code, workflow_started: workflow_started,
            workflow_ended: workflow_ended, workflow_error: workflow_error, version: version, computer: computer,
            operator: operator}, (started, workflow_ended IS NOT NULL, workflow_ended))),
        sum(rows_written)::BIGINT AS rows_written, sum(rows_read)::BIGINT AS rows_read,
        sum(rows_failed)::BIGINT AS rows_failed,
        arg_min(error_key, (status = 'Succeeded', start_utc, error_key)) AS session_error
    FROM timed_session
    GROUP BY run_ref, row_id, workflow, folder, row_time
), judged AS (
    -- By default a failed session does not fail its workflow, but the load is not whole.
    SELECT *, CASE
        WHEN workflow_code IS NULL THEN sessions_status
        WHEN workflow_code = 1 AND sessions_status IS DISTINCT FROM 'Running' THEN sessions_status
        ELSE code_status(workflow_code)
    END AS logged_status
    FROM total
)
SELECT *, unless_stale(logged_status, last_seen) AS status FROM judged;

INSERT INTO source_run BY NAME
SELECT run_id, row_id AS log_order, coalesce(workflow, 'Unknown') AS name, folder,
    CASE WHEN getvariable('are_sites') AND folder IS NOT NULL THEN '' END AS project, project AS environment,
    row_id::VARCHAR AS execution_id, least(first_start, to_utc(workflow_started)) AS start_utc,
    CASE WHEN logged_status IS DISTINCT FROM 'Running' THEN greatest(last_end, end_to_utc(workflow_ended, last_seen)) END
        AS end_utc,
    last_seen, status, code_word(coalesce(workflow_code, session_code)) AS source_status,
    rows_written, rows_read, rows_failed, version, computer, operator,
    coalesce(session_error, workflow_error) AS error_key
FROM workflow_run;

INSERT INTO source_task BY NAME
SELECT run_id, coalesce(nullif(trim(instance), ''), session, 'Unknown') AS name, 'Session' AS type,
    start_utc, end_utc,
    CASE
        -- A session cannot outlive its workflow, and one with no outcome must not take a success from it.
        WHEN coalesce(own.status, 'Running') <> 'Running' THEN own.status
        WHEN workflow_run.status <> 'Running' THEN 'Abandoned'
    END AS status,
    own.rows_written, own.rows_read, own.rows_failed, error_key
FROM timed_session own JOIN workflow_run USING (run_ref)
WHERE NOT is_workflows_own;

INSERT INTO source_notice
SELECT DISTINCT format('RUN_STATUS_CODE {} is no known outcome. Runs with it are kept, and never count as a success.',
    coalesce(code::VARCHAR, 'NULL'))
FROM (SELECT code FROM keyed_session WHERE NOT is_workflows_own
    UNION SELECT workflow_code FROM workflow_run WHERE workflow_code IS NOT NULL)
WHERE code_status(code) IS NULL;

CREATE OR REPLACE TEMP VIEW source_text AS
SELECT run_id, unnest([own.folder, session, mapping, own.error]) AS text FROM keyed_session own JOIN workflow_run USING (run_ref);
