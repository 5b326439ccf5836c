-- Grain: one finding that is open, and critical or a warning.
SELECT FindingId, Severity, State, Datekey, Kind, Summary
FROM {aud}.FindingDetails
WHERE NeedsAttention = 1 AND (Source = @AnySource OR '*' = @AnySource)
ORDER BY Severity, Datekey DESC, Kind
