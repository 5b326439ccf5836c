-- Grain: one index on one load date. Reads and writes add up over dates, and sizes do not.
SELECT Source, TableKey, CONCAT(SchemaName, '.', TableName) AS TableTitle, IndexName, Datekey AS LoadDatekey,
    CAST(IsRequired AS INTEGER) AS IsRequired,
    CAST(Bytes AS DOUBLE PRECISION) / 1048576 AS SizeMB,
    CAST(Reads AS DOUBLE PRECISION) AS IndexReads, CAST(Writes AS DOUBLE PRECISION) AS IndexWrites
FROM {aud}.IndexSnapshots
