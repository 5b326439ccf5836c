-- Grain: as fetched. A step's row_time is its run's start, so that a run is always derived whole.
-- A restart gives the run a new start, while the steps that completed keep theirs.
-- Takes: fetched
WITH typed AS (
    SELECT * REPLACE (
        CASE WHEN started::TIMESTAMP > '1980-01-01' THEN started::TIMESTAMP END AS started,
        CASE WHEN ended::TIMESTAMP > '1980-01-01' THEN ended::TIMESTAMP END AS ended,
        CASE WHEN run_started::TIMESTAMP > '1980-01-01' THEN run_started::TIMESTAMP END AS run_started,
        CASE WHEN run_ended::TIMESTAMP > '1980-01-01' THEN run_ended::TIMESTAMP END AS run_ended,
        trim(word::VARCHAR) AS word,
        coalesce(nullif(trim(run_word::VARCHAR), ''),
            CASE WHEN lower(trim(run_description::VARCHAR)) = 'finished' THEN 'Completed' END) AS run_word)
    FROM fetched
)
SELECT *, plan_name AS plan, step_name AS name,
    min(least(started, run_started)) OVER (PARTITION BY run_wid) AS row_time,
    CASE WHEN lower(word) <> 'completed' THEN step_description END AS error
FROM typed
