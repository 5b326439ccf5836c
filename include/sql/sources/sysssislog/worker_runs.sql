-- A worker is a package that several tasks run side by side in one execution. This gives each of its runs the
-- right end, through the task that called it: that task starts just before the run, and ends just after it.
--
-- Takes: event, overlapping_package, span, span_message
-- Gives: overlap_event: one event of an execution that has a worker.
-- Gives: package_call: one end of a package, with the task that called it.
-- Gives: worker: one run of a worker.

CREATE OR REPLACE TABLE overlap_event AS
SELECT row, exec, executable, kind, pos, utc, result, message_key FROM event SEMI JOIN overlapping_package USING (exec);

-- Grain: one end of any package in those executions, and one span that could have called it. The best caller ends within
-- a second, failed if the package did, and ends soonest after it.
CREATE OR REPLACE TEMP VIEW possible_call AS
WITH task AS (
    SELECT task.*, coalesce(ended.pos > started.pos AND seconds_apart(ended.pos, to_pos) <= call_slack(), false) AS follows_end
    FROM (
        FROM span SEMI JOIN overlapping_package USING (exec)
        WHERE NOT is_package AND start_utc IS NOT NULL AND end_utc IS NOT NULL
    ) task
    ASOF LEFT JOIN (FROM overlap_event WHERE kind = 'PackageEnd') ended ON ended.exec = task.exec AND to_pos > ended.pos
    ASOF LEFT JOIN (FROM overlap_event WHERE kind = 'PackageStart') started ON started.exec = task.exec AND from_pos < started.pos
), caller AS (
    -- A worker's own task can end just after another run by chance, but does not do so every time.
    SELECT *, second_of(to_pos) - unnest(range(call_slack() + 1)) AS second
    FROM (FROM task QUALIFY follows_end AND avg(follows_end::INTEGER) OVER (PARTITION BY exec, executable) > 0.8)
), failure AS (
    SELECT span_id, bool_or(kind = 'OnTaskFailed') AS has_failed FROM span_message SEMI JOIN overlapping_package USING (exec)
    WHERE is_failure(kind) GROUP BY span_id
)
SELECT ended.row AS left_id, span_id AS right_id, (
    seconds_apart(pos, to_pos) > 1, (failure.span_id IS NOT NULL) <> coalesce(ended.result = 1, false),
    has_failed IS NOT TRUE, to_pos - pos
) AS cost
FROM (FROM overlap_event WHERE kind = 'PackageEnd') ended
JOIN caller ON caller.exec = ended.exec AND second = second_of(pos) AND pos BETWEEN from_pos AND to_pos
LEFT JOIN failure USING (span_id);

CREATE OR REPLACE TABLE package_call AS
SELECT ended.exec, ended.executable, ended.pos AS end_pos, span.executable AS caller, from_pos AS call_pos
FROM greedy_matching(possible_call) JOIN overlap_event ended ON row = left_id JOIN span ON span_id = right_id;

-- Grain: one call of a worker, with its start: the first that follows it and that no earlier call has taken.
CREATE OR REPLACE TABLE called_run AS
WITH queue AS (
    SELECT *, count_if(end_pos IS NOT NULL) OVER so_far AS calls, count_if(end_pos IS NULL) OVER so_far AS starts
    FROM (
        SELECT exec, executable, call_pos AS pos, caller, end_pos FROM package_call
        UNION ALL SELECT exec, executable, pos, NULL, NULL FROM overlap_event WHERE kind = 'PackageStart'
    ) SEMI JOIN overlapping_package USING (exec, executable)
    WINDOW so_far AS (PARTITION BY exec, executable ORDER BY pos ROWS UNBOUNDED PRECEDING)
), served AS (
    -- The n-th call gets the n-th start, but for the starts that came while no call was waiting.
    SELECT exec, executable, caller, pos AS call_pos, end_pos,
        calls + max(starts + 1 - calls) OVER (PARTITION BY exec, executable ORDER BY pos ROWS UNBOUNDED PRECEDING) AS starts
    FROM queue WHERE end_pos IS NOT NULL
)
SELECT exec, executable, served.caller, call_pos, pos AS start_pos, served.end_pos
FROM served JOIN (FROM queue WHERE end_pos IS NULL) USING (exec, executable, starts)
WHERE pos < served.end_pos;

CREATE OR REPLACE TEMP VIEW uncalled_boundary AS
FROM overlap_event SEMI JOIN overlapping_package USING (exec, executable)
WHERE is_package_boundary(kind) AND hash(exec, pos) NOT IN (SELECT hash(exec, unnest([start_pos, end_pos])) FROM called_run);

-- With no call to go by, an end closes the latest start.
CREATE OR REPLACE TABLE worker AS
WITH paired AS (
    FROM called_run
    UNION ALL BY NAME
    SELECT exec, executable, min(pos) FILTER (kind = 'PackageStart') AS start_pos,
        max(pos) FILTER (kind = 'PackageEnd') AS end_pos
    FROM with_pairs(uncalled_boundary) GROUP BY exec, executable, pair_pos
)
SELECT new_exec(concat(paired.exec, '|', coalesce(start_pos, end_pos))) AS own_exec, paired.exec, paired.executable, caller,
    call_pos, start_pos, end_pos, coalesce(start_pos, first_pos) AS from_pos, coalesce(end_pos, no_end_pos()) AS to_pos,
    coalesce(end_pos, last_pos) AS last_pos, coalesce(result = 1, false) AS has_failed
FROM paired
JOIN (SELECT exec, min(pos) AS first_pos, max(pos) AS last_pos FROM overlap_event WHERE kind <> 'OnPreValidate' GROUP BY exec)
    USING (exec)
LEFT JOIN (SELECT exec, pos, max(result) AS result FROM overlap_event WHERE kind = 'PackageEnd' GROUP BY ALL) ended
    ON ended.exec = paired.exec AND ended.pos = end_pos;
