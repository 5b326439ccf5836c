-- Says which tasks and runs failed.
--
-- Takes: event_name, loose_task, owner, package, parent, span_message
-- Gives: message_summary: one span or loose task whose messages matter, with their times.
-- Gives: outcome: one package run.
-- Gives: run_error: one run with an error.
-- Gives: task_error: one task with an error.
-- Returns: one row: whether the log has errors.

-- The messages matter where a span logged a failure, or lacks a start or an end.
CREATE OR REPLACE TABLE message_summary AS
WITH wanted AS (
    SELECT span_id FROM owner WHERE (is_span OR is_loose(span_id)) AND (start_utc IS NULL OR end_utc IS NULL)
    UNION SELECT span_id FROM span_message WHERE is_failure(kind)
), total AS (
    SELECT coalesce(task_id, span_id) AS task_id, min(utc) AS first_utc, max(utc) AS last_utc,
        bool_or(is_failure(kind)) AS has_failed,
        bool_and(kind = 'OnWarning'::event_kind) AS only_warns
    FROM span_message SEMI JOIN wanted USING (span_id) LEFT JOIN loose_task USING (span_id)
    GROUP BY ALL
)
SELECT total.*, executable, run_id, is_unowned FROM owner JOIN total ON span_id = task_id;

-- Where no datacode gives a run's outcome, any failure or unfinished task in it does.
CREATE OR REPLACE TABLE outcome AS
WITH failure AS (
    SELECT DISTINCT run_id FROM message_summary WHERE has_failed
), cut_short AS (
    -- Some of its tasks have ended, and some have not.
    SELECT run_id FROM owner SEMI JOIN (FROM package WHERE result IS NULL) USING (run_id) WHERE is_span AND NOT is_package
    GROUP BY run_id HAVING count(end_utc) BETWEEN 1 AND count(*) - 1
)
SELECT package.run_id, parent_id, nullif(from_pos, no_start_pos()) AS from_pos, nullif(to_pos, no_end_pos()) AS to_pos,
    failure.run_id IS NOT NULL AS logs_failure, CASE
    WHEN end_utc IS NULL THEN NULL
    WHEN result IN (0, 2) THEN 'Succeeded'
    WHEN result = 3 THEN 'Cancelled'
    WHEN result IS NOT NULL OR logs_failure THEN 'Failed'
    WHEN package.run_id IN (FROM cut_short) THEN 'Cancelled'
    ELSE 'Succeeded'
END AS status
FROM package LEFT JOIN parent USING (run_id) LEFT JOIN failure USING (run_id);

-- errors.sql replaces this table and the next.
CREATE OR REPLACE TABLE run_error (run_id BIGINT, message_key UBIGINT);

CREATE OR REPLACE TABLE task_error (task_id BIGINT, message_key UBIGINT);

SELECT EXISTS (FROM event_name WHERE named_kind = 'OnError');
