-- Grain: one package run that failed, was cancelled or was abandoned on the latest load date of its phase and system.
SELECT p.PackageRunKey, p.PhaseBatchKey, p.PackageKey, p.SeriesKey, p.Source, p.ETLPhase, p.SourceSystem,
    p.PackageName, p.Item, p.LoadDatekey, p.Status, p.StartTime, p.FirstSeenUtc, p.ErrorMessage,
    CASE WHEN tree.SameAsRunKey IS NULL THEN 0 ELSE 1 END AS IsCopy
FROM {aud}.PackageBatches p
JOIN (
    SELECT Source, ETLPhase, SourceSystem, MAX(LoadDatekey) AS LoadDatekey
    FROM {aud}.PackageBatches GROUP BY Source, ETLPhase, SourceSystem
) latest ON latest.Source = p.Source AND latest.ETLPhase = p.ETLPhase AND latest.SourceSystem = p.SourceSystem
    AND latest.LoadDatekey = p.LoadDatekey
LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = p.PackageRunKey
-- A second record that only lacks its end is no failure.
WHERE p.Status IN ('Failed', 'Cancelled') OR (p.Status = 'Abandoned' AND tree.SameAsRunKey IS NULL)
