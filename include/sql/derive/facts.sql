-- Makes the new rows of the fact tables: all that settled.sql lets this window store.
--
-- Takes: batch, entry, member, outdated_count, package_description, package_elsewhere, run, source_component, source_run,
--     source_task, stored_count, $day_starts, $newest, $only_phase, $only_system, $slice, $source
-- Gives: batch_fact: one batch.
-- Gives: sliced_error: one error in the slice at hand.
-- Gives: placed_error: one error of the new facts, with the slice that has its text and its rank in the alphabet.
-- Gives: package_row: one run, with its place in the star.
-- Gives: package_fact: one package run whose error is in the slice at hand.
-- Gives: task_description: one description of a task.
-- Gives: numbered_task: one task and item in one run, that is to be stored.
-- Gives: wanted_error: one use of an error by the new facts.
-- Gives: task_fact: one task and item in one run, whose error is in the slice at hand.
-- Gives: component_fact: one phase of one component in one task run.
-- Gives: new_count: one series, with its number of successes.

CREATE OR REPLACE MACRO duration(start_utc, end_utc) AS
    CASE WHEN end_utc >= start_utc THEN seconds_between(start_utc, end_utc) END;

-- Boundaries crossed, as T-SQL's DATEDIFF counts them, for runs that succeeded.
CREATE OR REPLACE MACRO estimate(unit_sec, status, start_utc, end_utc) AS
    CASE WHEN status = 'Succeeded' AND end_utc >= start_utc
        THEN epoch_us(end_utc) // (unit_sec * 1000000) - epoch_us(start_utc) // (unit_sec * 1000000) END;

-- What the keys of all series of one source, phase and system are made from.
CREATE OR REPLACE MACRO series_key(phase, system) AS
    stable_key(concat(getvariable('source'), '|', lower(phase), '|', lower(system)));

-- One key from three that are hashes already. XOR is far cheaper than another hash, and a key of 0 changes nothing.
CREATE OR REPLACE MACRO combined_key(first, second, third) AS xor(xor(first, second), third);

-- Grain: one series, with the BatchId that it has reached in the rows that stay.
CREATE OR REPLACE TABLE kept_count AS
SELECT SeriesKey, stored_count.Succeeded - coalesce(outdated_count.Succeeded, 0) AS kept
FROM stored_count LEFT JOIN outdated_count USING (SeriesKey);

-- The rows of the named table or view that are to be stored, numbered.
CREATE OR REPLACE MACRO numbered(runs) AS TABLE
SELECT * EXCLUDE (kept),
    CASE WHEN status = 'Succeeded' THEN coalesce(kept, 0) + row_number() OVER (
        PARTITION BY SeriesKey ORDER BY status <> 'Succeeded', first_seen, tie_break) END AS BatchId
FROM query_table(runs) LEFT JOIN kept_count USING (SeriesKey)
WHERE is_stored(first_seen);

-- Adds the columns that all three facts share to the named table or view.
CREATE OR REPLACE MACRO run_facts(runs) AS TABLE
SELECT * RENAME (status AS Status), getvariable('source') AS Source, phase AS ETLPhase, system AS SourceSystem,
    to_local(start_utc) AS StartTime, to_local(end_utc) AS EndTime,
    start_utc AS StartTimeUtc, end_utc AS EndTimeUtc, first_seen AS FirstSeenUtc,
    to_local(first_seen)::DATE AS start_date,
    duration(start_utc, end_utc) AS DurationSec,
    estimate(1, status, start_utc, end_utc) AS EstExecTime_Sec,
    estimate(60, status, start_utc, end_utc) AS EstExecTime_Min,
    rows_written AS RowsWritten, rows_read AS RowsRead, rows_failed AS RowsFailed,
    coalesce(rows_written, rows_read) / nullif(duration(start_utc, end_utc), 0) AS RowsPerSec
FROM query_table(runs);

