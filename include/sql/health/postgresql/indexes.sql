-- Grain: one valid index of a table or partition, under the name of its topmost index.
-- Not pg_get_indexdef, which locks the table.
SELECT coalesce(pg_partition_root(i.indrelid)::oid, i.indrelid)::text AS object_id, top.relname::text AS index_name,
    x.oid::text AS piece_id,
    md5(concat(x.relam, i.indisunique, i.indexprs IS NULL, i.indpred IS NULL, (
        -- By name, since a table that is made anew can number its columns otherwise.
        SELECT string_agg(a.attname, ',' ORDER BY array_position(i.indkey::int2[], a.attnum))
        FROM pg_attribute a WHERE a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
    ))) AS definition,
    (i.indisunique OR i.indisexclusion)::int AS is_required,
    x.relpages * current_setting('block_size')::bigint AS bytes
FROM pg_index i
JOIN pg_class x ON x.oid = i.indexrelid
JOIN pg_class top ON top.oid = CASE WHEN x.relispartition THEN pg_partition_root(x.oid) ELSE x.oid END
WHERE i.indisvalid AND x.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
