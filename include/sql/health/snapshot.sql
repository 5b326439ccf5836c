-- Adds up the pieces into one snapshot. `earlier_table` is the snapshot of the date before. The result replaces
-- `todays_table` and `todays_index`.
--
-- Takes: earlier_table, indexes, statements, statistics, tables, todays_index, todays_table, triggers, $datekey,
--     $rows_were_lost, $source
-- Gives: table_snapshot: one table.
-- Gives: index_snapshot: one index.
-- Gives: costly_statement: one statement and plan that took much time.

-- Grain: one table.
CREATE OR REPLACE TABLE whole_table AS
SELECT object_id AS ObjectId, schema_name AS SchemaName, table_name AS TableName, sum(partitions)::INTEGER AS Partitions,
    sum(row_total)::BIGINT AS RowTotal, sum(data_bytes)::BIGINT AS DataBytes, sum(index_bytes)::BIGINT AS IndexBytes,
    sum(added)::BIGINT AS new_writes
FROM tables LEFT JOIN added('writes') USING (piece_id)
GROUP BY ALL;

-- Grain: one table, and the one that it continues: that of its name, or else itself under a name that is gone.
CREATE OR REPLACE TABLE continued AS
WITH gone AS (FROM earlier_table ANTI JOIN whole_table USING (SchemaName, TableName))
SELECT own.ObjectId, coalesce(same.TableKey, gone.TableKey) AS earlier_key,
    CASE WHEN NOT getvariable('rows_were_lost') THEN coalesce(same.RowTotal, gone.RowTotal) END AS earlier_rows
FROM whole_table own LEFT JOIN earlier_table same USING (SchemaName, TableName) LEFT JOIN gone ON gone.ObjectId = own.ObjectId;

CREATE OR REPLACE TABLE table_snapshot AS
WITH keyed AS (
    SELECT *, coalesce(earlier_key, stable_key(concat_ws('|', SchemaName, TableName, getvariable('datekey')))) AS TableKey
    FROM whole_table JOIN continued USING (ObjectId)
)
SELECT keyed.*, getvariable('source') AS Source, getvariable('datekey') AS Datekey,
    keyed.RowTotal - earlier_rows AS RowsAdded, coalesce(new_writes + today.Writes, new_writes, today.Writes) AS Writes,
    -- A server can forget when it made statistics, and need not count the changes since. Then the snapshots tell.
    coalesce(made.StatisticsUtc, before.StatisticsUtc) AS StatisticsUtc,
    greatest(made.RowsChanged, CASE WHEN coalesce(made.StatisticsUtc, before.StatisticsUtc) = before.StatisticsUtc
        THEN before.RowsChanged + coalesce(abs(keyed.RowTotal - earlier_rows), 0) END) AS RowsChanged,
    fired.TriggerNames
FROM keyed LEFT JOIN todays_table today USING (TableKey)
LEFT JOIN earlier_table before ON before.ObjectId = keyed.ObjectId
LEFT JOIN (
    SELECT object_id, max(statistics_utc) AS StatisticsUtc, sum(rows_changed)::BIGINT AS RowsChanged FROM statistics GROUP BY ALL
) made ON made.object_id = keyed.ObjectId
LEFT JOIN (
    SELECT object_id, left(string_agg(DISTINCT trigger_name, chr(10) ORDER BY trigger_name), 2000) AS TriggerNames
    FROM triggers GROUP BY ALL
) fired ON fired.object_id = keyed.ObjectId;

CREATE OR REPLACE TABLE index_snapshot AS
WITH whole_index AS (
    SELECT object_id AS ObjectId, index_name AS IndexName, min(definition) AS Definition, bool_or(is_required) AS IsRequired,
        sum(bytes)::BIGINT AS Bytes, sum(read.added)::BIGINT AS new_reads, sum(written.added)::BIGINT AS own_writes
    FROM indexes LEFT JOIN added('reads') read USING (piece_id) LEFT JOIN added('writes') written USING (piece_id)
    GROUP BY ALL
), placed AS (
    -- PostgreSQL counts writes only by table.
    SELECT whole_index.*, Source, Datekey, SchemaName, TableName, TableKey, coalesce(own_writes, new_writes) AS new_writes
    FROM whole_index JOIN table_snapshot USING (ObjectId)
)
SELECT placed.*,
    -- A later load that day, with no read, does not make up for a time that is unknown.
    CASE WHEN today.IndexName IS NOT NULL AND today.Reads IS NULL THEN nullif(new_reads, 0)
        ELSE coalesce(new_reads + today.Reads, new_reads, nullif(today.Reads, 0)) END AS Reads,
    coalesce(new_writes + today.Writes, new_writes, today.Writes) AS Writes
FROM placed LEFT JOIN todays_index today USING (TableKey, IndexName);

-- The text still has its literals.
CREATE OR REPLACE VIEW costly_statement AS
SELECT plan_id AS PlanId, statement AS Statement, ran.added AS Runs, took.added AS TotalSec
FROM statements JOIN added('runs') ran ON ran.piece_id = concat(statement_id, plan_id) JOIN added('seconds') took USING (piece_id)
WHERE statement_id IS NOT NULL AND statement IS NOT NULL AND ran.added > 0
ORDER BY TotalSec DESC, statement_id LIMIT 500;
