-- Grain: one batch, package or task (RunLevel) of one source, phase, system and item, and one LastRuns of 1, 5, 10 or 30.
-- It compares the last so many succeeded runs with as many before them, and has a row only where there are enough.
SELECT halves.*, package.PackageName, RecentSec - EarlierSec AS ChangeSec,
    100 * (RecentSec / NULLIF(EarlierSec, 0) - 1) AS ChangePercent,
    100 * (RecentRows / NULLIF(EarlierRows, 0) - 1) AS RowsChangePercent
FROM (
    SELECT RunLevel, SeriesKey, PackageKey, TaskKey, Source, MIN(ETLPhase) AS ETLPhase,
        MIN(SourceSystem) AS SourceSystem, MIN(TaskName) AS TaskName, MIN(Item) AS Item,
        LastRuns, MAX(LoadDatekey) AS LastDatekey,
        AVG(CASE WHEN Recency <= LastRuns THEN DurationSec END) AS RecentSec,
        AVG(CASE WHEN Recency > LastRuns THEN DurationSec END) AS EarlierSec,
        AVG(CASE WHEN Recency <= LastRuns THEN CAST(RowsMoved AS DOUBLE PRECISION) END) AS RecentRows,
        AVG(CASE WHEN Recency > LastRuns THEN CAST(RowsMoved AS DOUBLE PRECISION) END) AS EarlierRows
    FROM (
        SELECT run.*,
            ROW_NUMBER() OVER (PARTITION BY RunLevel, PackageKey, SeriesKey ORDER BY BatchId DESC) AS Recency
        FROM (
            SELECT CAST('Task' AS VARCHAR(7)) AS RunLevel, SeriesKey, PackageKey, TaskKey, Source, ETLPhase,
                SourceSystem, TaskName, Item, LoadDatekey, BatchId, DurationSec,
                COALESCE(RowsWritten, RowsRead) AS RowsMoved
            FROM {aud}.ETLTaskBatches
            UNION ALL
            SELECT CAST('Package' AS VARCHAR(7)), SeriesKey, PackageKey, NULL, Source, ETLPhase,
                SourceSystem, NULL, Item, LoadDatekey, BatchId, DurationSec,
                COALESCE(LentWritten, RowsWritten, LentRead, RowsRead)
            FROM {aud}.PackageBatches LEFT JOIN (
                SELECT RunKey, RowsWritten AS LentWritten, RowsRead AS LentRead FROM {aud}.RunTree WHERE RunLevel = 'Package'
            ) lent ON RunKey = PackageRunKey
            UNION ALL
            SELECT CAST('Batch' AS VARCHAR(7)), SeriesKey, NULL, NULL, Source, ETLPhase,
                SourceSystem, NULL, NULL, LoadDatekey, BatchId, DurationSec, COALESCE(RowsWritten, RowsRead)
            FROM {aud}.ETLPhaseBatches
        ) run
        WHERE BatchId IS NOT NULL AND DurationSec IS NOT NULL
    ) numbered
    JOIN (SELECT 1 AS LastRuns UNION ALL SELECT 5 UNION ALL SELECT 10 UNION ALL SELECT 30) sizes
        ON Recency <= 2 * LastRuns
    WHERE Recency <= 60
    GROUP BY RunLevel, SeriesKey, PackageKey, TaskKey, Source, LastRuns
    HAVING COUNT(*) = 2 * LastRuns
) halves
LEFT JOIN {aud}.DimSSISPackage package ON package.PackageKey = halves.PackageKey
