-- Grain: one row that can change in place, as it was last read.
SELECT * EXCLUDE (file_index, file_row_number, removed)
FROM (SELECT *, file_index, file_row_number {rows}) ANTI JOIN {old} USING (file_index, file_row_number)
WHERE NOT removed