-- Grain: one date on which anything here ran.
CREATE OR REPLACE TABLE day AS
SELECT start_date, datekey(start_date) AS Datekey, unnest(date_names(start_date))
FROM (
    SELECT unnest(generate_series(min(first_seen)::DATE - 2, getvariable('newest')::DATE + 2, INTERVAL 1 DAY))::DATE
        AS start_date
    FROM run
);

CREATE OR REPLACE TEMP VIEW batch_row AS
SELECT batch.*, series_key(phase, system) AS SeriesKey, batch_id AS tie_break, deadlines
FROM batch LEFT JOIN entry USING (rule_id, phase, system);

CREATE OR REPLACE TEMP VIEW numbered_batch AS FROM numbered(batch_row);

-- `deadlines` go from Monday to Sunday. One after day_starts falls on the evening before the load date.
CREATE OR REPLACE MACRO is_evening(deadline) AS
    getvariable('day_starts') > TIME '00:00' AND deadline > getvariable('day_starts');
CREATE OR REPLACE MACRO due_on(day, deadlines) AS CASE
    WHEN is_evening(deadlines[isodow(day - 1)]) THEN day - 1 + deadlines[isodow(day - 1)]
    WHEN NOT is_evening(deadlines[isodow(day)]) THEN day + deadlines[isodow(day)]
END;

-- The query has stages, because a macro is planned again wherever its argument or its result's alias is used.
CREATE OR REPLACE TABLE batch_fact AS
WITH dated AS (
    SELECT *, load_date(first_seen) AS load_date, to_local(first_seen) AS local_start FROM run_facts(numbered_batch)
), with_deadlines AS (
    SELECT *, due_on(load_date, deadlines) AS due_on_date, due_on(load_date + 1, deadlines) AS due_next FROM dated
), with_due AS (
    -- A deadline over half a day before the start is no late start: the batch is a daytime one, and the next day's is meant.
    SELECT *, CASE WHEN local_start - due_on_date > INTERVAL 12 HOUR THEN due_next ELSE due_on_date END AS due FROM with_deadlines
)
SELECT *, batch_id AS PhaseBatchKey, datekey(load_date) AS LoadDatekey,
    datekey(start_date) AS StartDatekey, datekey(EndTime) AS EndDatekey,
    EstExecTime_Sec AS EstBatchExecTime_Sec, EstExecTime_Min AS EstBatchExecTime_Min,
    working_sec AS WorkingSec, failed_runs AS FailedRuns, open_until AS OpenUntilUtc,
    to_utc(due) AS DeadlineUtc, seconds_between(start_utc, DeadlineUtc) AS AllowedSec
FROM with_due;

-- errors.sql fills this table, and error_slice.sql the next.
CREATE OR REPLACE TABLE placed_error (error_key UBIGINT, slice BIGINT, rank BIGINT);

CREATE OR REPLACE TABLE sliced_error (error_key UBIGINT, ErrorMessage VARCHAR);

-- The rows of the named table or view whose error is in the slice at hand. Those with none go with the first.
CREATE OR REPLACE MACRO in_slice(runs) AS TABLE
SELECT own.* FROM query_table(runs) own LEFT JOIN placed_error USING (error_key)
WHERE coalesce(slice, 0) = getvariable('slice');

-- The next tables are long, so they hold few columns. The views add the rest as the rows stream out.

-- Grain: one batch, with what its members take from it. The runs outside any batch share one more row, and one for each
-- site of namesakes.
CREATE OR REPLACE TABLE batch_context AS
SELECT *, series_key(phase, system) AS batch_series, hash(PhaseBatchKey, site) AS context_id
FROM (
    SELECT batch_id AS PhaseBatchKey, phase, system, datekey(load_date(first_seen)) AS batch_datekey, NULL AS site FROM batch
    UNION ALL
    SELECT NULL, phase_at(getvariable('only_phase'), site), getvariable('only_system'), NULL, site
    FROM (SELECT site FROM package_elsewhere UNION SELECT NULL)
);

CREATE OR REPLACE TABLE package_row AS
SELECT run_id, description, package_key, item_key, status, first_seen, open_until, start_order AS tie_break, PhaseBatchKey,
    context_id, batch_series, coalesce(batch_datekey, datekey(load_date(first_seen))) AS LoadDatekey
