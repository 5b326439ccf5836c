-- The rows whose first stamp has one load date are a batch, and each stamp column is a step of it.
--
-- Takes: stamp_sum, $enough_rows, $job, $step_columns, $step_names
-- Changes: source_batch, source_run
-- Gives: stamp_step: one configured step.
-- Gives: stamped_step: one step of one load date.

CREATE OR REPLACE TABLE stamp_step AS
SELECT unnest(getvariable('step_names')) AS name, unnest(getvariable('step_columns')) AS stamp_column,
    generate_subscripts(getvariable('step_names'), 1) AS position;

CREATE OR REPLACE TABLE stamped_step AS
WITH quarter AS (
    -- Quarters of an hour that follow one another are one stretch of work.
    SELECT row_id, row_time, row_id - row_number() OVER (ORDER BY row_id) AS stretch
    FROM (SELECT DISTINCT row_id, row_time FROM stamp_sum)
), begun AS (
    SELECT row_id, min(row_time) OVER (PARTITION BY stretch) AS began FROM quarter
), dated AS (
    -- A load that runs on past day_starts keeps its date. Rows that trickle in all day are cut there.
    SELECT *, load_date(to_utc(CASE WHEN row_time - began < INTERVAL 6 HOUR THEN began ELSE row_time END)) AS load_date
    FROM stamp_sum JOIN begun USING (row_id)
    -- A load date that was summed up under two first columns counts once.
    QUALIFY dense_rank() OVER (PARTITION BY load_date ORDER BY first_column <> getvariable('step_columns')[1], first_column) = 1
), matched AS (
    -- A step keeps its history when its name or its column changes.
    SELECT dated.* EXCLUDE (name), step.name, position
    FROM dated JOIN stamp_step step ON step.stamp_column = dated.stamp_column OR lower(step.name) = lower(dated.name)
    QUALIFY row_number() OVER (
        PARTITION BY row_id, position ORDER BY step.stamp_column <> dated.stamp_column, dated.stamp_column) = 1
), total AS (
    SELECT load_date, position, name, min(job) AS job, bool_and(was_last) AS was_last,
        min(first_stamp) AS first_stamp, max(last_stamp) AS last_stamp,
        sum(row_total)::BIGINT AS row_total
    FROM matched GROUP BY load_date, position, name
), timed AS (
    SELECT *, to_utc(first_value(first_stamp) OVER in_order) AS batch_start,
        greatest(end_to_utc(first_stamp, batch_start), batch_start) AS first_utc,
        end_to_utc(last_stamp, first_utc) AS last_utc
    FROM total
    WINDOW in_order AS (PARTITION BY load_date ORDER BY position)
)
SELECT *, run_key(load_date) AS batch_id,
    -- One statement gives all rows one stamp. Such a step has run since the step before it ended.
    CASE WHEN first_stamp = last_stamp THEN greatest(least(lag(last_utc) OVER in_order, first_utc), batch_start)
        ELSE first_utc END AS start_utc,
    -- A few rows may be rejected on the way, and never get their stamp.
    lead(position) OVER in_order IS NOT NULL
        OR row_total >= getvariable('enough_rows') * coalesce(lag(row_total) OVER in_order, 0) AS is_complete
FROM timed
WINDOW in_order AS (PARTITION BY load_date ORDER BY position);

INSERT INTO source_run BY NAME
SELECT run_key(concat(load_date, '|', lower(name))) AS run_id, batch_id, position AS log_order, name,
    coalesce(getvariable('job')::VARCHAR, job) AS project, start_utc, last_utc AS last_seen, row_total AS rows_written,
    CASE WHEN is_complete THEN last_utc END AS end_utc, CASE WHEN is_complete THEN 'Succeeded' END AS status
FROM stamped_step;

INSERT INTO source_batch BY NAME
SELECT batch_id, coalesce(getvariable('job')::VARCHAR, min(job)) AS name, min(batch_start) AS start_utc,
    CASE WHEN arg_max(is_complete AND (was_last OR position = len(getvariable('step_names'))), position)
        THEN 'Succeeded' END AS status,
    CASE WHEN status IS NOT NULL THEN max(last_utc) END AS end_utc
FROM stamped_step GROUP BY batch_id;
