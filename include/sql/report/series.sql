-- Every batch, package and task that ever ran, and its months.
--
-- Takes: children, copied_run, inner_run, package_name, step_month, task_role, untimed_day
-- Gives: month: one series in one month.
-- Gives: series: one series.
-- Gives: daily_from: one series, with the first load date that the file holds singly.
-- Gives: day_number(), day_of(), month_of(), has_failed(), seconds(), whole(), shown_seconds()

-- The page counts days from 1970.
CREATE MACRO day_number(date) AS (date::DATE - DATE '1970-01-01')::INTEGER;
CREATE MACRO day_of(key) AS day_number(datekey_date(key));
CREATE MACRO month_of(name) AS day_number(name || '-01');
CREATE MACRO has_failed(status) AS status IN ('Failed', 'Cancelled', 'Abandoned');
CREATE MACRO with_item(name, item) AS concat(name, '[' || item || ']');

-- Enough digits for any spelling of the figure, and few enough to compress well.
CREATE MACRO seconds(value) AS round(value, 3);
CREATE MACRO whole(value) AS round(value)::BIGINT;
-- For a figure that is only shown, and never summed.
CREATE MACRO shown_seconds(value) AS if(abs(value) < 10, round(value, 1), round_even(value, 0));

CREATE TABLE month AS
SELECT SeriesKey, month, min(PackageKey) AS PackageKey, min(TaskKey) AS TaskKey, min(Source) AS Source,
    min(ETLPhase) AS ETLPhase, min(SourceSystem) AS SourceSystem, min(Item) AS Item,
    min(TaskName) AS TaskName, sum(Runs)::BIGINT AS runs, coalesce(sum(timed), 0)::BIGINT AS timed,
    coalesce(sum(Runs) FILTER (has_failed(Status)), 0)::BIGINT AS failed,
    max(AvgSec) AS AvgSec, max(AvgSecVariance) AS AvgSecVariance, max(AvgRows) AS AvgRows, max(RowsPerSec) AS RowsPerSec
FROM (
    SELECT *, month_of(LoadMonth) AS month, Runs AS timed FROM step_month
    UNION ALL BY NAME
    SELECT *, day_of(LoadDatekey // 100 * 100 + 1) AS month FROM untimed_day
)
GROUP BY SeriesKey, month;

-- Runs outside any batch, and tasks of an unknown package, get a parent that never ran. A task with an item of its own
-- lies under its package's series with none.
CREATE TABLE series AS
WITH logged_series AS (
    SELECT SeriesKey, PackageKey, TaskKey, Source, arg_max(ETLPhase, month) AS phase,
        arg_max(SourceSystem, month) AS system, arg_max(Item, month) AS Item,
        arg_max(TaskName, month) AS TaskName, min(month) AS since, sum(AvgSec * timed) AS seconds,
        concat(Source, '|', lower(phase), '|', lower(system)) AS batch_name
    FROM month
    GROUP BY SeriesKey, PackageKey, TaskKey, Source
), placed AS (
    SELECT *,
        coalesce(min(SeriesKey) FILTER (PackageKey IS NULL) OVER (PARTITION BY batch_name), stable_key(batch_name))
            AS batch_key,
        min(SeriesKey) FILTER (TaskKey IS NULL) OVER (PARTITION BY batch_name, PackageKey, lower(Item)) AS item_series,
        coalesce(item_series, min(SeriesKey) FILTER (TaskKey IS NULL AND Item IS NULL) OVER (PARTITION BY batch_name, PackageKey),
            stable_key(concat(batch_name, '|', PackageKey))) AS package_key
    FROM logged_series LEFT JOIN package_name USING (PackageKey)
), named AS (
    SELECT 'Batch' AS level, batch_key AS SeriesKey, NULL AS parent_key, min(phase) AS name, min(since) AS since,
        min(Source) AS source, min(phase) AS phase, min(system) AS system
    FROM placed GROUP BY batch_key
    UNION ALL BY NAME
    SELECT 'Package' AS level, package_key AS SeriesKey, batch_key AS parent_key,
        with_item(min(PackageName), min(Item) FILTER (TaskKey IS NULL)) AS name,
        min(since) AS since, sum(seconds) FILTER (TaskKey IS NULL) AS seconds
    FROM placed WHERE PackageKey IS NOT NULL GROUP BY package_key, batch_key
    UNION ALL BY NAME
    SELECT 'Task' AS level, SeriesKey, package_key AS parent_key, since,
        with_item(TaskName, CASE WHEN item_series IS NULL THEN Item END) AS name
    FROM placed WHERE TaskKey IS NOT NULL
), total AS (
    SELECT SeriesKey, sum(runs) AS all_runs FROM month GROUP BY SeriesKey
), nested AS (
    -- Most of its runs decide: a rerun by hand lies in no job.
    SELECT SeriesKey, TopSeriesKey AS top_key FROM inner_run JOIN total USING (SeriesKey) WHERE Runs > all_runs / 2
), copied AS (
    SELECT SeriesKey, arg_max(MainSeriesKey, (Runs, MainSeriesKey)) AS main_key
    FROM copied_run JOIN total USING (SeriesKey) GROUP BY SeriesKey, all_runs HAVING sum(Runs) > all_runs / 2
)
SELECT named.*, coalesce(ChildSec >= seconds / 2, TaskRole <> 'work', false) AS runs_others, top_key, main_key,
    row_number() OVER (PARTITION BY parent_key, name, system, source ORDER BY since, SeriesKey) AS namesake,
    row_number() OVER (ORDER BY level, parent_key, name, system, SeriesKey) - 1 AS number
FROM named LEFT JOIN children USING (SeriesKey) LEFT JOIN nested USING (SeriesKey) LEFT JOIN copied USING (SeriesKey)
LEFT JOIN task_role USING (SeriesKey);

-- daily_from.sql fills it.
CREATE TABLE daily_from (SeriesKey BIGINT, datekey INTEGER);
