-- Grain: one row group of a DuckDB table that is to be merged, with its first and last rowid. The smallest go first,
-- up to {most_blocks} blocks in all. A full one has 122,880 rows.
WITH row_group AS (
    SELECT row_group_id, sum(count) FILTER (column_path = '[0]') AS row_total,
        count(DISTINCT block_id) FILTER (block_id >= 0) + sum(len(additional_block_ids)) AS blocks
    FROM pragma_storage_info('{table}')
    GROUP BY row_group_id
), placed AS (
    SELECT *, sum(row_total) OVER (ORDER BY row_group_id) AS rows_so_far FROM row_group
)
SELECT rows_so_far - row_total AS first_rowid, rows_so_far - 1 AS last_rowid
FROM placed
WHERE row_total < 122880 / 2 AND blocks < {most_blocks} / 4
QUALIFY sum(blocks) OVER (ORDER BY blocks, row_group_id) <= {most_blocks}
ORDER BY row_group_id
