-- Puts the events of the table and of files in one order, on UTC, and lists what they name. terms.sql explains
-- the words of this folder, and sources/sysssislog.py has the order of its files.
--
-- Takes: file_event, package_file, table_event
-- Gives: held_row: one raw row of the table or of a file.
-- Gives: executable: one package, container or task, as the log spells it.
-- Gives: host: one computer and account.
-- Gives: executable_in_file: an executable, and a package file that is it or holds it.
-- Gives: event_name: one spelling of an event's name.
-- Gives: event: one event.
-- Gives: made_up_exec: one made-up exec, with the executionid behind it.
-- Gives: guessed_executable: one executable that was put in an execution by a guess.
-- Gives: exec_with_strays: one execution that may have been given events with no executionid.
-- Gives: possible_match: an executable, and one that may be the same.
-- Gives: new_row(), new_exec()
-- Returns: one row: whether any executable lacks its name or GUID, or has several spellings.

-- A column that was not ticked in the logging dialog is NULL, empty or all zeros.
CREATE OR REPLACE MACRO non_zero(guid) AS nullif(guid, '00000000-0000-0000-0000-000000000000'::UUID);

-- Grain: one raw row of the table. It counts as log 0, and each file is a log of its own.
CREATE OR REPLACE TEMP VIEW table_row AS SELECT *, 0::BIGINT AS log, row_id AS position FROM table_event;

CREATE OR REPLACE TEMP VIEW held_row AS FROM table_row UNION ALL BY NAME FROM file_event;

-- Copies share GUIDs and names repeat, so an executable is known by both.
CREATE OR REPLACE TABLE executable AS
SELECT hash(sourceid, source) AS executable, non_blank(source) AS name, non_zero(sourceid) AS guid
FROM (SELECT DISTINCT sourceid, source FROM held_row);

CREATE OR REPLACE TABLE host AS
SELECT hash(computer, operator) AS host, non_blank(computer) AS computer, non_blank(operator) AS operator
FROM (SELECT DISTINCT computer, operator FROM held_row);

-- An executable may lack its name or its GUID.
CREATE OR REPLACE TABLE executable_in_file AS
WITH in_file AS (
    SELECT *, coalesce(task_id, package_id) AS guid_in_file, coalesce(task_name, package_name) AS name_in_file
    FROM package_file
)
SELECT executable, name_in_file, guid_in_file, package_name, package_id, task_id IS NULL AS is_package, task_type, child_package
FROM (
    FROM executable JOIN in_file ON guid = guid_in_file WHERE name IS NULL OR plain_name(name) = plain_name(name_in_file)
    UNION ALL
    FROM executable JOIN in_file ON plain_name(name) = plain_name(name_in_file) WHERE guid IS NULL
);

-- All spellings of a name, with User: or without, have one `name_id`.
CREATE OR REPLACE TABLE event_name AS
SELECT event, prefix(name, 'user:') AS is_user, dense_rank() OVER (ORDER BY replace(name, 'user:', ''))::INTEGER AS name_id,
    CASE replace(name, 'user:', '')
        WHEN 'packagestart' THEN 'PackageStart' WHEN 'packageend' THEN 'PackageEnd'
        WHEN 'onpreexecute' THEN 'OnPreExecute' WHEN 'onpostexecute' THEN 'OnPostExecute'
        WHEN 'onprevalidate' THEN 'OnPreValidate'
        WHEN 'onerror' THEN 'OnError' WHEN 'ontaskfailed' THEN 'OnTaskFailed' WHEN 'onwarning' THEN 'OnWarning'
        WHEN 'onpipelinerowssent' THEN 'RowsSent' WHEN 'pipelinecomponenttime' THEN 'ComponentTime'
        WHEN 'onprogress' THEN 'OnProgress' WHEN 'diagnostic' THEN 'OnProgress' WHEN 'diagnosticex' THEN 'OnProgress'
        ELSE 'Other'
    END::event_kind AS named_kind
FROM (SELECT event, lower(trim(event)) AS name FROM (SELECT DISTINCT event FROM held_row))
WHERE name NOT LIKE '%onpostvalidate';

-- The rows of the named view with their kinds. Only a row count or timing keeps its text.
CREATE OR REPLACE MACRO classified(rows) AS TABLE
SELECT * EXCLUDE (event, named_kind, message),
    CASE WHEN kind = 'OnError'::event_kind THEN vagueness(datacode, message) END AS vagueness,
    CASE WHEN is_measure(kind) THEN message END AS measure_text
