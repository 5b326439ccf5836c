-- Grain: one number of minutes by which `one` is ahead of `other` on some days, judged by runs that both have.
-- Two records of a run agree within seconds, but for whole quarter hours.
-- Takes: one, other
WITH theirs AS (
    SELECT *, unnest(list_distinct([name, called])) AS known_as FROM other WHERE last_seen - first_seen >= INTERVAL 30 SECOND
), own AS (
    SELECT *, unnest(list_distinct([name, called])) AS known_as FROM one WHERE last_seen - first_seen >= INTERVAL 30 SECOND
), near AS (
    SELECT *, unnest([-1, 0, 1]) + first_seen::DATE AS day FROM theirs
), pair AS (
    SELECT day, seconds_between(near.first_seen, own.first_seen) AS ahead, round(ahead / (15 * 60))::INTEGER * 15 AS minutes
    FROM own JOIN near ON near.known_as = own.known_as AND near.day = own.first_seen::DATE
    WHERE abs(minutes) <= 14 * 60 AND abs(ahead - 60 * minutes) <= 20
        AND abs(seconds_between(near.last_seen, own.last_seen) - ahead) <= 20
), daily AS (
    -- Work that keeps to the clock fits at many shifts, and so at none.
    SELECT arg_max(minutes, pairs) AS minutes
    FROM (SELECT day, minutes, count(*) AS pairs FROM pair GROUP BY ALL)
    GROUP BY day HAVING max(pairs) > 0.6 * sum(pairs)
)
SELECT minutes FROM daily WHERE minutes <> 0
GROUP BY minutes HAVING count(*) >= 3
ORDER BY count(*) DESC, minutes
