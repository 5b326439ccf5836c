-- Finds what ran in each batch that can be opened, and beside it.
--
-- Takes: adopted, candidate, critical_step, last_read, package_run, task_run, $most_neighbours
-- Changes: listed
-- Gives: timeline_run: one package or task run in one batch.
-- Gives: neighbour: one batch or run beside them, that fits in the file.
-- Returns: one row: the load date before which neighbours are left out, or NULL.

-- Grain: one package run in one batch. As in why, that is the main record of each of the batch's own runs, and all
-- that ran inside those in any log.
CREATE TABLE member AS
WITH RECURSIVE inside AS (
    SELECT listed.PhaseBatchKey, coalesce(SameAsKey, RunKey) AS RunKey
    FROM (SELECT unnest([PhaseBatchKey, TopBatchKey]) AS PhaseBatchKey, SameAsKey, RunKey FROM package_run)
    JOIN listed USING (PhaseBatchKey)
    UNION
    SELECT inside.PhaseBatchKey, child.RunKey
    FROM inside JOIN package_run child ON child.ParentKey = inside.RunKey
    WHERE child.SameAsKey IS NULL
)
SELECT DISTINCT * FROM inside;

-- A night's critical path is stored under its last attempt. `adopted` is what a running batch holds before the stored
-- tree has it.
CREATE TABLE timeline_run AS
WITH run AS (
    SELECT member.PhaseBatchKey, own.* EXCLUDE (PhaseBatchKey), parent.SeriesKey AS ParentSeriesKey
    FROM member JOIN package_run own USING (RunKey) LEFT JOIN package_run parent ON parent.RunKey = own.ParentKey
    UNION ALL BY NAME
    SELECT member.PhaseBatchKey, own.* EXCLUDE (PhaseBatchKey), parent.SeriesKey AS ParentSeriesKey
    FROM member JOIN package_run parent USING (RunKey) JOIN task_run own ON own.ParentKey = member.RunKey
    UNION ALL BY NAME
    SELECT adopted.*, RowsMoved, BaselineSec, BaselineRows
    FROM adopted LEFT JOIN (FROM package_run UNION ALL BY NAME FROM task_run) USING (RunKey, FirstSeenUtc)
), path AS (
    SELECT DISTINCT series, RunKey, true AS is_on FROM critical_step JOIN listed USING (PhaseBatchKey)
)
SELECT run.*, length_so_far(run.Status, run.DurationSec, run.FirstSeenUtc, last_read.ReadUtc) AS so_far,
    coalesce(is_on, false) AS is_critical
FROM run
JOIN listed USING (PhaseBatchKey)
LEFT JOIN last_read ON last_read.Source = run.Source
LEFT JOIN path ON path.series = listed.series AND path.RunKey = run.RunKey;

-- A batch that never logged its end has lasted as long as its log shows.
UPDATE listed SET so_far = (
    SELECT max(seconds_between(listed.FirstSeenUtc, run.FirstSeenUtc) + coalesce(run.so_far, 0))
    FROM timeline_run run WHERE run.PhaseBatchKey = listed.PhaseBatchKey
)
WHERE Status = 'Abandoned' AND so_far IS NULL;

-- Grain: one outermost batch that cannot be opened, or one package run outside any, that overlapped a regular batch.
CREATE TABLE beside AS
WITH other AS (
    SELECT SeriesKey, FirstSeenUtc, Status, so_far FROM candidate ANTI JOIN listed USING (PhaseBatchKey) WHERE IsOutermost = 1
    UNION ALL
    SELECT SeriesKey, FirstSeenUtc, Status, length_so_far(Status, DurationSec, FirstSeenUtc, ReadUtc)
    FROM package_run LEFT JOIN last_read USING (Source)
    WHERE TopBatchKey IS NULL AND ParentKey IS NULL AND SameAsKey IS NULL
), busy AS (
    -- A restarted night counts from its first start.
    SELECT began, max(ended) OVER (ORDER BY began) AS until
    FROM (
        SELECT epoch(FirstSeenUtc) + coalesce(so_far, 0) AS ended, ended - coalesce(NightSec, so_far, 0) AS began
        FROM listed WHERE NOT is_frequent
    )
)
SELECT other.*, row_number() OVER (ORDER BY FirstSeenUtc DESC, SeriesKey) <= getvariable('most_neighbours') AS fits
FROM other ASOF JOIN busy ON epoch(FirstSeenUtc) + coalesce(so_far, 0) >= busy.began
WHERE epoch(FirstSeenUtc) <= until;

CREATE VIEW neighbour AS FROM beside WHERE fits;

SELECT datekey(max(FirstSeenUtc)::DATE + 1) FROM beside WHERE NOT fits;