FROM run LEFT JOIN member USING (run_id)
JOIN batch_context ON context_id = hash(member.batch_id, CASE WHEN member.batch_id IS NULL THEN namesake_site END);

CREATE OR REPLACE TEMP VIEW package_series AS
SELECT *, combined_key(batch_series, package_key, item_key) AS SeriesKey FROM package_row;
CREATE OR REPLACE TABLE numbered_package AS SELECT run_id, SeriesKey, BatchId FROM numbered(package_series);

-- The same with the names of its package, item, phase and system.
CREATE OR REPLACE TEMP VIEW named_package AS
SELECT own.*, name, item, phase, system
FROM package_row own JOIN package_description USING (description) JOIN batch_context USING (context_id);

CREATE OR REPLACE TEMP VIEW whole_package AS
SELECT source_run.* EXCLUDE (run_id, name, item, status, first_seen), named_package.*, SeriesKey, BatchId
FROM in_slice(source_run) source_run JOIN named_package USING (run_id) JOIN numbered_package USING (run_id);

CREATE OR REPLACE TEMP VIEW package_fact AS
SELECT * EXCLUDE (version, computer, operator, calls) RENAME (item AS Item),
    run_id AS PackageRunKey, parent_id AS ParentRunKey, package_key AS PackageKey, name AS PackageName,
    guid AS sourceid, left(execution_id, 200) AS executionid, validation_sec AS ValidationSec,
    left(version, 200) AS Version, left(computer, 200) AS Computer, left(operator, 200) AS Operator,
    left(source_status, 200) AS SourceStatus, left(calls, 512) AS Calls,
    open_until AS OpenUntilUtc
FROM run_facts(whole_package) JOIN day USING (start_date) LEFT JOIN sliced_error USING (error_key);

-- Grain: one source_task row. Its description stands for its names, so that each key is computed once.
CREATE OR REPLACE TEMP VIEW owned_task AS
SELECT source_task.*,
    CASE WHEN is_unowned THEN package_key('Unknown', NULL, NULL, NULL) ELSE package_key END AS PackageKey,
    hash(PackageKey, name, guid, path, type, is_unowned, item) AS description
FROM source_task JOIN package_row USING (run_id);

CREATE OR REPLACE TABLE task_description AS
SELECT description, PackageKey, storable(name) AS TaskName, guid AS TaskId, left(path, 2000) AS TaskPath,
    left(type, 200) AS TaskType, coalesce(is_unowned, false) AS is_unowned,
    task_key(PackageKey, name, guid, path) AS TaskKey, storable_item(item) AS own_item, item_key(item) AS own_item_key
FROM (SELECT DISTINCT ON (description) description, PackageKey, name, guid, path, type, is_unowned, item FROM owned_task);

CREATE OR REPLACE TEMP VIEW keyed_task AS
SELECT owned_task.*, TaskKey, own_item_key, combined_key(run_id, TaskKey, own_item_key) AS TaskRunKey
FROM owned_task JOIN task_description USING (description);

