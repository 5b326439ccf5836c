-- Where several runs share an execution, says which is whose parent, and which of them each run_part belongs to.
--
-- Takes: executable_in_file, execution_extent, package, package_file, run_part, span
-- Changes: shared_owner, shared_parent

-- Grain: one run that shares its execution. A worker's run is listed under its caller's execution too, where it owns
-- nothing.
CREATE OR REPLACE TABLE shared_run AS
WITH extent AS (
    SELECT exec, span_id, from_pos, to_pos, is_package FROM span SEMI JOIN (FROM package WHERE shares_execution) USING (exec)
    WHERE is_package OR (start_utc IS NOT NULL AND end_utc IS NOT NULL)
), checksum AS (
    -- A checksum of the spans that are open after each start or end: XOR adds a span at its start, and takes it out again
    -- at its end.
    SELECT exec, span_id, is_package, bit_xor(hash(span_id)) OVER (
        PARTITION BY exec ORDER BY pos, tie ROWS UNBOUNDED PRECEDING) AS open_spans
    FROM (SELECT *, unnest([from_pos, to_pos]) AS pos, unnest([-to_pos, -from_pos]) AS tie FROM extent)
), nesting AS (
    -- A run is nested cleanly if the same spans are open at its end as at its start, so that its two checksums differ by
    -- just its own hash. If not, other work went on beside it, and lying inside it proves nothing, unless all other runs
    -- do.
    SELECT span_id, bit_xor(open_spans) = hash(span_id) AS is_clean FROM checksum WHERE is_package GROUP BY span_id
)
SELECT package.*, logs_tasks, false AS is_worker,
    -- With no calling task to bound it, nothing shows how long a child with no end lasted.
    (nesting.is_clean IS TRUE OR (from_pos = first_pos AND to_pos = last_pos))
        AND (logs_tasks OR end_utc IS NOT NULL OR to_pos = no_end_pos()) AS is_clean
FROM package LEFT JOIN nesting USING (span_id)
JOIN (
    SELECT exec, NOT bool_and(is_package) AS logs_tasks,
        min(from_pos) FILTER (is_package) AS first_pos, max(to_pos) FILTER (is_package) AS last_pos
    FROM extent GROUP BY exec
) USING (exec)
WHERE shares_execution
UNION ALL BY NAME
SELECT package.* REPLACE (logged_exec AS exec), true AS logs_tasks, true AS is_worker, true AS is_clean
FROM package WHERE exec <> logged_exec QUALIFY from_pos = min(from_pos) OVER (PARTITION BY package.exec);

CREATE OR REPLACE MACRO first_bucket(from_pos, to_pos) AS
    bucket_at(CASE WHEN from_pos > no_start_pos() THEN from_pos ELSE to_pos END);

-- Grain: a run and one time bucket that it touches.
CREATE OR REPLACE TABLE run_bucket AS
SELECT run_id, exec, name, guid, from_pos, to_pos, is_clean, unnest(buckets(first_seen, coalesce(end_utc, last_logged))) AS bucket
FROM shared_run JOIN (
    -- A caller logs nothing while its workers do.
    SELECT exec, max(last_utc) AS last_logged FROM (SELECT unnest([exec, logged_exec]) AS exec, last_utc FROM execution_extent)
    GROUP BY exec
) USING (exec)
WHERE NOT is_worker;

