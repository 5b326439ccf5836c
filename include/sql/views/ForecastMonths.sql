-- Grain: one coming month of one batch. AllowedSec is the time from its usual start to its deadline.
SELECT SeriesKey, Source, ETLPhase, SourceSystem,
    CONCAT(LEFT(CAST(MonthDatekey AS VARCHAR(8)), 4), '-', SUBSTRING(CAST(MonthDatekey AS VARCHAR(8)), 5, 2)) AS ForecastMonth,
    TypicalSec, BadNightSec, MonthEndSec, TypicalSec + SpareSec AS AllowedSec, 100 * OnTimeShare AS OnTimePercent
FROM {aud}.Forecasts
