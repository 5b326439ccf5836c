-- Grain: as the named rows. A log that holds both a row and its copy gives that row once.
-- Takes: copy, <rows>
SELECT DISTINCT own.* REPLACE (coalesce(held_id, own.row_id) AS row_id) FROM {rows} own LEFT JOIN copy USING (row_id, row_time)
