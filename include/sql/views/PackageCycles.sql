-- Grain: one package run. A parent's duration holds its children's, so only TopLevelSec adds up.
-- Rows are another log's where that counts more. IsCopy marks a second record of a run.
SELECT run.PackageRunKey, run.ParentRunKey, run.PhaseBatchKey, run.PackageKey, run.SeriesKey,
    run.Source, run.ETLPhase, run.SourceSystem, run.PackageName, run.Item,
    run.LoadDatekey, cal.Date AS LoadDate, cal.MonthNumberDesc AS LoadMonth,
    run.Status, run.BatchId, run.StartTime, run.EndTime, run.StartTimeUtc, run.EndTimeUtc, run.FirstSeenUtc,
    run.DurationSec,
    CASE WHEN run.Status = 'Succeeded' THEN run.DurationSec END AS SucceededSec,
    usual.BaselineSec, COALESCE(usual.BaselineRows, usual.BaselineRowsRead) AS BaselineRows,
    CASE WHEN run.Status = 'Succeeded' THEN run.DurationSec - usual.BaselineSec END AS ExtraSec,
    run.RowsWritten, run.RowsRead, COALESCE(run.RowsWritten, run.RowsRead) AS RowsMoved,
    CAST(COALESCE(run.RowsWritten, run.RowsRead) AS DOUBLE PRECISION) / NULLIF(run.DurationSec, 0) AS RowsPerSec,
    CASE WHEN run.Status = 'Succeeded' AND run.DurationSec IS NOT NULL
        THEN CAST(COALESCE(run.RowsWritten, run.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN run.Status = 'Succeeded' AND COALESCE(run.RowsWritten, run.RowsRead) IS NOT NULL
        THEN run.DurationSec END AS SucceededRowsSec,
    run.Version, run.ErrorMessage,
    CASE WHEN run.ParentRunKey IS NULL AND run.Status = 'Succeeded'
        AND COALESCE(whole.RunKey, run.PackageRunKey) = run.PackageRunKey
        THEN run.DurationSec END AS TopLevelSec,
    CASE WHEN critical.RunKey IS NULL THEN 0 ELSE 1 END AS IsCritical, run.IsCopy
FROM (
    SELECT own.PackageRunKey, own.ParentRunKey, own.PhaseBatchKey, own.PackageKey, own.SeriesKey, own.Source,
        own.ETLPhase, own.SourceSystem, own.PackageName, own.Item, own.LoadDatekey, own.BatchId, own.StartTime,
        own.StartTimeUtc, own.FirstSeenUtc, own.Version, own.ErrorMessage,
        own.Status, own.EndTime, own.EndTimeUtc, own.DurationSec,
        COALESCE(tree.RowsWritten, own.RowsWritten) AS RowsWritten, COALESCE(tree.RowsRead, own.RowsRead) AS RowsRead,
        CASE WHEN tree.SameAsRunKey IS NULL THEN 0 ELSE 1 END AS IsCopy
    FROM {aud}.PackageBatches own
    LEFT JOIN {aud}.RunTree tree ON tree.RunLevel = 'Package' AND tree.RunKey = own.PackageRunKey
) run
JOIN {dim}.Date cal ON cal.DateISOName = run.LoadDatekey
-- A run that lasts as long as its batch is its master, also where the log links no child to it.
LEFT JOIN (
    SELECT top_run.PhaseBatchKey, MIN(top_run.PackageRunKey) AS RunKey
    FROM {aud}.PackageBatches top_run
    JOIN {aud}.ETLPhaseBatches batch
        ON batch.PhaseBatchKey = top_run.PhaseBatchKey AND batch.StartTimeUtc = top_run.StartTimeUtc
            AND batch.EndTimeUtc = top_run.EndTimeUtc
    WHERE top_run.ParentRunKey IS NULL
    GROUP BY top_run.PhaseBatchKey
) whole ON whole.PhaseBatchKey = run.PhaseBatchKey
LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Package' AND usual.RunKey = run.PackageRunKey
LEFT JOIN {aud}.CriticalPath critical ON critical.RunLevel = 'Package'
    AND critical.RunKey = run.PackageRunKey AND critical.PhaseBatchKey = run.PhaseBatchKey
