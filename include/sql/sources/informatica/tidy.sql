-- Grain: one session that started, failed or was disabled. Its row_time is its workflow run's start, so that a run is
-- always derived whole. code_word() in shape.sql names the codes.
-- Takes: fetched
WITH typed AS (
    SELECT row_id::BIGINT AS row_id, workflow, folder, worklet_run_id, instance_id,
        session_name AS session, instance_name AS instance, mapping_name AS mapping,
        version_number::BIGINT AS version, server_name AS computer, user_name AS operator,
        fetched.code::BIGINT AS code, fetched.workflow_code::BIGINT AS workflow_code,
        -- What was disabled, or failed before it could start, is placed at its end, or else at its workflow's start.
        CASE WHEN fetched.started::TIMESTAMP > '1980-01-01' THEN fetched.started::TIMESTAMP
            WHEN coalesce(fetched.code::BIGINT, fetched.workflow_code::BIGINT) IN (2, 3, 4, 5, 15)
            THEN greatest(fetched.ended::TIMESTAMP, fetched.workflow_started::TIMESTAMP) END AS started,
        fetched.workflow_started::TIMESTAMP AS workflow_started,
        -- From Running to Waiting, the time in the end's column is no end.
        CASE WHEN fetched.code::BIGINT NOT BETWEEN 6 AND 11 THEN fetched.ended::TIMESTAMP END AS ended,
        CASE WHEN fetched.workflow_code::BIGINT NOT BETWEEN 6 AND 11 THEN fetched.workflow_ended::TIMESTAMP END
            AS workflow_ended,
        rows_written, rows_failed, rows_read,
        -- A clean session has a message too, which says that there were no errors. So can one that failed late.
        CASE WHEN fetched.code::BIGINT IN (3, 4, 5, 14, 15) OR rows_failed::BIGINT > 0 THEN CASE
            WHEN error_text::VARCHAR NOT ILIKE 'no errors encountered%' THEN error_text::VARCHAR
            WHEN last_error::VARCHAR NOT ILIKE 'no errors encountered%' THEN last_error::VARCHAR
        END END AS error,
        CASE WHEN fetched.workflow_code::BIGINT <> 1 THEN fetched.workflow_error END AS workflow_error
    FROM fetched
)
SELECT *, min(least(started, workflow_started)) OVER workflow_run AS row_time,
    bool_and(coalesce(code IN (1, 2) AND coalesce(workflow_code, 1) = 1, false)) OVER workflow_run AS run_succeeded,
    -- Where a release has no instance ids, this tells apart two uses of one session.
    row_number() OVER (
        PARTITION BY row_id, workflow, folder, worklet_run_id, instance_id, session ORDER BY started, ended) AS occurrence
FROM typed
-- Scheduled and Unscheduled sessions have yet to run.
WHERE started IS NOT NULL AND coalesce(code, 0) NOT IN (12, 13)
WINDOW workflow_run AS (PARTITION BY row_id, workflow, folder)
