-- Finds where each batch from `first` to `last` ends, and which runs only happened to come while it stood still after a
-- failure.
--
-- Takes: candidate, lineage, opener, run
-- Gives: troubled_candidate: one candidate of a batch in which not all succeeded, with its highest ancestor there.
-- Gives: top_attempt: one of those highest ancestors, as an attempt at its package and item.
-- Gives: batch_end: one batch, with the end that its last package gives it, if any.
-- Gives: bystander: one run that is no part of the batch that it came in.

-- What starts within this time of a batch's work carries that work on.
CREATE OR REPLACE MACRO handover() AS INTERVAL 5 MINUTE;

-- The highest ancestor's outcome counts for all below it.
CREATE OR REPLACE TABLE troubled_candidate AS
WITH doubtful AS MATERIALIZED (
    FROM candidate WHERE NOT is_one_run AND batch_id IN (
        SELECT batch_id FROM candidate WHERE status NOT IN ('Succeeded', 'Skipped')
        UNION ALL SELECT opener.batch_id FROM opener JOIN run ON run.run_id = opener.parent_id WHERE has_failed(run.status))
)
SELECT own.batch_id, own.run_id, arg_max(ancestor_id, depth) AS top_id
FROM doubtful own JOIN lineage USING (run_id) JOIN doubtful above ON above.run_id = ancestor_id AND above.batch_id = own.batch_id
GROUP BY ALL;

-- `retried` is when the next attempt began. A run that was skipped attempts nothing.
CREATE OR REPLACE TABLE top_attempt AS
SELECT candidate.*,
    lead(CASE WHEN run.status <> 'Skipped' THEN run.first_seen END IGNORE NULLS) OVER same_work AS retried,
    count(*) FILTER (run.status = 'Succeeded') OVER earlier > 0 AS is_repeat,
    count(*) FILTER (has_failed(run.status)) OVER earlier > 0 AS follows_failure
FROM candidate SEMI JOIN (FROM troubled_candidate WHERE run_id = top_id) USING (batch_id, run_id) JOIN run USING (run_id)
WINDOW same_work AS (PARTITION BY candidate.batch_id, package_key, item_key, site_id ORDER BY run.start_order),
    earlier AS (same_work ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

CREATE OR REPLACE TABLE batch_end AS
WITH skipped_after_failure AS (
    -- Some frameworks skip all that follows a failure. A last package that is skipped so closes nothing.
    SELECT last.batch_id, last.run_id
    FROM (FROM candidate WHERE is_last_package AND status = 'Skipped') last
    SEMI JOIN (FROM top_attempt WHERE status NOT IN ('Succeeded', 'Skipped')) undone
        ON undone.batch_id = last.batch_id AND undone.first_seen <= last.first_seen
        AND coalesce(undone.retried > last.first_seen, true)
), total AS (
    SELECT batch_id, max(last_seen) AS last_candidate,
        min(last_seen) FILTER (is_last_package AND status IN ('Succeeded', 'Skipped')
            AND skipped_after_failure.run_id IS NULL) AS closed
    FROM candidate LEFT JOIN skipped_after_failure USING (batch_id, run_id) GROUP BY batch_id
)
SELECT batch_id, last_candidate,
    CASE WHEN is_one_run THEN end_utc WHEN status IN ('Succeeded', 'Skipped') AND closed IS NOT NULL
        THEN greatest(closed, end_utc) END
        AS closed
FROM opener JOIN total USING (batch_id);

CREATE OR REPLACE TABLE bystander AS
WITH stop AS (
    -- From a failure to its next attempt. One that the batch went past to its end stopped nothing.
    SELECT batch_id, top_attempt.last_seen AS stopped, coalesce(retried, TIMESTAMP '9999-01-01') AS resumed
    FROM top_attempt JOIN batch_end USING (batch_id) WHERE has_failed(status) AND (closed IS NULL OR retried < closed)
    UNION ALL
    SELECT opener.batch_id, caller.last_seen, TIMESTAMP '9999-01-01'
    FROM opener JOIN batch_end USING (batch_id) JOIN run caller ON caller.run_id = opener.parent_id
    WHERE has_failed(caller.status) AND closed IS NULL
), standstill AS (
    SELECT batch_id, stopped, max(max(resumed)) OVER (PARTITION BY batch_id ORDER BY stopped) AS resumed
    FROM stop GROUP BY batch_id, stopped
), judged AS MATERIALIZED (
    -- The batch's own: what came while nothing stood still, what the configuration names, and a second attempt.
    SELECT top_attempt.*, (first_seen < resumed) IS NOT TRUE OR is_linked OR is_included IS TRUE
        OR (follows_failure AND NOT is_repeat) AS is_own
    FROM top_attempt ASOF LEFT JOIN standstill ON standstill.batch_id = top_attempt.batch_id AND first_seen >= stopped
), numbered AS (
    -- Runs that follow each other closely are one stretch of work. A package that repeats by the clock would join them
    -- all up, and is left out.
    SELECT *, count_if(is_after_pause) OVER (PARTITION BY batch_id ORDER BY start_order) AS stretch
    FROM (
        SELECT *, coalesce(first_seen > handover() + max(last_seen) OVER (
            PARTITION BY batch_id ORDER BY start_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), true) AS is_after_pause
        FROM judged WHERE is_own OR NOT is_repeat
    )
), own_stretch AS (
    SELECT batch_id, min(first_seen) AS began, max(last_seen) AS ended FROM numbered GROUP BY batch_id, stretch
    HAVING bool_or(is_own)
), outside AS (
    SELECT batch_id, run_id AS top_id FROM judged
    WHERE NOT is_own AND NOT EXISTS (
        FROM own_stretch WHERE own_stretch.batch_id = judged.batch_id AND first_seen <= ended AND last_seen >= began - handover())
)
SELECT batch_id, run_id FROM troubled_candidate SEMI JOIN outside USING (batch_id, top_id);
