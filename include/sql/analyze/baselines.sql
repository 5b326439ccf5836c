-- Finds the load dates on which aud.Baselines differs from what was computed, and their new rows.
-- batch_run, package_run and task_run hold the arrays of each level's History, in which NaN is unknown.
-- `stored` has the sum of RowDigest for each level and date.
--
-- Takes: batch_run, package_run, settings, stored, task_run, $restart, $total
-- Gives: day_digest: one day, with the digest of its runs.
-- Gives: changed: one level on one load date whose stored rows are out of date.
-- Gives: new_baseline: one run of those, with its baseline.
-- Gives: sorted_baseline: the same rows, in order.

CREATE VIEW run AS
SELECT *,
    -- A night's total is no run, and a restarted batch does only the rest of the work.
    role <> getvariable('total') AND NOT isnan(baseline_seconds)
        AND NOT (RunLevel = 'Batch' AND role = getvariable('restart')) AS is_stored
FROM (
    SELECT 'Batch' AS RunLevel, * FROM batch_run
    UNION ALL SELECT 'Package', * FROM package_run
    UNION ALL SELECT 'Task', * FROM task_run
);

-- Grain: one level on one day. The digest is of all its runs, with or without a baseline, and of the settings.
-- It is positive, and small enough to be summed.
CREATE TABLE night AS
SELECT RunLevel, day, datekey(DATE '1970-01-01' + day::INTEGER) AS LoadDatekey, count_if(is_stored) AS stored_runs,
    (hash(
        sum(hash(key, series, started, clean, seconds, rows, baseline_seconds, baseline_rows, baseline_rows_read)),
        (SELECT sum(hash(Source, Digest)) FROM settings)
    ) >> 33)::BIGINT + 1 AS RowDigest
FROM run
GROUP BY RunLevel, day;

CREATE VIEW day_digest AS SELECT day, sum(RowDigest)::BIGINT AS digest FROM night GROUP BY day;

CREATE TABLE changed AS
SELECT RunLevel, LoadDatekey, day, RowDigest
FROM night FULL JOIN stored USING (RunLevel, LoadDatekey)
WHERE coalesce(RowDigest * stored_runs, 0) <> coalesce(stored.total, 0);

CREATE VIEW new_baseline AS
SELECT RunLevel, key AS RunKey, series AS SeriesKey, LoadDatekey, baseline_seconds AS BaselineSec,
    nullif(baseline_rows, 'NaN') AS BaselineRows, nullif(baseline_rows_read, 'NaN') AS BaselineRowsRead, RowDigest
FROM run JOIN changed USING (RunLevel, day)
WHERE is_stored;

-- PostgreSQL's index on RunKey fills faster in order. For the others, sorting would only take memory.
CREATE VIEW sorted_baseline AS SELECT * FROM new_baseline ORDER BY RunLevel, LoadDatekey // 100, RunKey;
