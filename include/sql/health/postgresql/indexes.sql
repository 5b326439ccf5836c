-- Grain: one valid index of a table or partition, under the name of its topmost index.
-- Not pg_get_indexdef, which locks the table.
SELECT coalesce(pg_partition_root(i.indrelid)::oid, i.indrelid)::text AS object_id, top.relname::text AS index_name,
    x.oid::text AS piece_id,
    -- An expression's tree also says where in the statement each part stood.
    md5(regexp_replace(concat(x.relam, i.indisunique, i.indkey, i.indexprs, i.indpred), ':location -?[0-9]+', '', 'g')) AS definition,
    (i.indisunique OR i.indisexclusion)::int AS is_required,
    x.relpages * current_setting('block_size')::bigint AS bytes
FROM pg_index i
JOIN pg_class x ON x.oid = i.indexrelid
JOIN pg_class top ON top.oid = CASE WHEN x.relispartition THEN pg_partition_root(x.oid) ELSE x.oid END
WHERE i.indisvalid AND x.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
