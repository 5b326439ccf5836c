-- Grain: one batch, package or task (RunLevel) of one source, phase, system and item in one month, over its
-- succeeded runs. Growth is against the previous month in which it ran.
-- The averages leave out reruns, and then the longest and the shortest tenth of the runs, as why --month does, so that
-- one bad night is no growth. AvgSecVariance is the square of AvgSec's standard error. Durations add up only among the batches of one source.
SELECT monthly.*,
    LAG(LoadMonth) OVER (PARTITION BY RunLevel, PackageKey, SeriesKey ORDER BY LoadMonth) AS PreviousMonth,
    AvgSec - LAG(AvgSec) OVER (PARTITION BY RunLevel, PackageKey, SeriesKey ORDER BY LoadMonth) AS GrowthSec,
    100 * (AvgSec / NULLIF(LAG(AvgSec) OVER (PARTITION BY RunLevel, PackageKey, SeriesKey ORDER BY LoadMonth), 0) - 1)
        AS GrowthPercent,
    100 * (AvgRows / NULLIF(LAG(AvgRows) OVER (PARTITION BY RunLevel, PackageKey, SeriesKey ORDER BY LoadMonth), 0) - 1)
        AS RowsGrowthPercent,
    (SELECT TaskRole FROM {aud}.TaskRoles roles WHERE roles.SeriesKey = monthly.SeriesKey) AS TaskRole
