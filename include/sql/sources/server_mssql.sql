-- Grain: one row. Every login can see the row of its own database.
SELECT CAST(SERVERPROPERTY('ProductVersion') AS varchar(40)) AS version,
    MAX(CASE WHEN snapshot_isolation_state = 1 THEN 1 ELSE 0 END) AS has_snapshots,
    MAX(CAST(is_read_committed_snapshot_on AS int)) AS reads_versions
FROM sys.databases
WHERE name = DB_NAME()
