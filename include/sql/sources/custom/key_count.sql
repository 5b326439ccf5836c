-- Grain: one row. A join on a key that repeats would repeat the runs.
SELECT COUNT({key}) AS row_total, COUNT(DISTINCT {key}) AS key_total FROM {log}
