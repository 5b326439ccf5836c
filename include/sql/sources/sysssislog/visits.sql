-- Pairs each start with its end. A visit is one run of a node: in a loop, one iteration.

-- The id of a node's first visit has turn 0, so an event can name that visit without a look-up.
CREATE OR REPLACE MACRO visit_id_of(exec, node, turn) AS (hash(exec, node, turn::BIGINT) >> 2)::BIGINT;

-- `kinds` is a set of event kinds, with one bit for each.
CREATE OR REPLACE MACRO bit_of(kind) AS 1 << enum_code(kind::event_kind);
CREATE OR REPLACE MACRO has_kind(kinds, kind) AS (kinds & bit_of(kind)) > 0;

-- The named table or view has the bracket events, with a `turn` that tells a node's visits apart. With no start a
-- visit reaches back, and with no end forward, as far as its execution.
CREATE OR REPLACE MACRO visits_of(brackets) AS TABLE
WITH paired AS (
    SELECT exec, node, turn, bit_or(bit_of(kind)) AS kinds, count(*) AS events,
        -- PackageStart and PackageEnd lie outside the package's own OnPreExecute and OnPostExecute.
        min(CASE WHEN opens(kind) THEN pos END) AS open_pos, min(CASE WHEN opens(kind) THEN utc END) AS start_utc,
        max(CASE WHEN NOT opens(kind) THEN pos END) AS close_pos, max(CASE WHEN NOT opens(kind) THEN utc END) AS close_utc,
        max(result) AS result
    FROM query_table(brackets)
    GROUP BY exec, node, turn
)
SELECT exec, node, turn, start_utc, result,
    bit_count(kinds) < events AS is_repeated, has_kind(kinds, 'start') OR has_kind(kinds, 'end') AS is_package,
    has_kind(kinds, 'start') AS has_package_start,
    -- What logged a PackageStart has not ended until its PackageEnd. All else ends with OnPostExecute.
    CASE WHEN has_kind(kinds, 'end') OR (has_kind(kinds, 'post') AND NOT has_package_start) THEN close_utc END AS end_utc,
    coalesce(open_pos, 0) AS from_pos, CASE WHEN end_utc IS NULL THEN getvariable('never') ELSE close_pos END AS to_pos
FROM paired;

-- Most nodes run once in an execution. Their two events pair up in any order, with no sort.
CREATE OR REPLACE TEMP VIEW bracket AS
SELECT exec, node, kind, pos, utc, result, 0::BIGINT AS turn FROM event WHERE is_bracket(kind) AND exec IS NOT NULL;

-- Grain: one visit, once the repeated nodes are replaced below.
CREATE OR REPLACE TABLE visit AS SELECT visit_id_of(exec, node, 0) AS visit_id, * EXCLUDE (turn) FROM visits_of(bracket);

-- The others need one.
CREATE OR REPLACE TEMP VIEW repeated_bracket AS
SELECT bracket.* EXCLUDE (turn) FROM bracket JOIN (FROM visit WHERE is_repeated) USING (exec, node)
WHERE is_package = (marks_package(kind));
CREATE OR REPLACE TEMP VIEW turned_bracket AS FROM with_turns(repeated_bracket);

-- Grain: one visit of a repeated node. From its turn on, the node's other events are this visit's. With no start,
-- that is from just after the visit before.
CREATE OR REPLACE TABLE iteration AS
SELECT *, visit_id_of(exec, node, turn) AS visit_id
FROM (
    SELECT * REPLACE (CASE
        WHEN lag(turn) OVER visits IS NULL THEN 0
        WHEN start_utc IS NULL THEN least(lag(to_pos) OVER visits, turn - 1) + 1
        ELSE turn
    END AS turn)
    FROM visits_of(turned_bracket) WINDOW visits AS (PARTITION BY exec, node ORDER BY turn)
);

DELETE FROM visit WHERE is_repeated;
INSERT INTO visit BY NAME SELECT * EXCLUDE (turn) FROM iteration;

CREATE OR REPLACE TEMP VIEW other_event AS
SELECT row, exec, node, kind, pos, utc, words, vagueness, measure_text
FROM event WHERE is_message(kind) AND exec IS NOT NULL;

-- Grain: one event of a node that logs no brackets. It is placed on its own, under a negative number.
CREATE OR REPLACE TABLE loose_event AS
SELECT row, -1 - row AS visit_id, exec, node, kind, pos
FROM other_event ANTI JOIN visit ON visit_id = visit_id_of(other_event.exec, other_event.node, 0);

-- Grain: one event that is not of its node's first visit.
CREATE OR REPLACE TABLE placed_event AS
WITH later AS (SELECT exec, node, turn, visit_id FROM iteration WHERE turn > 0)
SELECT row, visit_id
FROM (FROM other_event SEMI JOIN later USING (exec, node)) other
ASOF JOIN later ON later.exec = other.exec AND later.node = other.node AND pos >= turn
UNION ALL SELECT row, visit_id FROM loose_event;

-- Grain: one event that is neither a bracket nor validation, with its visit.
CREATE OR REPLACE TEMP VIEW detail AS
SELECT other_event.*, coalesce(visit_id, visit_id_of(exec, node, 0)) AS visit_id FROM other_event LEFT JOIN placed_event USING (row);

-- Grain: a package that runs beside itself in one execution. The pairs above are then wrong.
CREATE OR REPLACE TABLE crowded AS
SELECT DISTINCT exec, node FROM iteration WHERE has_package_start
QUALIFY from_pos < max(to_pos) OVER (PARTITION BY exec, node ORDER BY from_pos ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

SELECT EXISTS (FROM crowded);
