-- Takes the batches of a source that has its own.
--
-- Takes: rule, run, source_batch
-- Gives: member: one run that is in a batch.
-- Gives: found_batch: one batch.

CREATE OR REPLACE TABLE member AS
SELECT run_id, batch_id FROM run SEMI JOIN source_batch USING (batch_id);

CREATE OR REPLACE TABLE found_batch AS
WITH seen AS (
    SELECT own.* REPLACE (
        renamed(name) AS name,
        coalesce(start_utc, first_seen, members.first_run, end_utc) AS first_seen,
        greatest(start_utc, end_utc, first_seen, own.last_seen, members.last_run) AS last_seen)
    FROM source_batch own
    LEFT JOIN (SELECT batch_id, min(first_seen) AS first_run, max(last_seen) AS last_run FROM run GROUP BY batch_id)
        members USING (batch_id)
), settled AS (
    SELECT * REPLACE (coalesce(status, status_with_no_end(last_seen)) AS status) FROM seen
)
SELECT batch_id, rule_id, coalesce(rule.phase, name) AS phase, start_utc, end_utc, first_seen, status,
    open_until(status, last_seen, is_provisional) AS open_until
FROM settled
LEFT JOIN rule ON job_name = plain_name(name)
QUALIFY row_number() OVER (PARTITION BY batch_id ORDER BY rule_id) = 1;
