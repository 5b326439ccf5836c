-- Links each run to the run that its parent column names, if that one was going on at its start.
--
-- Takes: entry_row, orphan_task, placed_task, $abandon_after
-- Changes: source_run

WITH owned AS MATERIALIZED (
    SELECT entry_row.*, coalesce(loose.run_id, placed.run_id, row_key) AS run_id
    FROM entry_row LEFT JOIN placed_task placed USING (row_key) LEFT JOIN orphan_task loose USING (row_key)
), candidate AS (
    -- Grain: one row, and one name by which a child can refer to it. Only its id can name a task.
    SELECT name, preference, first_seen, max(run_id) AS run_id,
        arg_max(CASE WHEN end_utc >= start_utc THEN end_utc + INTERVAL 1 SECOND
            ELSE first_seen + getvariable('abandon_after') END, run_id) AS takes_until
    FROM (
        -- In order of preference: its id, its execution unless it shares that with its own parent, and its name.
        SELECT *, unnest([CASE WHEN has_id THEN row_id::VARCHAR END, nullif(execution, parent), plain_name(package)]) AS name,
            unnest([1, 2, 3]) AS preference
        FROM owned
    )
    WHERE preference = 1 OR NOT is_task OR run_id IN (SELECT run_id FROM orphan_task)
    GROUP BY name, preference, first_seen
), child AS (
    SELECT run_id, plain_name(parent) AS name, unnest([1, 2, 3]) AS preference, first_seen FROM owned WHERE parent IS NOT NULL
), link AS (
    SELECT child.run_id, arg_min(candidate.run_id, (child.first_seen, child.preference, candidate.run_id)) AS parent_id
    FROM child ASOF JOIN candidate
        ON candidate.name = child.name AND candidate.preference = child.preference AND child.first_seen >= candidate.first_seen
    WHERE child.first_seen < takes_until AND candidate.run_id <> child.run_id
    GROUP BY child.run_id
)
UPDATE source_run SET parent_id = link.parent_id FROM link WHERE link.run_id = source_run.run_id;
