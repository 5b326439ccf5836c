-- For each slow `stretch`, the package run of other work that explains it best, if any does.
-- `logged` holds the package runs of those days and of the three weeks before. Times are seconds since 1970.

CREATE MACRO shared_seconds(run, start, finish) AS least(run.finish, finish) - greatest(run.start, start);

-- A job is the series of the outermost batch. No run is looked for more than a day after its start.
CREATE TABLE run AS
SELECT run_key AS key, run_series AS series, run_top_key AS top_key, coalesce(job, run_series) AS job,
    epoch(run_first_seen) AS start,
    coalesce(epoch(run_end_utc), if(run_status = 'Running', least(greatest(getvariable('now'), start), start + 86400), start))
        AS finish,
    least(finish, start + 86400) AS reach,
    run_same_as IS NULL AND run_key NOT IN (SELECT run_parent_key FROM logged WHERE run_parent_key IS NOT NULL) AS is_leaf
FROM logged;

WITH tonight AS MATERIALIZED (
    SELECT number, run, shared_seconds(run, stretch.start, stretch.finish) AS seconds,
        -- The unusual overlap must be half of the time that was lost, and a minute.
        greatest(lost_sec / 2, 60) AS enough,
        CASE WHEN run.key = stretch.package_run_key THEN 1 WHEN run.top_key = stretch.top_key THEN 2 END AS own_rank
    FROM stretch JOIN run ON run.start < stretch.finish AND run.reach > stretch.start
),
-- The stretch's own package run, or else the first one of its batch.
own AS (SELECT number, arg_min(run, (own_rank, run.start)) AS own FROM tonight WHERE own_rank IS NOT NULL GROUP BY number),
other AS MATERIALIZED (
    SELECT number, seconds, enough, run.key, run.series, run.job, run.start, run.finish - run.start AS duration
    FROM tonight JOIN own USING (number) WHERE run.is_leaf AND run.job <> own.job
),

-- A job can overlap for longer than usual by being slow itself...
slowed AS (
    SELECT number, other.key, least(seconds, duration - median(run.finish - run.start)) AS lost
    FROM other JOIN run ON run.series = other.series AND run.start >= other.start - 21 * 86400 AND run.start < other.start
    WHERE seconds > enough / 10
    GROUP BY number, other.key, seconds, duration
    HAVING duration >= greatest(
        median(run.finish - run.start) * getvariable('slow_ratio'), median(run.finish - run.start) + getvariable('slow_sec'))
),
-- ...or by running at another time. Normal nights are the last week's, and the same weekday's before, for the sake of
-- weekly jobs. Where the slow run started over half an hour from its time on such a night, that time counts.
normal AS (
    SELECT number, days,
        arg_min(run.start - expected, (abs(run.start - expected), run.start)) AS moved,
        if(abs(moved) > 1800, moved, 0) - days * 86400 AS shift
    FROM (
        SELECT number, own.series, unnest([1, 2, 3, 4, 5, 6, 7, 14, 21]) AS days, own.start - days * 86400 AS expected FROM own
    ) earlier
    LEFT JOIN run ON run.series = earlier.series AND run.start >= expected - 43200 AND run.start < expected + 43200
    GROUP BY number, days
),
normal_overlap AS (
    SELECT number, days, job, sum(shared_seconds(run, earlier.start, earlier.finish)) AS seconds
    FROM (SELECT number, days, start + shift AS start, finish + shift AS finish FROM stretch JOIN normal USING (number)) earlier
    JOIN run ON run.start < earlier.finish AND run.reach > earlier.start
    WHERE is_leaf
    GROUP BY number, days, job
),
usual AS (
    SELECT number, job,
        greatest(median(coalesce(seconds, 0)), median(coalesce(seconds, 0)) FILTER (days % 7 = 0)) AS usual_sec
    FROM (SELECT DISTINCT number, job FROM other) JOIN normal USING (number) LEFT JOIN normal_overlap USING (number, days, job)
    GROUP BY number, job
),

job AS (
    SELECT number, job, coalesce(sum(lost), 0) AS slowed_sec, sum(seconds) - usual_sec AS unusual_sec,
        greatest(enough, max(unusual_sec) OVER (PARTITION BY number) / 2) AS needed_sec,
        arg_max(key, (coalesce(lost, 0), -start)) AS slowest, arg_max(key, (seconds, -start)) AS longest
    FROM other LEFT JOIN slowed USING (number, key) JOIN usual USING (number, job)
    GROUP BY number, job, enough, usual_sec
)
SELECT DISTINCT ON (number) number, slowed_sec >= needed_sec AS was_slow, if(was_slow, slowest, longest) AS key
FROM job
WHERE greatest(slowed_sec, unusual_sec) >= needed_sec
ORDER BY number, was_slow DESC, if(was_slow, slowed_sec, unusual_sec) DESC, job;
