-- Gives each batch in the list `keys` the system at the same place in `systems`.
--
-- Takes: $keys, $systems
-- Changes: batch

UPDATE batch SET system = decided.system
FROM (
    SELECT unnest(getvariable('keys')::BIGINT[]) AS batch_id, unnest(getvariable('systems')::VARCHAR[]) AS system
) decided
WHERE decided.batch_id = batch.batch_id;
