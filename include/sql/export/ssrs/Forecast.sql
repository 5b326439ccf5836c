-- Grain: one coming month.
SELECT ForecastMonth, TypicalSec / 60 AS TypicalMin, BadNightSec / 60 AS BadNightMin, AllowedSec / 60 AS AllowedMin, OnTimePercent
FROM {aud}.ForecastMonths
WHERE Source = @Source AND ETLPhase = @Phase AND SourceSystem = @System
ORDER BY ForecastMonth
