-- Finds the package runs.

-- Grain: one execution. Validation is left out, as not all of it is read.
CREATE OR REPLACE TABLE execution AS
WITH seen AS (
    SELECT exec, min(first_utc) AS first_utc, max(last_utc) AS last_utc, min(computer) AS computer, min(operator) AS operator
    FROM (
        SELECT exec, host, min(utc) AS first_utc, max(utc) AS last_utc FROM event
        WHERE kind <> 'validate'::event_kind AND exec IS NOT NULL GROUP BY exec, host
    ) JOIN host USING (host)
    GROUP BY exec
)
SELECT seen.*, CASE WHEN stand_in.exec IS NULL THEN seen.exec ELSE logged_exec END AS logged_exec
FROM seen LEFT JOIN stand_in USING (exec);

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
        count_if(kind = 'pre') > count_if(kind = 'post') AND count_if(kind = 'post') > 0 AS has_open_task,
        count_if(is_bracket(kind)) > 0 AS has_tasks
    FROM bare
    GROUP BY exec
    HAVING bool_or(kind NOT IN ('warning', 'progress') AND NOT (kind = 'timing' AND measure_text LIKE '% Validate%'))
), held AS (
    -- Copies share tasks, so the package is the one file that holds more of the nodes than any other.
    SELECT exec, package_name, package_id, count(DISTINCT node) AS nodes
    FROM bare JOIN filed_node USING (node)
    GROUP BY ALL
), named AS (
    FROM held QUALIFY count(*) OVER (PARTITION BY exec ORDER BY nodes DESC) = 1
), refused AS (
    -- A package that fails validation never starts. It is the last to repeat its task's error.
    SELECT exec, arg_min(node, first_pos) AS node
    FROM (
        SELECT exec, min(pos) AS first_pos, arg_max(node, pos) AS node FROM bare
        WHERE kind = 'error' AND words IS NOT NULL GROUP BY exec, words HAVING min(bare.node) <> max(bare.node)
    ) SEMI JOIN (FROM found WHERE NOT has_tasks) USING (exec)
    GROUP BY exec
)
SELECT exec, node, from_pos, to_pos, start_utc, CASE WHEN NOT has_open_task THEN end_utc END AS end_utc,
    coalesce(name, package_name, 'Unknown') AS name, CASE WHEN node IS NULL THEN package_id ELSE guid END AS guid
FROM found LEFT JOIN named USING (exec) LEFT JOIN refused USING (exec) LEFT JOIN node USING (node);

-- Grain: one package run.
CREATE OR REPLACE TABLE package AS
WITH found AS (
    SELECT visit.*, coalesce(name, 'Unknown') AS name, guid FROM visit JOIN node USING (node) WHERE is_package
    UNION ALL BY NAME
    FROM bare_run
), seen AS MATERIALIZED (
    SELECT *, coalesce(start_utc, first_utc) AS first_seen FROM found JOIN execution USING (exec)
), sharing AS (
    SELECT exec, visit_id,
        row_number() OVER (PARTITION BY logged_exec, guid, name, first_seen ORDER BY from_pos, to_pos) AS occurrence,
        lag(to_pos) OVER (PARTITION BY exec, node ORDER BY from_pos, to_pos) AS earlier_to_pos,
        count(*) OVER (PARTITION BY exec) > 1 OR (exec = logged_exec) IS TRUE AS shares_execution
    FROM seen
    WHERE logged_exec IS NULL OR logged_exec IN (SELECT logged_exec FROM seen GROUP BY logged_exec HAVING count(*) > 1)
)
SELECT seen.*, seen.visit_id IS NULL AS is_bare, coalesce(shares_execution, false) AS shares_execution,
    run_key(concat(logged_exec, '|', guid, '|', name, '|', to_local(first_seen), '|', coalesce(occurrence, 1))) AS run_id,
    coalesce(earlier_to_pos, 0) AS previous_to_pos
FROM seen LEFT JOIN sharing ON sharing.exec = seen.exec AND sharing.visit_id IS NOT DISTINCT FROM seen.visit_id;

-- Above every visit's id, which is a hash of 62 bits.
CREATE OR REPLACE MACRO link_id(exec, pos) AS (1::BIGINT << 62) + (hash(exec, pos) >> 2)::BIGINT;

-- Grain: one thing that happened inside a package run: a task's visit, a message of a task with none, or the copy
-- of a child's start.
CREATE OR REPLACE TEMP VIEW piece AS
SELECT visit_id, exec, node, from_pos, to_pos, true AS is_visit, start_utc, end_utc FROM visit WHERE NOT is_package
UNION ALL SELECT visit_id, exec, node, pos, pos, false, NULL, NULL FROM loose_event
UNION ALL SELECT DISTINCT link_id(exec, pos), exec, NULL, pos, pos, false, NULL, NULL FROM link;

-- sharing.sql fills these two.
CREATE OR REPLACE TABLE shared_parent (run_id BIGINT, parent_id BIGINT);
CREATE OR REPLACE TABLE shared_owner (visit_id BIGINT, run_id BIGINT, is_unowned BOOLEAN);

-- Whether it has work to do.
SELECT EXISTS (FROM package WHERE shares_execution);
