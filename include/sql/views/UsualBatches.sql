-- Grain: one package of one source, phase, system and item, with the outermost batch in which it has run most often.
SELECT SeriesKey, BatchSeriesKey, TopPhase, TopSystem
FROM (
    SELECT run.SeriesKey, outermost.SeriesKey AS BatchSeriesKey, MIN(outermost.ETLPhase) AS TopPhase,
        MIN(outermost.SourceSystem) AS TopSystem,
        ROW_NUMBER() OVER (PARTITION BY run.SeriesKey ORDER BY COUNT(*) DESC, outermost.SeriesKey) AS Place
    FROM {aud}.PackageBatches run
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = run.PackageRunKey
    JOIN {aud}.ETLPhaseBatches outermost ON outermost.PhaseBatchKey = COALESCE(tree.TopBatchKey, run.PhaseBatchKey)
    GROUP BY run.SeriesKey, outermost.SeriesKey
) ranked
WHERE Place = 1
