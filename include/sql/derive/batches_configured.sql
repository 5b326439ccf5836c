-- Forms the batches from `first` to `last`.
--
-- Takes: batch_end, candidate, opener, run, top_attempt, troubled_candidate, $abandon_after
-- Changes: bystander
-- Gives: member: one run that is in a batch.
-- Gives: found_batch: one batch.

-- More bystanders. A batch that its own work has stopped takes no package that the batches of the day before did without.
-- A window holds abandon_after and two hours before a batch, so looking further back would depend on the slicing.
INSERT INTO bystander
WITH unclosed AS MATERIALIZED (
    FROM opener SEMI JOIN (FROM batch_end WHERE closed IS NULL) USING (batch_id) SEMI JOIN troubled_candidate USING (batch_id)
), comparable AS (
    -- The batches to compare with. Where none of them got to its end, the ones that stopped still show which work is not
    -- the batch's.
    SELECT own.batch_id, earlier.batch_id AS comparable_id, closed
    FROM unclosed own JOIN opener earlier USING (rule_id, site_id) JOIN batch_end ON batch_end.batch_id = earlier.batch_id
    WHERE earlier.first_seen >= own.first_seen - getvariable('abandon_after') - INTERVAL 1 HOUR
        AND coalesce(
            closed <= own.first_seen,
            earlier.start_order < own.start_order AND earlier.batch_id IN (SELECT batch_id FROM unclosed))
    QUALIFY closed IS NOT NULL OR count(closed) OVER (PARTITION BY own.batch_id) = 0
), seen AS MATERIALIZED (
    -- What goes on hour after hour once the batch has ended or stopped keeps a timetable of its own.
    SELECT batch_id, package_key, bool_and(is_after) OR count(DISTINCT hour) FILTER (is_after) >= 6 AS has_own_timetable
    FROM (
        SELECT comparable.batch_id, package_key, date_trunc('hour', run.first_seen) AS hour,
            coalesce(run.first_seen > closed, bystander.run_id IS NOT NULL) AS is_after
        FROM comparable JOIN candidate ON candidate.batch_id = comparable_id JOIN run USING (run_id)
        LEFT JOIN bystander ON bystander.batch_id = comparable_id AND bystander.run_id = run.run_id
    )
    GROUP BY batch_id, package_key
), judged AS MATERIALIZED (
    SELECT top_attempt.batch_id, top_attempt.run_id, has_failed(top_attempt.status) AND retried IS NULL AS failure_stands,
        is_linked OR is_included IS TRUE OR has_own_timetable IS FALSE OR (run.parent_id = unclosed.parent_id) IS TRUE AS is_own,
        NOT is_own AND has_own_timetable IS TRUE AS is_foreign
    FROM top_attempt SEMI JOIN comparable USING (batch_id) ANTI JOIN bystander USING (batch_id, run_id)
    JOIN unclosed USING (batch_id) JOIN run ON run.run_id = top_attempt.run_id
    LEFT JOIN seen ON seen.batch_id = top_attempt.batch_id AND seen.package_key = run.package_key
), stopped AS (
    -- New packages may be its own if one of them stopped it, or if the batches before did not get far enough to tell.
    SELECT batch_id, bool_or(is_own) AND batch_id IN (SELECT batch_id FROM comparable WHERE closed IS NOT NULL) AS takes_no_new
    FROM (
        SELECT batch_id, is_own FROM judged WHERE failure_stands AND NOT is_foreign
        UNION ALL
        SELECT unclosed.batch_id, true
        FROM unclosed JOIN run caller ON caller.run_id = unclosed.parent_id WHERE has_failed(caller.status)
    ) GROUP BY batch_id
)
SELECT batch_id, run_id FROM troubled_candidate SEMI JOIN (
    SELECT batch_id, run_id AS top_id FROM judged JOIN stopped USING (batch_id) WHERE is_foreign OR (takes_no_new AND NOT is_own)
) USING (batch_id, top_id);

-- Of several open batches a run joins one at its own site: the one whose `members` name it, else the latest to open.
CREATE OR REPLACE TABLE member AS
SELECT run_id, arg_max(batch_id, (is_at_home, is_linked OR is_included IS TRUE, opened, -rule_id)) AS batch_id
FROM candidate JOIN batch_end USING (batch_id) ANTI JOIN bystander USING (batch_id, run_id)
WHERE closed IS NULL OR first_seen < closed OR last_seen <= closed OR (is_one_run AND is_linked)
GROUP BY run_id;

CREATE OR REPLACE TABLE found_batch AS
WITH unfinished AS MATERIALIZED (
    -- The members of batches that their last package has not closed.
    SELECT own.batch_id, run_id, parent_id, package_key, item_key, site_id, start_order, status, end_utc
    FROM run JOIN (FROM member SEMI JOIN (FROM batch_end WHERE closed IS NULL) USING (batch_id)) own USING (run_id)
    WHERE status <> 'Skipped'
), attempt AS (
    -- The latest run of each package and item in the batch. A parent's outcome counts for its children.
    SELECT batch_id, status, start_order
    FROM unfinished own ANTI JOIN unfinished parent ON parent.run_id = own.parent_id AND parent.batch_id = own.batch_id
    QUALIFY start_order = max(start_order) OVER (PARTITION BY batch_id, package_key, item_key, site_id)
), stopper AS (
    SELECT batch_id, arg_max(status, (status = 'Running', start_order)) AS stopped_as
    FROM attempt WHERE status <> 'Succeeded' GROUP BY batch_id
), last_end AS (
    SELECT batch_id, max(end_utc) AS last_end FROM unfinished GROUP BY batch_id
), caller AS (
    -- A master that calls `first` is outside the batch, and can still be what stops it.
    SELECT opener.batch_id, run.status AS caller_status, run.open_until AS caller_open_until
    FROM run JOIN opener ON run.run_id = opener.parent_id
), settled AS (
    SELECT *, CASE
        WHEN is_one_run THEN status
        WHEN closed IS NOT NULL THEN 'Succeeded'
        WHEN stopped_as IS NOT NULL THEN stopped_as
        WHEN caller_status IN ('Failed', 'Cancelled') THEN caller_status
        WHEN is_superseded THEN 'Abandoned'
        ELSE status_with_no_end(last_candidate)
    END AS outcome
    FROM opener JOIN batch_end USING (batch_id) LEFT JOIN stopper USING (batch_id) LEFT JOIN last_end USING (batch_id)
    LEFT JOIN caller USING (batch_id)
)
SELECT batch_id, rule_id, phase, start_utc, first_seen, outcome AS status,
    CASE WHEN is_one_run OR outcome = 'Succeeded' THEN closed WHEN outcome IN ('Failed', 'Cancelled') THEN last_end END
        AS end_utc,
    CASE
        WHEN is_one_run THEN open_until
        WHEN closed IS NOT NULL THEN closed
        ELSE greatest(open_until(outcome, last_candidate, true), caller_open_until)
    END AS open_until
FROM settled;
