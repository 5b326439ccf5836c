-- Grain: one finding that reaches into the period.
SELECT FindingId, Severity, State, Datekey, Kind, Summary
FROM {aud}.Findings
WHERE Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System AND LastDatekey >= @FromKey AND Datekey <= @ToKey
ORDER BY Datekey DESC, Kind
