-- Adds up the members of each batch.
--
-- Takes: found_batch, member, rule, run, $source
-- Gives: batch: one batch, with what its members add up to.

CREATE OR REPLACE TABLE batch AS
WITH part AS MATERIALIZED (
    SELECT member.batch_id, start_order, first_seen, last_seen, open_until, rows_written, rows_read, rows_failed,
        has_failed(status) AS has_failed, status = 'Skipped' AS is_skipped
    FROM run JOIN member USING (run_id)
), total AS (
    SELECT batch_id, count_if(has_failed)::BIGINT AS failed_runs, max(open_until) AS members_open_until,
        bool_and(is_skipped) AS is_all_skipped,
        sum(rows_written)::BIGINT AS rows_written, sum(rows_read)::BIGINT AS rows_read, sum(rows_failed)::BIGINT AS rows_failed
    FROM part GROUP BY batch_id
), work AS (
    -- Each member's time inside the batch, less what earlier members already cover.
    SELECT batch_id, sum(greatest(
        epoch_us(least(last_seen, end_utc)) - epoch_us(greatest(own.first_seen, found_batch.first_seen, covered)), 0
    )) / 1e6 AS working_sec
    FROM (
        SELECT batch_id, first_seen, last_seen, max(last_seen) OVER (
            PARTITION BY batch_id ORDER BY start_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered
        FROM part
    ) own JOIN found_batch USING (batch_id)
    GROUP BY batch_id
)
SELECT found_batch.* REPLACE (
        left(found_batch.phase, 200) AS phase, greatest(open_until, members_open_until) AS open_until,
        CASE WHEN status = 'Succeeded' AND is_all_skipped THEN 'Skipped' ELSE status END AS status),
    coalesce(rule.system, getvariable('source')) AS system,
    working_sec, coalesce(failed_runs, 0) AS failed_runs, rows_written, rows_read, rows_failed
FROM found_batch LEFT JOIN total USING (batch_id) LEFT JOIN work USING (batch_id) LEFT JOIN rule USING (rule_id);
