-- Pairs each start with its end, and gives each other event to the span that logged it.
--
-- Takes: event
-- Gives: span: one run of an executable.
-- Gives: loose_event: one event of an executable that logs no boundaries.
-- Gives: span_message: one event that is neither a boundary nor validation, with its span.
-- Gives: overlapping_package: one package that runs beside itself in one execution.
-- Returns: one row: whether there is such a package.

-- `kinds` is the set of event kinds in a group, as a bitmap: one aggregate in place of one for each kind.
CREATE OR REPLACE MACRO bit_of(kind) AS 1 << enum_code(kind::event_kind);
CREATE OR REPLACE MACRO has_kind(kinds, kind) AS (kinds & bit_of(kind)) > 0;

-- One row per span. The named view has the boundaries, with a `pair_pos` that tells an executable's spans apart.
CREATE OR REPLACE MACRO spans_of(boundaries) AS TABLE
WITH paired AS (
    SELECT exec, executable, pair_pos, bit_or(bit_of(kind)) AS kinds, count(*) AS events,
        -- PackageStart and PackageEnd lie outside the package's own OnPreExecute and OnPostExecute.
        min(CASE WHEN is_start(kind) THEN pos END) AS open_pos, min(CASE WHEN is_start(kind) THEN utc END) AS start_utc,
        max(CASE WHEN NOT is_start(kind) THEN pos END) AS close_pos, max(CASE WHEN NOT is_start(kind) THEN utc END) AS close_utc,
        max(result) AS result
    FROM query_table(boundaries)
    GROUP BY exec, executable, pair_pos
)
SELECT exec, executable, pair_pos, start_utc, result,
    bit_count(kinds) < events AS is_repeated, has_kind(kinds, 'PackageStart') OR has_kind(kinds, 'PackageEnd') AS is_package,
    has_kind(kinds, 'PackageStart') AS has_package_start,
    -- What logged a PackageStart has not ended until its PackageEnd. All else ends with OnPostExecute.
    CASE WHEN has_kind(kinds, 'PackageEnd') OR (has_kind(kinds, 'OnPostExecute') AND NOT has_package_start)
        THEN close_utc END AS end_utc,
    coalesce(open_pos, no_start_pos()) AS from_pos, CASE WHEN end_utc IS NULL THEN no_end_pos() ELSE close_pos END AS to_pos
FROM paired;

-- Most executables run once in an execution, so their two events pair up with no sort. That is tried first, on all.
CREATE OR REPLACE TEMP VIEW boundary AS
SELECT exec, executable, kind, pos, utc, result, 0::BIGINT AS pair_pos FROM event WHERE is_boundary(kind) AND exec IS NOT NULL;

CREATE OR REPLACE TABLE span AS SELECT span_id_of(exec, executable, 0) AS span_id, * EXCLUDE (pair_pos) FROM spans_of(boundary);

-- An executable with two events of one kind ran more than once. Its boundaries are sorted and paired properly.
CREATE OR REPLACE TEMP VIEW repeated_boundary AS
SELECT boundary.* EXCLUDE (pair_pos) FROM boundary JOIN (FROM span WHERE is_repeated) USING (exec, executable)
WHERE is_package = is_package_boundary(kind);
CREATE OR REPLACE TEMP VIEW paired_boundary AS FROM with_pairs(repeated_boundary);

-- Grain: one span of such an executable. From `pair_pos` on, the executable's other events are this span's. With no start,
-- that is from just after the span before.
CREATE OR REPLACE TABLE iteration AS
SELECT *, span_id_of(exec, executable, pair_pos) AS span_id
FROM (
    SELECT * REPLACE (CASE
        WHEN lag(pair_pos) OVER in_order IS NULL THEN 0
        WHEN start_utc IS NULL THEN least(lag(to_pos) OVER in_order, pair_pos - 1) + 1
        ELSE pair_pos
    END AS pair_pos)
    FROM spans_of(paired_boundary) WINDOW in_order AS (PARTITION BY exec, executable ORDER BY pair_pos)
);

DELETE FROM span WHERE is_repeated;
INSERT INTO span BY NAME SELECT * EXCLUDE (pair_pos) FROM iteration;

CREATE OR REPLACE TEMP VIEW other_event AS
SELECT row, exec, executable, kind, pos, utc, message_key, vagueness, measure_text
FROM event WHERE is_message(kind) AND exec IS NOT NULL;

CREATE OR REPLACE TABLE loose_event AS
SELECT row, loose_id(row) AS span_id, exec, executable, kind, pos
FROM other_event ANTI JOIN span ON span_id = span_id_of(other_event.exec, other_event.executable, 0);

-- Grain: one event that is not of its executable's first span.
CREATE OR REPLACE TABLE placed_event AS
WITH later AS (SELECT exec, executable, pair_pos, span_id FROM iteration WHERE pair_pos > 0)
SELECT row, span_id
FROM (FROM other_event SEMI JOIN later USING (exec, executable)) other
ASOF JOIN later ON later.exec = other.exec AND later.executable = other.executable AND pos >= pair_pos
UNION ALL SELECT row, span_id FROM loose_event;

CREATE OR REPLACE TEMP VIEW span_message AS
SELECT other_event.*, coalesce(span_id, span_id_of(exec, executable, 0)) AS span_id
FROM other_event LEFT JOIN placed_event USING (row);

-- For such a package the pairs above are wrong, and worker_runs.sql mends them.
CREATE OR REPLACE TABLE overlapping_package AS
SELECT DISTINCT exec, executable FROM iteration WHERE has_package_start
QUALIFY from_pos < max(to_pos) OVER (
    PARTITION BY exec, executable ORDER BY from_pos ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

SELECT EXISTS (FROM overlapping_package);
