-- The condition of select.sql for a table, joined to join_starts.sql. Only a package's validation is read, never a
-- task's. A package is known by its start, which comes later, so near the table's end all validation is read, as
-- is any with no GUID.
-- Dirty read: these rows are written once and commit at once, and a running package waits for each.
{log.id} {ids} AND (
    {log.event} <> 'OnPreValidate'
    OR {log.id} > {near_end}
    OR COALESCE(CAST({log.sourceid} AS varchar(40)), '') IN ('', '00000000-0000-0000-0000-000000000000')
    OR starts.started_id IS NOT NULL
)
