-- Fetches the texts of the errors that the new facts have. DuckDB cannot join, sort or group more long texts than fit
-- in memory, so they stream into numbered files, each of which is one slice.
--
-- Takes: source_error, wanted_error, $error_folder, $slice_bytes
-- Changes: placed_error
-- Returns: one slice.

-- One row for each place in the log that has such a text.
COPY (SELECT *, left(text, 200) AS beginning FROM source_error SEMI JOIN wanted_error USING (error_key))
TO (getvariable('error_folder')) (
    FORMAT parquet, FILE_SIZE_BYTES getvariable('slice_bytes'), FILENAME_PATTERN '{i}', OVERWRITE,
    COMPRESSION uncompressed, ROW_GROUP_SIZE 2048, WRITE_BLOOM_FILTER false
);

INSERT INTO placed_error
SELECT error_key, min(slice), min(rank)
FROM (
    SELECT error_key, parse_filename(filename, true)::BIGINT AS slice, rank() OVER (ORDER BY beginning, error_key) AS rank
    FROM read_parquet(getvariable('error_folder') || '/*.parquet', hive_partitioning = false)
)
GROUP BY error_key;

SELECT 0 AS slice UNION SELECT slice FROM placed_error ORDER BY slice
