-- Grain: one row. The start of the oldest run, before the rebuilt stretch, that the new rows belong to.
-- Takes: earlier_run, run, source_activity, source_batch, $rebuild_from, $touched
SELECT min(first_seen) FROM (
    SELECT FirstSeenUtc AS first_seen
    FROM earlier_run JOIN source_activity ON execution_id = executionid
    WHERE last_seen >= getvariable('touched')
    UNION ALL
    SELECT coalesce(start_utc, first_seen, end_utc) AS first_seen
    FROM (
        SELECT start_utc, end_utc, first_seen, last_seen FROM run
        UNION ALL SELECT start_utc, end_utc, first_seen, last_seen FROM source_batch
    )
    WHERE greatest(end_utc, last_seen) >= getvariable('touched')
)
WHERE first_seen < getvariable('rebuild_from')