FROM (
    SELECT RunLevel, SeriesKey, PackageKey, TaskKey, Source, MIN(ETLPhase) AS ETLPhase,
        MIN(SourceSystem) AS SourceSystem, MIN(PackageName) AS PackageName, MIN(TaskName) AS TaskName,
        MIN(Item) AS Item, LoadMonth, COUNT(*) AS Runs,
        AVG(CASE WHEN IsOrdinary = 1 THEN DurationSec END) AS AvgSec,
        (AVG(CASE WHEN IsOrdinary = 1 THEN DurationSec * DurationSec END)
            - AVG(CASE WHEN IsOrdinary = 1 THEN DurationSec END) * AVG(CASE WHEN IsOrdinary = 1 THEN DurationSec END))
            / NULLIF(SUM(IsOrdinary) - 1, 0) AS AvgSecVariance,
        MAX(DurationSec) AS MaxSec, SUM(DurationSec) AS TotalSec,
        AVG(CASE WHEN IsOrdinary = 1 THEN CAST(RowsMoved AS DOUBLE PRECISION) END) AS AvgRows,
        SUM(CAST(RowsMoved AS DOUBLE PRECISION))
            / NULLIF(SUM(CASE WHEN RowsMoved IS NOT NULL THEN DurationSec END), 0) AS RowsPerSec
    FROM (
        SELECT counted.*,
            -- Neither in the shortest nor in the longest tenth, rounded up to whole runs.
            CASE WHEN IsRerun = 0 AND (Total < 3 OR (10 * Place > Total + 9 AND 10 * (Total + 1 - Place) > Total + 9))
                THEN 1 ELSE 0 END AS IsOrdinary
        FROM (
            -- A date's later successes are reruns where most of the month's dates have only one.
            SELECT ranked.*,
                CASE WHEN SingleLessRepeated > 0 THEN 1 - IsFirst ELSE 0 END AS IsRerun,
                CASE WHEN SingleLessRepeated > 0 THEN PlaceOfFirsts ELSE PlaceOfAll END AS Place,
                CASE WHEN SingleLessRepeated > 0 THEN TotalOfFirsts ELSE TotalOfAll END AS Total
            FROM (
                -- These share one sort, which is most of the view's cost.
                SELECT marked.*,
                    ROW_NUMBER() OVER (
                        PARTITION BY RunLevel, SeriesKey, LoadMonth ORDER BY DurationSec, LoadDatekey, FirstSeenUtc
                    ) AS PlaceOfAll,
                    SUM(IsFirst) OVER (
                        PARTITION BY RunLevel, SeriesKey, LoadMonth ORDER BY DurationSec, LoadDatekey, FirstSeenUtc
                        ROWS UNBOUNDED PRECEDING
                    ) AS PlaceOfFirsts,
                    COUNT(*) OVER (PARTITION BY RunLevel, SeriesKey, LoadMonth) AS TotalOfAll,
                    SUM(IsFirst) OVER (PARTITION BY RunLevel, SeriesKey, LoadMonth) AS TotalOfFirsts,
                    SUM(CASE WHEN FirstOfDate IS NULL THEN 1 ELSE -IsFirst END)
                        OVER (PARTITION BY RunLevel, SeriesKey, LoadMonth) AS SingleLessRepeated
                FROM (
                    SELECT run.*, cal.MonthNumberDesc AS LoadMonth, FirstOfDate,
                        CASE WHEN FirstSeenUtc > FirstOfDate THEN 0 ELSE 1 END AS IsFirst
                    FROM (
                        SELECT CAST('Task' AS VARCHAR(7)) AS RunLevel, SeriesKey, PackageKey, TaskKey, Source, ETLPhase,
                            SourceSystem, PackageName, TaskName, Item, LoadDatekey, FirstSeenUtc, Status, DurationSec,
                            COALESCE(RowsWritten, RowsRead) AS RowsMoved
                        FROM {aud}.ETLTaskBatches
                        UNION ALL
                        SELECT CAST('Package' AS VARCHAR(7)), SeriesKey, PackageKey, NULL, Source, ETLPhase,
                            SourceSystem, PackageName, NULL, Item, LoadDatekey, FirstSeenUtc, Status, DurationSec,
                            COALESCE(LentWritten, RowsWritten, LentRead, RowsRead)
                        FROM {aud}.PackageBatches LEFT JOIN (
                            SELECT RunKey, RowsWritten AS LentWritten, RowsRead AS LentRead
                            FROM {aud}.RunTree WHERE RunLevel = 'Package'
                        ) lent ON RunKey = PackageRunKey
                        UNION ALL
                        SELECT CAST('Batch' AS VARCHAR(7)), SeriesKey, NULL, NULL, Source, ETLPhase,
                            SourceSystem, NULL, NULL, NULL, LoadDatekey, FirstSeenUtc, Status, DurationSec,
                            COALESCE(RowsWritten, RowsRead)
                        FROM {aud}.ETLPhaseBatches
                    ) run
                    JOIN {dim}.Date cal ON cal.DateISOName = run.LoadDatekey
                    LEFT JOIN (
                        SELECT RunLevel, SeriesKey, LoadDatekey, MIN(FirstSeenUtc) AS FirstOfDate
                        FROM (
                            SELECT CAST('Task' AS VARCHAR(7)) AS RunLevel, SeriesKey, LoadDatekey, FirstSeenUtc, Status, DurationSec
                            FROM {aud}.ETLTaskBatches
                            UNION ALL
                            SELECT CAST('Package' AS VARCHAR(7)), SeriesKey, LoadDatekey, FirstSeenUtc, Status, DurationSec
                            FROM {aud}.PackageBatches
                            UNION ALL
                            SELECT CAST('Batch' AS VARCHAR(7)), SeriesKey, LoadDatekey, FirstSeenUtc, Status, DurationSec
                            FROM {aud}.ETLPhaseBatches
                        ) every_run
                        WHERE Status = 'Succeeded' AND DurationSec IS NOT NULL
                        GROUP BY RunLevel, SeriesKey, LoadDatekey HAVING COUNT(*) > 1
                    ) repeated ON repeated.RunLevel = run.RunLevel AND repeated.SeriesKey = run.SeriesKey
                        AND repeated.LoadDatekey = run.LoadDatekey
                    WHERE Status = 'Succeeded' AND DurationSec IS NOT NULL
                ) marked
            ) ranked
        ) counted
    ) judged
    GROUP BY RunLevel, SeriesKey, PackageKey, TaskKey, Source, LoadMonth
) monthly
