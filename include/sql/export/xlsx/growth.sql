-- Grain: one package, or one outermost batch of several, in one month. Wrappers and second records are left out.
WITH work AS (
    SELECT package.SeriesKey, BatchSeriesKey, TopPhase, TopSystem
    FROM {aud}.TopPackages package LEFT JOIN {aud}.UsualBatches usual ON usual.SeriesKey = package.SeriesKey
    WHERE IsWrapper = 0 AND IsCopy = 0
), listed AS (
    SELECT SeriesKey, TopPhase, TopSystem FROM work
    UNION ALL SELECT BatchSeriesKey, MIN(TopPhase), MIN(TopSystem) FROM work GROUP BY BatchSeriesKey HAVING COUNT(*) > 1
)
SELECT LoadMonth AS "Month", TopPhase AS "Batch", TopSystem AS "System", COALESCE(PackageName, '(the whole batch)') AS "Package",
    Item AS "Item", Source AS "Source", Runs AS "Runs", AvgSec AS "Average seconds", GrowthSec AS "Growth in seconds",
    GrowthPercent AS "Growth, percent", AvgRows AS "Average rows", RowsGrowthPercent AS "Growth in rows, percent"
FROM {aud}.StepMonths months JOIN listed ON listed.SeriesKey = months.SeriesKey
WHERE RunLevel IN ('Batch', 'Package')
ORDER BY LoadMonth DESC, COALESCE(GrowthSec, 0) DESC, months.SeriesKey
