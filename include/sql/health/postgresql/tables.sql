-- Grain: one table or partition, under the name of its topmost table.
-- Sizes are as of the last VACUUM or ANALYZE: pg_relation_size would lock the table, and wait behind a TRUNCATE.
WITH side AS (
    SELECT i.indrelid, sum(x.relpages) AS pages FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid GROUP BY i.indrelid
)
SELECT top.oid::text AS object_id, n.nspname::text AS schema_name, top.relname::text AS table_name, c.oid::text AS piece_id,
    (c.relkind <> 'p')::int AS partitions,
    CASE
        WHEN c.relkind = 'p' THEN 0
        -- After a crash or a reset the live count starts from zero, until the table is analyzed again.
        WHEN pg_stat_get_tuples_inserted(c.oid) < c.reltuples
            AND pg_stat_get_analyze_count(c.oid) + pg_stat_get_autoanalyze_count(c.oid)
                + pg_stat_get_vacuum_count(c.oid) + pg_stat_get_autovacuum_count(c.oid) = 0
        THEN greatest(c.reltuples::bigint + pg_stat_get_tuples_inserted(c.oid) - pg_stat_get_tuples_deleted(c.oid), 0)
        ELSE pg_stat_get_live_tuples(c.oid)
    END AS row_total,
    (greatest(c.relpages, 0)::bigint + coalesce(toast.relpages, 0)) * current_setting('block_size')::bigint AS data_bytes,
    coalesce(side.pages, 0) * current_setting('block_size')::bigint AS index_bytes
FROM pg_class c
JOIN pg_class top ON top.oid = CASE WHEN c.relispartition THEN pg_partition_root(c.oid) ELSE c.oid END
JOIN pg_namespace n ON n.oid = top.relnamespace
LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
LEFT JOIN side ON side.indrelid = c.oid
WHERE c.relkind IN ('r', 'p', 'm') AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
