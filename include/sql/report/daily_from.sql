-- Chooses which load dates of one level the file holds singly.
--
-- Takes: finding, month, series, $day_rows, $level, $most_keys, $slowdown_rows, $slowdowns
-- Changes: daily_from
-- Returns: one row: the first such date (NULL for all of them), and the series that keep their earlier dates too.

CREATE OR REPLACE TABLE level_month AS
SELECT SeriesKey, parent_key, month, least(runs, 31) AS days
FROM month JOIN series USING (SeriesKey)
WHERE level = getvariable('level');

-- The newest two months always stay, since the newest may be one day old.
SET VARIABLE last_averaged = (
    SELECT max(month) FROM (
        SELECT month, sum(sum(days)) OVER newest_first AS days, row_number() OVER newest_first AS age
        FROM level_month GROUP BY month
        WINDOW newest_first AS (ORDER BY month DESC)
    )
    WHERE days > getvariable('day_rows') AND age > 2
);
SET VARIABLE first_daily = datekey(DATE '1970-01-01' + getvariable('last_averaged') + INTERVAL 1 MONTH);

-- A slowdown's own series comes first, then its package, then the tasks beside and inside it.
CREATE OR REPLACE TABLE watched AS
WITH slowdown AS (
    SELECT SeriesKey, parent_key, level, LastDatekey
    FROM finding JOIN series USING (SeriesKey)
    WHERE list_contains(getvariable('slowdowns'), Kind)
), around AS (
    SELECT SeriesKey, 0 AS distance, LastDatekey FROM slowdown
    UNION ALL SELECT parent_key, 1, LastDatekey FROM slowdown
    UNION ALL SELECT series.SeriesKey, 2, LastDatekey
    FROM slowdown JOIN series ON series.parent_key = if(slowdown.level = 'Task', slowdown.parent_key, slowdown.SeriesKey)
    WHERE series.level = 'Task'
)
SELECT SeriesKey
FROM (SELECT SeriesKey, min(distance) AS distance, max(LastDatekey) AS seen FROM around GROUP BY SeriesKey)
JOIN (
    SELECT SeriesKey, sum(days) AS days FROM level_month WHERE month <= getvariable('last_averaged') GROUP BY SeriesKey
) USING (SeriesKey)
WINDOW nearest AS (ORDER BY distance, seen DESC, SeriesKey)
QUALIFY sum(days) OVER nearest <= getvariable('slowdown_rows') AND row_number() OVER nearest <= getvariable('most_keys');

INSERT INTO daily_from
SELECT SeriesKey, if(SeriesKey IN (FROM watched), 0, coalesce(getvariable('first_daily'), 0))
FROM series WHERE level = getvariable('level');

SELECT getvariable('first_daily'), list(SeriesKey) FROM watched;
