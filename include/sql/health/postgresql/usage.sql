-- Grain: one table or partition, with the rows written to it; or one index of either, with its scans.
SELECT oid::text AS piece_id,
    -- A crash clears all counters, and leaves its time only on the server's own, such as the archiver's.
    concat(
        (SELECT extract(epoch FROM stats_reset) FROM pg_stat_database WHERE datname = current_database()), ' ',
        (SELECT extract(epoch FROM stats_reset) FROM pg_stat_archiver)
    ) AS epoch,
    CASE WHEN relkind = 'i' THEN pg_stat_get_numscans(oid) END AS reads,
    CASE WHEN relkind <> 'i'
        THEN pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid) END AS writes
FROM pg_class
WHERE relkind IN ('r', 'm', 'i') AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'pg_toast'::regnamespace)
