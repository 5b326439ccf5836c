-- Grain: one batch, with all that ran inside it in any log. Average NightSec for nights, or SucceededSec for single
-- attempts: both leave failures out. A night is as in analyze/turns.sql: all attempts up to the first success.
-- The dates are the night's. Work that is in several logs is in one row with IsOutermost = 1.
-- The baseline and the findings arrive with analyze. FindingSec places a mark on a batch in which one began.
WITH calendar AS (
    SELECT DateISOName, Date, DayNumberDesc, MonthNumberDesc, ROW_NUMBER() OVER (ORDER BY DateISOName) AS DayNumber
    FROM {dim}.Date
), stopped AS (
    SELECT run.PackageRunKey, run.SeriesKey, run.LoadDatekey, run.FirstSeenUtc, run.PhaseBatchKey, tree.TopBatchKey,
        COALESCE(tree.SameAsRunKey, run.PackageRunKey) AS NodeKey, COALESCE(tree.ParentRunKey, run.ParentRunKey) AS ParentKey
    FROM {aud}.PackageBatches run
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = run.PackageRunKey
    WHERE run.Status IN ('Failed', 'Cancelled') OR (run.Status = 'Abandoned' AND tree.SameAsRunKey IS NULL)
), undone AS (
    -- Per batch with a deadline: when the innermost work that failed in it next succeeded, unless on its own date.
    SELECT BatchKey, MAX(COALESCE(MendedUtc, CAST('9999-01-01' AS DATE))) AS MendedUtc
    FROM (
        SELECT leaf.BatchKey, MIN(later.FirstSeenUtc) AS MendedUtc
        FROM (
            SELECT PhaseBatchKey AS BatchKey, PackageRunKey, SeriesKey, LoadDatekey, FirstSeenUtc, NodeKey FROM stopped
            UNION SELECT TopBatchKey, PackageRunKey, SeriesKey, LoadDatekey, FirstSeenUtc, NodeKey FROM stopped
        ) leaf
        JOIN {aud}.ETLPhaseBatches due ON due.PhaseBatchKey = leaf.BatchKey AND due.DeadlineUtc IS NOT NULL
        LEFT JOIN {aud}.PackageBatches later
            ON later.SeriesKey = leaf.SeriesKey AND later.FirstSeenUtc > leaf.FirstSeenUtc AND later.Status = 'Succeeded'
        WHERE NOT EXISTS (SELECT 1 FROM stopped child WHERE child.ParentKey = leaf.NodeKey)
        GROUP BY leaf.BatchKey, leaf.PackageRunKey, leaf.LoadDatekey
        HAVING COALESCE(MIN(later.LoadDatekey), 0) <> leaf.LoadDatekey
    ) failure
    GROUP BY BatchKey
), clocked AS (
    SELECT own.PhaseBatchKey, own.SeriesKey, own.Source, own.ETLPhase, own.SourceSystem, own.LoadDatekey, own.BatchId,
        own.StartTime, own.StartTimeUtc, own.FirstSeenUtc, own.DeadlineUtc, own.AllowedSec, own.WorkingSec,
        own.RowsWritten, own.RowsRead, own.RowsPerSec, usual.BaselineSec,
        COALESCE(tree.TopBatchKey, own.PhaseBatchKey) AS TopBatchKey,
        CASE WHEN tree.LinkedBy = 'elsewhere' THEN 1 ELSE 0 END AS IsElsewhere,
        COALESCE(tree.Status, own.Status) AS Status, COALESCE(tree.FailedRuns, own.FailedRuns) AS FailedRuns,
        CASE WHEN tree.Status IS NULL THEN own.EndTime ELSE tree.EndTime END AS EndTime,
        CASE WHEN tree.Status IS NULL THEN own.EndTimeUtc ELSE tree.EndTimeUtc END AS EndTimeUtc,
        CASE WHEN tree.Status IS NULL THEN own.DurationSec ELSE tree.DurationSec END AS DurationSec,
        cal.DayNumber, undone.MendedUtc,
        -- The three engines share no way to subtract times, but they spell a time of day alike.
        CAST(CAST(own.FirstSeenUtc AS TIME) AS VARCHAR(16)) AS UtcClock,
        CAST(CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS TIME) AS VARCHAR(16)) AS WallClock,
        CASE WHEN CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS DATE) < cal.Date THEN 1 ELSE 0 END AS IsOnEve
    FROM {aud}.ETLPhaseBatches own
    JOIN calendar cal ON cal.DateISOName = own.LoadDatekey
    LEFT JOIN undone ON undone.BatchKey = own.PhaseBatchKey
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Batch' AND tree.RunKey = own.PhaseBatchKey
    LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Batch' AND usual.RunKey = own.PhaseBatchKey
), timed AS (
    SELECT clocked.*, CASE WHEN Status = 'Succeeded' THEN 1 - IsElsewhere ELSE 0 END AS IsSuccess,
        3600 * CAST(SUBSTRING(UtcClock, 1, 2) AS INTEGER) + 60 * CAST(SUBSTRING(UtcClock, 4, 2) AS INTEGER)
            + CAST(SUBSTRING(UtcClock, 7, 10) AS DOUBLE PRECISION) AS UtcSecond,
        60 * CAST(SUBSTRING(WallClock, 1, 2) AS INTEGER) + CAST(SUBSTRING(WallClock, 4, 2) AS INTEGER)
            - 1440 * IsOnEve AS WallMinute
    FROM clocked
), centred AS (
    SELECT ranked.*,
        -- How far it starts from its series' median, which the three engines share no function for.
        WallMinute - MAX(CASE WHEN 2 * Place <= Total + 1 THEN WallMinute END) OVER (PARTITION BY SeriesKey) AS DriftMin,
        AVG(CASE WHEN IsOnEve = 0 THEN CAST(WallMinute AS DOUBLE PRECISION) END) OVER (PARTITION BY SeriesKey) AS MorningMinute
    FROM (
        SELECT timed.*, ROW_NUMBER() OVER (PARTITION BY SeriesKey ORDER BY WallMinute) AS Place,
            COUNT(*) OVER (PARTITION BY SeriesKey) AS Total
        FROM timed
    ) ranked
), lone_evening AS (
    -- The dates with an evening start, where the date before had only later ones, and the date after has none.
    SELECT SeriesKey, DayNumber FROM (
        SELECT SeriesKey, DayNumber, MAX(IsOnEve) AS HasEvening,
            -- Each is that date's number if it qualifies, else 0.
            LAG(DayNumber * (1 - MAX(IsOnEve))) OVER (PARTITION BY SeriesKey ORDER BY DayNumber) AS MorningBefore,
            LEAD(DayNumber * MAX(IsOnEve)) OVER (PARTITION BY SeriesKey ORDER BY DayNumber) AS EveningAfter
        FROM clocked WHERE IsElsewhere = 0 GROUP BY SeriesKey, DayNumber
    ) each_day
    WHERE HasEvening = 1 AND MorningBefore = DayNumber - 1 AND COALESCE(EveningAfter, 0) <> DayNumber + 1
), dated AS (
    -- A start that slips past day_starts counts for the date on which it was due, and an evening's restart or rerun
    -- for the night before.
    SELECT centred.*, centred.DayNumber + CASE
        -- In minutes: 21 hours earlier than usual, four hours before the usual morning start, and 23.5 hours later.
        WHEN DriftMin < -1260 OR (IsOnEve = 1 AND lone.DayNumber IS NOT NULL AND MorningMinute - WallMinute >= 240) THEN -1
        WHEN DriftMin > 1410 THEN 1 ELSE 0 END AS DueDay
    FROM centred LEFT JOIN lone_evening lone ON lone.SeriesKey = centred.SeriesKey AND lone.DayNumber = centred.DayNumber
), counted AS (
    SELECT dated.*, AllowedSec + 86400 * (DueDay - DayNumber) AS DueSec, SUM(IsSuccess) OVER (
        PARTITION BY SeriesKey, DueDay ORDER BY FirstSeenUtc, PhaseBatchKey ROWS UNBOUNDED PRECEDING) AS Successes
    FROM dated
), grouped AS (
    -- Of a job that succeeds several times on most days, each run stands alone. So does a rerun.
    -- The sum is the days with a second success, less those with only one.
    SELECT judged.*, CASE WHEN IsFrequent = 0 AND Successes > IsSuccess THEN 1 ELSE IsElsewhere END AS IsRerun,
        CASE WHEN IsFrequent = 1 OR IsElsewhere = 1 OR Successes > IsSuccess THEN PhaseBatchKey ELSE 0 END AS LoneKey
    FROM (
        SELECT counted.*, CASE WHEN SUM(IsSuccess * CASE Successes WHEN 1 THEN -1 WHEN 2 THEN 2 ELSE 0 END)
            OVER (PARTITION BY SeriesKey) > 0 THEN 1 ELSE 0 END AS IsFrequent
        FROM counted
    ) judged
), tried AS (
    SELECT grouped.*,
        ROW_NUMBER() OVER (PARTITION BY SeriesKey, DueDay, LoneKey ORDER BY FirstSeenUtc, PhaseBatchKey) AS Turn
    FROM grouped
), night AS (
    SELECT tried.*,
        CASE WHEN IsRerun = 0 AND Turn = MAX(Turn) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) THEN 1 ELSE 0 END AS EndsNight,
        MIN(FirstSeenUtc) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedUtc,
        MAX(CASE WHEN Turn = 1 THEN UtcSecond END) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedSecond,
        MAX(CASE WHEN Turn = 1 THEN StartTime END) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedTime,
        MAX(CASE WHEN Turn = 1 THEN BaselineSec END) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedBaselineSec,
        MAX(CASE WHEN Turn = 1 THEN DueSec END) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedAllowedSec,
        MAX(MendedUtc) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS WholeUtc
    FROM tried
)
SELECT batch.PhaseBatchKey, batch.SeriesKey, batch.Source, batch.ETLPhase, batch.SourceSystem,
    cal.DateISOName AS LoadDatekey, cal.Date AS LoadDate, cal.MonthNumberDesc AS LoadMonth,
    CONCAT(cal.DayNumberDesc, ' ', batch.ETLPhase, ' ', batch.SourceSystem, ' (', batch.Source, '), run ', ROW_NUMBER() OVER (
        PARTITION BY batch.SeriesKey, cal.DateISOName ORDER BY batch.FirstSeenUtc, batch.PhaseBatchKey)) AS BatchRunName,
    batch.Status, batch.BatchId, batch.FailedRuns,
    batch.StartTime, batch.EndTime, batch.StartTimeUtc, batch.EndTimeUtc, batch.FirstSeenUtc, batch.DeadlineUtc,
    batch.DurationSec, batch.WorkingSec,
    CASE WHEN batch.Status = 'Succeeded' THEN batch.DurationSec END AS SucceededSec,
    batch.BaselineSec,
    CASE WHEN batch.Status = 'Succeeded' THEN batch.DurationSec - batch.BaselineSec END AS ExtraSec,
    batch.DueSec AS AllowedSec,
    -- A date's first success decides its deadline. Where work that failed was left out, the data was not ready by then.
    CASE WHEN batch.IsSuccess = 1 AND batch.Successes = 1 AND (batch.WholeUtc IS NULL OR batch.WholeUtc <= batch.EndTimeUtc)
        THEN batch.DueSec - batch.DurationSec END AS DeadlineMarginSec,
    batch.RowsWritten, batch.RowsRead, COALESCE(batch.RowsWritten, batch.RowsRead) AS RowsMoved, batch.RowsPerSec,
    CASE WHEN batch.Status = 'Succeeded' AND batch.DurationSec IS NOT NULL
        THEN CAST(COALESCE(batch.RowsWritten, batch.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN batch.Status = 'Succeeded' AND COALESCE(batch.RowsWritten, batch.RowsRead) IS NOT NULL
        THEN batch.DurationSec END AS SucceededRowsSec,
    COALESCE(begun.FindingCount, 0) AS FindingCount,
    CASE WHEN begun.FindingCount > 0 THEN batch.DurationSec END AS FindingSec,
    CASE WHEN batch.EndsNight = 1 AND batch.FirstSeenUtc = MAX(CASE WHEN batch.EndsNight = 1 THEN batch.FirstSeenUtc END)
        OVER (PARTITION BY batch.SeriesKey) THEN 1 ELSE 0 END AS IsLatest,
    CASE WHEN batch.IsRerun = 0 THEN CAST(batch.Turn AS INTEGER) END AS Attempt,
    batch.EndsNight,
    CASE WHEN batch.EndsNight = 1 THEN batch.OpenedTime END AS NightStartTime,
    CASE WHEN batch.EndsNight = 1 AND batch.Status = 'Succeeded' THEN batch.DurationSec + (batch.UtcSecond - batch.OpenedSecond)
        + CASE WHEN CAST(batch.FirstSeenUtc AS DATE) > CAST(batch.OpenedUtc AS DATE) THEN 86400 ELSE 0 END END AS NightSec,
    CASE WHEN batch.EndsNight = 1 THEN batch.OpenedBaselineSec END AS NightBaselineSec,
    CASE WHEN batch.EndsNight = 1 THEN batch.OpenedAllowedSec END AS NightAllowedSec,
    batch.TopBatchKey, CASE WHEN batch.TopBatchKey = batch.PhaseBatchKey THEN 1 - batch.IsElsewhere ELSE 0 END AS IsOutermost
FROM night batch
CROSS JOIN (SELECT MAX(DayNumber) AS LastDay FROM calendar) known
JOIN calendar cal ON cal.DayNumber = CASE WHEN batch.DueDay BETWEEN 1 AND known.LastDay THEN batch.DueDay ELSE batch.DayNumber END
LEFT JOIN (
    SELECT PhaseBatchKey, COUNT(*) AS FindingCount FROM {aud}.Findings GROUP BY PhaseBatchKey
) begun ON begun.PhaseBatchKey = batch.PhaseBatchKey
