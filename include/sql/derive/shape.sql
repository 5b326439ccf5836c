-- The common shape of runs. Each kind of source fills these tables with INSERT ... BY NAME, leaving out what it does not
-- know. The rest of derive is written once, on this shape, and reads nothing else of a kind. Times are UTC.
--
-- Takes: $horizon, $new_names, $old_names, $source
-- Gives: source_run: one run of a package, step or workflow.
-- Gives: source_task: one run of a task; in a loop, one iteration.
-- Gives: source_component: any number of timings of a data flow component in one source_task row.
-- Gives: source_batch: one batch, where the source has batches of its own.
-- Gives: source_activity: one execution_id, with its latest row.
-- Gives: source_notice: one thing that the load should tell the user.
-- Gives: source_error: one place in the log that has an error's text.
-- Gives: source_text: one more text of a run in which a marker can be found.
-- Gives: run_key(), renamed(), worst_status(), unless_future(), error_key()

-- The key of a run or batch, from text that only it has and that no reload or setting changes.
CREATE OR REPLACE MACRO run_key(text) AS stable_key(getvariable('source') || '|' || text);

-- Today's name of a package, job, folder, project or environment, by the setting `renamed`.
CREATE OR REPLACE MACRO renamed(name) AS coalesce(
    (getvariable('new_names')::VARCHAR[])[list_position(getvariable('old_names')::VARCHAR[], plain_name(name))], name);

-- The worst of several statuses, as an aggregate. The third, NULL, is no outcome, and stands for any other status too.
CREATE OR REPLACE MACRO best_to_worst() AS ['Skipped', 'Succeeded', NULL, 'Cancelled', 'Failed', 'Running'];
CREATE OR REPLACE MACRO worst_status(status) AS best_to_worst()[max(coalesce(list_position(best_to_worst(), status), 3))];

-- A time, unless a wrong clock has put it in the future.
CREATE OR REPLACE MACRO unless_future(utc) AS CASE WHEN utc < getvariable('horizon') THEN utc END;

-- A log can hold gigabytes of errors. So rows carry this key, and the texts are looked up last, in source_error.
CREATE OR REPLACE MACRO error_key(text) AS CASE WHEN text IS NOT NULL THEN hash(text) END;

CREATE OR REPLACE TABLE source_run (
    run_id BIGINT,            -- from run_key()
    parent_id BIGINT,
    batch_id BIGINT,          -- only where the source has batches of its own
    log_order BIGINT,         -- orders runs that start in the same instant
    name VARCHAR,
    guid UUID,
    former_guid UUID,         -- identifies the package in place of its GUID, if it was created again
    folder VARCHAR,           -- where these two are given, they identify the package in place of the GUID
    project VARCHAR,
    environment VARCHAR,      -- '' for none. Only where it is given, batches keep to a site: see derive/sites.py
    item VARCHAR,             -- what a generic package worked on
    task_phase VARCHAR,
    task_group VARCHAR,
    execution_id VARCHAR,
    start_utc TIMESTAMP,      -- NULL where the start is not logged
    end_utc TIMESTAMP,
    first_seen TIMESTAMP,     -- needed only with no start
    last_seen TIMESTAMP,      -- needed only where a row is later than the start and the end
    status VARCHAR,           -- NULL with no outcome: the run is then Running or Abandoned, by its last row
    source_status VARCHAR,    -- the source's own word
    is_provisional BOOLEAN,   -- it has an outcome, but rows within abandon_after can still extend it
    validation_sec DOUBLE,
    rows_written BIGINT,      -- its own and its tasks', not its children's
    rows_read BIGINT,
    rows_failed BIGINT,
    version VARCHAR,
    computer VARCHAR,
    operator VARCHAR,
    error_key UBIGINT,
    calls VARCHAR             -- what it started in another source's log
);

-- Iterations are summed up per task, item and package run.
CREATE OR REPLACE TABLE source_task (
    run_id BIGINT,
    task_id BIGINT,           -- any number that source_component can refer to
    name VARCHAR,
    guid UUID,
    path VARCHAR,             -- with no GUID, this tells apart two tasks of one name
    type VARCHAR,
    item VARCHAR,             -- default: its run's
    is_unowned BOOLEAN,       -- it ran somewhere below this run, in a package that the log cannot tell
    start_utc TIMESTAMP,
    end_utc TIMESTAMP,
    first_seen TIMESTAMP,
    status VARCHAR,           -- NULL with no outcome: it then takes its run's
    rows_written BIGINT,
    rows_read BIGINT,
    rows_failed BIGINT,
    error_key UBIGINT
);

CREATE OR REPLACE TABLE source_component (task_id BIGINT, name VARCHAR, phase VARCHAR, milliseconds BIGINT);

-- The columns are as in source_run.
CREATE OR REPLACE TABLE source_batch (
    batch_id BIGINT, name VARCHAR, start_utc TIMESTAMP, end_utc TIMESTAMP, first_seen TIMESTAMP,
    last_seen TIMESTAMP, status VARCHAR, is_provisional BOOLEAN
);

-- Needed only where a run is made of many rows, so that a late one finds a run that began long ago. An execution is
-- partial if its start is not among the rows.
CREATE OR REPLACE TABLE source_activity (execution_id VARCHAR, last_seen TIMESTAMP, is_partial BOOLEAN);

CREATE OR REPLACE TABLE source_notice (text VARCHAR);

-- A kind with errors replaces this view with one of its feeds alone, which neither joins, sorts nor groups. Copies and
-- texts that no run has do no harm.
CREATE OR REPLACE TEMP VIEW source_error AS SELECT NULL::UBIGINT AS error_key, NULL::VARCHAR AS text WHERE false;

-- A kind with messages replaces this view.
CREATE OR REPLACE TEMP VIEW source_text AS SELECT NULL::BIGINT AS run_id, NULL::VARCHAR AS text WHERE false;
