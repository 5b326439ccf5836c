-- Grain: one batch or package in one month. Wrappers and second records are left out.
SELECT LoadMonth AS "Month", Source AS "Source", ETLPhase AS "Phase", SourceSystem AS "System", PackageName AS "Package",
    Item AS "Item", Runs AS "Runs", AvgSec AS "Average seconds", GrowthSec AS "Growth in seconds",
    GrowthPercent AS "Growth, percent", AvgRows AS "Average rows", RowsGrowthPercent AS "Growth in rows, percent"
FROM {aud}.StepMonths
WHERE RunLevel IN ('Batch', 'Package')
    AND SeriesKey NOT IN (SELECT SeriesKey FROM {aud}.TopPackages WHERE IsWrapper = 1 OR IsCopy = 1)
ORDER BY LoadMonth DESC, COALESCE(GrowthSec, 0) DESC, SeriesKey
