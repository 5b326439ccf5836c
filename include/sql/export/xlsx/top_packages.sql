-- Grain: one package and item, over all its runs that succeeded. Wrappers and second records are left out.
SELECT PackageName AS "Package", Item AS "Item", TopPhase AS "Batch", TopSystem AS "System", Source AS "Source",
    Runs AS "Runs", AvgSec AS "Average seconds", MaxSec AS "Longest seconds", AvgRows AS "Average rows", d.Date AS "Last run"
FROM {aud}.TopPackages package
LEFT JOIN {aud}.UsualBatches usual ON usual.SeriesKey = package.SeriesKey
JOIN {dim}.Date d ON d.DateISOName = LastDatekey
WHERE IsWrapper = 0 AND IsCopy = 0
ORDER BY AvgSec DESC, package.SeriesKey
