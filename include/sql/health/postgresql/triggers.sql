-- Grain: one enabled trigger of a table or partition, but for those behind foreign keys.
SELECT coalesce(pg_partition_root(tgrelid)::oid, tgrelid)::text AS object_id, tgname::text AS trigger_name
FROM pg_trigger
WHERE NOT tgisinternal AND tgenabled IN ('O', 'A')
