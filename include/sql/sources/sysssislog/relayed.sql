-- Sorts out the User: rows that repeat no plain one: a task's custom entries, and what only a parent logs of its child.
-- What is left without a certain execution is a stray, which strays.sql places.
--
-- Takes: child_link, copy_row, possible_match, user_row
-- Changes: copyable, event
-- Gives: stray: one event that does not name its execution: it has none, or a parent logged it for some child.
-- Returns: one row: whether there are any strays.

DELETE FROM copyable WHERE NOT is_user OR row IN (FROM copy_row);

-- Of two User: rows, the copy is the one in the parent. Where a log has no starts to link, it is the later.
DELETE FROM event WHERE is_user AND row IN (
    WITH original AS (
        SELECT exec, signature, second, min(pos) AS pos FROM copyable GROUP BY ALL
    ), started AS (
        SELECT exec FROM event WHERE kind = 'PackageStart'::event_kind AND NOT is_user AND exec IS NOT NULL
    )
    SELECT row FROM user_row copy JOIN original USING (signature, second)
    WHERE original.exec <> copy.exec AND (
        hash(copy.exec, original.exec) IN (SELECT hash(exec, child_exec) FROM child_link)
        OR (original.exec NOT IN (FROM started) AND original.pos < copy.pos
            AND hash(original.exec, signature, copy.message_key) IN (SELECT hash(exec, signature, message_key) FROM copyable)))
);

-- Only a package's validation is used, and select.sql leaves a task's behind, but not its copy.
DELETE FROM event WHERE kind = 'OnPreValidate'::event_kind AND executable NOT IN (
    SELECT other FROM possible_match SEMI JOIN (FROM event WHERE is_package_boundary(kind)) USING (executable));

-- A package's OnPostExecute adds nothing to its PackageEnd, and a late copy of it would move that end.
DELETE FROM event USING (
    WITH package AS (SELECT DISTINCT exec, executable FROM event WHERE is_package_boundary(kind))
    FROM package UNION SELECT child_link.exec, executable FROM child_link JOIN package ON package.exec = child_exec
) package
WHERE is_user AND kind = 'OnPostExecute'::event_kind AND package.exec = event.exec AND package.executable = event.executable;

CREATE OR REPLACE TEMP VIEW stray AS
FROM event WHERE exec IS NULL
UNION ALL
FROM (FROM event WHERE is_user AND NOT is_package_boundary(kind) AND exec IN (SELECT exec FROM child_link)) relayed
ANTI JOIN (FROM event WHERE (NOT is_user AND kind <> 'OnPreValidate'::event_kind) OR is_package_boundary(kind)) own
    USING (exec, executable);

SELECT EXISTS (FROM stray);
