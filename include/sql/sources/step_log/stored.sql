-- Prepares what the stored facts know of each job's steps.
--
-- Takes: stored_step
-- Gives: earlier_step: one stored step of a job's earlier successes.
-- Gives: known_step: one step that a job has in the facts that stay.

-- step_log.py adds to it while lacking.sql lists any step.
CREATE OR REPLACE TABLE earlier_step (PackageKey BIGINT, PhaseBatchKey BIGINT, FirstSeenUtc TIMESTAMP, EndTimeUtc TIMESTAMP);

CREATE OR REPLACE TABLE known_step AS
SELECT DISTINCT PackageKey, TRY_CAST(regexp_extract(PackageName, '^Step (-?\d+)$', 1) AS INTEGER) AS step,
    CASE WHEN step IS NULL THEN plain_name(renamed(PackageName)) END AS step_name, Project AS job, plain_name(Project) AS job_name
FROM stored_step;
