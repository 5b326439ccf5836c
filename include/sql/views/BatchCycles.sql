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
        d.DayNumber, undone.MendedUtc,
        -- The three engines share no way to subtract times, but they spell a time of day alike.
        CAST(CAST(own.FirstSeenUtc AS TIME) AS VARCHAR(16)) AS UtcClock,
        CAST(CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS TIME) AS VARCHAR(16)) AS WallClock,
        CASE WHEN CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS DATE) < d.Date THEN 1 ELSE 0 END AS IsOnEve
    FROM {aud}.ETLPhaseBatches own
    JOIN calendar d ON d.DateISOName = own.LoadDatekey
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
            LAG(DayNumber * (1 - MAX(IsOnEve))) OVER (PARTITION BY SeriesKey ORDER BY DayNumber) AS MorningBefore,
            LEAD(DayNumber * MAX(IsOnEve)) OVER (PARTITION BY SeriesKey ORDER BY DayNumber) AS EveningAfter
        FROM clocked WHERE IsElsewhere = 0 GROUP BY SeriesKey, DayNumber
    ) each_day
    WHERE HasEvening = 1 AND MorningBefore = DayNumber - 1 AND COALESCE(EveningAfter, 0) <> DayNumber + 1
), dated AS (
    -- A start that slips past day_starts counts for the date on which it was due, and an evening's restart or rerun
    -- for the night before.
    SELECT centred.*, centred.DayNumber + CASE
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
SELECT b.PhaseBatchKey, b.SeriesKey, b.Source, b.ETLPhase, b.SourceSystem,
    d.DateISOName AS LoadDatekey, d.Date AS LoadDate, d.MonthNumberDesc AS LoadMonth,
    CONCAT(d.DayNumberDesc, ' ', b.ETLPhase, ' ', b.SourceSystem, ' (', b.Source, '), run ', ROW_NUMBER() OVER (
        PARTITION BY b.SeriesKey, d.DateISOName ORDER BY b.FirstSeenUtc, b.PhaseBatchKey)) AS BatchRunName,
    b.Status, b.BatchId, b.FailedRuns,
    b.StartTime, b.EndTime, b.StartTimeUtc, b.EndTimeUtc, b.FirstSeenUtc, b.DeadlineUtc,
    b.DurationSec, b.WorkingSec,
    CASE WHEN b.Status = 'Succeeded' THEN b.DurationSec END AS SucceededSec,
    b.BaselineSec,
    CASE WHEN b.Status = 'Succeeded' THEN b.DurationSec - b.BaselineSec END AS ExtraSec,
    b.DueSec AS AllowedSec,
    -- A date's first success decides its deadline. Where work that failed was left out, the data was not ready by then.
    CASE WHEN b.IsSuccess = 1 AND b.Successes = 1 AND (b.WholeUtc IS NULL OR b.WholeUtc <= b.EndTimeUtc)
        THEN b.DueSec - b.DurationSec END AS DeadlineMarginSec,
    b.RowsWritten, b.RowsRead, COALESCE(b.RowsWritten, b.RowsRead) AS RowsMoved, b.RowsPerSec,
    CASE WHEN b.Status = 'Succeeded' AND b.DurationSec IS NOT NULL
        THEN CAST(COALESCE(b.RowsWritten, b.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN b.Status = 'Succeeded' AND COALESCE(b.RowsWritten, b.RowsRead) IS NOT NULL
        THEN b.DurationSec END AS SucceededRowsSec,
    COALESCE(begun.FindingCount, 0) AS FindingCount,
    CASE WHEN begun.FindingCount > 0 THEN b.DurationSec END AS FindingSec,
    CASE WHEN b.EndsNight = 1 AND b.FirstSeenUtc = MAX(CASE WHEN b.EndsNight = 1 THEN b.FirstSeenUtc END)
        OVER (PARTITION BY b.SeriesKey) THEN 1 ELSE 0 END AS IsLatest,
    CASE WHEN b.IsRerun = 0 THEN CAST(b.Turn AS INTEGER) END AS Attempt,
    b.EndsNight,
    CASE WHEN b.EndsNight = 1 THEN b.OpenedTime END AS NightStartTime,
    CASE WHEN b.EndsNight = 1 AND b.Status = 'Succeeded' THEN b.DurationSec + (b.UtcSecond - b.OpenedSecond)
        + CASE WHEN CAST(b.FirstSeenUtc AS DATE) > CAST(b.OpenedUtc AS DATE) THEN 86400 ELSE 0 END END AS NightSec,
    CASE WHEN b.EndsNight = 1 THEN b.OpenedBaselineSec END AS NightBaselineSec,
    CASE WHEN b.EndsNight = 1 THEN b.OpenedAllowedSec END AS NightAllowedSec,
    b.TopBatchKey, CASE WHEN b.TopBatchKey = b.PhaseBatchKey THEN 1 - b.IsElsewhere ELSE 0 END AS IsOutermost
FROM night b
CROSS JOIN (SELECT MAX(DayNumber) AS LastDay FROM calendar) known
JOIN calendar d ON d.DayNumber = CASE WHEN b.DueDay BETWEEN 1 AND known.LastDay THEN b.DueDay ELSE b.DayNumber END
LEFT JOIN (
    SELECT PhaseBatchKey, COUNT(*) AS FindingCount FROM {aud}.Findings GROUP BY PhaseBatchKey
) begun ON begun.PhaseBatchKey = b.PhaseBatchKey
