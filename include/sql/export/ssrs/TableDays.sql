-- Grain: one load date of one of the tables that gained the most rows over the period.
SELECT GrowthRank, TableTitle, PeriodRowsAdded, PeriodMB, LoadDate, SizeMB
FROM (
    SELECT Source AS RankedSource, TableKey AS RankedKey, {measure[Rows added]} AS PeriodRowsAdded,
        {measure[Table megabytes]} AS PeriodMB,
        ROW_NUMBER() OVER (ORDER BY COALESCE({measure[Rows added]}, 0) DESC, TableKey) AS GrowthRank
    FROM {aud}.TableSizes
    WHERE (Source = @AnySource OR '*' = @AnySource) AND LoadDatekey BETWEEN @FromKey AND @ToKey
    GROUP BY Source, TableKey
) ranked
JOIN {aud}.TableSizes daily ON daily.Source = ranked.RankedSource AND daily.TableKey = ranked.RankedKey
WHERE GrowthRank <= @TopN AND LoadDatekey BETWEEN @FromKey AND @ToKey
ORDER BY GrowthRank, LoadDate DESC
