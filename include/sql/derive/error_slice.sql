-- Reads one of the files of errors.sql.
--
-- Takes: $error_folder, $slice
-- Gives: sliced_error: one error in the slice at hand.

CREATE OR REPLACE TABLE sliced_error AS
SELECT error_key, error_message(any_value(text)) AS ErrorMessage
FROM read_parquet(concat(getvariable('error_folder'), '/', getvariable('slice'), '.parquet'), hive_partitioning = false)
GROUP BY error_key;
