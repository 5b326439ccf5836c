-- Decides which facts a window stores: from $rebuild_from up to the oldest that the next window can still change. So no
-- row is written only to be deleted, which would make DuckDB copy the whole transaction again as it commits.
--
-- Takes: batch, run, $next_touched, $no_end, $rebuild_from
-- Gives: is_stored()
-- Returns: one row: $settled_until, and the start of the oldest stored run or batch that was open then.

CREATE OR REPLACE TEMP VIEW open_span AS
SELECT first_seen, open_until FROM run UNION ALL SELECT first_seen, open_until FROM batch;

-- The last window has no `next_touched`.
SET VARIABLE settled_until = (
    SELECT greatest(
        getvariable('rebuild_from'),
        least(min(first_seen), coalesce(getvariable('next_touched')::TIMESTAMP, getvariable('no_end'))))
    FROM open_span WHERE open_until >= getvariable('next_touched')::TIMESTAMP
);

CREATE OR REPLACE MACRO is_stored(first_seen) AS
    first_seen >= getvariable('rebuild_from') AND first_seen < getvariable('settled_until');

SELECT getvariable('settled_until') AS until, least(min(first_seen), until)
FROM open_span WHERE is_stored(first_seen) AND open_until >= getvariable('settled_until')
