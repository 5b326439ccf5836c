-- Grain: one package, and whether any of its runs counts rows.
-- Takes: run
SELECT plain_name, count(rows_written) > 0, count(rows_read) > 0 FROM run GROUP BY plain_name
