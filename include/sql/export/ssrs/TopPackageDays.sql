-- Grain: one load date of one of the packages and items with the longest average over the period, which PeriodSec gives.
SELECT CAST(PackageKey AS VARCHAR(20)) AS PackageKey, PackageName, DurationRank, PeriodRuns, PeriodSec,
    LongestSec, PeriodRowsPerSec, PeriodRows, UsualRows, LoadDate, AvgSec
FROM (
    SELECT SeriesKey AS RankedKey, PackageKey,
        CONCAT(MIN(PackageName), NULLIF(CONCAT('[', MIN(Item), ']'), '[]')) AS PackageName,
        {measure[Package successes]} AS PeriodRuns,
        {measure[Package seconds]} AS PeriodSec, {measure[Package longest seconds]} AS LongestSec,
        {measure[Package rows per second]} AS PeriodRowsPerSec,
        {measure[Package rows]} AS PeriodRows, {measure[Package baseline rows]} AS UsualRows,
        ROW_NUMBER() OVER (ORDER BY {measure[Package seconds]} DESC, SeriesKey) AS DurationRank
    FROM {aud}.PackageCycles
    WHERE Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System AND LoadDatekey BETWEEN @FromKey AND @ToKey
        AND SucceededSec IS NOT NULL
    GROUP BY SeriesKey, PackageKey
) ranked
JOIN (
    SELECT SeriesKey, LoadDate, {measure[Package seconds]} AS AvgSec
    FROM {aud}.PackageCycles
    WHERE Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System AND LoadDatekey BETWEEN @FromKey AND @ToKey
    GROUP BY SeriesKey, LoadDate
) daily ON daily.SeriesKey = ranked.RankedKey
WHERE DurationRank <= @TopN
ORDER BY DurationRank, LoadDate
