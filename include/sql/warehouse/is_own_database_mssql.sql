-- Grain: one row, if this login may alter the database, and it is no system database and has no tables but ours.
SELECT 1
WHERE DB_NAME() NOT IN ('master', 'model', 'msdb', 'tempdb')
    AND HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'ALTER') = 1
    AND NOT EXISTS (SELECT 1 FROM sys.tables WHERE LOWER(SCHEMA_NAME(schema_id)) NOT IN ({ours}))
