-- Finds the executables that may be the same one, where some events lack the name or the GUID: the two agree as far as
-- both have them.
--
-- Takes: executable_in_file
-- Changes: event, executable
-- Gives: possible_match: an executable, and one that may be the same, or itself.

CREATE OR REPLACE TABLE possible_match AS
WITH pair AS (
    SELECT one.executable, other.executable AS other FROM executable one JOIN executable other USING (guid)
    WHERE coalesce(lower(one.name) = lower(other.name), true)
    UNION ALL
    SELECT one.executable, other.executable
    FROM executable one JOIN executable other ON lower(one.name) = lower(other.name) WHERE one.guid IS NULL
    UNION ALL
    SELECT one.executable, other.executable
    FROM (FROM executable WHERE name IS NULL AND guid IS NULL) one CROSS JOIN executable other
)
FROM pair UNION SELECT other, executable FROM pair;

-- A parent can tick other columns than its child. Its copy of an event takes the executable of the original.
UPDATE event SET executable = original.executable
FROM (
    SELECT copy.row, arg_min(non_copy.executable, (abs(non_copy.pos - copy.pos), non_copy.pos)) AS executable
    FROM (SELECT *, second_of(pos) + unnest([-1, 0, 1]) AS second FROM event WHERE is_user) copy
    JOIN (
        SELECT executable, name_id, second_of(pos) AS second, min(pos) AS pos FROM event WHERE NOT is_user GROUP BY ALL
    ) non_copy USING (name_id, second)
    WHERE hash(copy.executable, non_copy.executable) IN (SELECT hash(executable, other) FROM possible_match)
    GROUP BY copy.row
) original
WHERE event.row = original.row;

-- Package files supply the missing half, where they agree on it.
UPDATE executable SET name = coalesce(name, only_name), guid = coalesce(guid, only_guid)
FROM (
    SELECT executable, min(name_in_file) AS only_name, min(guid_in_file) AS only_guid FROM executable_in_file
    GROUP BY executable HAVING count(DISTINCT (plain_name(name_in_file), guid_in_file)) = 1
) in_file
WHERE in_file.executable = executable.executable;
