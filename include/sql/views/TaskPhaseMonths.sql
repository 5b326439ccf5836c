-- Grain: one task phase (such as DAC's Extract Fact) of one series of batches in one month. Runs that work side
-- by side each count in full. Children are left out, since their parents hold their time.
SELECT run.Source, run.ETLPhase, run.SourceSystem, package.TaskPhase, cal.MonthNumberDesc AS LoadMonth,
    COUNT(*) AS Runs, SUM(run.DurationSec) AS TotalSec
FROM {aud}.PackageBatches run
JOIN {aud}.DimSSISPackage package ON package.PackageKey = run.PackageKey
JOIN {dim}.Date cal ON cal.DateISOName = run.LoadDatekey
WHERE run.Status = 'Succeeded' AND run.ParentRunKey IS NULL AND package.TaskPhase IS NOT NULL
GROUP BY run.Source, run.ETLPhase, run.SourceSystem, package.TaskPhase, cal.MonthNumberDesc
