-- Grain: one valid index of a table or partition, under the name of its topmost index.
-- Not pg_get_indexdef, which locks the table.
SELECT coalesce(pg_partition_root(idx.indrelid)::oid, idx.indrelid)::text AS object_id, top.relname::text AS index_name,
    idx_rel.oid::text AS piece_id,
    -- An expression's tree also says where in the statement each part stood.
    md5(regexp_replace(concat(idx_rel.relam, idx.indisunique, idx.indkey, idx.indexprs, idx.indpred), ':location -?[0-9]+',
        '', 'g')) AS definition,
    (idx.indisunique OR idx.indisexclusion)::int AS is_required,
    idx_rel.relpages * current_setting('block_size')::bigint AS bytes
FROM pg_index idx
JOIN pg_class idx_rel ON idx_rel.oid = idx.indexrelid
JOIN pg_class top ON top.oid = CASE WHEN idx_rel.relispartition THEN pg_partition_root(idx_rel.oid) ELSE idx_rel.oid END
WHERE idx.indisvalid AND idx_rel.relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
