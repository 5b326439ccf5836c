-- Links each step that names its package to the one run of it that it started.
--
-- Takes: run
-- Changes: step_link

INSERT INTO step_link
WITH step AS (
    -- `calls` is like "Folder/Project/Package.dtsx #123". Either half can be missing.
    SELECT run_key, started, TRY_CAST(regexp_extract(calls, '(?:^| )#(\d+)$', 1) AS BIGINT)::VARCHAR AS called_id,
        string_split(regexp_replace(calls, '(?:^| )#\d+$', ''), '/') AS called,
        nullif(plain_name(called[-1]), '') AS package, lower(called[-3] || '/' || called[-2]) AS called_project,
        -- The Agent cuts both the start and the duration down to whole seconds.
        coalesce(ended, started) + INTERVAL 2 SECOND AS until
    FROM run WHERE calls IS NOT NULL
), package AS (
    SELECT run_key, started, execution_id, detail, name, project FROM run WHERE logs_packages AND logged_parent IS NULL
), by_id AS (
    -- Every catalog has an execution of that number, so the time must fit too, and then the name.
    SELECT step.run_key AS step_key, package.run_key
    FROM step JOIN package ON project IS NOT NULL AND execution_id = called_id
    WHERE package.started BETWEEN step.started - skew() AND until + skew()
    QUALIFY count(*) OVER (PARTITION BY step_key) = 1
        OR (name = step.package AND count_if(name = step.package) OVER (PARTITION BY step_key) = 1)
), hourly AS (
    -- A join on the hour spares a long history of one package from comparing all its pairs.
    SELECT *, unnest(generate_series(date_trunc('hour', started - skew()), until + skew(), INTERVAL 1 HOUR)) AS hour
    FROM step ANTI JOIN by_id ON step_key = step.run_key
    WHERE step.package IS NOT NULL
), candidate AS (
    -- A run inside the step beats one that only a difference of clocks puts there. Where one run is in
    -- several kinds of log, the most detailed is taken.
    SELECT step.run_key AS step_key, own.run_key, own.started NOT BETWEEN step.started AND until AS is_outside
    FROM hourly step
    JOIN (FROM package ANTI JOIN by_id USING (run_key)) own ON name = step.package AND date_trunc('hour', own.started) = hour
    WHERE own.started BETWEEN step.started - skew() AND until + skew()
        AND (project IS NULL OR (called_id IS NULL AND project = called_project))
    QUALIFY rank() OVER (PARTITION BY step_key ORDER BY is_outside, detail DESC) = 1
), by_name AS (
    -- Only where the step has one candidate, and no other step has as good a claim on it.
    SELECT step_key, run_key FROM candidate
    QUALIFY count(*) OVER (PARTITION BY step_key) = 1
        AND rank() OVER (PARTITION BY run_key ORDER BY is_outside) = 1
        AND count(*) OVER (PARTITION BY run_key, is_outside) = 1
)
SELECT *, 'execution id' AS linked_by FROM by_id UNION ALL SELECT *, 'package and time' FROM by_name;
