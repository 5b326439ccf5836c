-- Macros that the two kinds of SSIS log share.
--
-- Gives: non_blank(), bucket_of(), buckets(), message_key_of(), counts_rows_written(), vagueness(), greedy_matching(),
--     fit_cost()

CREATE OR REPLACE MACRO non_blank(text) AS nullif(trim(text), '');

-- A time bucket is five minutes. A join on the bucket keeps a row from being compared with every run.
CREATE OR REPLACE MACRO bucket_of(utc) AS epoch_us(utc) // 300000000;
CREATE OR REPLACE MACRO buckets(first_utc, last_utc) AS generate_series(bucket_of(first_utc), bucket_of(last_utc));

-- Rows carry this key in place of any message, an error or not.
CREATE OR REPLACE MACRO message_key_of(message) AS CASE WHEN message <> '' THEN error_key(message) END;

-- The text is localised, so the code decides where there is one.
CREATE OR REPLACE MACRO counts_rows_written(code, message) AS
    CASE WHEN code <> 0 THEN code = 1074016267 ELSE message LIKE '%" wrote % rows.%' END;

-- The log holds an error's code as a signed number. This is its usual spelling, the low 32 bits in hexadecimal.
CREATE OR REPLACE MACRO hresult(code) AS printf('%08X', code & 4294967295);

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
    ], hresult(code)) THEN 1
    ELSE 0
END::TINYINT;

-- Greedy matching: one to one, the cheapest pair first. The named table or view has the possible pairs: left_id, right_id
-- and a cost that sorts. Each round takes all pairs that are the cheapest for both their sides, and drops the other pairs
-- of those sides.
CREATE OR REPLACE MACRO greedy_matching(pairs) AS TABLE
WITH RECURSIVE round AS (
    SELECT left_id, right_id, row_number() OVER (ORDER BY cost, right_id, left_id) AS cost_rank, false AS is_taken
    FROM query_table(pairs)
    UNION ALL
    SELECT left_id, right_id, cost_rank, is_best
    FROM (
        SELECT *, cost_rank = min(cost_rank) OVER (PARTITION BY left_id)
            AND cost_rank = min(cost_rank) OVER (PARTITION BY right_id) AS is_best
        FROM round WHERE NOT is_taken
    )
    QUALIFY is_best OR NOT (bool_or(is_best) OVER (PARTITION BY left_id) OR bool_or(is_best) OVER (PARTITION BY right_id))
)
SELECT left_id, right_id FROM round WHERE is_taken;

-- The cost of giving work to one of several runs of its package. What lies within seconds of where a run would have
-- it is most likely that run's. Of the rest a short run has the least to choose from, so it chooses first.
CREATE OR REPLACE MACRO fit_cost(seconds_off, run_seconds) AS
    {nearness: least(floor(seconds_off), 5), run_seconds: run_seconds, seconds_off: seconds_off};
