-- Macros that pick the error that failed a run. No log says which it was, so it is the first that the run did not get
-- over. docs/error-text.md gives the rules.
--
-- Each takes the names of tables or views. Their positions are any numbers that grow by `per_second` in a second.
--   runs   One package run: run_id, parent_id, status, from_pos, to_pos
--   spans  One run of a task, or with no length one error of no task: run_id, from_pos, to_pos, has_failed,
--          executable (the same for a task's iterations), is_contained (the log shows that this did not fail
--          the package) and error (a struct that sorts the likeliest cause first)
--
-- Gives: causes_of()

-- Grain: one failure after which its run went on working, and then failed again.
-- Error handlers and clean-up tasks also follow a failure, but are brief.
CREATE OR REPLACE MACRO resumptions(spans, per_second) AS TABLE
WITH failure AS (
    SELECT run_id, to_pos AS failed_pos, min(to_pos - from_pos) / per_second AS failed_seconds,
        max(max(from_pos)) OVER (PARTITION BY run_id ORDER BY to_pos ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
            >= to_pos AS fails_again
    FROM query_table(spans) WHERE has_failed AND to_pos IS NOT NULL GROUP BY run_id, to_pos
), after_failure AS (
    -- All that ended after a failure, up to and with the next.
    SELECT span.*, failed_pos, failed_seconds, fails_again, from_pos >= failed_pos AS began_later
    FROM query_table(spans) span ASOF JOIN failure ON failure.run_id = span.run_id AND to_pos > failed_pos
), went_on AS (
    SELECT run_id, failed_pos, failed_seconds,
        (max(to_pos) FILTER (began_later AND NOT has_failed) - min(from_pos) FILTER (began_later)) / per_second AS good_seconds,
        max(to_pos - from_pos) FILTER (began_later) / per_second AS longest_seconds,
        -- Another lane carries on after any failure, so its work shows nothing.
        bool_or(NOT began_later AND NOT has_failed AND to_pos - failed_pos > 5 * per_second) AS has_other_lane
    FROM after_failure WHERE fails_again GROUP BY run_id, failed_pos, failed_seconds
)
SELECT run_id, failed_pos FROM went_on
WHERE NOT has_other_lane AND (good_seconds >= least(greatest(failed_seconds, 10), 60) OR longest_seconds > 120);

-- Grain: one run with an error: its own or, if it failed, that of a failed child.
CREATE OR REPLACE MACRO causes_of(runs, spans, per_second) AS TABLE
WITH RECURSIVE failed_run AS MATERIALIZED (
    SELECT run_id FROM query_table(runs) WHERE status = 'Failed'
), work AS MATERIALIZED (
    FROM (
        FROM query_table(spans)
        UNION ALL BY NAME
        SELECT parent_id AS run_id, run_id AS child_id, from_pos, to_pos, status <> 'Succeeded' AS has_failed
        FROM query_table(runs)
    ) SEMI JOIN failed_run USING (run_id)
), judged AS MATERIALIZED (
    SELECT *, (
        is_contained OR to_pos <= resumed_pos
        -- A loop went on to the task's next iteration.
        OR executable IS NOT NULL AND lead(from_pos) OVER (PARTITION BY run_id, executable ORDER BY from_pos, to_pos) >= to_pos
    ) IS TRUE AS is_handled
    FROM work LEFT JOIN (
        SELECT run_id, max(failed_pos) AS resumed_pos FROM resumptions('work', per_second) GROUP BY run_id
    ) USING (run_id)
), failed_task AS (
    SELECT run_id, to_pos, bool_and(is_handled) AS is_handled FROM judged
    WHERE has_failed AND executable IS NOT NULL GROUP BY run_id, to_pos
), candidate AS (
    -- The least doubt wins: 0 for an error that was not handled, 1 for one that was, 2 for one with no position (it only
    -- repeats an error, or is from before the start), and 3 for one with no text.
    SELECT run_id, NULL::BIGINT AS child_id, error,
        CASE WHEN error.vagueness = 2 THEN 3 WHEN to_pos IS NULL THEN 2 ELSE is_handled::INTEGER END AS doubt
    FROM judged WHERE error IS NOT NULL
    UNION ALL
    -- A child counts as the task that called it, which fails just after it.
    SELECT child.run_id, child_id, NULL,
        (CASE WHEN call.to_pos - child.to_pos <= 5 * per_second THEN call.is_handled ELSE child.is_handled END)::INTEGER
    FROM (FROM judged WHERE child_id IS NOT NULL AND has_failed) child
    ASOF LEFT JOIN failed_task call ON call.run_id = child.run_id AND child.to_pos <= call.to_pos
), likeliest AS MATERIALIZED (
    FROM candidate QUALIFY doubt <= min(doubt) OVER (PARTITION BY run_id)
), passed_up AS (
    SELECT run_id, error FROM (
        SELECT run_id, error FROM likeliest
        UNION ALL SELECT run_id, error FROM query_table(spans) ANTI JOIN failed_run USING (run_id)
    ) WHERE error IS NOT NULL
    UNION
    SELECT parent.run_id, child.error FROM likeliest parent JOIN passed_up child ON child.run_id = parent.child_id
)
SELECT run_id, min(error) AS error FROM passed_up GROUP BY run_id;
