-- Grain: one load date that has both incoming and held rows, with how many of each, and how many record the same.
-- Takes: held, $incoming_file, $to_midnight, $until, <content>, <end>
WITH new AS (
    SELECT row_time, hash(date_trunc('second', row_time), {content}) AS content, {end} AS ended
    FROM read_parquet(getvariable('incoming_file')) WHERE row_time <= getvariable('until')
), old AS MATERIALIZED (
    SELECT hash(date_trunc('second', row_time), {content}) AS content, {end} AS ended, min(row_time) AS row_time,
        count(*) AS total
    FROM held GROUP BY ALL
), incoming AS (
    SELECT (row_time + getvariable('to_midnight'))::DATE AS load_date, count(*) AS incoming,
        count_if(EXISTS (FROM old WHERE old.content = new.content AND coalesce(old.ended = new.ended, true))) AS alike
    FROM new GROUP BY load_date
)
SELECT load_date, incoming, total, alike
FROM incoming JOIN (
    SELECT (row_time + getvariable('to_midnight'))::DATE AS load_date, sum(total) AS total FROM old GROUP BY load_date
) USING (load_date)
ORDER BY load_date
