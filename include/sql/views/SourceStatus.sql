-- Grain: one source, with its latest attempt to load. It is Silent when analyze found a batch missing
-- since its newest run.
SELECT latest.Source, latest.StartedUtc AS LastLoadUtc, latest.Outcome AS LastOutcome,
    latest.Error AS LastError, total.LastSuccessUtc, total.LastNewRowsUtc,
    newest.FirstSeenUtc AS NewestRunUtc,
    CASE WHEN latest.Outcome IN ('Failed', 'Interrupted') THEN 'Not loaded'
        WHEN latest.Outcome = 'Running' THEN 'Not ended'
        WHEN newest.Source IS NULL AND taken.Source IS NULL THEN 'Empty'
        WHEN missing.LastDatekey > newest.LoadDatekey THEN 'Silent'
        ELSE 'OK' END AS Health
FROM (
    SELECT Source,
        COALESCE(MAX(CASE WHEN Command = 'load' THEN LoadNumber END), MAX(LoadNumber)) AS LoadNumber,
        MAX(CASE WHEN Command = 'load' AND Outcome = 'Succeeded' THEN StartedUtc END) AS LastSuccessUtc,
        MAX(CASE WHEN Command = 'load' AND RowsAdded > 0 THEN StartedUtc END) AS LastNewRowsUtc
    FROM {aud}.Loads
    GROUP BY Source
) total
JOIN {aud}.Loads latest ON latest.Source = total.Source AND latest.LoadNumber = total.LoadNumber
LEFT JOIN (
    SELECT Source, MAX(FirstSeenUtc) AS FirstSeenUtc, MAX(LoadDatekey) AS LoadDatekey
    FROM {aud}.PackageBatches GROUP BY Source
) newest ON newest.Source = total.Source
LEFT JOIN (SELECT DISTINCT Source FROM {aud}.Snapshots) taken ON taken.Source = total.Source
LEFT JOIN (
    SELECT Source, MAX(LastDatekey) AS LastDatekey FROM {aud}.Findings
    WHERE Kind = 'missing' AND COALESCE(Severity, 'critical') <> 'info' GROUP BY Source
) missing ON missing.Source = total.Source
