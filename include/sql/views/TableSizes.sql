-- Grain: one table on one load date. Sizes add up over tables, and not over dates.
SELECT t.Source, t.TableKey, CONCAT(t.SchemaName, '.', t.TableName) AS TableTitle, t.Datekey AS LoadDatekey, d.Date AS LoadDate,
    CAST(t.RowTotal AS DOUBLE PRECISION) AS RowTotal, CAST(t.RowsAdded AS DOUBLE PRECISION) AS RowsAdded,
    CAST(t.DataBytes + t.IndexBytes AS DOUBLE PRECISION) / 1048576 AS SizeMB, t.Partitions, t.StatisticsUtc
FROM {aud}.TableSnapshots t
JOIN {dim}.Date d ON d.DateISOName = t.Datekey
