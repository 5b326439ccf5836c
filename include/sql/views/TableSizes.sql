-- Grain: one table on one load date. Sizes add up over tables, and not over dates.
SELECT taken.Source, taken.TableKey, CONCAT(taken.SchemaName, '.', taken.TableName) AS TableTitle,
    taken.Datekey AS LoadDatekey, cal.Date AS LoadDate,
    CAST(taken.RowTotal AS DOUBLE PRECISION) AS RowTotal, CAST(taken.RowsAdded AS DOUBLE PRECISION) AS RowsAdded,
    CAST(taken.DataBytes + taken.IndexBytes AS DOUBLE PRECISION) / 1048576 AS SizeMB, taken.Partitions, taken.StatisticsUtc
FROM {aud}.TableSnapshots taken
JOIN {dim}.Date cal ON cal.DateISOName = taken.Datekey
