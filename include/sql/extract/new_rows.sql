-- Grain: one incoming row that is not held. Of several like rows, as many are new as there are more than held.
-- Takes: held, $incoming_file, <identity>
WITH incoming AS MATERIALIZED (
    SELECT file_row_number, row_id, hash({identity}) AS identity FROM read_parquet(getvariable('incoming_file'))
), known AS (
    SELECT file_row_number
    FROM incoming JOIN (SELECT row_id, hash({identity}) AS identity, count(*) AS total FROM held GROUP BY ALL)
        USING (row_id, identity)
    QUALIFY row_number() OVER (PARTITION BY row_id, identity ORDER BY file_row_number) <= total
)
SELECT * FROM read_parquet(getvariable('incoming_file')) WHERE file_row_number NOT IN (FROM known)
