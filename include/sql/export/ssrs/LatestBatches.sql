-- Grain: the latest batch of one source, phase and system. Those that did not succeed come first.
SELECT CAST(PhaseBatchKey AS VARCHAR(20)) AS PhaseBatchKey, Source, ETLPhase, SourceSystem, LoadDate, BatchRunName,
    Status, COALESCE(NightStartTime, StartTime) AS StartTime, EndTime, FailedRuns, COALESCE(NightSec, DurationSec) / 60 AS DurationMin,
    COALESCE(NightBaselineSec, BaselineSec) / 60 AS BaselineMin, DeadlineMarginSec / 60 AS MarginMin
FROM {aud}.BatchCycles
WHERE IsLatest = 1 AND (IsOutermost = 1 OR DeadlineUtc IS NOT NULL) AND (Source = @AnySource OR '*' = @AnySource)
ORDER BY CASE WHEN Status IN ('Succeeded', 'Skipped') THEN 1 ELSE 0 END, LoadDatekey DESC, BatchRunName
