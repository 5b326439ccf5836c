-- Grain: one right that loads need in a schema of the warehouse, and that this login lacks.
WITH given AS (
    SELECT lower(CAST(:schema AS text)) AS name, CAST(:creating AS integer) = 1 AS creating
), wanted AS (
    SELECT name, creating, nsp.oid FROM given LEFT JOIN pg_namespace nsp ON nsp.nspname = name
)
SELECT 'CREATE on database ' || current_database() FROM wanted
WHERE oid IS NULL AND NOT has_database_privilege(current_database(), 'CREATE')
UNION ALL
SELECT 'CREATE on schema ' || name FROM wanted WHERE creating AND NOT has_schema_privilege(oid, 'CREATE')
UNION ALL
SELECT DISTINCT privilege || ' on the tables in schema ' || name
FROM wanted JOIN pg_class rel ON rel.relnamespace = wanted.oid AND rel.relkind = 'r',
    unnest(ARRAY['INSERT', 'UPDATE', 'DELETE']) privilege
WHERE NOT creating AND NOT has_table_privilege(rel.oid, privilege)
