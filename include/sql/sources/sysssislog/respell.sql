-- Where events spell one task or package in several ways, gives them all one executable in their execution: that of its
-- start, or else the one with both name and GUID.
--
-- Takes: executable, possible_match
-- Changes: event

-- Grain: one executable in one execution, and a possible match there that is to be preferred.
CREATE OR REPLACE TABLE preferred_executable AS
WITH present AS (
    -- Not all validation is read, so it does not make an executable preferred.
    SELECT exec, executable, min(kind) FILTER (is_boundary(kind)) AS first_boundary,
        bool_and(kind = 'OnPreValidate'::event_kind) AS only_validates,
        min(pos) AS first_pos, arg_max(is_start(kind), pos) FILTER (is_boundary(kind)) AS stays_open, max(pos) AS last_pos
    FROM event WHERE exec IS NOT NULL GROUP BY ALL
), ranked AS (
    SELECT exec, executable, only_validates, name IS NULL AND guid IS NULL AS is_blank, first_pos,
        CASE WHEN stays_open THEN max(last_pos) OVER (PARTITION BY exec) ELSE last_pos END AS last_pos,
        row_number() OVER (
            PARTITION BY exec ORDER BY only_validates, is_blank, first_boundary, guid IS NULL, name IS NULL, name, executable)
                AS preference
    FROM present JOIN executable USING (executable)
)
SELECT own.exec, own.executable, own.is_blank, other, better.preference, better.first_pos, better.last_pos,
    count(*) OVER (PARTITION BY own.exec, own.executable) AS choices
FROM ranked own JOIN possible_match USING (executable) JOIN ranked better ON better.exec = own.exec AND better.executable = other
WHERE better.preference < own.preference AND NOT better.only_validates;

-- With neither name nor GUID, only a failure or a measure is worth tracing to a task. Other rows go to the package.
UPDATE event SET executable = best.other,
    kind = CASE WHEN is_blank AND kind IN ('OnPreExecute', 'OnPostExecute') THEN 'Other' ELSE kind END
FROM (SELECT exec, executable, is_blank, choices, arg_min(other, preference) AS other FROM preferred_executable GROUP BY ALL) best
WHERE best.exec = event.exec AND best.executable = event.executable
    AND CASE WHEN is_blank THEN NOT is_failure(kind) AND NOT is_measure(kind) ELSE choices = 1 END;

-- Grain: one event that fits several executables, and one that it goes to: the innermost that is open. A failure goes to
-- all that are open, so that none of them counts as a success. With none open, it goes to the preferred one.
CREATE OR REPLACE TABLE reassigned_event AS
WITH choice AS (
    SELECT event.*, other, preference
    FROM event JOIN (SELECT *, unnest(generate_series(bucket_at(first_pos), bucket_at(last_pos))) AS bucket
        FROM preferred_executable) better
        ON better.exec = event.exec AND better.executable = event.executable AND bucket = bucket_at(pos)
            AND pos BETWEEN first_pos AND last_pos
    UNION ALL
    SELECT event.*, other, preference
    FROM event JOIN (FROM preferred_executable QUALIFY preference = min(preference) OVER (PARTITION BY exec, executable))
        USING (exec, executable)
), timed AS (
    SELECT DISTINCT choice.*, coalesce(is_start(last_boundary.kind), false) AS is_open, last_boundary.pos AS boundary_pos
    FROM choice ASOF LEFT JOIN (SELECT exec, executable, kind, pos FROM event WHERE is_boundary(kind)) last_boundary
        ON last_boundary.exec = choice.exec AND last_boundary.executable = other AND choice.pos >= last_boundary.pos
), ranked AS (
    SELECT *, count_if(is_open) OVER (PARTITION BY row) AS open_executables FROM timed
    QUALIFY row_number() OVER (PARTITION BY row ORDER BY is_open DESC, boundary_pos DESC, preference) = 1
        OR (is_open AND is_failure(kind))
)
SELECT * EXCLUDE (other, preference, is_open, boundary_pos, open_executables) REPLACE (other AS executable) FROM ranked
-- The repeats of a row count, for the containers around its task, would all land on the task.
QUALIFY kind <> 'RowsWritten' OR open_executables < 2 OR coalesce(
    seconds_apart(lag(pos) OVER (PARTITION BY exec, ranked.executable, message_key ORDER BY pos), pos) > 1, true);

DELETE FROM event USING (SELECT DISTINCT exec, executable FROM preferred_executable) stale
WHERE stale.exec = event.exec AND stale.executable = event.executable;
INSERT INTO event BY NAME SELECT * REPLACE (new_row() AS row) FROM reassigned_event;
