-- Finds the rows that were copied back into a log under new ids.
--
-- Takes: held, <content>, <end>, <rows>
-- Gives: copy: one of the named rows that records the same as a held row with another id.
-- Returns: one row: the times between which they lie.

-- Like rows pair off in order, so as many stay as the log has.
CREATE OR REPLACE TABLE copy AS
WITH new AS MATERIALIZED (
    SELECT row_id, row_time, hash(row_time, {content}) AS content, {end} AS ended FROM {rows}
), old AS MATERIALIZED (
    SELECT row_id, hash(row_time, {content}) AS content, {end} AS ended FROM held
), unheld AS (
    SELECT new.*, row_number() OVER (PARTITION BY content ORDER BY row_id) AS occurrence
    FROM new ANTI JOIN old ON old.row_id = new.row_id AND old.content = new.content AND coalesce(old.ended = new.ended, true)
), alike AS (
    SELECT *, row_id NOT IN (SELECT row_id FROM new ANTI JOIN unheld USING (row_id, content)) AS is_missing
    FROM old SEMI JOIN unheld USING (content)
), original AS (
    SELECT *, row_number() OVER (PARTITION BY content ORDER BY NOT is_missing, row_id) AS occurrence FROM alike
)
SELECT unheld.row_id, row_time, min(original.row_id) AS held_id, bool_and(is_missing) AS is_missing
FROM unheld JOIN original USING (content, occurrence)
WHERE original.row_id <> unheld.row_id AND coalesce(original.ended = unheld.ended, true)
GROUP BY ALL;

SELECT min(row_time), max(row_time) FROM copy;
