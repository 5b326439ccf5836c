-- Grain: one new version of a row that can change in place. Where the row's time has moved, a second
-- row removes it from its old time, so that a reader of any stretch of time sees the truth.
-- Takes: held, $incoming_file, <differs>, <identity>, <replaces>, <same>
WITH change AS (
    SELECT new, held
    FROM (SELECT *, row({identity}) AS identity FROM read_parquet(getvariable('incoming_file'))) new
    LEFT JOIN (SELECT *, row({identity}) AS identity FROM held) held
        ON held.row_id = new.row_id AND held.identity IS NOT DISTINCT FROM new.identity AND ({same})
    WHERE held.row_id IS NULL OR (({differs}) AND ({replaces}))
), version AS (
    SELECT new.* FROM change
    UNION ALL BY NAME
    SELECT held.*, true AS removed FROM change WHERE held.row_time <> new.row_time
)
SELECT * EXCLUDE (identity) FROM version
