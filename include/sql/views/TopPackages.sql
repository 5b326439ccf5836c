-- Grain: one package of one source, phase, system and item, over all its succeeded runs.
-- The top N have DurationRank <= N. IsCopy marks a package whose runs are mostly second records of another log's.
-- IsWrapper marks one whose time is mostly that of the packages inside it, in any log.
SELECT total.*, package.PackageName,
    ROW_NUMBER() OVER (PARTITION BY Source, ETLPhase, SourceSystem ORDER BY AvgSec DESC, SeriesKey) AS DurationRank
FROM (
    SELECT SeriesKey, PackageKey, run.Source, MIN(ETLPhase) AS ETLPhase, MIN(SourceSystem) AS SourceSystem,
        MIN(Item) AS Item, COUNT(*) AS Runs, AVG(run.DurationSec) AS AvgSec, MAX(run.DurationSec) AS MaxSec,
        MAX(run.LoadDatekey) AS LastDatekey,
        AVG(CAST(COALESCE(tree.RowsWritten, run.RowsWritten, tree.RowsRead, run.RowsRead) AS DOUBLE PRECISION)) AS AvgRows,
        CASE WHEN 2 * COUNT(tree.SameAsRunKey) > COUNT(*) THEN 1 ELSE 0 END AS IsCopy,
        CASE WHEN 2 * SUM(inside.DurationSec) > SUM(run.DurationSec) THEN 1 ELSE 0 END AS IsWrapper
    FROM {aud}.PackageBatches run
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = run.PackageRunKey
    LEFT JOIN (
        SELECT COALESCE(placed.ParentRunKey, child.ParentRunKey) AS RunKey, SUM(child.DurationSec) AS DurationSec
        FROM {aud}.PackageBatches child
        LEFT JOIN {aud}.RunTree placed ON placed.RunLevel = 'Package' AND placed.RunKey = child.PackageRunKey
        WHERE placed.SameAsRunKey IS NULL
        GROUP BY COALESCE(placed.ParentRunKey, child.ParentRunKey)
    ) inside ON inside.RunKey = run.PackageRunKey
    WHERE run.Status = 'Succeeded' AND run.DurationSec IS NOT NULL
    GROUP BY SeriesKey, PackageKey, run.Source
) total
LEFT JOIN {aud}.DimSSISPackage package ON package.PackageKey = total.PackageKey
