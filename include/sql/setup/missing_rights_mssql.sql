-- Grain: one right that loads need in a schema of the warehouse, and that this login lacks.
SELECT wanted.permission + ' on ' + LOWER(wanted.class) + ' ' + CASE WHEN wanted.class = 'SCHEMA'
    THEN given.name ELSE DB_NAME() END
FROM (SELECT CAST(:schema AS nvarchar(128)) AS name, CAST(:creating AS int) AS creating) given
CROSS JOIN (VALUES
    ('DATABASE', 'CREATE SCHEMA', 1), ('DATABASE', 'CREATE TABLE', 1), ('DATABASE', 'CREATE VIEW', 1), ('SCHEMA', 'ALTER', 1),
    ('SCHEMA', 'INSERT', 0), ('SCHEMA', 'UPDATE', 0), ('SCHEMA', 'DELETE', 0)
) wanted (class, permission, to_create)
WHERE wanted.to_create <= given.creating
    AND (wanted.permission <> 'CREATE SCHEMA' OR SCHEMA_ID(given.name) IS NULL)
    AND CASE
        WHEN wanted.class = 'DATABASE' THEN HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', wanted.permission)
        WHEN SCHEMA_ID(given.name) IS NOT NULL THEN HAS_PERMS_BY_NAME(given.name, 'SCHEMA', wanted.permission)
    END = 0
