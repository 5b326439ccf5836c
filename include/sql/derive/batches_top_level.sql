-- With no `batches`, each top-level run is a batch.
--
-- Takes: lineage, run
-- Gives: member: one run that is in a batch.
-- Gives: found_batch: one batch.

CREATE OR REPLACE TABLE member AS
SELECT run_id, arg_max(ancestor_id, depth) AS batch_id FROM lineage GROUP BY run_id;

CREATE OR REPLACE TABLE found_batch AS
SELECT run_id AS batch_id, NULL::INTEGER AS rule_id,
    phase_at(regexp_replace(trim(name), '(?i)\.dtsx$', ''), namesake_site) AS phase,
    start_utc, end_utc, first_seen, status, open_until
FROM run
WHERE run_id IN (SELECT batch_id FROM member);
