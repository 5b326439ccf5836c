-- Lists the strays to place first: the spans of tasks, whose two events stay together. Also lists the runs that can take
-- strays.
--
-- Takes: event, executable, made_up_exec, package, stray, $abandon_after
-- Changes: child_link
-- Gives: stray_to_place: one stray event.
-- Gives: run_extent: one package run, with the positions between which it can take strays.
-- Gives: run_extent_bucket: one run, and one time bucket in which it can have logged validation, or else other events.
-- Gives: stray_call: one stray span that ends just after a package run inside it, and so is that run's caller.

CREATE OR REPLACE TEMP VIEW stray_boundary AS
SELECT stray.* REPLACE (hash(lower(name), guid) AS executable), executable AS spelling
FROM stray JOIN executable USING (executable) WHERE is_boundary(kind);

-- The events of one exec, executable and `pair_pos` are a unit, which is placed as a whole.
CREATE OR REPLACE TABLE stray_to_place AS
SELECT row, exec, arg_min(spelling, pos) OVER (PARTITION BY exec, paired.executable, pair_pos) AS executable, host, kind, pos,
    message_key, pair_pos
FROM with_close_pairs(stray_boundary) paired;

-- A run with no end reaches until its package starts again, or until it is given up.
CREATE OR REPLACE TABLE run_extent AS
SELECT run_id, exec, name, guid, computer, result, end_utc IS NOT NULL AS has_ended,
    greatest(from_pos, pos_at(first_seen)) AS first_pos,
    least(to_pos, CASE WHEN NOT has_ended THEN pos_at(last_utc + getvariable('abandon_after')) END,
        CASE WHEN NOT has_ended THEN min(from_pos) OVER (
            PARTITION BY lower(name), guid ORDER BY from_pos ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING) END) AS last_pos
FROM package;

-- A run validates for up to an hour before its start, and other events count as its own for the last minute of that.
CREATE OR REPLACE TABLE run_extent_bucket AS
SELECT *, unnest(generate_series(bucket_at(first_pos - lead_in * one_second()), bucket_at(last_pos))) AS bucket
FROM run_extent CROSS JOIN (VALUES (true, 3600), (false, 60)) AS sort(is_validation, lead_in);

CREATE OR REPLACE TABLE stray_call AS
WITH task AS (
    SELECT executable, pair_pos, max(pos) AS to_pos FROM stray_to_place GROUP BY ALL HAVING count(*) = 2
)
SELECT arg_min(executable, to_pos) AS executable, arg_min(pair_pos, to_pos) AS pair_pos, exec AS child_exec,
    first_pos AS child_pos
FROM (SELECT *, second_of(last_pos) + unnest(range(call_slack() + 1)) AS second FROM run_extent WHERE has_ended)
JOIN task ON second_of(to_pos) = second AND pair_pos < first_pos AND to_pos > last_pos
GROUP BY ALL;

-- A run with no executionid that has a caller, or the prefix User:, is a child of the top-level run around it.
INSERT INTO child_link SELECT NULL, child_pos, child_exec, child_pos
FROM (
    SELECT child_exec, child_pos FROM stray_call
    UNION SELECT exec, pos FROM event WHERE is_user AND kind = 'PackageStart'::event_kind
)
WHERE child_exec IN (SELECT exec FROM made_up_exec)
    AND child_exec NOT IN (SELECT child_exec FROM child_link WHERE child_exec IS NOT NULL);

UPDATE child_link SET exec = around.exec
FROM (
    SELECT child_exec, arg_max(top.exec, (has_ended, first_pos)) AS exec
    FROM child_link JOIN run_extent_bucket top ON bucket = bucket_at(child_pos) AND child_pos BETWEEN first_pos AND last_pos
    WHERE NOT is_validation AND child_link.exec IS NULL
        AND top.exec NOT IN (SELECT child_exec FROM child_link WHERE child_exec IS NOT NULL)
    GROUP BY child_exec
) around
WHERE child_link.exec IS NULL AND child_link.child_exec = around.child_exec;
