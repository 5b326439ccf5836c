-- Grain: one row. The first and last date that the new facts refer to.
-- Takes: batch_fact, numbered_task, package_row
SELECT min(key), max(key) FROM (
    SELECT unnest([StartDatekey, EndDatekey, LoadDatekey]) AS key FROM batch_fact
    UNION ALL SELECT unnest([datekey(to_local(first_seen)), LoadDatekey]) FROM package_row
    UNION ALL SELECT datekey(to_local(max(first_seen))) FROM numbered_task
)
