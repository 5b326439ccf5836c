-- Loads read a margin around the load dates that are asked for, so that their runs are whole. What began in that margin
-- can be cut, and becomes no fact.
--
-- Takes: lineage, member
-- Changes: batch, run

DELETE FROM batch WHERE is_unread(first_seen);

-- A run goes with its batch or, outside any, with the top-level run above it.
DELETE FROM run WHERE run_id IN (
    SELECT run_id FROM member ANTI JOIN batch USING (batch_id)
    UNION ALL
    SELECT lineage.run_id
    FROM (SELECT run_id, arg_max(ancestor_id, depth) AS root_id FROM lineage ANTI JOIN member USING (run_id) GROUP BY ALL) lineage
    JOIN run root ON root.run_id = root_id
    WHERE is_unread(root.first_seen)
);
