-- Grain: one phase of one component in one task run. Components work side by side, so their times
-- do not add up to the task's.
SELECT task.TaskRunKey, task.PackageRunKey, task.PhaseBatchKey, task.TaskKey, task.PackageKey, task.SeriesKey,
    task.Source, task.ETLPhase, task.SourceSystem, task.PackageName, task.TaskName, task.Item,
    component.ComponentName, component.Phase AS ComponentPhase, task.LoadDatekey, cal.Date AS LoadDate, task.Status,
    CAST(component.Milliseconds AS DOUBLE PRECISION) / 1000 AS DurationSec,
    CASE WHEN task.Status = 'Succeeded' THEN CAST(component.Milliseconds AS DOUBLE PRECISION) / 1000 END AS SucceededSec
FROM {aud}.ComponentTimes component
JOIN {aud}.ETLTaskBatches task ON task.TaskRunKey = component.TaskRunKey
JOIN {dim}.Date cal ON cal.DateISOName = task.LoadDatekey
