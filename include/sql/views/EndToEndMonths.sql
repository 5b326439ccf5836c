-- Grain: one system's chain of phases in one month, over the nights on which the whole chain succeeded.
SELECT night.SourceSystem, night.FirstPhase, night.LastPhase, cal.MonthNumberDesc AS LoadMonth, COUNT(*) AS Runs,
    AVG(night.DurationSec) AS AvgSec, AVG(night.WorkingSec) AS AvgWorkingSec, AVG(night.WaitingSec) AS AvgWaitingSec
FROM {aud}.EndToEnd night
JOIN {dim}.Date cal ON cal.DateISOName = night.LoadDatekey
WHERE night.Status = 'Succeeded'
GROUP BY night.SourceSystem, night.FirstPhase, night.LastPhase, cal.MonthNumberDesc
