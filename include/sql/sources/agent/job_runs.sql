-- Finds the job run of each step. The history has no id for it: a run is its job and its local start. times.sql explains
-- step 0 and run_status.
--
-- Takes: activity, attempt, $abandon_after
-- Gives: step_outcome: one attempt of a step, with the outcome row of its job run, if that has ended.
-- Gives: ended_run: one job run that has ended.
-- Gives: unended_part: a step with no job outcome, or an active run.

CREATE OR REPLACE MACRO job_run_key(job_id, local_start, occurrence) AS
    run_key(concat(job_id, '|', epoch_us(local_start), '|', occurrence));

-- A job's own row starts first and is written last. So a step is of the run that started before it or with it, if that
-- was written after it. Going by time first survives ids that start again; within a repeated hour only the ids count.
CREATE OR REPLACE TABLE step_outcome AS
WITH marked AS (
    SELECT job_id, row_id, row_time, step_id, run_status, start_utc, end_utc,
        coalesce(repeated_hour(row_time), row_time) AS moment,
        CASE WHEN step_id = 0 THEN {id: row_id, local: row_time, moment: moment, end_utc: end_utc} END AS outcome
    FROM attempt
), beside AS (
    SELECT * EXCLUDE (outcome),
        lag(outcome IGNORE NULLS) OVER job AS outcome_before, lead(outcome IGNORE NULLS) OVER job AS outcome_after,
        lag({step_id: step_id, status: run_status, start_utc: start_utc, end_utc: end_utc}) OVER job AS previous
    FROM marked
    WINDOW job AS (PARTITION BY job_id ORDER BY moment, row_id)
), tested AS (
    -- A first step can be stamped a moment before its job.
    SELECT *, coalesce(outcome_after.moment = moment
        OR (outcome_after.moment <= moment + INTERVAL 2 SECOND AND outcome_after.id > row_id), false)
            AS fits_after,
        outcome_before.id > row_id AND coalesce(start_utc <= outcome_before.end_utc + INTERVAL 2 HOUR, true) AS fits_before
    FROM beside
)
SELECT row_id, row_time,
    CASE WHEN fits_after AND (fits_before AND outcome_before.id < outcome_after.id) IS NOT TRUE THEN outcome_after.id
        WHEN fits_before THEN outcome_before.id END AS outcome_id,
    CASE WHEN outcome_id = outcome_after.id AND fits_after THEN outcome_after.local ELSE outcome_before.local END AS outcome_time,
    -- A retry may be logged from the start of the first attempt. It began when the one before it had ended.
    CASE WHEN previous.step_id = step_id AND previous.status = 2 AND previous.start_utc = start_utc
        AND previous.end_utc <= end_utc THEN previous.end_utc ELSE start_utc END AS own_start
FROM tested
WHERE step_id > 0;

CREATE OR REPLACE TABLE ended_run AS
SELECT *, job_run_key(job_id, row_time, row_number() OVER (PARTITION BY job_id, row_time ORDER BY row_id)) AS batch_id
FROM attempt WHERE step_id = 0;

-- Grain: one job run that sysjobactivity showed, and whose end is not in the history. The two tables can
-- differ by a moment about when it started.
CREATE OR REPLACE TABLE active_run AS
WITH ended AS (
    SELECT job_id, row_time AS ended_start, seconds FROM ended_run SEMI JOIN activity USING (job_id)
)
SELECT DISTINCT ON (activity.job_id, row_time) activity.*
FROM activity ASOF LEFT JOIN ended ON ended.job_id = activity.job_id AND ended_start <= row_time + INTERVAL 5 SECOND
WHERE is_audited(renamed(job_name)) AND (row_time <= ended_start + to_seconds(greatest(seconds - 1, 5))) IS NOT TRUE
ORDER BY row_id DESC;

-- A run opens with its activity or else with step 1. Steps whose beginning is not held, as after `since`, are in no run.
CREATE OR REPLACE TABLE unended_part AS
WITH part AS (
    SELECT job_id, title, row_id, row_time, step_id, run_status, start_utc, end_utc, start_utc AS moment
    FROM attempt JOIN step_outcome USING (row_id, row_time) WHERE outcome_id IS NULL
    UNION ALL BY NAME
    SELECT job_id, job_name AS title, row_time, state, to_utc(row_time) AS start_utc, start_utc - INTERVAL 5 SECOND AS moment
    FROM active_run
), superseded AS (
    -- Its `occurrence` is the one that it will have when it ends, so that its key stays.
    SELECT part.*, later.start_utc AS next_ended, coalesce(ended, 0) + 1 AS occurrence
    FROM part
    ASOF LEFT JOIN (FROM ended_run SEMI JOIN part USING (job_id)) later
        ON later.job_id = part.job_id AND later.start_utc > part.start_utc
    LEFT JOIN (
        SELECT job_id, row_time, count(*) AS ended FROM ended_run SEMI JOIN part USING (job_id, row_time) GROUP BY ALL
    ) alike ON alike.job_id = part.job_id AND alike.row_time = part.row_time
), judged AS (
    SELECT *,
        last_value(state IGNORE NULLS) OVER stretch = 'alive' AS is_alive,
        coalesce(start_utc - lag(coalesce(end_utc, start_utc)) OVER stretch >= getvariable('abandon_after'), true)
            AS follows_nothing,
        -- Step 1 opens no run if it follows its run's activity row, is in a run that is still alive, or is a retry.
        state IS NOT NULL OR (step_id = 1 AND (follows_nothing OR NOT coalesce(is_alive, false)
            AND lag(state IS NULL AND (step_id, run_status) <> (1, 2)) OVER stretch)) AS opens
    FROM superseded
    WINDOW stretch AS (PARTITION BY job_id, next_ended ORDER BY moment, row_id)
)
SELECT *,
    -- The key of the latest run to open. A 0 stops that key from reaching past a long pause.
    nullif(last_value(CASE WHEN opens THEN job_run_key(job_id, row_time, occurrence) WHEN follows_nothing THEN 0 END IGNORE NULLS)
        OVER job, 0) AS batch_id,
    next_ended IS NOT NULL OR lead(CASE WHEN opens THEN true END IGNORE NULLS) OVER job IS NOT NULL AS is_superseded
FROM judged
WINDOW job AS (PARTITION BY job_id ORDER BY moment, row_id);
