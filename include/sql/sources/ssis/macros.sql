-- What the two kinds of SSIS log share.

CREATE OR REPLACE MACRO filled(text) AS nullif(trim(text), '');

-- Five minutes. Joining on it keeps a row from being compared with every run.
CREATE OR REPLACE MACRO slot_of(utc) AS epoch_us(utc) // 300000000;
CREATE OR REPLACE MACRO slots(first_utc, last_utc) AS generate_series(slot_of(first_utc), slot_of(last_utc));

-- Rows carry this in place of any message, an error or not.
CREATE OR REPLACE MACRO words_of(message) AS CASE WHEN message <> '' THEN error_key(message) END;

-- The words are localised, so the code decides where there is one.
CREATE OR REPLACE MACRO counts_rows_written(code, message) AS
    CASE WHEN code <> 0 THEN code = 1074016267 ELSE message LIKE '%" wrote % rows.%' END;

-- How little an error says: 0 if it can be a cause, 1 if it only says that something else failed, 2 with no text.
-- A long IN would become a join, which every row would pay for.
CREATE OR REPLACE MACRO vagueness(code, message) AS CASE
    WHEN regexp_matches(message, '\S') IS NOT TRUE THEN 2
    -- .NET and OLE DB wrap any fault in these. Where one has the cause inside it, more text follows.
    WHEN regexp_matches(message, '(?:target of an invocation|No work was done)[."\s]*$') THEN 1
    WHEN coalesce(code, 0) = 0 THEN contains(message, 'error messages posted before this')::INTEGER
    WHEN list_contains([
        'C0047021', 'C0047022', 'C0047038', 'C0047039', 'C02020C4',  -- a thread or buffer of a data flow stopped
        'C0209029', 'C020902A',                                      -- a component is set to fail on a bad row
        'C004700C', 'C0047017', 'C004701A', 'C004706B', 'C0024107', 'C0012050',  -- a check before the work failed
        'C020801C'                                                   -- no connection; the reason is another message
    ], printf('%08X', code & 4294967295)) THEN 1
    ELSE 0
END::TINYINT;

-- Matches one to one, best first. The named table or view has the possible pairs: one, other, and a cost that sorts.
-- Each round takes all pairs that are the best for both their sides, and drops the other pairs of those sides.
CREATE OR REPLACE MACRO best_pairs(pairs) AS TABLE
WITH RECURSIVE round AS (
    SELECT one, other, row_number() OVER (ORDER BY cost, other, one) AS place, false AS is_taken
    FROM query_table(pairs)
    UNION ALL
    SELECT one, other, place, is_best
    FROM (
        SELECT *, place = min(place) OVER (PARTITION BY one) AND place = min(place) OVER (PARTITION BY other) AS is_best
        FROM round WHERE NOT is_taken
    )
    QUALIFY is_best OR NOT (bool_or(is_best) OVER (PARTITION BY one) OR bool_or(is_best) OVER (PARTITION BY other))
)
SELECT one, other FROM round WHERE is_taken;

-- The cost of giving work to one of several runs of its package. What lies within seconds of where a run would have
-- it is most likely that run's. Of the rest a short run has the least to choose from, so it chooses first.
CREATE OR REPLACE MACRO misfit(seconds_off, run_seconds) AS
    {nearness: least(floor(seconds_off), 5), run: run_seconds, off: seconds_off};
