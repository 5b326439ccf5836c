-- Puts the events in one order, on UTC, and removes those that repeat another under the prefix User:.

-- Grain: one event from files. Exports and text logs of one night can differ in ids and fractions of a
-- second, so the n-th such event of a second counts once, and not at all if the table has it.
CREATE OR REPLACE TABLE filed_event AS
WITH once AS (
    SELECT *, (executionid, sourceid, source, event, date_trunc('second', row_time)) AS moment
    FROM file_event file ANTI JOIN table_event t
        ON t.executionid = file.executionid AND t.sourceid = file.sourceid AND t.event = file.event
        AND date_trunc('second', t.row_time) = date_trunc('second', file.row_time)
    QUALIFY row_number() OVER (PARTITION BY moment, log, position ORDER BY row_time DESC) = 1
), counted AS (
    SELECT *, row_number() OVER (PARTITION BY moment, log ORDER BY position) AS occurrence FROM once
)
SELECT * EXCLUDE (moment, occurrence) FROM counted
QUALIFY row_number() OVER (PARTITION BY moment, occurrence ORDER BY log <> 0, log) = 1;

CREATE OR REPLACE TEMP VIEW logged_event AS
SELECT *, 0::BIGINT AS log, row_id AS position FROM table_event
UNION ALL BY NAME FROM filed_event;

-- Where rows are many, a literal is cast to this type: else each row's kind would be cast to text.
CREATE TYPE IF NOT EXISTS event_kind AS ENUM (
    'start', 'end', 'pre', 'post', 'validate', 'error', 'failed', 'written', 'sent', 'timing', 'warning', 'progress',
    'other');

-- A position is the second and then the place in the log, so it survives ids that start again.
CREATE OR REPLACE MACRO second_of(pos) AS pos >> 31;
SET VARIABLE never = 9223372036854775807;

-- Grain: one package, container or task. Copies share GUIDs and names repeat, so it takes both.
CREATE OR REPLACE TABLE node AS
SELECT hash(sourceid, source) AS node, coalesce(trim(source), 'Unknown') AS name, sourceid AS guid
FROM (SELECT DISTINCT sourceid, source FROM logged_event);

-- Grain: a node, and a package file that is it or holds it.
CREATE OR REPLACE TABLE filed_node AS
SELECT node, package_name, package_id, task_id IS NULL AS is_package, task_type, child_package
FROM node JOIN package_file
    ON guid = coalesce(task_id, package_id) AND plain_name(name) = plain_name(coalesce(task_name, package_name));

-- Grain: one spelling of an event's name.
CREATE OR REPLACE TABLE event_name AS
SELECT event, prefix(name, 'user:') AS is_user, CASE replace(name, 'user:', '')
    WHEN 'packagestart' THEN 'start' WHEN 'packageend' THEN 'end'
    WHEN 'onpreexecute' THEN 'pre' WHEN 'onpostexecute' THEN 'post'
    WHEN 'onprevalidate' THEN 'validate' WHEN 'onpostvalidate' THEN 'validate'
    WHEN 'onerror' THEN 'error' WHEN 'ontaskfailed' THEN 'failed' WHEN 'onwarning' THEN 'warning'
    WHEN 'onpipelinerowssent' THEN 'sent' WHEN 'pipelinecomponenttime' THEN 'timing'
    WHEN 'onprogress' THEN 'progress' WHEN 'diagnostic' THEN 'progress' WHEN 'diagnosticex' THEN 'progress'
    ELSE 'other'
END::event_kind AS kind
FROM (SELECT event, lower(trim(event)) AS name FROM (SELECT DISTINCT event FROM logged_event));

-- Grain: one event.
CREATE OR REPLACE TABLE event AS
SELECT executionid AS exec, hash(sourceid, source) AS node, is_user,
    CASE WHEN datacode = 1074016267 THEN 'written'::event_kind ELSE kind END AS kind,
    to_utc(row_time, second_pass := logged.position >= turn.position) AS utc,
    (epoch_us(utc) // 1000000) << 31 | (logged.position & 2147483647) AS pos,
    datacode, message
FROM logged_event logged
JOIN event_name USING (event)
LEFT JOIN clock_turns(logged_event) turn ON turn.log = logged.log AND turn.hour = repeated_hour(row_time);

-- Grain: one User: event that repeats a plain one, or one of another execution, within a second. Of several, it
-- repeats a plain one before a User: one, and then the nearest.
CREATE OR REPLACE TABLE twin AS
WITH copied AS MATERIALIZED (
    SELECT rowid AS row, exec, pos, kind, is_user, hash(node, kind, message) AS words
    FROM event SEMI JOIN (SELECT DISTINCT kind FROM event WHERE is_user) USING (kind)
), pair AS (
    SELECT copy.*, first.exec AS first_exec, first.pos AS first_pos,
        (first.is_user::BIGINT * 2 + abs(shift)) * (1::BIGINT << 32) + abs(first.pos - copy.pos) AS distance
    FROM (SELECT *, unnest([-1, 0, 1]) AS shift FROM copied WHERE is_user) copy
    JOIN copied first ON first.words = copy.words AND second_of(first.pos) = second_of(copy.pos) + shift
    WHERE NOT first.is_user OR (first.exec <> copy.exec AND first.pos < copy.pos)
)
SELECT row, exec, pos, kind, arg_min(first_exec, distance) AS first_exec, arg_min(first_pos, distance) AS first_pos
FROM pair GROUP BY ALL;

DELETE FROM event WHERE is_user AND rowid IN (SELECT row FROM twin);

-- Grain: one executionid. Validation is left out, as not all of it is read.
CREATE OR REPLACE TABLE execution AS
SELECT *
FROM (
    SELECT exec, min(utc) AS first_utc, max(utc) AS last_utc FROM event WHERE kind <> 'validate'::event_kind GROUP BY exec
)
LEFT JOIN (
    SELECT executionid AS exec, min(computer) AS computer, min(operator) AS operator
    FROM (SELECT DISTINCT executionid, computer, operator FROM logged_event) GROUP BY exec
) USING (exec);
