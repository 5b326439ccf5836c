-- Compares the snapshot with that of the date before.
--
-- `table_habit` is what each table's rows did in the snapshots before, and `working_day` the dates since the first of
-- those, less holidays. `new_plan` has the tables that a statement with another plan writes. The result replaces
-- `todays_change`.
--
-- Takes: earlier_index, earlier_table, index_snapshot, new_plan, table_habit, table_snapshot, todays_change, working_day,
--     $earlier_datekey, $last_taken, $taken
-- Gives: table_change: one change to one table.

CREATE OR REPLACE MACRO index_not_in(own, other) AS TABLE
SELECT TableKey, IndexName FROM query_table(own) own_index
WHERE NOT EXISTS (
    -- One that was only renamed is the same index. A second one like it is not, unless it is a new partition's.
    FROM query_table(other) other_index
    WHERE other_index.TableKey = own_index.TableKey AND other_index.Definition = own_index.Definition AND (
        other_index.IndexName = own_index.IndexName
        OR own_index.TableKey IN (SELECT TableKey FROM table_snapshot WHERE Partitions > 1)
        OR NOT EXISTS (
            FROM query_table(own) kept WHERE kept.TableKey = other_index.TableKey AND kept.IndexName = other_index.IndexName
        ))
);

CREATE OR REPLACE MACRO triggers_of(snapshot) AS TABLE
SELECT TableKey, unnest(string_split(TriggerNames, chr(10))) AS name FROM query_table(snapshot);

CREATE OR REPLACE MACRO working_days(after_key, through_key) AS
    (SELECT count(*) FROM working_day WHERE Datekey > after_key AND Datekey <= through_key);

CREATE OR REPLACE TABLE table_change AS
WITH steady AS (
    -- Staging tables are emptied and filled all the time.
    SELECT * FROM table_snapshot JOIN table_habit USING (TableKey) WHERE falls = 0
), grower AS (
    -- One that also grows at weekends is missed sooner.
    SELECT *, CASE WHEN rises >= 0.9 * working_days(first_key - 1, last_change_key) THEN 3 ELSE 5 END AS days_to_stall
    FROM steady WHERE RowsAdded = 0 AND rises >= 10 AND rises >= 0.6 * working_days(first_key - 1, last_change_key)
), found AS (
    SELECT TableKey, 'index added' AS Change, IndexName AS ObjectName FROM index_not_in(index_snapshot, earlier_index)
    UNION ALL SELECT TableKey, 'index dropped', IndexName FROM index_not_in(earlier_index, index_snapshot)
    UNION ALL SELECT TableKey, 'trigger added', name
    FROM (FROM triggers_of(table_snapshot) EXCEPT FROM triggers_of(earlier_table))
    UNION ALL SELECT TableKey, 'trigger dropped', name
    FROM (FROM triggers_of(earlier_table) EXCEPT FROM triggers_of(table_snapshot))
    UNION ALL SELECT TableKey, 'plan changed', NULL FROM table_snapshot
    WHERE lower(TableName) IN (FROM new_plan) OR lower(SchemaName || '.' || TableName) IN (FROM new_plan)
    -- A staging table that is only filled again has not.
    UNION ALL SELECT TableKey, 'jumped', NULL FROM table_snapshot LEFT JOIN table_habit USING (TableKey)
    WHERE RowsAdded >= 1000 AND RowTotal >= 1.5 * greatest(earlier_rows, most_rows)
    UNION ALL SELECT TableKey, 'shrank', NULL FROM steady WHERE days >= 7 AND -RowsAdded >= greatest(earlier_rows * 0.3, 1000)
    UNION ALL BY NAME
    SELECT TableKey, 'stalled' AS Change, last_change_key AS since_key FROM grower
    WHERE working_days(last_change_key, Datekey) >= days_to_stall
        AND working_days(last_change_key, getvariable('earlier_datekey')) < days_to_stall
)
SELECT now.Source, now.Datekey, now.SchemaName, now.TableName, now.TableKey, found.Change, found.ObjectName,
    earlier_rows AS RowsBefore, RowTotal AS RowsAfter, coalesce(since_key, getvariable('earlier_datekey')) AS SinceDatekey,
    coalesce(known.AbsentUtc, getvariable('last_taken')) AS AbsentUtc, coalesce(known.SeenUtc, getvariable('taken')) AS SeenUtc
FROM found JOIN table_snapshot now USING (TableKey)
LEFT JOIN todays_change known
    ON known.TableKey = found.TableKey AND known.Change = found.Change AND known.ObjectName IS NOT DISTINCT FROM found.ObjectName
WHERE earlier_key IS NOT NULL;
