-- Grain: one package run. A parent's duration holds its children's, so only TopLevelSec adds up.
-- Rows are another log's where that counts more. IsCopy marks a second record of a run.
SELECT p.PackageRunKey, p.ParentRunKey, p.PhaseBatchKey, p.PackageKey, p.SeriesKey,
    p.Source, p.ETLPhase, p.SourceSystem, p.PackageName, p.Item,
    p.LoadDatekey, d.Date AS LoadDate, d.MonthNumberDesc AS LoadMonth,
    p.Status, p.BatchId, p.StartTime, p.EndTime, p.StartTimeUtc, p.EndTimeUtc, p.FirstSeenUtc,
    p.DurationSec,
    CASE WHEN p.Status = 'Succeeded' THEN p.DurationSec END AS SucceededSec,
    usual.BaselineSec, COALESCE(usual.BaselineRows, usual.BaselineRowsRead) AS BaselineRows,
    CASE WHEN p.Status = 'Succeeded' THEN p.DurationSec - usual.BaselineSec END AS ExtraSec,
    p.RowsWritten, p.RowsRead, COALESCE(p.RowsWritten, p.RowsRead) AS RowsMoved,
    CAST(COALESCE(p.RowsWritten, p.RowsRead) AS DOUBLE PRECISION) / NULLIF(p.DurationSec, 0) AS RowsPerSec,
    CASE WHEN p.Status = 'Succeeded' AND p.DurationSec IS NOT NULL
        THEN CAST(COALESCE(p.RowsWritten, p.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN p.Status = 'Succeeded' AND COALESCE(p.RowsWritten, p.RowsRead) IS NOT NULL
        THEN p.DurationSec END AS SucceededRowsSec,
    p.Version, p.ErrorMessage,
    CASE WHEN p.ParentRunKey IS NULL AND p.Status = 'Succeeded' AND COALESCE(whole.RunKey, p.PackageRunKey) = p.PackageRunKey
        THEN p.DurationSec END AS TopLevelSec,
    CASE WHEN critical.RunKey IS NULL THEN 0 ELSE 1 END AS IsCritical, p.IsCopy
FROM (
    SELECT own.PackageRunKey, own.ParentRunKey, own.PhaseBatchKey, own.PackageKey, own.SeriesKey, own.Source,
        own.ETLPhase, own.SourceSystem, own.PackageName, own.Item, own.LoadDatekey, own.BatchId, own.StartTime,
        own.StartTimeUtc, own.FirstSeenUtc, own.Version, own.ErrorMessage,
        own.Status, own.EndTime, own.EndTimeUtc, own.DurationSec,
        COALESCE(tree.RowsWritten, own.RowsWritten) AS RowsWritten, COALESCE(tree.RowsRead, own.RowsRead) AS RowsRead,
        CASE WHEN tree.SameAsRunKey IS NULL THEN 0 ELSE 1 END AS IsCopy
    FROM {aud}.PackageBatches own
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = own.PackageRunKey
) p
JOIN {dim}.Date d ON d.DateISOName = p.LoadDatekey
-- A run that lasts as long as its batch is its master, also where the log links no child to it.
LEFT JOIN (
    SELECT r.PhaseBatchKey, MIN(r.PackageRunKey) AS RunKey
    FROM {aud}.PackageBatches r
    JOIN {aud}.ETLPhaseBatches b
        ON b.PhaseBatchKey = r.PhaseBatchKey AND b.StartTimeUtc = r.StartTimeUtc AND b.EndTimeUtc = r.EndTimeUtc
    WHERE r.ParentRunKey IS NULL
    GROUP BY r.PhaseBatchKey
) whole ON whole.PhaseBatchKey = p.PhaseBatchKey
LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Package' AND usual.RunKey = p.PackageRunKey
LEFT JOIN {aud}.CriticalPath critical ON critical.RunLevel = 'Package'
    AND critical.RunKey = p.PackageRunKey AND critical.PhaseBatchKey = p.PhaseBatchKey
