-- Gives each message, buffer and component phase to the executable that logged it.
--
-- Takes: buffer, child_run, component_phase, entry_run, message, owned_statistic, statistic
-- Changes: source_component
-- Gives: measured: one executable of one run (or none), with what it logged.
-- Gives: source_text: one message, with its run.

-- Grain: one package with an execution_path that another has too, as copies of Package1 can. They may run side by side.
CREATE OR REPLACE TABLE shared_path AS
FROM (SELECT DISTINCT execution_path, plain_name(package) AS plain_package
    FROM (SELECT DISTINCT execution_path, package FROM statistic))
QUALIFY count(*) OVER (PARTITION BY execution_path) > 1;

-- Grain: one spelling of a package's name in the messages.
CREATE OR REPLACE TABLE package_spelling AS
SELECT hash(package) AS spelling_id, plain_name(package) AS plain_package FROM (SELECT DISTINCT package FROM message);

-- Grain: one message, without its text. `path_key` stands for its execution and path. Type 70 is information, and 120 an
-- error.
CREATE OR REPLACE TABLE keyed_message AS
SELECT execution_key(row_id, row_time) AS exec, package_spelling.plain_package, message_id, message_utc,
    CASE WHEN shared_path.plain_package IS NULL THEN hash(row_id, row_time, message.execution_path)
        ELSE hash(row_id, row_time, message.execution_path, shared_path.plain_package) END AS path_key,
    CASE WHEN message_type = 70 AND counts_rows_written(message_code, message) THEN last_number(message) END AS rows_written,
    message_key_of(message) AS message_key, CASE WHEN message_type = 120 THEN vagueness(message_code, message) END AS vagueness
FROM message JOIN package_spelling ON spelling_id = hash(message.package)
LEFT JOIN shared_path ON shared_path.execution_path = message.execution_path
    AND shared_path.plain_package = package_spelling.plain_package;

-- Grain: one statistics row under each spelling of its path, with and without iterations, and the period whose messages
-- it takes. Validation comes before a task's start, so that period begins when the row before it ended.
CREATE OR REPLACE TABLE any_log_period AS
WITH spelt AS (
    SELECT exec, execution_path, task_id, run_id, outcome, start_utc, end_utc FROM owned_statistic
    UNION ALL
    SELECT exec, regexp_replace(execution_path, '\[\d+\]', '', 'g') AS bare_path, task_id, run_id, outcome, start_utc, end_utc
    FROM owned_statistic WHERE contains(execution_path, '[') AND bare_path <> execution_path
), placed AS (
    SELECT hash(row_id, row_time, execution_path) AS path_key, task_id, spelt.run_id, outcome, spelt.start_utc, spelt.end_utc
    FROM spelt JOIN entry_run USING (exec)
    UNION ALL
    SELECT hash(row_id, row_time, execution_path, owned_statistic.plain_package), task_id, owned_statistic.run_id, outcome,
        owned_statistic.start_utc, owned_statistic.end_utc
    FROM owned_statistic SEMI JOIN shared_path USING (execution_path, plain_package) JOIN entry_run USING (exec)
), wanted AS (
    SELECT path_key FROM keyed_message
    UNION ALL SELECT hash(row_id, row_time, execution_path) FROM buffer
    UNION ALL SELECT hash(row_id, row_time, execution_path) FROM component_phase
)
SELECT path_key, task_id, run_id, outcome, start_utc, end_utc,
    coalesce(lag(end_utc) OVER (PARTITION BY path_key ORDER BY end_utc, task_id), TIMESTAMP '1900-01-01') AS after_utc
FROM placed SEMI JOIN wanted USING (path_key);

CREATE OR REPLACE TEMP VIEW log_period AS FROM any_log_period WHERE after_utc IS DISTINCT FROM end_utc;

-- Grain: one message. Of executables that run side by side under one path, an error is that of one which failed.
-- A message whose executable has not ended goes to its package's run, else to the execution's.
CREATE OR REPLACE TEMP VIEW owned_message AS
WITH open_child AS (
    SELECT exec, plain_name(package) AS plain_package, any_value(run_id) AS run_id FROM child_run WHERE end_utc IS NULL
    GROUP BY ALL HAVING count(*) = 1
), error AS (
    SELECT keyed_message.*, CASE WHEN failed.start_utc <= message_utc THEN {task_id: task_id, run_id: run_id} END AS failed_owner
    FROM (FROM keyed_message WHERE vagueness IS NOT NULL) keyed_message
    ASOF LEFT JOIN (FROM any_log_period WHERE outcome = 1) failed
        ON failed.path_key = keyed_message.path_key AND message_utc <= failed.end_utc
), placed AS (
    SELECT keyed_message.*, coalesce(failed_owner, CASE WHEN message_utc <= log_period.end_utc + INTERVAL 5 SECOND
        THEN {task_id: task_id, run_id: run_id} END) AS owner
    FROM (FROM error UNION ALL BY NAME FROM keyed_message WHERE vagueness IS NULL) keyed_message
    ASOF LEFT JOIN log_period ON log_period.path_key = keyed_message.path_key AND message_utc > after_utc
)
SELECT exec, owner.task_id, coalesce(owner.run_id, open_child.run_id, entry_run.run_id) AS run_id,
    message_id, message_utc, message_key, vagueness, rows_written
FROM placed LEFT JOIN open_child USING (exec, plain_package) JOIN entry_run USING (exec);

-- A row crosses many paths of a data flow, so the busiest path is taken as the rows read.
CREATE OR REPLACE TABLE measured AS
WITH path_total AS (
    SELECT run_id, task_id, sum(rows_sent) AS rows_read
    FROM buffer ASOF JOIN log_period ON log_period.path_key = hash(row_id, row_time, execution_path) AND created_utc > after_utc
    GROUP BY run_id, task_id, dataflow_path
), measure AS (
    SELECT run_id, task_id, rows_written,
        CASE WHEN vagueness IS NOT NULL
            THEN {vagueness: vagueness, utc: message_utc, id: message_id, message_key: message_key} END AS error
    FROM owned_message
    UNION ALL BY NAME FROM path_total
)
SELECT run_id, task_id, sum(rows_written)::BIGINT AS rows_written, max(rows_read)::BIGINT AS rows_read,
    min(error) AS error
FROM measure GROUP BY run_id, task_id;

-- To the role ssis_logreader, the catalog shows each phase twice, once from its end to its start.
INSERT INTO source_component BY NAME
SELECT task_id, coalesce(non_blank(component), 'Unknown') AS name, phase,
    round(sum(epoch_us(timed.end_utc) - epoch_us(timed.start_utc)) / 1000) AS milliseconds
FROM (FROM component_phase WHERE end_utc >= start_utc) timed
ASOF JOIN log_period ON log_period.path_key = hash(row_id, row_time, execution_path) AND timed.end_utc > after_utc
GROUP BY ALL;

CREATE OR REPLACE TEMP VIEW source_text AS
SELECT run_id, text
FROM (SELECT execution_key(row_id, row_time) AS exec, message_utc, message_key_of(message) AS message_key, message AS text
    FROM message)
JOIN (SELECT DISTINCT exec, message_utc, message_key, run_id FROM owned_message) USING (exec, message_utc, message_key);
