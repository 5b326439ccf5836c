-- The terms in which the other steps speak of events.

-- A literal is cast to this type where rows are many or the order counts: else each row's kind is compared as text.
CREATE TYPE IF NOT EXISTS event_kind AS ENUM (
    'start', 'end', 'pre', 'post', 'validate', 'error', 'failed', 'written', 'sent', 'timing', 'warning', 'progress',
    'other');
CREATE OR REPLACE MACRO is_bracket(kind) AS kind < 'validate'::event_kind;
CREATE OR REPLACE MACRO marks_package(kind) AS kind <= 'end'::event_kind;
CREATE OR REPLACE MACRO is_message(kind) AS kind > 'validate'::event_kind;
CREATE OR REPLACE MACRO opens(kind) AS kind IN ('start'::event_kind, 'pre'::event_kind);
CREATE OR REPLACE MACRO is_failure(kind) AS kind IN ('error'::event_kind, 'failed'::event_kind);
CREATE OR REPLACE MACRO is_measure(kind) AS kind BETWEEN 'written'::event_kind AND 'timing'::event_kind;

-- A position is the second and then the place in the log, so it survives ids that start again.
-- The two share one BIGINT, which sorts and joins fast: the place has its low 31 bits.
CREATE OR REPLACE MACRO one_second() AS 1::BIGINT << 31;
CREATE OR REPLACE MACRO second_of(pos) AS pos >> 31;
CREATE OR REPLACE MACRO pos_at(utc) AS epoch_us(utc) // 1000000 * one_second();
CREATE OR REPLACE MACRO place_of(pos) AS pos & (one_second() - 1);
CREATE OR REPLACE MACRO seconds_apart(earlier, later) AS second_of(later) - second_of(earlier);
SET VARIABLE never = 9223372036854775807;

-- Adds `turn`, the position of its start, to the brackets in the named view. An end closes the latest open start of
-- its node, so a missing start or end spoils only its own visit.
CREATE OR REPLACE MACRO with_turns(brackets) AS TABLE
SELECT * EXCLUDE (level), coalesce(
    max(CASE WHEN opens(kind) THEN pos END) OVER (PARTITION BY exec, node, level ORDER BY pos ROWS UNBOUNDED PRECEDING), pos
) AS turn
FROM (
    SELECT *, sum(CASE WHEN opens(kind) THEN 1 ELSE -1 END) OVER (PARTITION BY exec, node ORDER BY pos ROWS UNBOUNDED PRECEDING)
        + (NOT opens(kind))::INTEGER AS level
    FROM query_table(brackets)
);

-- As slot_of, for a position.
CREATE OR REPLACE MACRO slot_at(pos) AS second_of(pos) // 300;

-- A task that runs a child package ends within this many seconds of the child.
CREATE OR REPLACE MACRO call_slack() AS 5;
