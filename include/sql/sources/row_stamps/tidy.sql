-- Grain: one step, for the rows that got their first stamp in one quarter of an hour.
-- Takes: fetched
SELECT *, epoch_ms(row_id::BIGINT * 15 * 60 * 1000) AS row_time FROM fetched WHERE first_stamp IS NOT NULL
