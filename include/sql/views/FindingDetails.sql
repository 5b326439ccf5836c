-- Grain: one finding. IsCurrent marks those that are not resolved, and NeedsAttention the open ones above info.
SELECT FindingKey, FindingId, Kind, Severity, State, SeriesKey, PhaseBatchKey, Source, ETLPhase,
    SourceSystem, PackageName, TaskName, Item, Datekey, LastDatekey, BaselineSec, ObservedSec,
    BatchExtraSec, Cause, Summary,
    CASE WHEN State = 'resolved' THEN 0 ELSE 1 END AS IsCurrent,
    CASE WHEN State = 'open' AND Severity <> 'info' THEN 1 ELSE 0 END AS NeedsAttention
FROM {aud}.Findings
