-- Grain: one table or partition, under the name of its topmost table.
-- Sizes are as of the last VACUUM or ANALYZE: pg_relation_size would lock the table, and wait behind a TRUNCATE.
WITH side AS (
    SELECT idx.indrelid, sum(idx_rel.relpages) AS pages
    FROM pg_index idx JOIN pg_class idx_rel ON idx_rel.oid = idx.indexrelid GROUP BY idx.indrelid
)
SELECT top.oid::text AS object_id, nsp.nspname::text AS schema_name, top.relname::text AS table_name, rel.oid::text AS piece_id,
    (rel.relkind <> 'p')::int AS partitions,
    CASE
        WHEN rel.relkind = 'p' THEN 0
        -- After a crash or a reset the live count starts from zero, until the table is analyzed again.
        WHEN pg_stat_get_tuples_inserted(rel.oid) < rel.reltuples
            AND pg_stat_get_analyze_count(rel.oid) + pg_stat_get_autoanalyze_count(rel.oid)
                + pg_stat_get_vacuum_count(rel.oid) + pg_stat_get_autovacuum_count(rel.oid) = 0
        THEN greatest(rel.reltuples::bigint + pg_stat_get_tuples_inserted(rel.oid) - pg_stat_get_tuples_deleted(rel.oid), 0)
        ELSE pg_stat_get_live_tuples(rel.oid)
    END AS row_total,
    (greatest(rel.relpages, 0)::bigint + coalesce(toast.relpages, 0)) * current_setting('block_size')::bigint AS data_bytes,
    coalesce(side.pages, 0) * current_setting('block_size')::bigint AS index_bytes
FROM pg_class rel
JOIN pg_class top ON top.oid = CASE WHEN rel.relispartition THEN pg_partition_root(rel.oid) ELSE rel.oid END
JOIN pg_namespace nsp ON nsp.oid = top.relnamespace
LEFT JOIN pg_class toast ON toast.oid = rel.reltoastrelid
LEFT JOIN side ON side.indrelid = rel.oid
WHERE rel.relkind IN ('r', 'p', 'm') AND rel.relpersistence <> 't' AND nsp.nspname NOT IN ('pg_catalog', 'information_schema')
