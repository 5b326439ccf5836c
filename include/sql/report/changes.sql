-- Grain: one date on which a lasting change began in one series of outermost batches: first those that are not resolved,
-- then those that moved their batch most. These are the dates worth a comparison. Estimates of one change's date can lie
-- days apart, so a week has one.
-- Takes: batch, candidate, finding
WITH change AS (
    SELECT top.SeriesKey, day_of(finding.Datekey) AS day, bool_or(State <> 'resolved') AS stands,
        sum(abs(coalesce(BatchExtraSec, ObservedSec - finding.BaselineSec, 0))) AS size
    FROM finding
    JOIN batch own USING (PhaseBatchKey)
    JOIN candidate top ON top.PhaseBatchKey = own.TopBatchKey
    WHERE Kind IN ('step', 'faster') AND NOT is_frequent
    GROUP BY ALL
), apart AS (
    FROM change own
    WHERE NOT EXISTS (
        SELECT 1 FROM change other
        WHERE other.SeriesKey = own.SeriesKey AND abs(other.day - own.day) < 7 AND (other.size, other.day) > (own.size, own.day))
)
-- The newest is always among them: it is the one that people ask about.
SELECT SeriesKey, day FROM apart
ORDER BY row_number() OVER (ORDER BY day DESC, size DESC, SeriesKey) > 1, stands DESC, size DESC, day DESC, SeriesKey
