-- Picks the error of each run and task.

-- Grain: one text of an error in one visit. Each container, package and calling task around a task repeats it.
CREATE OR REPLACE TABLE logged_error AS
WITH logged AS MATERIALIZED (
    SELECT visit_id, coalesce(task_id, visit_id) AS task_id, run_id, owner.node, from_pos, is_package, is_unowned, words,
        min({vagueness: vagueness, is_early: pos < run_pos, pos: pos, words: words}) AS error
    FROM detail JOIN owner USING (visit_id) LEFT JOIN loose_task USING (visit_id)
    JOIN (SELECT exec, min(from_pos) AS run_pos FROM package GROUP BY exec) USING (exec)
    WHERE kind = 'error'::event_kind GROUP BY ALL
)
SELECT *, (
        lag(error.pos) OVER (PARTITION BY run_id, words ORDER BY error.pos) >= nullif(from_pos, 0)
        OR hash(run_id, words) IN (SELECT hash(parent_id, words) FROM logged JOIN parent USING (run_id) WHERE words IS NOT NULL)
    ) IS TRUE AS is_repeat,
    bool_or(is_package) OVER same_text AND NOT bool_and(is_package) OVER same_text AS reached_package
FROM logged WINDOW same_text AS (PARTITION BY run_id, words);

-- Grain: one task in a failed run, or one error. An error in validation did not stop a run that went on to start.
CREATE OR REPLACE TABLE error_visit AS
WITH told AS MATERIALIZED (
    SELECT *, is_repeat OR error.is_early AS is_aside, bool_or(reached_package) OVER (PARTITION BY run_id) AS package_repeats
    FROM logged_error WHERE NOT is_unowned
), task AS MATERIALIZED (
    -- Where one of its two events is not logged, a task has no length.
    SELECT visit_id, run_id, node, nullif(from_pos, 0) AS open_pos, nullif(to_pos, getvariable('never')) AS close_pos
    FROM owner SEMI JOIN (FROM outcome WHERE status = 'Failed') USING (run_id) WHERE is_visit AND NOT is_package
), own AS (
    SELECT visit_id, min(error) FILTER (NOT is_aside) AS error, max(error.pos) AS last_pos,
        bool_and(package_repeats AND NOT reached_package) AS is_contained
    FROM told GROUP BY visit_id
)
SELECT run_id, node, coalesce(open_pos, close_pos) AS from_pos, coalesce(close_pos, greatest(open_pos, last_pos)) AS to_pos,
    visit_id IN (SELECT task_id FROM said WHERE has_failed) AS has_failed, is_contained, error
FROM task LEFT JOIN own USING (visit_id)
UNION ALL BY NAME
SELECT run_id, CASE WHEN NOT is_aside THEN error.pos END AS from_pos, CASE WHEN NOT is_aside THEN error.pos END AS to_pos,
    true AS has_failed, package_repeats AND NOT reached_package AND NOT is_package AS is_contained, error
FROM told WHERE is_aside OR visit_id NOT IN (SELECT visit_id FROM task);

CREATE OR REPLACE TABLE run_error AS SELECT run_id, error.words FROM causes_of(outcome, error_visit, one_second());

-- Grain: one task of one run, with the iteration that logged the run's error, else its own likeliest cause.
CREATE OR REPLACE TABLE task_error AS
SELECT unnest(arg_min({task_id: task_id, words: error.words}, (error.words IS DISTINCT FROM run_error.words, error)))
FROM logged_error LEFT JOIN run_error USING (run_id) GROUP BY run_id, node;

CREATE OR REPLACE TEMP VIEW source_error AS
SELECT words_of(message) AS error_key, message AS text FROM held_row WHERE contains(lower(event), 'onerror');
