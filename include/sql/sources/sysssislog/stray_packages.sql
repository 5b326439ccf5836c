-- Finds an execution for each PackageStart and PackageEnd that has none.
--
-- Takes: executable, $abandon_after
-- Changes: child_link, event, exec_with_strays, made_up_exec
-- Gives: with_close_pairs()

CREATE OR REPLACE TEMP VIEW named_event AS
SELECT event.*, hash(coalesce(lower(name), guid::VARCHAR)) AS name_key FROM event JOIN executable USING (executable);

-- Grain: one start or end of a package, any of whose starts and ends lacks the execution. They pair up by name alone.
CREATE OR REPLACE TEMP VIEW package_boundary AS
SELECT row, exec AS logged_exec, NULL AS exec, name_key AS executable, kind, pos, utc
FROM named_event SEMI JOIN (FROM named_event WHERE exec IS NULL AND is_package_boundary(kind)) USING (name_key)
WHERE is_package_boundary(kind);

-- Pairs the boundaries in the named view. With no execution to tie them, the two must lie close enough for any load to
-- see both.
CREATE OR REPLACE MACRO with_close_pairs(boundaries) AS TABLE
SELECT * REPLACE (CASE WHEN seconds_apart(pair_pos, pos) < epoch(getvariable('abandon_after'))
    THEN pair_pos ELSE pos END AS pair_pos)
FROM with_pairs(boundaries);

-- Grain: one start or end with no execution. It takes that of its other half; else that of the package's other events,
-- where that has no start of its own; else a new one.
CREATE OR REPLACE TABLE placed_boundary AS
WITH paired AS MATERIALIZED (
    FROM with_close_pairs(package_boundary)
), run AS (
    SELECT executable, pair_pos, max(logged_exec) AS paired_exec,
        coalesce(max(second_of(pos)) FILTER (kind = 'PackageEnd'),
            second_of(pair_pos) + epoch(getvariable('abandon_after'))) AS last_second
    FROM paired GROUP BY executable, pair_pos
), startless AS (
    SELECT exec, name_key, min(pos) AS pos FROM named_event
    WHERE NOT is_package_boundary(kind) AND kind <> 'OnPreValidate' AND exec IS NOT NULL GROUP BY ALL
), inside AS (
    SELECT run.executable, pair_pos, arg_min(exec, pos) AS inner_exec
    FROM (FROM startless ANTI JOIN (FROM event WHERE is_package_boundary(kind)) USING (exec))
    ASOF JOIN run ON run.executable = name_key AND pos >= pair_pos
    WHERE second_of(pos) <= last_second
    GROUP BY ALL
)
SELECT row, pos, coalesce(paired_exec, inner_exec, new_exec(concat(executable, '|', pair_pos))) AS exec,
    coalesce(paired_exec, inner_exec) IS NULL AS is_new
FROM paired JOIN run USING (executable, pair_pos) LEFT JOIN inside USING (executable, pair_pos)
WHERE logged_exec IS NULL;

INSERT INTO made_up_exec SELECT DISTINCT exec, NULL::UUID FROM placed_boundary WHERE is_new;
INSERT INTO exec_with_strays SELECT DISTINCT exec FROM placed_boundary;
UPDATE child_link SET child_exec = placed.exec FROM placed_boundary placed WHERE child_exec IS NULL AND placed.pos = child_pos;
UPDATE event SET exec = placed.exec FROM placed_boundary placed WHERE event.row = placed.row;
