-- Grain: one package run that failed, was cancelled or was abandoned on the latest load date of its phase and system.
SELECT run.PackageRunKey, run.PhaseBatchKey, run.PackageKey, run.SeriesKey, run.Source, run.ETLPhase, run.SourceSystem,
    run.PackageName, run.Item, run.LoadDatekey, run.Status, run.StartTime, run.FirstSeenUtc, run.ErrorMessage,
    CASE WHEN tree.SameAsRunKey IS NULL THEN 0 ELSE 1 END AS IsCopy
FROM {aud}.PackageBatches run
JOIN (
    SELECT Source, ETLPhase, SourceSystem, MAX(LoadDatekey) AS LoadDatekey
    FROM {aud}.PackageBatches GROUP BY Source, ETLPhase, SourceSystem
) latest ON latest.Source = run.Source AND latest.ETLPhase = run.ETLPhase AND latest.SourceSystem = run.SourceSystem
    AND latest.LoadDatekey = run.LoadDatekey
LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = run.PackageRunKey
-- A second record that only lacks its end is no failure.
WHERE run.Status IN ('Failed', 'Cancelled') OR (run.Status = 'Abandoned' AND tree.SameAsRunKey IS NULL)
