-- Finds the package runs.

-- Without PackageStart and PackageEnd, a package is what package files call one, else the visit that
-- encloses all others of its execution.
UPDATE visit SET is_package = true
WHERE NOT is_package AND node IN (SELECT node FROM filed_node WHERE is_package);

UPDATE visit SET is_package = true
WHERE visit_id IN (
    SELECT visit_id FROM visit
    WHERE exec NOT IN (SELECT exec FROM visit WHERE is_package AND exec IS NOT NULL)
    QUALIFY from_pos = min(from_pos) OVER (PARTITION BY exec) AND to_pos = max(to_pos) OVER (PARTITION BY exec)
        AND node NOT IN (SELECT node FROM filed_node)
);

-- A child with no end cannot outlast a parent that has ended: it reaches to the end of what called it.
UPDATE visit SET to_pos = capped.to_pos
FROM (
    SELECT child.visit_id, arg_max(around.to_pos, around.from_pos) FILTER (around.end_utc IS NOT NULL) AS to_pos
    FROM visit around JOIN (FROM visit WHERE is_package AND end_utc IS NULL) child USING (exec)
    WHERE around.from_pos < child.from_pos AND around.to_pos > child.from_pos
        AND (around.end_utc IS NOT NULL OR around.is_package)
    GROUP BY child.visit_id
    HAVING arg_min(around.is_package AND around.end_utc IS NOT NULL, around.from_pos)
) capped
WHERE capped.visit_id = visit.visit_id;

-- Grain: one execution that logged no package. It lasts from its first event to its last.
CREATE OR REPLACE TABLE bare_run AS
WITH bare AS (
    FROM event SEMI JOIN (FROM execution ANTI JOIN (SELECT exec FROM visit WHERE is_package) USING (exec)) USING (exec)
    WHERE kind <> 'validate'::event_kind
), found AS (
    SELECT exec, min(pos) AS from_pos, max(pos) AS to_pos, min(utc) AS start_utc, max(utc) AS end_utc,
        count_if(kind = 'pre') > count_if(kind = 'post') AND count_if(kind = 'post') > 0 AS has_open_task
    FROM bare
    GROUP BY exec
    HAVING bool_or(kind NOT IN ('warning', 'progress') AND NOT (kind = 'timing' AND message LIKE '% Validate%'))
), held AS (
    -- Copies share tasks, so the package is the one file that holds more of the nodes than any other.
    SELECT exec, package_name, package_id, count(DISTINCT node) AS nodes
    FROM bare JOIN filed_node USING (node)
    GROUP BY ALL
), named AS (
    FROM held QUALIFY count(*) OVER (PARTITION BY exec ORDER BY nodes DESC) = 1
)
SELECT exec, from_pos, to_pos, start_utc, CASE WHEN NOT has_open_task THEN end_utc END AS end_utc,
    coalesce(package_name, 'Unknown') AS name, package_id AS guid
FROM found LEFT JOIN named USING (exec);

-- Grain: one package run.
CREATE OR REPLACE TABLE package AS
WITH found AS (
    SELECT visit.*, name, guid FROM visit JOIN node USING (node) WHERE is_package
    UNION ALL BY NAME
    FROM bare_run
), seen AS MATERIALIZED (
    SELECT *, coalesce(start_utc, first_utc) AS first_seen FROM found JOIN execution USING (exec)
), sharing AS (
    SELECT visit_id, row_number() OVER (PARTITION BY exec, guid, name, first_seen ORDER BY from_pos, to_pos) AS occurrence,
        lag(to_pos) OVER (PARTITION BY exec, node ORDER BY from_pos, to_pos) AS earlier_to_pos
    FROM seen SEMI JOIN (SELECT exec FROM seen GROUP BY exec HAVING count(*) > 1) USING (exec)
)
SELECT seen.*, visit_id IS NULL AS is_bare, occurrence IS NOT NULL AS shares_execution,
    run_key(concat(exec, '|', guid, '|', name, '|', to_local(first_seen), '|', coalesce(occurrence, 1))) AS run_id,
    coalesce(earlier_to_pos, 0) AS previous_to_pos
FROM seen LEFT JOIN sharing USING (visit_id);
