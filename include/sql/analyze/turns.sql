-- Decides what each run is to its night. `run` holds the runs that share a date with another of their series, or may
-- have slipped into the next. `days` counts all dates on which its series succeeded. Times are seconds.
--
-- Takes: run, $keeps_restarts, $slipped
-- Gives: total: one night's total of one series.
-- Gives: judged: one row of `run`, with its day and role.

CREATE MACRO on_most_days(count, days) AS count * 2 > days;

CREATE TABLE dated AS
SELECT * EXCLUDE (drift)
    REPLACE (day + CASE WHEN drift < -getvariable('slipped') THEN -1 WHEN drift > 23.5 * 3600 THEN 1 ELSE 0 END AS day)
FROM (SELECT *, started - day * 86400 - median(started - day * 86400) OVER (PARTITION BY series) AS drift FROM run);

-- Grain: one series that is judged by the night's total: one batch runs it many times, or its runs come in a burst.
CREATE TABLE totalled AS
SELECT series, on_most_days(count_if(successes > tops), any_value(days)) AS shares_a_batch
FROM (
    SELECT series, any_value(days) AS days, count(*) AS successes, count(DISTINCT top) AS tops,
        max(started + seconds) - min(started) AS span,
        successes >= 3 AND span < 12 * 3600
            AND (sum(seconds) >= span / 2 OR max(seconds) >= 5 * median(seconds) + 30) AS is_burst
    FROM dated WHERE outcome > 0 GROUP BY series, day
)
GROUP BY series
HAVING shares_a_batch OR on_most_days(count_if(is_burst), any_value(days));

-- A turn is one run, or those that make one total. A pause of two hours ends a burst.
CREATE TABLE in_turn AS
SELECT dated.*, false AS is_total, position AS turn FROM dated ANTI JOIN totalled USING (series)
UNION ALL BY NAME
SELECT * EXCLUDE (shares_a_batch, pause), true AS is_total,
    CASE WHEN shares_a_batch THEN top
        ELSE count_if(coalesce(pause > 2 * 3600, true)) OVER (PARTITION BY series, day ORDER BY started, key) END::BIGINT AS turn
FROM (
    SELECT *, started - max(started + coalesce(seconds, 0)) OVER (
        PARTITION BY series, day ORDER BY started, key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS pause
    FROM dated JOIN totalled USING (series)
);

CREATE TABLE turn AS
WITH summed AS (
    SELECT series, day, turn, is_total, any_value(days) AS days, arg_max(key, (coalesce(seconds, 0), key)) AS key,
        min(started) AS started, bool_or(outcome < 0) AS has_stopped,
        -- A few failures among many leave a total fit to judge.
        avg((outcome > 0)::INTEGER) FILTER (outcome <> 0) >= 0.9 AS has_succeeded,
        avg(clean::INTEGER) FILTER (outcome <> 0) >= 0.9 AS is_whole,
        sum(seconds) FILTER (outcome > 0) AS seconds, sum(rows) FILTER (outcome > 0) AS rows,
        sum(rows_read) FILTER (outcome > 0) AS rows_read
    FROM in_turn GROUP BY series, day, turn, is_total
), frequent AS (
    SELECT series FROM (
        SELECT series, any_value(days) AS days FROM summed WHERE has_succeeded GROUP BY series, day HAVING count(*) > 1)
    GROUP BY series HAVING on_most_days(count(*), any_value(days))
), with_role AS (
    -- The numbers are those of Role.
    SELECT *, CASE WHEN series IN (FROM frequent) THEN 3 WHEN bool_or(has_succeeded) OVER earlier THEN 2
        WHEN bool_or(has_stopped) OVER earlier THEN 1 ELSE 0 END AS role
    FROM summed
    WINDOW earlier AS (PARTITION BY series, day ORDER BY started, key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT *, coalesce(is_whole, false) AND (role IN (0, 3) OR (role = 1 AND getvariable('keeps_restarts') AND NOT is_total)) AS clean,
    CASE WHEN is_total THEN row_number() OVER (PARTITION BY is_total ORDER BY series, day, turn) - 1 END AS total
FROM with_role;

CREATE VIEW total AS
SELECT key, series, day, started, clean, 4 AS role, coalesce(has_succeeded, false)::INTEGER AS outcome,
    seconds, rows, rows_read
FROM turn WHERE is_total ORDER BY total;

CREATE VIEW judged AS
SELECT position, day, total, turn.clean AND NOT turn.is_total AS clean,
    CASE WHEN turn.is_total AND turn.role <> 2 THEN 3 ELSE turn.role END AS role
FROM in_turn JOIN turn USING (series, day, turn);
