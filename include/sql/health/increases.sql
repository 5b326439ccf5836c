-- Turns the server's running totals into what was added since they were last read. `held_counter` has those.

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

-- Grain: one counter, with its increase. That of an index is unknown the first time.
CREATE OR REPLACE TABLE increase AS
SELECT measure, piece_id, CASE
    WHEN counter.Part = 'usage' AND NOT EXISTS (FROM held_counter WHERE Part = 'usage') THEN NULL
    -- It started again from zero, and so has fallen, or has been used without rising.
    WHEN counter.Total < held.Total OR (counter.Total = held.Total AND counter.LastUsed <> held.LastUsed) THEN counter.Total
    ELSE counter.Total - coalesce(held.Total, 0)
END AS added
FROM counter LEFT JOIN held_counter held USING (CounterKey);

CREATE OR REPLACE MACRO added(wanted) AS TABLE SELECT piece_id, added FROM increase WHERE measure = wanted;

-- Zeros need not be kept, but for one, which shows that its part has been read.
CREATE OR REPLACE VIEW new_counter AS
SELECT *, getvariable('source') AS Source FROM counter QUALIFY Total > 0 OR row_number() OVER (PARTITION BY Part) = 1;
