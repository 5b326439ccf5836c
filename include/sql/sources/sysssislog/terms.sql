-- The terms in which this folder's other files speak of events.
--
--   executable  A package, container or task, as SSIS calls them all
--   exec        The execution that an event belongs to. It is the log's executionid, until a file corrects it
--   boundary    An event that starts or ends a run of an executable
--   span        One run of an executable, from one boundary to the other. In a loop, one iteration
--   pos         An event's position: its second in UTC and then its place in the log, as one number
--   result      The datacode of PackageEnd: 0 success, 1 failure, 2 completion, 3 cancelled
--
-- Gives: event_kind(), is_boundary(), is_package_boundary(), is_message(), is_start(), is_failure(), is_measure(),
--     one_second(), pos_at(), second_of(), log_place_of(), seconds_apart(), no_start_pos(), no_end_pos(), bucket_at(),
--     with_pairs(), span_id_of(), link_id(), loose_id(), is_loose(), call_slack()

-- The kinds sort in this order, which the ranges below rely on. Where rows are many, cast a literal to this type, or
-- each row's kind is compared as text.
CREATE TYPE IF NOT EXISTS event_kind AS ENUM (
    'PackageStart', 'PackageEnd', 'OnPreExecute', 'OnPostExecute',
    'OnPreValidate',
    'OnError', 'OnTaskFailed', 'RowsWritten', 'RowsSent', 'ComponentTime', 'OnWarning', 'OnProgress', 'Other');
CREATE OR REPLACE MACRO is_boundary(kind) AS kind <= 'OnPostExecute'::event_kind;
CREATE OR REPLACE MACRO is_package_boundary(kind) AS kind <= 'PackageEnd'::event_kind;
CREATE OR REPLACE MACRO is_message(kind) AS kind >= 'OnError'::event_kind;
CREATE OR REPLACE MACRO is_start(kind) AS kind IN ('PackageStart'::event_kind, 'OnPreExecute'::event_kind);
CREATE OR REPLACE MACRO is_failure(kind) AS kind IN ('OnError'::event_kind, 'OnTaskFailed'::event_kind);
CREATE OR REPLACE MACRO is_measure(kind) AS kind BETWEEN 'RowsWritten'::event_kind AND 'ComponentTime'::event_kind;

-- pos = seconds since 1970 * 2^31 + the place in the log. With the time first, the order survives ids that start
-- again. One BIGINT sorts and joins faster than two columns.
CREATE OR REPLACE MACRO one_second() AS 1::BIGINT << 31;
CREATE OR REPLACE MACRO pos_at(utc) AS epoch_us(utc) // 1000000 * one_second();
CREATE OR REPLACE MACRO second_of(pos) AS pos >> 31;                  -- pos // one_second()
CREATE OR REPLACE MACRO log_place_of(pos) AS pos & (one_second() - 1);    -- pos % one_second()
CREATE OR REPLACE MACRO seconds_apart(earlier, later) AS second_of(later) - second_of(earlier);

-- Where a span's start or end is not logged, it takes a position before or after all events.
CREATE OR REPLACE MACRO no_start_pos() AS 0;
CREATE OR REPLACE MACRO no_end_pos() AS 9223372036854775807;

-- As bucket_of(), for a position.
CREATE OR REPLACE MACRO bucket_at(pos) AS second_of(pos) // 300;

-- Pairs the boundaries in the named view as one matches parentheses: an end closes the latest open start of its
-- executable. So a missing start or end spoils only its own span. Both get the start's position as `pair_pos`.
CREATE OR REPLACE MACRO with_pairs(boundaries) AS TABLE
SELECT * EXCLUDE (depth), coalesce(
    max(CASE WHEN is_start(kind) THEN pos END) OVER (
        PARTITION BY exec, executable, depth ORDER BY pos ROWS UNBOUNDED PRECEDING), pos
) AS pair_pos
FROM (
    -- How many are open, this one included.
    SELECT *, sum(CASE WHEN is_start(kind) THEN 1 ELSE -1 END) OVER (
        PARTITION BY exec, executable ORDER BY pos ROWS UNBOUNDED PRECEDING)
        + (NOT is_start(kind))::INTEGER AS depth
    FROM query_table(boundaries)
);

-- Three sorts of thing have a span_id, each from a range of its own.
-- A span: from 0 to 2^62. An executable's first span has `pair_pos` 0, so an event can name it without a look-up.
CREATE OR REPLACE MACRO span_id_of(exec, executable, pair_pos) AS (hash(exec, executable, pair_pos::BIGINT) >> 2)::BIGINT;
-- A parent's copy of its child's start: above those.
CREATE OR REPLACE MACRO link_id(exec, pos) AS (1::BIGINT << 62) + (hash(exec, pos) >> 2)::BIGINT;
-- A loose event, whose executable logs no boundaries: below 0.
CREATE OR REPLACE MACRO loose_id(event_number) AS -1 - event_number;
CREATE OR REPLACE MACRO is_loose(span_id) AS span_id < 0;

-- A task that runs a child package ends within this many seconds of the child.
CREATE OR REPLACE MACRO call_slack() AS 5;