-- Grain: one task and item in one run, over all its iterations.
CREATE OR REPLACE TEMP VIEW task_row AS
WITH total AS (
    SELECT run_id, TaskKey, own_item_key, min(description) AS description, count(*) AS Iterations,
        CASE WHEN count(start_utc) = count(*) THEN min(start_utc) END AS start_utc,
        CASE WHEN count(end_utc) = count(*) THEN max(end_utc) END AS end_utc,
        min(coalesce(start_utc, first_seen, end_utc)) AS first_seen,
        -- The worst of its outcomes, as a number, which is faster than worst_status(). 4 is none yet, and becomes its
        -- run's.
        max(CASE status WHEN 'Skipped' THEN 0 WHEN 'Succeeded' THEN 1 WHEN 'Cancelled' THEN 2 WHEN 'Failed' THEN 3
            WHEN 'Abandoned' THEN 5 WHEN 'Running' THEN 6 ELSE 4 END) AS outcome,
        CASE WHEN count(duration(start_utc, end_utc)) = count(*)
            THEN sum(epoch_us(end_utc) - epoch_us(start_utc))::BIGINT / 1e6 END
            AS BusySec,
        sum(rows_written)::BIGINT AS rows_written, sum(rows_read)::BIGINT AS rows_read,
        sum(rows_failed)::BIGINT AS rows_failed
    FROM keyed_task
    GROUP BY run_id, TaskKey, own_item_key
)
SELECT total.* EXCLUDE (outcome, own_item_key) REPLACE (greatest(total.first_seen, package.first_seen) AS first_seen),
    CASE outcome WHEN 0 THEN 'Skipped' WHEN 1 THEN 'Succeeded' WHEN 2 THEN 'Cancelled' WHEN 3 THEN 'Failed'
        WHEN 5 THEN 'Abandoned' WHEN 6 THEN 'Running' ELSE package.status END AS status,
    tie_break, combined_key(run_id, TaskKey, own_item_key) AS TaskRunKey,
    combined_key(batch_series, TaskKey, coalesce(nullif(own_item_key, 0), item_key)) AS SeriesKey
FROM total JOIN package_row package USING (run_id);

CREATE OR REPLACE TABLE numbered_task AS FROM numbered(task_row);

-- Grain: one source_task row with an error, of a task that is stored.
CREATE OR REPLACE TABLE task_with_error_key AS
SELECT TaskRunKey, error_key, coalesce(start_utc, first_seen, end_utc) AS moment
FROM keyed_task SEMI JOIN numbered_task USING (TaskRunKey) WHERE error_key IS NOT NULL;

CREATE OR REPLACE TEMP VIEW wanted_error AS
SELECT error_key FROM source_run SEMI JOIN numbered_package USING (run_id) WHERE error_key IS NOT NULL
UNION ALL SELECT error_key FROM task_with_error_key;

CREATE OR REPLACE TEMP VIEW task_with_error AS
FROM numbered_task LEFT JOIN (
    SELECT TaskRunKey, arg_min(error_key, (moment, rank)) AS error_key
    FROM task_with_error_key JOIN placed_error USING (error_key) GROUP BY TaskRunKey
) USING (TaskRunKey);

CREATE OR REPLACE TEMP VIEW whole_task AS
SELECT task.*, PhaseBatchKey, phase, system, LoadDatekey, name AS package_name, item AS run_item
FROM in_slice(task_with_error) task JOIN named_package USING (run_id);

CREATE OR REPLACE TEMP VIEW task_fact AS
SELECT task.*, day.* EXCLUDE (start_date), run_id AS PackageRunKey, TaskName, PackageKey, ErrorMessage,
    CASE WHEN is_unowned THEN 'Unknown' ELSE package_name END AS PackageName, coalesce(own_item, run_item) AS Item
FROM run_facts(whole_task) task JOIN day USING (start_date) JOIN task_description USING (description)
LEFT JOIN sliced_error USING (error_key);

CREATE OR REPLACE TABLE component_fact AS
SELECT TaskRunKey, left(component.name, 512) AS ComponentName, component.phase AS Phase,
    sum(milliseconds)::BIGINT AS Milliseconds, getvariable('source') AS Source, numbered_task.first_seen AS FirstSeenUtc
FROM source_component component JOIN keyed_task USING (task_id) JOIN numbered_task USING (TaskRunKey)
GROUP BY ALL;

CREATE OR REPLACE TABLE new_count AS
SELECT getvariable('source') AS Source, SeriesKey, max(BatchId) AS Succeeded
FROM (
    SELECT SeriesKey, kept AS BatchId FROM kept_count
    UNION ALL SELECT SeriesKey, BatchId FROM batch_fact
    UNION ALL SELECT SeriesKey, BatchId FROM numbered_package
    UNION ALL SELECT SeriesKey, BatchId FROM numbered_task
)
WHERE BatchId > 0
GROUP BY SeriesKey;
