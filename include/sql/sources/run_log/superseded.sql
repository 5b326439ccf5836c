-- Drops rows that only repeat a run: its start where another row has its outcome, and a file's copy of the table's row.
DELETE FROM entry_row WHERE row_key IN (
    WITH twin AS (
        SELECT *, row(date_trunc('second', first_seen), package, task, execution, item) AS run FROM entry_row
    ), numbered AS (
        SELECT *, CASE
            WHEN outcome IS NOT NULL THEN NULL
            WHEN getvariable('append_only') THEN row_number() OVER (PARTITION BY run, outcome ORDER BY row_id, row_key)
            WHEN NOT has_id THEN turn_in_file
        END AS open_turn
        FROM twin
    )
    SELECT row_key
    FROM numbered
    QUALIFY open_turn <= count(outcome) OVER (PARTITION BY run)
        -- Each export of a run that goes on can show a later end.
        OR (open_turn IS NOT NULL AND row_number() OVER (PARTITION BY run, open_turn ORDER BY last_seen DESC, row_key) > 1)
        OR (turn_in_file IS NOT NULL
            AND bool_or(turn_in_file IS NULL) OVER (PARTITION BY run)
            AND (outcome IS NULL OR bool_or(turn_in_file IS NULL AND outcome IS NOT NULL) OVER (PARTITION BY run)))
);
