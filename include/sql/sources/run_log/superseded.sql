-- Drops rows that only repeat a run: its start where another row has its outcome, and a file's copy of the table's row.
--
-- Takes: $append_only
-- Changes: entry_row

DELETE FROM entry_row WHERE row_key IN (
    WITH keyed AS (
        SELECT *, row(date_trunc('second', first_seen), package, task, execution, item) AS run FROM entry_row
    ), numbered AS (
        SELECT *, CASE
            WHEN outcome IS NOT NULL THEN NULL
            WHEN getvariable('append_only') THEN row_number() OVER (PARTITION BY run, outcome ORDER BY row_id, row_key)
            WHEN NOT has_id THEN turn_in_file
        END AS start_number
        FROM keyed
    )
    SELECT row_key
    FROM numbered
    QUALIFY start_number <= count(outcome) OVER (PARTITION BY run)
        -- Each export of a run that goes on can show a later end.
        OR (start_number IS NOT NULL AND row_number() OVER (PARTITION BY run, start_number ORDER BY last_seen DESC, row_key) > 1)
        OR (turn_in_file IS NOT NULL
            AND bool_or(turn_in_file IS NULL) OVER (PARTITION BY run)
            AND (outcome IS NULL OR bool_or(turn_in_file IS NULL AND outcome IS NOT NULL) OVER (PARTITION BY run)))
);
