-- A parent logs its children's events again, with the prefix User:. Those copies link the two, and are then dropped.
-- A task's own custom entries have the prefix too, and a copy can be the only record of its event.

-- Grain: one event of a sort that has User: rows. Each side may have its text or not, so that cannot identify it.
CREATE OR REPLACE TABLE copyable AS
SELECT row, exec, kind, is_user, pos, words, hash(node, label) AS deed, second_of(pos) AS second
FROM event SEMI JOIN (SELECT label FROM event_name WHERE is_user) USING (label);

CREATE OR REPLACE TEMP VIEW user_row AS
SELECT * REPLACE (second + unnest([-1, 0, 1]) AS second) FROM copyable WHERE is_user;

-- Grain: the first event of a child, and its copy in one execution above it. Where several children of one name
-- start together, each is paired with its nearest copy, and each copy with its nearest original.
CREATE OR REPLACE TABLE link AS
WITH head AS (
    SELECT exec, deed, second, pos FROM copyable WHERE NOT is_user AND kind = 'start'::event_kind
    UNION ALL
    -- With no start to repeat, the child's first task or error will do.
    SELECT exec, unnest(arg_min({deed: deed, second: second, pos: pos}, pos))
    FROM (FROM copyable WHERE NOT is_user AND kind IN ('pre'::event_kind, 'error'::event_kind) AND exec IS NOT NULL)
    ANTI JOIN (FROM copyable WHERE NOT is_user AND kind = 'start'::event_kind) USING (exec)
    GROUP BY exec
), pair AS (
    SELECT copy.exec, copy.pos, head.exec AS child_exec, head.pos AS child_pos,
        -- Compared field by field: the nearest second, then a copy that follows its original, then the nearest row.
        {
            seconds: abs(seconds_apart(head.pos, copy.pos)),
            is_before: copy.pos < head.pos,
            places: abs(place_of(copy.pos) - place_of(head.pos))
        } AS distance
    FROM user_row copy JOIN head USING (deed, second)
)
SELECT arg_min(exec, distance) AS exec, arg_min(pos, distance) AS pos, child_exec, child_pos FROM pair GROUP BY ALL
UNION
SELECT exec, pos, arg_min(child_exec, distance), arg_min(child_pos, distance) FROM pair GROUP BY ALL;

DELETE FROM link WHERE exec = child_exec;

-- A copy that has the text which its original lacks stays, and goes to the child later.
CREATE OR REPLACE TABLE copy_row AS
SELECT row
FROM user_row copy JOIN (
    SELECT deed, second, count(words) > 0 AS has_text FROM copyable WHERE NOT is_user GROUP BY ALL
) USING (deed, second)
WHERE has_text OR words IS NULL OR NOT is_message(kind) OR kind = 'progress'::event_kind;

DELETE FROM event WHERE is_user AND row IN (FROM copy_row);

-- Whether any User: rows are left, or any with no executionid.
SELECT count(*) > count(exec) OR bool_or(is_user) FROM event;
