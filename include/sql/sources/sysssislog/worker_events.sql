-- Shares a worker's events out among its runs, and gives each run an execution of its own. No row says whose it is,
-- so this goes by what fits: a run does each task once, and a failed task fails its run.
--
-- Takes: during_worker, overlap_event, worker, worker_executable
-- Changes: child_link, event, made_up_exec

-- Grain: one start or end of a task in a worker, and one run that could have logged it.
CREATE OR REPLACE TABLE possible_owner AS
WITH failing AS (
    -- The end that follows an OnTaskFailed or, where that is not logged, an error.
    SELECT DISTINCT closer.row
    FROM (
        FROM overlap_event WHERE is_failure(kind) QUALIFY kind = max(kind) OVER (PARTITION BY exec, executable)
    ) failure
    ASOF JOIN (FROM overlap_event WHERE kind IN ('PackageEnd', 'OnPostExecute')) closer
        ON closer.exec = failure.exec AND closer.executable = failure.executable AND failure.pos < closer.pos
), task_boundary AS (
    SELECT *, row IN (FROM failing) AS is_failing, seconds_apart(from_pos, pos) AS since_start,
        seconds_apart(pos, to_pos) AS until_end, seconds_apart(from_pos, to_pos) AS run_seconds
    FROM during_worker SEMI JOIN worker_executable USING (exec, executable, worker)
    WHERE is_boundary(kind) AND executable <> worker
    QUALIFY is_package_boundary(kind) OR NOT bool_or(is_package_boundary(kind)) OVER (PARTITION BY exec, executable)
), average_run AS (
    SELECT exec, executable AS worker, count(*) AS runs, count(end_pos) AS ends,
        avg(second_of(from_pos)) AS start_second, avg(seconds_apart(from_pos, end_pos)) AS seconds
    FROM worker GROUP BY ALL
), usual AS (
    -- Where in a run each sort of event usually comes: `share` is 0 at its start and 1 at its end. Where all runs have
    -- the event, the averages say so however they pair up.
    SELECT exec, executable, kind, count(*) AS events, min(pos) AS first_pos, runs, CASE
        WHEN events = runs AND ends = runs AND seconds > 0 THEN (avg(second_of(pos)) - start_second) / seconds
        ELSE (median(until_end) < median(since_start))::INTEGER
    END AS share, least(median(since_start), call_slack()) AS lead_in, least(median(until_end), call_slack()) AS tail
    FROM (SELECT exec, worker, executable, kind, pos, min(since_start) AS since_start, min(until_end) AS until_end
        FROM task_boundary GROUP BY ALL)
    JOIN average_run USING (exec, worker)
    GROUP BY exec, executable, kind, runs, ends, start_second, seconds
)
-- seconds_off is how far it lies from where this run would usually have it.
SELECT task_boundary.*, first_pos, CASE
        WHEN is_failing THEN until_end
        WHEN share > 0.75 THEN abs(until_end - tail)
        WHEN share < 0.25 THEN abs(since_start - lead_in)
        ELSE abs(since_start - share * run_seconds)
    END AS seconds_off,
    kind = min(kind) OVER (PARTITION BY exec, executable) AS is_first_half,
    max(events) OVER (PARTITION BY exec, executable) > runs AS loops
FROM task_boundary JOIN usual USING (exec, executable, kind);

-- The tasks' starts are matched to runs first, and then their ends. A failed run never reached the tasks after the one
-- that failed just before its end.
CREATE OR REPLACE TEMP VIEW possible_start AS
WITH reached AS (
    SELECT own_exec, max(started.first_pos) AS reached_pos
    FROM possible_owner ended JOIN (SELECT DISTINCT exec, executable, first_pos
        FROM possible_owner WHERE is_first_half) started USING (exec, executable)
    WHERE is_failing AND has_failed AND until_end <= call_slack()
    GROUP BY own_exec
)
SELECT row AS left_id, hash(own_exec, executable) AS right_id,
    (coalesce(first_pos > reached_pos, false), fit_cost(seconds_off, run_seconds), pos) AS cost
FROM possible_owner LEFT JOIN reached USING (own_exec) WHERE is_first_half AND NOT loops;

-- Grain: one start or end of a task, with its run.
CREATE OR REPLACE TABLE worker_boundary AS
SELECT row, exec, executable, kind, pos, is_failing, own_exec, from_pos
FROM possible_owner JOIN greedy_matching(possible_start) ON left_id = row AND right_id = hash(own_exec, executable);

CREATE OR REPLACE TEMP VIEW possible_end AS
SELECT ended.row AS left_id, hash(own_exec, executable) AS right_id,
    (NOT (ended.is_failing AND has_failed), fit_cost(seconds_off, run_seconds), ended.pos) AS cost
FROM possible_owner ended JOIN worker_boundary started USING (own_exec, executable)
WHERE NOT is_first_half AND started.pos < ended.pos;

