-- Grain: one fetched row, with the start or end that its duration gives. A logged time goes before a duration.
-- Takes: fetched, $unit
WITH spelt AS (
    SELECT * REPLACE (start_time::TIMESTAMP AS start_time, end_time::TIMESTAMP AS end_time),
        nullif(trim(duration_sec::VARCHAR), '') AS spelling, TRY_CAST(spelling AS DOUBLE) AS number,
        -- A time of day, an interval, or .NET's 1.02:03:04.
        regexp_extract(spelling, '^(?:(\d+)(?:\.| days?,? ?))?(?:(\d+):(\d\d):(\d\d(?:\.\d+)?))?$', ['d', 'h', 'm', 's']) AS clock
    FROM fetched
), measured AS (
    SELECT *, CASE
        -- Packages log -1 until they know.
        WHEN spelling IS NULL OR number < 0 OR (start_time IS NULL) = (end_time IS NULL) THEN NULL
        WHEN number IS NOT NULL THEN CASE getvariable('unit')
            WHEN 'hhmmss' THEN floor(number / 10000) * 3600 + floor(number / 100) % 100 * 60 + number % 100
            ELSE number * MAP {'milliseconds': 0.001, 'seconds': 1, 'minutes': 60, 'hours': 3600,
                'days': 86400}[getvariable('unit')]
        END
        WHEN clock.d <> '' OR clock.h <> '' THEN ('0' || clock.d)::DOUBLE * 86400 + ('0' || clock.h)::DOUBLE * 3600
            + ('0' || clock.m)::DOUBLE * 60 + ('0' || clock.s)::DOUBLE
        ELSE 'NaN'::DOUBLE
    END AS seconds,
    CASE WHEN seconds <= 366 * 86400 THEN to_microseconds((seconds * 1e6)::BIGINT) END AS took
    FROM spelt
)
SELECT * EXCLUDE (spelling, number, clock, seconds, took) REPLACE (
    coalesce(start_time, end_time - took) AS start_time,
    coalesce(end_time, start_time + took) AS end_time,
    CASE WHEN start_time IS NULL AND took IS NOT NULL THEN end_is_utc ELSE start_is_utc END AS start_is_utc,
    CASE WHEN end_time IS NULL THEN start_is_utc ELSE end_is_utc END AS end_is_utc,
    CASE WHEN took IS NOT NULL THEN seconds WHEN seconds IS NOT NULL THEN 'NaN'::DOUBLE END AS duration_sec)
FROM measured
