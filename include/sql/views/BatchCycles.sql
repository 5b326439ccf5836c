-- Grain: one batch, with all that ran inside it in any log. Average NightSec for nights, or SucceededSec for single
-- attempts: both leave failures out. A night is as in analyze/turns.sql: all attempts up to the first success.
-- The baseline and the findings arrive with analyze. FindingSec places a mark on a batch in which one began.
WITH clocked AS (
    SELECT own.PhaseBatchKey, own.SeriesKey, own.Source, own.ETLPhase, own.SourceSystem, own.LoadDatekey, own.BatchId,
        own.StartTime, own.StartTimeUtc, own.FirstSeenUtc, own.DeadlineUtc, own.AllowedSec, own.WorkingSec,
        own.RowsWritten, own.RowsRead, own.RowsPerSec, usual.BaselineSec,
        COALESCE(tree.Status, own.Status) AS Status, COALESCE(tree.FailedRuns, own.FailedRuns) AS FailedRuns,
        CASE WHEN tree.Status IS NULL THEN own.EndTime ELSE tree.EndTime END AS EndTime,
        CASE WHEN tree.Status IS NULL THEN own.EndTimeUtc ELSE tree.EndTimeUtc END AS EndTimeUtc,
        CASE WHEN tree.Status IS NULL THEN own.DurationSec ELSE tree.DurationSec END AS DurationSec,
        d.Date AS LoadDate, d.DayNumberDesc, d.MonthNumberDesc AS LoadMonth, d.DayNumber,
        -- The three engines share no way to subtract times, but they spell a time of day alike.
        CAST(CAST(own.FirstSeenUtc AS TIME) AS VARCHAR(16)) AS UtcClock,
        CAST(CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS TIME) AS VARCHAR(16)) AS WallClock,
        CASE WHEN CAST(COALESCE(own.StartTime, own.EndTime, own.FirstSeenUtc) AS DATE) < d.Date THEN 1 ELSE 0 END AS IsOnEve
    FROM {aud}.ETLPhaseBatches own
    JOIN (
        SELECT DateISOName, Date, DayNumberDesc, MonthNumberDesc, ROW_NUMBER() OVER (ORDER BY DateISOName) AS DayNumber
        FROM {dim}.Date
    ) d ON d.DateISOName = own.LoadDatekey
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Batch' AND tree.RunKey = own.PhaseBatchKey
    LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Batch' AND usual.RunKey = own.PhaseBatchKey
), timed AS (
    SELECT clocked.*, CASE WHEN Status = 'Succeeded' THEN 1 ELSE 0 END AS IsSuccess,
        3600 * CAST(SUBSTRING(UtcClock, 1, 2) AS INTEGER) + 60 * CAST(SUBSTRING(UtcClock, 4, 2) AS INTEGER)
            + CAST(SUBSTRING(UtcClock, 7, 10) AS DOUBLE PRECISION) AS UtcSecond,
        60 * CAST(SUBSTRING(WallClock, 1, 2) AS INTEGER) + CAST(SUBSTRING(WallClock, 4, 2) AS INTEGER)
            - 1440 * IsOnEve AS WallMinute
    FROM clocked
), centred AS (
    SELECT ranked.*,
        WallMinute - MAX(CASE WHEN 2 * Place <= Total + 1 THEN WallMinute END) OVER (PARTITION BY SeriesKey) AS DriftMin
    FROM (
        SELECT timed.*, ROW_NUMBER() OVER (PARTITION BY SeriesKey ORDER BY WallMinute) AS Place,
            COUNT(*) OVER (PARTITION BY SeriesKey) AS Total
        FROM timed
    ) ranked
), dated AS (
    -- A start that slips past day_starts counts for the date on which it was due.
    SELECT centred.*, DayNumber + CASE WHEN DriftMin < -1260 THEN -1 WHEN DriftMin > 1410 THEN 1 ELSE 0 END AS DueDay
    FROM centred
), counted AS (
    SELECT dated.*, SUM(IsSuccess) OVER (
        PARTITION BY SeriesKey, DueDay ORDER BY FirstSeenUtc, PhaseBatchKey ROWS UNBOUNDED PRECEDING) AS Successes
    FROM dated
), grouped AS (
    -- Of a job that succeeds several times on most days, each run stands alone. So does a rerun.
    -- The sum is the days with a second success, less those with only one.
    SELECT judged.*, CASE WHEN IsFrequent = 0 AND Successes > IsSuccess THEN 1 ELSE 0 END AS IsRerun,
        CASE WHEN IsFrequent = 1 OR Successes > IsSuccess THEN PhaseBatchKey ELSE 0 END AS LoneKey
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
        MAX(CASE WHEN Turn = 1 THEN AllowedSec END) OVER (PARTITION BY SeriesKey, DueDay, LoneKey) AS OpenedAllowedSec
    FROM tried
)
SELECT b.PhaseBatchKey, b.SeriesKey, b.Source, b.ETLPhase, b.SourceSystem, b.LoadDatekey, b.LoadDate, b.LoadMonth,
    CONCAT(b.DayNumberDesc, ' ', b.ETLPhase, ' ', b.SourceSystem, ' (', b.Source, '), run ', ROW_NUMBER() OVER (
        PARTITION BY b.SeriesKey, b.LoadDatekey ORDER BY b.FirstSeenUtc, b.PhaseBatchKey)) AS BatchRunName,
    b.Status, b.BatchId, b.FailedRuns,
    b.StartTime, b.EndTime, b.StartTimeUtc, b.EndTimeUtc, b.FirstSeenUtc, b.DeadlineUtc,
    b.DurationSec, b.WorkingSec,
    CASE WHEN b.Status = 'Succeeded' THEN b.DurationSec END AS SucceededSec,
    b.BaselineSec,
    CASE WHEN b.Status = 'Succeeded' THEN b.DurationSec - b.BaselineSec END AS ExtraSec,
    b.AllowedSec,
    -- A date's first success decides its deadline.
    CASE WHEN b.Status = 'Succeeded' AND ROW_NUMBER() OVER (
        PARTITION BY b.SeriesKey, b.DeadlineUtc, b.Status ORDER BY b.FirstSeenUtc, b.PhaseBatchKey) = 1
        THEN b.AllowedSec - b.DurationSec END AS DeadlineMarginSec,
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
    CASE WHEN b.EndsNight = 1 THEN b.OpenedAllowedSec END AS NightAllowedSec
FROM night b
LEFT JOIN (
    SELECT PhaseBatchKey, COUNT(*) AS FindingCount FROM {aud}.Findings GROUP BY PhaseBatchKey
) begun ON begun.PhaseBatchKey = b.PhaseBatchKey
