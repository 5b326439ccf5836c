-- Grain: one row: the first and last id of one execution's detail.
-- Dirty read: as the detail itself.
SELECT MIN({id}) AS first_id, MAX({id}) AS last_id FROM {log} WHERE {where}
