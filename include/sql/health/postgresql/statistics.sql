-- Grain: one table or partition.
SELECT coalesce(pg_partition_root(oid)::oid, oid)::text AS object_id,
    greatest(pg_stat_get_last_analyze_time(oid), pg_stat_get_last_autoanalyze_time(oid)) AT TIME ZONE 'UTC' AS statistics_utc,
    pg_stat_get_mod_since_analyze(oid) AS rows_changed
FROM pg_class
WHERE relkind IN ('r', 'm') AND relnamespace <> 'pg_catalog'::regnamespace
