-- Grain: one row per row of spellings, in the same order.
-- Each spelling read day first and month first; NULL where it is no date in that order.
-- Takes: spellings
WITH tidied AS (
    SELECT lower(regexp_replace(spelling, '[\s\p{Z}\p{Cf}]+', ' ', 'g')) AS text FROM spellings
),

split AS (
    SELECT
        regexp_extract(
            trim(text),
            -- an optional weekday
            '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?'
            -- three parts of a date, the third with what some languages put after it
            || '(\d{4}|\d\d?|[a-z]{3,9})([-/., 年년]*)(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?([-/., 月월]*)'
            || '(\d{4}|\d\d?)(?:\.|日|일| ?г\.)?'
            -- a time, with room for a mark before or after it
            || '(?:(?:t|,? )([^\d+-]*)(\d\d?)[:.](\d\d)(?:[:.](\d\d)(?:([.,:])(\d{1,9}))?)? ?([^\d+-]*))?$',
            ['part1', 'gap1', 'part2', 'gap2', 'part3',
                'before', 'hours', 'minutes', 'seconds', 'point', 'fraction', 'after']
        ) AS part
    FROM tidied
),

parts AS (SELECT unnest(part) FROM split),

numbers AS (
    SELECT
        *,
        ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'] AS months,
        list_position(months, left(part1, 3)) AS month1,
        list_position(months, left(part2, 3)) AS month2,
        coalesce(month1, try_cast(part1 AS INTEGER)) AS number1,
        coalesce(month2, try_cast(part2 AS INTEGER)) AS number2,
        try_cast(part3 AS INTEGER) AS number3,
        CASE length(part3) WHEN 4 THEN number3 WHEN 2 THEN 2000 + number3 END AS year3,
        length(part1) = 4 AND month1 IS NULL AS year_first,
        coalesce(try_cast(hours AS INTEGER), 0) AS clock_hour,
        replace(replace(before || after, '.', ''), ' ', '') AS mark
    FROM parts
),

readings AS (
    SELECT
        seconds <> '' AS has_seconds,
        fraction <> '' AS has_fraction,
        trim(seconds || fraction, '0') <> '' AS is_off_the_minute,
        -- try(make_date(...)) is many times slower on dates that do not exist.
        try_cast(number1 || '-' || number2 || '-' || number3 AS DATE) AS year_month_day,
        try_cast(year3 || '-' || number2 || '-' || number1 AS DATE) AS day_month_year,
        try_cast(year3 || '-' || number1 || '-' || number2 AS DATE) AS month_day_year,
        CASE
            -- Digits run together only as yyyymmdd.
            WHEN (gap1 = '' OR gap2 = '') AND month2 IS NULL AND NOT (year_first AND length(part2 || part3) = 4) THEN 'none'
            WHEN (CASE WHEN year_first THEN number1 ELSE year3 END) NOT BETWEEN 1900 AND 2200 THEN 'none'
            WHEN year_first THEN 'ymd'
            WHEN month1 IS NOT NULL THEN 'mdy'
            WHEN month2 IS NOT NULL THEN 'dmy'
            ELSE 'either'
        END AS shape,
        CASE
            WHEN mark IN ('am', 'vm', 'dop', 'sa', '上午', '午前', '오전', 'πμ', 'ص')
                THEN CASE WHEN clock_hour <= 12 THEN clock_hour % 12 END
            WHEN mark IN ('pm', 'nm', 'odp', 'ch', '下午', '午後', '오후', 'μμ', 'م')
                THEN CASE WHEN clock_hour < 24 THEN clock_hour % 12 + 12 END
            -- An unknown mark, or a zone, could move the time by hours.
            WHEN mark = '' AND clock_hour < 24 THEN clock_hour
        END AS day_hour,
        to_hours(day_hour)
        + to_minutes(CASE WHEN minutes < '60' THEN coalesce(try_cast(minutes AS INTEGER), 0) END)
        + to_microseconds(
            CASE WHEN seconds < '60' THEN coalesce(try_cast(seconds AS BIGINT), 0) END * 1000000
            -- After a colon, SQL Server means thousandths.
            + rpad(CASE WHEN point = ':' THEN lpad(fraction, 3, '0') ELSE fraction END, 6, '0')::BIGINT
        ) AS time_of_day
    FROM numbers
)

SELECT
    CASE
        WHEN shape = 'ymd' THEN year_month_day
        WHEN shape = 'mdy' THEN month_day_year
        WHEN shape IN ('dmy', 'either') THEN day_month_year
    END + time_of_day AS dmy,
    CASE
        WHEN shape = 'ymd' THEN year_month_day
        WHEN shape = 'dmy' THEN day_month_year
        WHEN shape IN ('mdy', 'either') THEN month_day_year
    END + time_of_day AS mdy,
    dmy IS NOT NULL OR mdy IS NOT NULL AS is_readable,
    has_seconds,
    has_fraction,
    is_off_the_minute
FROM readings
