-- Grain: one version of a row that changed in place, and that a later version replaces. The files are in chunk order.
WITH version AS (
    SELECT file_index, file_row_number, removed, row(row_id, row_time, {identity}) AS identity {rows}
)
SELECT file_index, file_row_number
FROM version
-- Few rows have changed, and only those are worth a sort.
WHERE hash(identity) IN (SELECT hash(identity) FROM version GROUP BY ALL HAVING count(*) > 1)
QUALIFY row_number() OVER (PARTITION BY identity ORDER BY file_index DESC, removed) > 1
