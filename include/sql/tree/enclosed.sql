-- Finds the runs that lie inside others in time.
--
-- Takes: run, step_link
-- Gives: orphan: one run with no known parent.
-- Gives: enclosed: a run with no known parent, and a wrapper: a run during which it ran, and that could have started it.
-- Returns: one run whose tasks callers.sql needs.

CREATE OR REPLACE TABLE orphan AS
SELECT * FROM run ANTI JOIN step_link USING (run_key) WHERE logged_parent IS NULL AND NOT is_scheduler;

CREATE OR REPLACE TABLE enclosed AS
WITH wrapper AS (
    -- A log that cuts times down to whole seconds can end before what ran in it.
    SELECT *, started - INTERVAL 2 SECOND AS opens, until + INTERVAL 2 SECOND AS closes,
        omits_parents AND coalesce(rows_written, 0) = 0 AS may_be_master
    FROM run ANTI JOIN step_link ON step_key = run.run_key
    WHERE until > started AND (may_be_master OR is_scheduler OR detail > (SELECT min(detail) FROM orphan))
)
SELECT own.run_key, own.source AS log, own.started, own.ended,
    wrapper.run_key AS wrapper_key, wrapper.source = own.source AS is_same_log,
    own.batch_key = wrapper.batch_key AS is_same_batch,
    -- It began in the wrapper and outlasted it.
    coalesce(own.ended, CASE WHEN own.is_running THEN own.until END) > closes AND NOT wrapper.is_running AS straddles
FROM orphan own JOIN wrapper ON own.started >= opens AND own.started < wrapper.until
WHERE wrapper.is_scheduler OR (own.name <> wrapper.name AND CASE
    WHEN own.source = wrapper.source THEN may_be_master AND own.folder IS NOT DISTINCT FROM wrapper.folder
        AND (wrapper.is_running OR own.started > wrapper.started OR own.ended < wrapper.ended)
    ELSE wrapper.detail > own.detail
END);

SELECT DISTINCT wrapper_key FROM enclosed WHERE is_same_log AND NOT straddles
