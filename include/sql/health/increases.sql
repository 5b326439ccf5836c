-- Turns the server's running totals into what was added since they were last read. `held_counter` has those.
--
-- Takes: held_counter, statements, usage, $estimates_rows, $source
-- Gives: new_counter: one counter, as it is to be stored.
-- Gives: $rows_were_lost, added()

-- Grain: one counter. After a restart, or for what was made anew, it has another key and so counts from zero.
CREATE OR REPLACE TABLE counter AS
SELECT *, stable_key(concat_ws('|', measure, piece_id, epoch)) AS CounterKey
FROM (
    SELECT 'usage' AS Part, 'reads' AS measure, piece_id, epoch, reads AS Total, last_used AS LastUsed FROM usage
    UNION ALL SELECT 'usage', 'writes', piece_id, epoch, writes, NULL FROM usage
    UNION ALL SELECT 'statements', 'runs', concat(statement_id, plan_id), epoch, runs, NULL FROM statements
    UNION ALL SELECT 'statements', 'seconds', concat(statement_id, plan_id), epoch, seconds, NULL FROM statements
)
WHERE Total IS NOT NULL;

-- Grain: one counter, with its increase.
CREATE OR REPLACE TABLE increase AS
SELECT measure, piece_id, CASE
    WHEN counter.Part = 'usage' AND NOT EXISTS (FROM held_counter WHERE Part = 'usage') THEN NULL
    -- An index that is made anew each night may have been read all day.
    WHEN measure = 'reads' AND held.Total IS NULL AND counter.Total = 0 THEN NULL
    -- Its piece started again from zero: a counter has fallen, or has been used without rising.
    WHEN bool_or(counter.Total < held.Total OR (counter.Total = held.Total AND counter.LastUsed <> held.LastUsed))
        OVER (PARTITION BY counter.Part, piece_id) THEN counter.Total
    ELSE counter.Total - coalesce(held.Total, 0)
END AS added
FROM counter LEFT JOIN held_counter held USING (CounterKey);

-- Where row counts are kept with the counters, as in PostgreSQL, they are lost with them.
SET VARIABLE rows_were_lost = getvariable('estimates_rows') AND EXISTS (FROM held_counter WHERE Part = 'usage')
    AND EXISTS (FROM usage) AND NOT EXISTS (FROM counter JOIN held_counter USING (CounterKey) WHERE counter.Part = 'usage');

CREATE OR REPLACE MACRO added(wanted) AS TABLE SELECT piece_id, added FROM increase WHERE measure = wanted;

CREATE OR REPLACE VIEW new_counter AS SELECT *, getvariable('source') AS Source FROM counter;
