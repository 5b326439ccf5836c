-- Fetches the texts of the errors that the new facts have, in slices that fit in memory. DuckDB cannot join, sort or
-- group more long texts than that, so they stream into a file.

-- Grain: one place in the log that has such a text.
COPY (
    SELECT *, left(text, 200) AS beginning,
        (sum(strlen(text)) OVER (ROWS UNBOUNDED PRECEDING) - strlen(text))::BIGINT // getvariable('slice_bytes') AS slice
    FROM source_error SEMI JOIN wanted_error USING (error_key)
) TO (getvariable('error_file')) (FORMAT parquet, COMPRESSION uncompressed, ROW_GROUP_SIZE 2048, WRITE_BLOOM_FILTER false);

INSERT INTO placed_error
SELECT error_key, min(slice), min(rank)
FROM (SELECT error_key, slice, rank() OVER (ORDER BY beginning, error_key) AS rank FROM read_parquet(getvariable('error_file')))
GROUP BY error_key;

SELECT DISTINCT slice FROM placed_error WHERE slice > 0 ORDER BY slice
