-- Grain: one of a batch's newest runs, with work that is in several logs counted once.
-- On each date those with a deadline come first, so that backups do not bury them.
SELECT LoadDate AS "Load date", Source AS "Source", ETLPhase AS "Batch", SourceSystem AS "System", Status AS "Status",
    Attempt AS "Attempt", StartTime AS "Start", EndTime AS "End", DurationSec / 60 AS "Minutes",
    BaselineSec / 60 AS "Baseline minutes", NightSec / 60 AS "Minutes of the whole night",
    DeadlineMarginSec / 60 AS "Minutes to spare", FailedRuns AS "Failed runs"
FROM (
    SELECT b.*, ROW_NUMBER() OVER (PARTITION BY SeriesKey ORDER BY FirstSeenUtc DESC) AS Recency
    FROM {aud}.BatchCycles b WHERE IsOutermost = 1
) numbered
WHERE Recency <= {runs_per_batch}
ORDER BY LoadDate DESC, CASE WHEN AllowedSec IS NULL THEN 1 ELSE 0 END, FirstSeenUtc DESC
