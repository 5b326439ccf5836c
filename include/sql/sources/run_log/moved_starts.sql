-- Drops a row that had no outcome yet when its start was overwritten, as where a run is logged once it is queued.
-- The row with the new start is the run.
--
-- Takes: $abandon_after, $longest_move
-- Changes: entry_row

DELETE FROM entry_row WHERE row_key IN (
    SELECT waiting.row_key
    FROM entry_row waiting JOIN entry_row other USING (row_id)
    WHERE waiting.outcome IS NULL AND waiting.has_id AND other.has_id
        AND abs(epoch(other.first_seen - waiting.first_seen))
            < epoch(least(getvariable('abandon_after'), getvariable('longest_move')))
    GROUP BY waiting.row_key
    -- One that had ended by then is an earlier run.
    HAVING bool_or(other.first_seen <> waiting.first_seen AND other.last_seen > waiting.first_seen)
        -- An id that other work shares is a whole batch's, and a second start under it is a restart.
        AND bool_and((other.package, other.task, other.item) IS NOT DISTINCT FROM (waiting.package, waiting.task, waiting.item))
);
