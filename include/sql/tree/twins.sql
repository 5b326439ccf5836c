-- Finds the runs that are in several logs.
--
-- Takes: run
-- Gives: twin: a run that is a second record of another: the same package at the same time, in another kind of log.

-- Two systems share packages and schedules, so two logs of one kind never hold twins.
CREATE OR REPLACE TABLE twin AS
WITH namesake AS MATERIALIZED (
    -- Of two records, that with the higher `preference` is the main one. An item says more than tasks do, because without
    -- it a generic package has no history to compare with.
    SELECT run_key, source, kind, name, item, started, ended, until, (item IS NOT NULL, detail, source) AS preference
    FROM run
    WHERE NOT is_scheduler
        AND name IN (SELECT name FROM run WHERE NOT is_scheduler GROUP BY name HAVING count(DISTINCT kind) > 1)
), numbered AS MATERIALIZED (
    -- Each log's runs of a package are numbered in order of their start, and so are those of each item.
    SELECT *, row_number() OVER (PARTITION BY source, work ORDER BY started, run_key) AS number
    FROM (SELECT *, name AS work FROM namesake UNION ALL SELECT *, name || '|' || item FROM namesake WHERE item IS NOT NULL)
), sought AS (
    SELECT own.*, other.source AS other_source
    FROM numbered own JOIN (SELECT DISTINCT source, kind, work FROM numbered) other
        ON other.work = own.work AND other.kind <> own.kind
), nearby AS (
    -- Only the five runs on either side of it in the other log, so that the cost grows no faster than the runs.
    SELECT sought.*, unnest(range(coalesce(other.number, 0) - 4, coalesce(other.number, 0) + 6)) AS other_number
    FROM sought ASOF LEFT JOIN (SELECT source, work, started, max(number) AS number FROM numbered GROUP BY ALL) other
        ON other.source = other_source AND other.work = sought.work AND sought.started >= other.started
), pair AS (
    SELECT DISTINCT own.run_key, own.source, other.run_key AS main_key, other_source, other.preference,
        seconds_between(own.started, other.started) AS start_gap, seconds_between(own.ended, other.ended) AS end_gap,
        abs(start_gap) + coalesce(abs(end_gap) + abs(end_gap - start_gap), 0) AS distance
    FROM nearby own JOIN numbered other ON other.source = other_source AND other.work = own.work AND other.number = other_number
    WHERE other.preference > own.preference AND coalesce(other.item = own.item, true)
        -- Within skew(), or five times that if the two mostly overlap: an audit row can be written long after validation,
        -- or after the end.
        AND greatest(abs(start_gap), abs(end_gap)) <= epoch(skew()) * CASE
            WHEN end_gap IS NULL THEN if(own.started BETWEEN other.started AND other.until, 5, 1)
            ELSE if(abs(start_gap) + abs(end_gap) <= seconds_between(other.started, other.ended) / 2, 5, 1)
        END
), mutual AS (
    -- Each is the nearest to the other.
    SELECT * FROM pair
    QUALIFY row_number() OVER (PARTITION BY run_key, other_source ORDER BY distance, main_key) = 1
        AND row_number() OVER (PARTITION BY main_key, source ORDER BY distance, run_key) = 1
), best AS (
    SELECT run_key, arg_max(main_key, preference) AS main_key FROM mutual GROUP BY run_key
)
-- Of three records, the least detailed can be near only to the second.
SELECT own.run_key, coalesce(further.main_key, own.main_key) AS main_key, 'name and time' AS linked_by
FROM best own LEFT JOIN best further ON further.run_key = own.main_key;
