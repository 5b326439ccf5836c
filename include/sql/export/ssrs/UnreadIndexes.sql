-- Grain: one index that no constraint needs, and that was written and never read over the period.
SELECT Source, MAX(TableTitle) AS TableTitle, IndexName, {measure[Index writes]} AS PeriodWrites,
    {measure[Index megabytes]} AS PeriodMB, COUNT(IndexReads) AS Snapshots, MAX(LoadDatekey) AS LastDatekey
FROM {aud}.IndexUse
WHERE (Source = @AnySource OR '*' = @AnySource) AND LoadDatekey BETWEEN @FromKey AND @ToKey AND IsRequired = 0
GROUP BY Source, TableKey, IndexName
HAVING {measure[Index reads]} = 0 AND {measure[Index writes]} > 0
ORDER BY PeriodMB DESC
