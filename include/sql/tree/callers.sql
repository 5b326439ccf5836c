-- Finds, by their times alone, the runs that started others and waited for them.
--
-- Takes: batch, enclosed, orphan, run, waiting_task, $look_back
-- Changes: twin
-- Gives: caller_link: a run, and the run that started it and waited for it, where no log says so.

-- In seconds: how long it takes to launch a child and to notice its end, and the longest pause of a task that polls.
CREATE OR REPLACE MACRO leeway(seconds) AS least(10 + seconds / 20, 60);
CREATE OR REPLACE MACRO longest_poll() AS 330;

-- The caller is a master whose children are executions of their own, or a step that runs a script.
CREATE OR REPLACE TABLE caller_link AS
WITH inside AS MATERIALIZED (
    -- A run that has a twin takes its place from that, or a master's record could land inside its own child.
    SELECT * FROM enclosed
    WHERE straddles IS NOT TRUE AND (is_same_log OR wrapper_key IN (SELECT run_key FROM run WHERE is_scheduler)
        OR run_key NOT IN (SELECT run_key FROM twin UNION ALL SELECT main_key FROM twin))
), whole_batch AS (
    -- The configuration has put both in one batch, and the master is all of that batch.
    SELECT inside.run_key, wrapper_key
    FROM inside JOIN run master ON master.run_key = wrapper_key JOIN batch ON PhaseBatchKey = master.batch_key
    WHERE is_same_batch AND master.logged_parent IS NULL AND master.started = FirstSeenUtc
        AND master.ended = EndTimeUtc
), span AS (
    -- A wrapper waits for its children as a whole, or in one of its tasks.
    SELECT run_key AS wrapper_key, started AS opened, ended AS closed, is_scheduler AS may_poll
    FROM run WHERE run_key IN (SELECT wrapper_key FROM inside)
    UNION ALL
    SELECT PackageRunKey, FirstSeenUtc, EndTimeUtc,
        Iterations > 1 OR regexp_matches(TaskName, '(?i)poll|wait|monitor|launch|start|run|exec')
    FROM waiting_task
), filled AS (
    -- The first child starts with the span and the last ends with it, but for the time to launch and to poll.
    SELECT DISTINCT wrapper_key, log, is_same_log
    FROM (
        SELECT wrapper_key, log, is_same_log, may_poll, seconds_between(opened, closed) AS seconds,
            seconds_between(opened, min(started)) AS start_gap, seconds_between(max(ended), closed) AS end_gap
        FROM span JOIN inside USING (wrapper_key)
        WHERE started >= opened - INTERVAL 2 SECOND AND ended <= closed + INTERVAL 2 SECOND
        GROUP BY wrapper_key, log, is_same_log, may_poll, opened, closed
    )
    WHERE seconds >= CASE WHEN is_same_log THEN 60 ELSE 30 END AND start_gap <= leeway(seconds)
        AND (end_gap <= leeway(seconds) OR (may_poll AND end_gap <= least(seconds / 2, longest_poll())))
), fitting AS (
    -- Among peers that share a few workers, one long run is filled too. But the others run on past its end.
    SELECT wrapper_key, log FROM filled
    WHERE NOT is_same_log OR wrapper_key NOT IN (SELECT wrapper_key FROM enclosed WHERE is_same_log AND straddles)
), usual_wrapper AS (
    -- One run proves little, and one that fails or has not ended shows no fit. So the week before counts too.
    SELECT run_key AS wrapper_key, ended AS closed, until - started AS length,
        min(started) OVER week > started - INTERVAL 12 HOUR AS is_new_wrapper
    FROM run LEFT JOIN (SELECT DISTINCT wrapper_key FROM fitting) fitting ON wrapper_key = run_key
    WHERE series IN (SELECT series FROM run SEMI JOIN fitting ON wrapper_key = run_key)
    WINDOW week AS (PARTITION BY series ORDER BY started RANGE getvariable('look_back') PRECEDING)
    -- Of jobs that start together, one or another ends just after the rest by chance. A master does so most times.
    QUALIFY count(fitting.wrapper_key) OVER week >= greatest(count_if(status = 'Succeeded') OVER week / 2, 1)
), usual_child AS (
    -- Work on a timetable of its own mostly runs outside any wrapper.
    SELECT orphan.run_key, min(started) OVER week > started - INTERVAL 12 HOUR AS is_new_child
    FROM orphan LEFT JOIN (SELECT DISTINCT run_key AS fitted FROM inside SEMI JOIN fitting USING (wrapper_key, log))
        ON fitted = run_key
    WHERE name IN (SELECT name FROM orphan SEMI JOIN (FROM inside SEMI JOIN fitting USING (wrapper_key, log)) USING (run_key))
    WINDOW week AS (PARTITION BY source, folder, name ORDER BY started RANGE getvariable('look_back') PRECEDING)
    QUALIFY avg((fitted IS NOT NULL)::INTEGER) OVER week >= 0.5
), candidate AS (
    SELECT run_key, wrapper_key, length, 'time' AS linked_by
    FROM inside JOIN usual_child USING (run_key) JOIN usual_wrapper USING (wrapper_key)
    -- A package that is seen for the first time may be someone's trial, unless the wrapper ended with it.
    WHERE is_new_wrapper OR NOT is_new_child OR seconds_between(ended, closed) <= leeway(epoch(length))
    UNION ALL
    SELECT whole_batch.*, until - started, 'batch' FROM whole_batch JOIN run ON run.run_key = wrapper_key
)
SELECT run_key, wrapper_key, linked_by
FROM candidate JOIN (SELECT run_key AS wrapper_key, is_scheduler FROM run) USING (wrapper_key)
QUALIFY row_number() OVER (PARTITION BY run_key ORDER BY is_scheduler, length, wrapper_key, linked_by) = 1;

