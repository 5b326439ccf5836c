-- Grain: one task and item of the chosen package, over the period.
SELECT CONCAT(MIN(TaskName), NULLIF(CONCAT('[', MIN(Item), ']'), '[]')) AS TaskName,
    {measure[Task count]} AS Runs, {measure[Task successes]} AS Successes,
    {measure[Task seconds]} AS AvgSec, {measure[Task baseline seconds]} AS UsualSec,
    {measure[Task longest seconds]} AS LongestSec, {measure[Task rows]} AS AvgRows,
    {measure[Task baseline rows]} AS UsualRows,
    {measure[Task rows per second]} AS PeriodRowsPerSec
FROM {aud}.TaskCycles
WHERE PackageKey = CAST(@Package AS BIGINT) AND PackageRunKey IN (
    SELECT PackageRunKey FROM {aud}.PackageBatches
    WHERE PackageKey = CAST(@Package AS BIGINT) AND LoadDatekey BETWEEN @FromKey AND @ToKey
        AND Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System)
GROUP BY SeriesKey
ORDER BY COALESCE({measure[Task seconds]}, 0) DESC
