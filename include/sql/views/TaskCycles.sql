-- Grain: one task run. The duration of a container or caller holds that of other runs, so add only WorkSec.
SELECT t.TaskRunKey, t.PackageRunKey, t.PhaseBatchKey, t.TaskKey, t.PackageKey, t.SeriesKey,
    t.Source, t.ETLPhase, t.SourceSystem, t.PackageName, t.TaskName, t.Item,
    t.LoadDatekey, d.Date AS LoadDate, d.MonthNumberDesc AS LoadMonth,
    t.Status, t.BatchId, t.StartTime, t.EndTime, t.StartTimeUtc, t.EndTimeUtc, t.FirstSeenUtc,
    t.DurationSec,
    CASE WHEN t.Status = 'Succeeded' THEN t.DurationSec END AS SucceededSec,
    usual.BaselineSec, COALESCE(usual.BaselineRows, usual.BaselineRowsRead) AS BaselineRows,
    CASE WHEN t.Status = 'Succeeded' THEN t.DurationSec - usual.BaselineSec END AS ExtraSec,
    t.RowsWritten, t.RowsRead, COALESCE(t.RowsWritten, t.RowsRead) AS RowsMoved, t.RowsPerSec,
    CASE WHEN t.Status = 'Succeeded' AND t.DurationSec IS NOT NULL
        THEN CAST(COALESCE(t.RowsWritten, t.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN t.Status = 'Succeeded' AND COALESCE(t.RowsWritten, t.RowsRead) IS NOT NULL
        THEN t.DurationSec END AS SucceededRowsSec,
    t.Iterations, t.ErrorMessage,
    CASE WHEN critical.RunKey IS NULL THEN 0 ELSE 1 END AS IsCritical,
    roles.TaskRole, roles.ContainerSeriesKey,
    CASE WHEN roles.TaskRole = 'work' AND t.Status = 'Succeeded' THEN COALESCE(t.BusySec, t.DurationSec) END AS WorkSec
FROM {aud}.ETLTaskBatches t
JOIN {dim}.Date d ON d.DateISOName = t.LoadDatekey
LEFT JOIN {aud}.TaskRoles roles ON roles.SeriesKey = t.SeriesKey
LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Task' AND usual.RunKey = t.TaskRunKey
LEFT JOIN {aud}.CriticalPath critical ON critical.RunLevel = 'Task'
    AND critical.RunKey = t.TaskRunKey AND critical.PhaseBatchKey = t.PhaseBatchKey
