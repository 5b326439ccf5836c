-- Grain: one row. How many runs count as successes only because they ended. None where the log names only what went wrong.
SELECT count(*)
FROM entry_row
WHERE outcome = 'Succeeded' AND source_status IS NULL
    AND (EXISTS (FROM word WHERE meaning = 'Succeeded') OR NOT EXISTS (FROM word))
