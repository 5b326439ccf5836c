-- The load dates from first_day on where aud.Baselines differs from what was computed, and their new rows.
-- `history` holds the arrays of a History of one level, in which NaN is unknown. `stored` sums RowDigest by date.
--
-- Takes: history, settings, stored, $first_day, $level, $restart, $total
-- Gives: new_baseline: one run of those dates, with its baseline.
-- Gives: sorted_baseline: the same rows, in order.
-- Returns: one of those dates.

CREATE OR REPLACE VIEW run AS
SELECT *,
    -- A night's total is no run, and a restarted batch does only the rest of the work.
    role <> getvariable('total') AND NOT isnan(baseline_seconds)
        AND NOT (getvariable('level') = 'Batch' AND role = getvariable('restart')) AS is_stored
FROM history
WHERE day >= getvariable('first_day');

-- Grain: one load date. The digest is of all its runs, with or without a baseline, and of the settings.
-- It is positive, and small enough to be summed.
CREATE OR REPLACE TABLE changed AS
WITH computed AS (
    SELECT datekey(DATE '1970-01-01' + day::INTEGER) AS LoadDatekey, count_if(is_stored) AS stored_runs,
        (hash(
            sum(hash(key, series, started, clean, seconds, rows, baseline_seconds, baseline_rows, baseline_rows_read)),
            (SELECT sum(hash(Source, Digest)) FROM settings)
        ) >> 33)::BIGINT + 1 AS RowDigest
    FROM run
    GROUP BY day
)
SELECT LoadDatekey, datekey_date(LoadDatekey) - DATE '1970-01-01' AS day, RowDigest
FROM computed FULL JOIN stored USING (LoadDatekey)
WHERE coalesce(RowDigest * stored_runs, 0) <> coalesce(stored.total, 0);

CREATE OR REPLACE VIEW new_baseline AS
SELECT getvariable('level') AS RunLevel, key AS RunKey, series AS SeriesKey, LoadDatekey, baseline_seconds AS BaselineSec,
    nullif(baseline_rows, 'NaN') AS BaselineRows, nullif(baseline_rows_read, 'NaN') AS BaselineRowsRead, RowDigest
FROM run JOIN changed USING (day)
WHERE is_stored;

-- PostgreSQL's index on RunKey fills faster in order. For the others, sorting would only take memory.
CREATE OR REPLACE VIEW sorted_baseline AS SELECT * FROM new_baseline ORDER BY LoadDatekey // 100, RunKey;

SELECT LoadDatekey, day FROM changed;