-- Grain: one run and its parent: the innermost enclosing run whose package file calls it, else the
-- innermost where both are nested cleanly, else the outermost.
INSERT INTO shared_parent
WITH enclosing AS (
    SELECT child.run_id, outside.run_id AS parent_id, outside.from_pos, outside.to_pos,
        calls.package_id IS NOT NULL AS is_caller,
        outside.is_clean,
        outside.is_clean AND child.is_clean
            AND ((logs_tasks AND child.end_utc IS NOT NULL) OR second_of(outside.from_pos) < second_of(child.from_pos))
                AS is_nested
    FROM shared_run child
    JOIN run_bucket outside ON outside.exec = child.exec AND bucket = first_bucket(child.from_pos, child.to_pos)
        AND outside.from_pos <= child.from_pos AND outside.to_pos >= child.to_pos AND outside.run_id <> child.run_id
    LEFT JOIN (SELECT DISTINCT package_id, package_name, child_package FROM package_file) calls
        ON calls.package_id = outside.guid AND plain_name(calls.package_name) = plain_name(outside.name)
        AND plain_name(child_package) = plain_name(child.name)
)
SELECT run_id, coalesce(
    arg_max(parent_id, (from_pos, -to_pos)) FILTER (is_caller),
    arg_max(parent_id, (from_pos, -to_pos)) FILTER (is_nested),
    arg_min(parent_id, (from_pos, -to_pos)) FILTER (is_clean)) AS parent_id
FROM enclosing GROUP BY run_id;

-- Grain: one run_part and its run. Package files decide; then a task that ends as the child inside it does is that
-- child's caller; then the innermost run, unless an unrelated one encloses the part too.
INSERT INTO shared_owner
WITH RECURSIVE nesting AS (
    SELECT DISTINCT run_id, 1 AS depth FROM shared_run ANTI JOIN (FROM shared_parent WHERE parent_id IS NOT NULL) USING (run_id)
    UNION ALL
    SELECT child.run_id, depth + 1 FROM nesting JOIN shared_parent child ON child.parent_id = nesting.run_id
), shared_part AS (
    FROM run_part SEMI JOIN shared_run USING (exec)
), caller AS (
    -- The caller of a cancelled child may log no end.
    SELECT arg_min(task.span_id, (task.to_pos, -task.from_pos)) AS span_id, parent_id AS calling_run
    FROM (SELECT *, second_of(to_pos) + unnest([0, 1, 2]) AS second FROM shared_run WHERE result IS DISTINCT FROM 3) child
    JOIN shared_parent USING (run_id)
    JOIN shared_part task ON task.exec = child.exec AND second_of(task.to_pos) = second
        AND task.from_pos < child.from_pos AND task.to_pos >= child.to_pos
    GROUP BY run_id, parent_id, child.exec
), enclosing AS (
    -- `inwardness` sorts from the outermost run to the innermost.
    SELECT run_part.span_id, run_id, (outside.from_pos, -outside.to_pos) AS inwardness, depth,
        in_file.executable IS NOT NULL AS is_in_file,
        (run_part.span_id, run_id) IN (SELECT (span_id, calling_run) FROM caller WHERE calling_run IS NOT NULL) AS is_caller
    FROM shared_part run_part
    JOIN run_bucket outside ON outside.exec = run_part.exec AND bucket = first_bucket(run_part.from_pos, run_part.to_pos)
        AND outside.from_pos <= CASE WHEN run_part.from_pos > no_start_pos() THEN run_part.from_pos ELSE run_part.to_pos END
        AND outside.to_pos >= CASE WHEN run_part.to_pos < no_end_pos() THEN run_part.to_pos ELSE run_part.from_pos END
    LEFT JOIN nesting USING (run_id)
    LEFT JOIN (SELECT DISTINCT executable, package_id, plain_name(package_name) AS name FROM executable_in_file) in_file
        ON in_file.executable = run_part.executable AND in_file.package_id = outside.guid
            AND in_file.name = plain_name(outside.name)
), choice AS (
    SELECT span_id, arg_min(run_id, inwardness) AS outermost, coalesce(
        CASE WHEN count_if(is_in_file) = 1 THEN any_value(run_id) FILTER (is_in_file) END,
        arg_max(run_id, inwardness) FILTER (is_caller),
        -- All runs around the part are the innermost and its ancestors.
        CASE WHEN count(*) <= arg_max(depth, inwardness) THEN arg_max(run_id, inwardness) END) AS chosen
    FROM enclosing GROUP BY span_id
)
SELECT span_id, coalesce(chosen, outermost) AS run_id, chosen IS NULL AS is_unowned FROM choice;
