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
CREATE VIEW told_alone AS
FROM batch WHERE IsOutermost = 1 OR AllowedSec IS NOT NULL OR list_contains(getvariable('watched'), SeriesKey);

CREATE TABLE pace AS
SELECT SeriesKey, count(*) / count(DISTINCT LoadDatekey) >= getvariable('frequent_a_day') AS is_frequent
FROM told_alone GROUP BY SeriesKey;

-- A view, because a job that runs every minute has a million batches.
CREATE VIEW candidate AS
SELECT told_alone.*, series.number AS series, coalesce(Runs, 0) AS runs, ReadUtc, is_frequent,
    length_so_far(Status, DurationSec, FirstSeenUtc, ReadUtc) AS so_far,
    Status <> 'Succeeded' OR IsSlow OR (PhaseBatchKey IN (SELECT PhaseBatchKey FROM finding)) IS TRUE AS is_noted
FROM told_alone
JOIN series USING (SeriesKey)
JOIN pace USING (SeriesKey)
LEFT JOIN last_read USING (Source)
LEFT JOIN (SELECT PhaseBatchKey AS TopBatchKey, Runs FROM package_count) USING (TopBatchKey);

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
CREATE TABLE chosen AS
WITH queued AS (
    SELECT PhaseBatchKey, FirstSeenUtc, is_frequent,
        row_number() OVER (PARTITION BY SeriesKey, is_noted ORDER BY FirstSeenUtc DESC, PhaseBatchKey) AS turn
    FROM candidate WHERE LoadDatekey > coalesce(getvariable('last_left_out'), 0)
)
SELECT PhaseBatchKey FROM queued WHERE NOT is_frequent
UNION ALL (
    SELECT PhaseBatchKey FROM queued WHERE is_frequent
    ORDER BY turn, FirstSeenUtc DESC, PhaseBatchKey LIMIT getvariable('most_frequent')
);

CREATE TABLE listed AS
SELECT *, row_number() OVER (ORDER BY FirstSeenUtc, PhaseBatchKey) - 1 AS number
FROM candidate SEMI JOIN chosen USING (PhaseBatchKey);

SELECT datekey(datekey_date(getvariable('last_left_out')) + 1), count(*)
FROM candidate ANTI JOIN listed USING (PhaseBatchKey)
WHERE is_frequent;
