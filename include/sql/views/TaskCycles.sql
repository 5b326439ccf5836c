-- Grain: one task run. The duration of a container or caller holds that of other runs, so add only WorkSec.
SELECT task.TaskRunKey, task.PackageRunKey, task.PhaseBatchKey, task.TaskKey, task.PackageKey, task.SeriesKey,
    task.Source, task.ETLPhase, task.SourceSystem, task.PackageName, task.TaskName, task.Item,
    task.LoadDatekey, cal.Date AS LoadDate, cal.MonthNumberDesc AS LoadMonth,
    task.Status, task.BatchId, task.StartTime, task.EndTime, task.StartTimeUtc, task.EndTimeUtc, task.FirstSeenUtc,
    task.DurationSec,
    CASE WHEN task.Status = 'Succeeded' THEN task.DurationSec END AS SucceededSec,
    usual.BaselineSec, COALESCE(usual.BaselineRows, usual.BaselineRowsRead) AS BaselineRows,
    CASE WHEN task.Status = 'Succeeded' THEN task.DurationSec - usual.BaselineSec END AS ExtraSec,
    task.RowsWritten, task.RowsRead, COALESCE(task.RowsWritten, task.RowsRead) AS RowsMoved, task.RowsPerSec,
    CASE WHEN task.Status = 'Succeeded' AND task.DurationSec IS NOT NULL
        THEN CAST(COALESCE(task.RowsWritten, task.RowsRead) AS DOUBLE PRECISION) END AS SucceededRows,
    CASE WHEN task.Status = 'Succeeded' AND COALESCE(task.RowsWritten, task.RowsRead) IS NOT NULL
        THEN task.DurationSec END AS SucceededRowsSec,
    task.Iterations, task.ErrorMessage,
    CASE WHEN critical.RunKey IS NULL THEN 0 ELSE 1 END AS IsCritical,
    roles.TaskRole, roles.ContainerSeriesKey,
    CASE WHEN roles.TaskRole = 'work' AND task.Status = 'Succeeded' THEN COALESCE(task.BusySec, task.DurationSec) END AS WorkSec
FROM {aud}.ETLTaskBatches task
JOIN {dim}.Date cal ON cal.DateISOName = task.LoadDatekey
LEFT JOIN {aud}.TaskRoles roles ON roles.SeriesKey = task.SeriesKey
LEFT JOIN {aud}.Baselines usual ON usual.RunLevel = 'Task' AND usual.RunKey = task.TaskRunKey
LEFT JOIN {aud}.CriticalPath critical ON critical.RunLevel = 'Task'
    AND critical.RunKey = task.TaskRunKey AND critical.PhaseBatchKey = task.PhaseBatchKey