-- Grain: a run, and one of a more detailed log that it could be under another name: their times are alike, or were
-- in the week before.
CREATE OR REPLACE TABLE lookalike AS
SELECT own.run_key, wrapper_key, own.source, wrapper.source AS wrapper_source, own.name, own.started,
    own.item IS NOT NULL AND wrapper.item IS NULL AS says_more,
    own.status IN ('Failed', 'Cancelled') AND wrapper.status = 'Succeeded' AS has_failed_alone,
    greatest(seconds_between(wrapper.started, own.started), seconds_between(own.ended, wrapper.ended))
        <= leeway(seconds_between(wrapper.started, wrapper.ended)) AS is_alike
FROM enclosed JOIN run own USING (run_key) JOIN run wrapper ON wrapper.run_key = wrapper_key
WHERE NOT wrapper.is_scheduler AND NOT is_same_log AND own.run_key NOT IN (SELECT run_key FROM twin)
QUALIFY bool_or(is_alike) OVER (
    PARTITION BY own.source, own.name, wrapper.series ORDER BY own.started RANGE getvariable('look_back') PRECEDING);

-- Times alone do not outweigh a failure that the other run did not have, or a name that is another package in its log.
DELETE FROM caller_link WHERE (run_key, wrapper_key) IN (
    SELECT (lookalike.run_key, wrapper_key)
    FROM lookalike ASOF LEFT JOIN (SELECT source, name, started FROM run WHERE name IN (SELECT name FROM lookalike)) namesake
        ON namesake.source = wrapper_source AND namesake.name = lookalike.name AND lookalike.started >= namesake.started
    WHERE has_failed_alone OR namesake.started >= lookalike.started - getvariable('look_back'));

-- A run that fills one of a more detailed log by itself is its twin. A log has one record of a run, so any other row that
-- fills it ran inside it.
INSERT INTO twin
SELECT run_key, wrapper_key, 'time'
FROM lookalike SEMI JOIN caller_link USING (run_key, wrapper_key)
ANTI JOIN (SELECT main_key AS wrapper_key, source FROM twin JOIN run USING (run_key)) USING (wrapper_key, source)
WHERE is_alike AND NOT says_more AND wrapper_key NOT IN (SELECT run_key FROM twin)
QUALIFY count(*) OVER (PARTITION BY wrapper_key, source) = 1;
