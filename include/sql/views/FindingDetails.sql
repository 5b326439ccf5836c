-- Grain: one finding. IsCurrent marks those that are not resolved, and NeedsAttention the open ones above info.
SELECT f.FindingKey, f.FindingId, f.Kind, f.Severity, f.State, f.SeriesKey, f.PhaseBatchKey, f.Source, f.ETLPhase,
    f.SourceSystem, f.PackageName, f.TaskName, f.Item, f.Datekey, f.LastDatekey, f.BaselineSec, f.ObservedSec,
    f.BatchExtraSec, f.Cause, f.Summary,
    CASE WHEN f.State = 'resolved' THEN 0 ELSE 1 END AS IsCurrent,
    CASE WHEN f.State = 'open' AND f.Severity <> 'info' THEN 1 ELSE 0 END AS NeedsAttention
FROM {aud}.Findings f
