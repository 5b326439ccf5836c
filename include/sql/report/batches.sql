-- Chooses the batches that can be opened. The file holds every package run of each.
--
-- Takes: batch, finding, last_read, package_count, series, $frequent_a_day, $most_batches, $most_frequent, $most_runs,
--     $watched
-- Gives: candidate: one batch that could be listed.
-- Gives: listed: one batch that can be opened.
-- Gives: length_so_far()
-- Returns: one row: the load date from which regular batches are kept (NULL for all), and how many frequent ones are left
--     out.

-- Work that still runs has lasted until its log was last read.
CREATE MACRO length_so_far(status, seconds, began, read) AS
    if(status = 'Running', greatest(seconds_between(began, read), 0), seconds);

-- A batch inside another is told as a part of that one, unless it has a deadline or a line in status.
CREATE TABLE candidate AS
SELECT batch.*, series.number AS series, coalesce(Runs, 0) AS runs, ReadUtc,
    length_so_far(Status, DurationSec, FirstSeenUtc, ReadUtc) AS so_far,
    count(*) OVER own / count(DISTINCT LoadDatekey) OVER own >= getvariable('frequent_a_day') AS is_frequent,
    Status <> 'Succeeded' OR IsSlow OR (PhaseBatchKey IN (SELECT PhaseBatchKey FROM finding)) IS TRUE AS is_noted
FROM batch
JOIN series USING (SeriesKey)
LEFT JOIN last_read USING (Source)
LEFT JOIN (SELECT PhaseBatchKey AS TopBatchKey, Runs FROM package_count) USING (TopBatchKey)
WHERE IsOutermost = 1 OR AllowedSec IS NOT NULL OR list_contains(getvariable('watched'), series.SeriesKey)
WINDOW own AS (PARTITION BY SeriesKey);

-- The newest two dates always stay.
SET VARIABLE last_left_out = (
    SELECT max(LoadDatekey) FROM (
        SELECT LoadDatekey, sum(sum(runs)) OVER newest_first AS runs, sum(count(*)) OVER newest_first AS batches,
            row_number() OVER newest_first AS age
        FROM candidate WHERE NOT is_frequent GROUP BY LoadDatekey
        WINDOW newest_first AS (ORDER BY LoadDatekey DESC)
    )
    WHERE (runs > getvariable('most_runs') OR batches > getvariable('most_batches')) AND age > 2
);

-- Frequent jobs take turns, newest first, and the runs that went wrong take turns with the others.
CREATE TABLE listed AS
WITH queued AS (
    SELECT *, row_number() OVER (PARTITION BY SeriesKey, is_noted ORDER BY FirstSeenUtc DESC, PhaseBatchKey) AS turn
    FROM candidate WHERE LoadDatekey > coalesce(getvariable('last_left_out'), 0)
), kept AS (
    FROM queued
    QUALIFY NOT is_frequent OR row_number() OVER (
        PARTITION BY is_frequent ORDER BY turn, FirstSeenUtc DESC, PhaseBatchKey) <= getvariable('most_frequent')
)
SELECT *, row_number() OVER (ORDER BY FirstSeenUtc, PhaseBatchKey) - 1 AS number FROM kept;

SELECT datekey(datekey_date(getvariable('last_left_out')) + 1), count(*)
FROM candidate ANTI JOIN listed USING (PhaseBatchKey)
WHERE is_frequent;
