-- A parent logs its children's events again, with the prefix User:. Those copies link the two, and are then dropped.
-- A task's own custom entries have the prefix too, and a copy can be the only record of its event.
--
-- Takes: event_name
-- Changes: event
-- Gives: copyable: one event whose name also occurs with User:.
-- Gives: user_row: one User: row, and one second in which its original can lie.
-- Gives: child_link: the first event of a child, and its copy in one execution above it.
-- Gives: copy_row: one copy that is dropped.
-- Returns: one row: whether any User: rows are left, or any with no executionid.

-- An original and its copy have one `signature`. That leaves out the text, which either of them can lack.
CREATE OR REPLACE TABLE copyable AS
SELECT row, exec, kind, is_user, pos, message_key, hash(executable, name_id) AS signature, second_of(pos) AS second
FROM event SEMI JOIN (SELECT name_id FROM event_name WHERE is_user) USING (name_id);

CREATE OR REPLACE TEMP VIEW user_row AS
SELECT * REPLACE (second + unnest([-1, 0, 1]) AS second) FROM copyable WHERE is_user;

-- Where several children of one name start together, each is paired with its nearest copy, and each copy with its nearest
-- original.
CREATE OR REPLACE TABLE child_link AS
WITH first_event AS (
    SELECT exec, signature, second, pos FROM copyable WHERE NOT is_user AND kind = 'PackageStart'::event_kind
    UNION ALL
    -- With no start to repeat, the child's first task or error will do.
    SELECT exec, unnest(arg_min({signature: signature, second: second, pos: pos}, pos))
    FROM (FROM copyable WHERE NOT is_user AND kind IN ('OnPreExecute'::event_kind, 'OnError'::event_kind) AND exec IS NOT NULL)
    ANTI JOIN (FROM copyable WHERE NOT is_user AND kind = 'PackageStart'::event_kind) USING (exec)
    GROUP BY exec
), pair AS (
    SELECT copy.exec, copy.pos, first_event.exec AS child_exec, first_event.pos AS child_pos,
        -- Compared field by field: the nearest second, then a copy that follows its original, then the nearest row.
        {
            seconds: abs(seconds_apart(first_event.pos, copy.pos)),
            is_before: copy.pos < first_event.pos,
            places: abs(log_place_of(copy.pos) - log_place_of(first_event.pos))
        } AS distance
    FROM user_row copy JOIN first_event USING (signature, second)
)
SELECT arg_min(exec, distance) AS exec, arg_min(pos, distance) AS pos, child_exec, child_pos FROM pair GROUP BY ALL
UNION
SELECT exec, pos, arg_min(child_exec, distance), arg_min(child_pos, distance) FROM pair GROUP BY ALL;

DELETE FROM child_link WHERE exec = child_exec;

-- A copy that has the text which its original lacks stays, and goes to the child later.
CREATE OR REPLACE TABLE copy_row AS
SELECT row
FROM user_row copy JOIN (
    SELECT signature, second, count(message_key) > 0 AS has_text FROM copyable WHERE NOT is_user GROUP BY ALL
) USING (signature, second)
WHERE has_text OR message_key IS NULL OR NOT is_message(kind) OR kind = 'OnProgress'::event_kind;

DELETE FROM event WHERE is_user AND row IN (FROM copy_row);

SELECT count(*) > count(exec) OR bool_or(is_user) FROM event;
