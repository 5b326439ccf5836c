-- Copies one DuckDB file into a new one, but for the raw chunks. `rest` is a plain copy of the old file.
ATTACH '{old}' AS old_file (READ_ONLY);
ATTACH '{rest}' AS rest_file;
ATTACH '{new}' AS new_file;
DELETE FROM rest_file.{chunks};
COPY FROM DATABASE rest_file TO new_file;

-- Grain: one part of the chunks whose rows fill about 32 MB, with its first and last rowid.
SELECT min(rowid) AS first_rowid, max(rowid) AS last_rowid
FROM (
    SELECT rowid, sum(coalesce(ByteTotal, RowTotal * 300)) OVER (ORDER BY rowid) // 32_000_000 AS part FROM old_file.{chunks}
)
GROUP BY part ORDER BY part