INSERT INTO worker_boundary
SELECT row, exec, executable, kind, pos, is_failing, own_exec, from_pos
FROM possible_owner JOIN greedy_matching(possible_end) ON left_id = row AND right_id = hash(own_exec, executable);

-- What is left, such as the iterations of a loop, is paired as it comes. Each pair goes to the run that it fits best.
CREATE OR REPLACE TEMP VIEW spare_boundary AS
SELECT DISTINCT row, exec, executable, kind, pos, is_failing, is_first_half
FROM possible_owner ANTI JOIN worker_boundary USING (row);

INSERT INTO worker_boundary
WITH spare AS MATERIALIZED (
    FROM with_pairs(spare_boundary) QUALIFY bool_or(is_first_half) OVER (PARTITION BY exec, executable, pair_pos)
), best_run AS (
    SELECT spare.exec, spare.executable, pair_pos,
        arg_min({own_exec: own_exec, from_pos: from_pos}, (-spare.pos, NOT (spare.is_failing AND has_failed), from_pos > pair_pos,
            fit_cost(seconds_off, run_seconds), from_pos)) AS run
    FROM spare JOIN possible_owner USING (row) GROUP BY ALL
)
SELECT row, exec, executable, kind, pos, is_failing, unnest(run) FROM spare JOIN best_run USING (exec, executable, pair_pos);

-- The worker's own starts and ends.
INSERT INTO worker_boundary
SELECT row, event.exec, event.executable, kind, pos, kind = 'PackageEnd' AND has_failed, own_exec, from_pos
FROM overlap_event event JOIN (SELECT *, unnest([start_pos, end_pos]) AS pos FROM worker) USING (exec, executable, pos)
WHERE is_package_boundary(kind);

-- Grain: one message of a worker, with its run: that of the calling task that repeats it. Failing that, errors and row
-- counts come just before the end of their task or run, and a repeat under a container's name follows its original.
CREATE OR REPLACE TABLE worker_message AS
WITH logged AS (
    SELECT row, exec, executable, worker, kind, pos, message_key,
        arg_min(own_exec, (NOT (is_failure(kind) AND has_failed), to_pos, -from_pos)) AS next_to_end
    FROM during_worker SEMI JOIN worker_executable USING (exec, executable, worker)
    WHERE is_message(kind) GROUP BY ALL
), closer AS MATERIALIZED (
    SELECT *, unnest(CASE WHEN is_failing THEN [true, false] ELSE [false] END) AS takes_failures
    FROM worker_boundary WHERE NOT is_start(kind)
), passed_on AS (
    SELECT exec, worker, message_key, pos, own_exec FROM during_worker WHERE executable = caller AND is_message(kind)
), placed AS (
    SELECT logged.*, CASE
        WHEN seconds_apart(logged.pos, passed_on.pos) <= 1 THEN passed_on.own_exec
        WHEN closer.from_pos <= logged.pos THEN closer.own_exec
        ELSE next_to_end
    END AS own_exec
    FROM logged
    ASOF LEFT JOIN passed_on
        ON passed_on.exec = logged.exec AND passed_on.worker = logged.worker AND passed_on.message_key = logged.message_key
            AND logged.pos < passed_on.pos
    ASOF LEFT JOIN closer
        ON closer.exec = logged.exec AND closer.executable = logged.executable AND takes_failures = is_failure(logged.kind)
            AND logged.pos < closer.pos
), chained AS (
    SELECT *, message_key IS NOT NULL AND seconds_apart(lag(pos) OVER chain, pos) <= 1
        AND lag(executable) OVER chain NOT IN (executable, worker) AS is_echo
    FROM placed WINDOW chain AS (PARTITION BY exec, message_key ORDER BY pos)
)
SELECT row, last_value(CASE WHEN is_echo IS NOT TRUE THEN own_exec END IGNORE NULLS) OVER (
    PARTITION BY exec, message_key ORDER BY pos ROWS UNBOUNDED PRECEDING) AS own_exec
FROM chained;

UPDATE event SET exec = own_exec
FROM (SELECT DISTINCT ON (row) row, own_exec
    FROM (SELECT row, own_exec FROM worker_boundary UNION ALL FROM worker_message) ORDER BY ALL) moved
WHERE event.row = moved.row;

-- A run's validation follows its call.
INSERT INTO event BY NAME
SELECT validation.* REPLACE (new_row() AS row, own_exec AS exec)
FROM worker ASOF JOIN (FROM event WHERE kind = 'OnPreValidate'::event_kind) validation
    ON validation.exec = worker.exec AND validation.executable = worker.executable AND call_pos < pos;

-- An end that fits no run is left out. Its task then has no duration.
DELETE FROM event WHERE row IN (
    SELECT row FROM during_worker SEMI JOIN worker_executable USING (exec, executable, worker)
    ANTI JOIN worker_boundary USING (row)
    WHERE is_boundary(kind));

INSERT INTO made_up_exec SELECT own_exec, exec FROM worker;
UPDATE child_link SET child_exec = own_exec FROM worker WHERE worker.exec = child_exec AND start_pos = child_pos;