FROM (
    SELECT *, CASE
        WHEN named_kind <= 'OnWarning'::event_kind THEN named_kind
        -- select.sql leaves such progress behind, but not its copies.
        WHEN named_kind = 'OnProgress'::event_kind AND message LIKE 'Validating%' THEN 'OnPreValidate'::event_kind
        WHEN counts_rows_written(datacode, message) THEN 'RowsWritten'::event_kind
        ELSE named_kind
    END AS kind
    FROM (
        SELECT log, position, row_time, event, non_zero(executionid) AS exec, hash(sourceid, source) AS executable,
            hash(computer, operator) AS host, datacode, message, message_key_of(message) AS message_key,
            coalesce(non_zero(sourceid)::VARCHAR, non_blank(source)) AS guid_or_name
        FROM query_table(rows)
    ) JOIN event_name USING (event)
);

-- Grain: one execution in one log, all of whose times are whole minutes. The first release loaded exports that had lost
-- their seconds. Their events give way to those of a proper export.
CREATE OR REPLACE TABLE minute_only_export AS
SELECT log, executionid FROM file_event GROUP BY ALL HAVING bool_and(row_time = date_trunc('minute', row_time));
CREATE OR REPLACE TEMP VIEW file_minute AS
SELECT *, hash(event, source, sourceid, executionid, date_trunc('minute', row_time)) AS minute_signature,
    hash(log, executionid) IN (SELECT hash(log, executionid) FROM minute_only_export) AS is_minute_only
FROM file_event;
CREATE OR REPLACE TEMP VIEW file_row AS
FROM file_minute WHERE NOT is_minute_only OR minute_signature NOT IN (
    SELECT minute_signature FROM file_minute SEMI JOIN minute_only_export USING (executionid) WHERE NOT is_minute_only);

-- Equal for two records of one event, as far as a second can tell.
CREATE OR REPLACE MACRO signature_of(exec, guid_or_name, is_user, name_id, row_time) AS
    hash(exec, guid_or_name, is_user, name_id, date_trunc('second', row_time));

-- Grain: one event from files. Exports and text logs of one run can differ in ids and fractions of a second. So the n-th
-- such event of a second counts once, and not at all if the table has it.
CREATE OR REPLACE TABLE distinct_file_event AS
WITH once AS (
    SELECT *, hash(signature_of(exec, guid_or_name, is_user, name_id, row_time), executable) AS signature
    FROM classified(file_row) file ANTI JOIN (
        SELECT signature_of(exec, guid_or_name, is_user, name_id, row_time) AS table_signature FROM classified(table_row)
    ) ON table_signature = signature_of(exec, guid_or_name, is_user, name_id, row_time)
    -- One place in one log is one event, however much of its time an export has kept.
    QUALIFY row_number() OVER (
        PARTITION BY hash(exec, executable, is_user, name_id, date_trunc('minute', row_time)), log, position
        ORDER BY row_time DESC) = 1
), counted AS (
    SELECT *, row_number() OVER (PARTITION BY signature, log ORDER BY position) AS occurrence FROM once
)
SELECT * EXCLUDE (signature, occurrence) FROM counted
QUALIFY row_number() OVER (PARTITION BY signature, occurrence ORDER BY log <> 0, log) = 1;

CREATE OR REPLACE TEMP VIEW logged_event AS FROM classified(table_row) UNION ALL FROM distinct_file_event;
CREATE OR REPLACE TEMP VIEW logged_time AS
SELECT log, position, row_time FROM table_row UNION ALL SELECT log, position, row_time FROM distinct_file_event;

-- Later files correct an event's exec and executable where the log leaves them open. `row` numbers the events. DuckDB's
-- rowid cannot, as it can change at any time once rows are deleted.
CREATE OR REPLACE TABLE event AS
SELECT row_number() OVER () AS row, exec, executable, host, is_user, name_id, kind,
    to_utc(row_time, second_pass := logged.position >= clock_change.position) AS utc,
    pos_at(utc) + log_place_of(logged.position) AS pos,
    CASE WHEN kind = 'PackageEnd'::event_kind THEN datacode END AS result, message_key, vagueness, measure_text
FROM logged_event logged
LEFT JOIN clock_changes(logged_time) clock_change
    ON clock_change.log = logged.log AND clock_change.hour = repeated_hour(row_time);

DROP TABLE distinct_file_event;

-- Numbers the events that are inserted later.
CREATE OR REPLACE MACRO new_row() AS (SELECT max(row) FROM event) + row_number() OVER ();

-- A run with no executionid gets a made-up exec, and so does each run of a worker: see worker_runs.sql.
CREATE OR REPLACE TABLE made_up_exec (exec UUID, logged_exec UUID);
CREATE OR REPLACE MACRO new_exec(text) AS md5(text)::UUID;

-- strays.sql fills this table and the next.
CREATE OR REPLACE TABLE guessed_executable (exec UUID, executable UBIGINT);

CREATE OR REPLACE TABLE exec_with_strays (exec UUID);

-- So far each matches only itself; namesakes.sql adds others.
CREATE OR REPLACE TABLE possible_match AS SELECT executable, executable AS other FROM executable;

SELECT count(name) < count(*) OR count(guid) < count(*) OR count(DISTINCT (lower(name), guid)) < count(*) FROM executable;
