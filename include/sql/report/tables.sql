-- The tables that the page embeds. Rows point to a series or batch by its number, which is its position.
-- Keys, which links use, are text: JavaScript's numbers hold only 53 bits. Days count from 1970.

-- Enough digits for any spelling of the figure, and few enough to compress well.
CREATE MACRO seconds(value) AS round(value, 3);
CREATE MACRO whole(value) AS round(value)::BIGINT;

-- Grain: one batch, package or task over time. runsOthers marks a package whose time is mostly its children's.
-- main is the package in another log of whose runs it holds second records. top is the batch in which a batch usually runs.
CREATE TABLE page_series AS
SELECT own.number, lower(hex(own.SeriesKey)) AS key, own.level, parent.number AS parent,
    own.name || if(own.namesake > 1, concat(' (', own.namesake, ')'), '') AS name,
    own.source, own.phase, own.system, own.runs_others AS runsOthers, main.number AS main, top.number AS top
FROM series own
LEFT JOIN series parent ON parent.SeriesKey = own.parent_key
LEFT JOIN series main ON main.SeriesKey = own.main_key
LEFT JOIN series top ON top.SeriesKey = own.top_key
ORDER BY own.number;

CREATE TABLE numbered_batch AS
SELECT batch.*, series.number AS series, row_number() OVER (ORDER BY FirstSeenUtc, PhaseBatchKey) - 1 AS number
FROM batch JOIN series USING (SeriesKey);

-- Grain: one batch. start and end are its source's wall clock, in seconds from 1970.
-- top is the outermost batch around it. The last attempt of a night has the night's start and usual time and, if it
-- succeeded, its length. A later rerun has no attempt.
CREATE TABLE page_batches AS
SELECT number, lower(hex(PhaseBatchKey)) AS key, series, day_of(LoadDatekey) AS day, Status AS status,
    floor(epoch(StartTime))::BIGINT AS start, floor(epoch(EndTime))::BIGINT AS "end", seconds(DurationSec) AS sec,
    Attempt AS attempt, EndsNight AS endsNight, IsLatest AS isLatest, floor(epoch(NightStartTime))::BIGINT AS nightStart,
    seconds(NightSec) AS nightSec, seconds(coalesce(NightBaselineSec, BaselineSec)) AS usual, whole(AllowedSec) AS allowed, seconds(DeadlineMarginSec) AS margin,
    RowsMoved AS rows, FailedRuns AS failedRuns, IsSlow AS slow, top
FROM numbered_batch
LEFT JOIN (SELECT PhaseBatchKey AS TopBatchKey, number AS top FROM numbered_batch) USING (TopBatchKey)
ORDER BY number;

-- Grain: one finding.
CREATE TABLE page_findings AS
SELECT lower(hex(FindingKey)) AS key, series.number AS series, numbered_batch.number AS batch, Kind AS kind,
    day_of(Datekey) AS day, day_of(LastDatekey) AS lastDay, Summary AS summary,
    FindingId AS id, Severity AS severity, State AS state
FROM finding
JOIN series USING (SeriesKey)
LEFT JOIN numbered_batch USING (PhaseBatchKey)
ORDER BY day, FindingKey;

-- Grain: one series in one month. timed counts the succeeded runs that the averages are over.
CREATE TABLE page_months AS
SELECT number AS series, month AS day, runs, failed, timed, seconds(AvgSec) AS average,
    whole(AvgRows) AS averageRows, whole(RowsPerSec) AS rowsPerSec
FROM month JOIN series USING (SeriesKey)
ORDER BY series, day;

-- Grain: one series on one load date.
CREATE TABLE day AS
WITH untimed AS (
    SELECT SeriesKey, LoadDatekey, sum(Runs) AS others,
        sum(Runs) FILTER (has_failed(Status)) AS failed
    FROM untimed_day JOIN daily_from USING (SeriesKey)
    WHERE LoadDatekey >= daily_from.datekey
    GROUP BY ALL
)
SELECT level, number AS series, day_of(LoadDatekey) AS day, (coalesce(Runs, 0) + coalesce(others, 0))::INTEGER AS runs,
    coalesce(failed, 0)::INTEGER AS failed, coalesce(Timed, 0)::INTEGER AS timed, seconds(AvgSec) AS average,
    seconds(BaselineSec) AS usual, whole(AvgRows) AS averageRows
FROM timed_day FULL JOIN untimed USING (SeriesKey, LoadDatekey) JOIN series USING (SeriesKey);

CREATE MACRO days_at(wanted) AS TABLE SELECT * EXCLUDE (level) FROM day WHERE level = wanted ORDER BY series, day;
CREATE TABLE page_batch_days AS FROM days_at('Batch');
CREATE TABLE page_package_days AS FROM days_at('Package');
CREATE TABLE page_task_days AS FROM days_at('Task');

-- Grain: one package or task run in a timeline. offset is the seconds since its batch began.
CREATE TABLE page_runs AS
SELECT numbered_batch.number AS batch, series.number AS series,
    seconds(seconds_between(numbered_batch.FirstSeenUtc, run.FirstSeenUtc)) AS "offset",
    seconds(run.DurationSec) AS sec, list_position(getvariable('statuses'), run.Status) - 1 AS status,
    seconds(run.BaselineSec) AS usual, run.RowsMoved AS rows, IsCritical AS critical
FROM run JOIN series USING (SeriesKey) JOIN numbered_batch USING (PhaseBatchKey)
ORDER BY 1, 2, 3;

-- Grain: one cause of one batch's delay.
CREATE TABLE page_delays AS
SELECT numbered_batch.number AS batch, series.number AS series, Cause AS cause, seconds(ExtraSec) AS extra,
    seconds(LateStartSec) AS lateStart, Summary AS summary
FROM delay LEFT JOIN series USING (SeriesKey) JOIN numbered_batch USING (PhaseBatchKey)
ORDER BY 1, CauseNumber;

-- Grain: one error message in one batch. A package repeats its task's message, so the task stands for both.
CREATE TABLE page_errors AS
SELECT numbered_batch.number AS batch, series.number AS series, ShortError AS message
FROM error JOIN series USING (SeriesKey) JOIN numbered_batch USING (PhaseBatchKey)
QUALIFY level = max(level) OVER (PARTITION BY PhaseBatchKey, ErrorMessage)
ORDER BY 1, error.FirstSeenUtc, 2;

-- Grain: one phase of one component of one task on one load date.
CREATE TABLE page_components AS
SELECT number AS series, day_of(LoadDatekey) AS day, ComponentName AS name, ComponentPhase AS phase,
    seconds(AvgSec) AS sec
FROM component JOIN series USING (SeriesKey)
ORDER BY 1, 2, 3, 4;

-- Grain: one system's chain of phases in one month.
CREATE TABLE page_end_to_end AS
SELECT SourceSystem AS system, concat(FirstPhase, ' to ', LastPhase) AS phases, month_of(LoadMonth) AS day,
    seconds(AvgSec) AS average, seconds(AvgWaitingSec) AS waiting
FROM chain_month
ORDER BY 1, 2, 3;

-- Grain: one task phase of one series of batches in one month.
CREATE TABLE page_task_phases AS
SELECT number AS series, month_of(LoadMonth) AS day, TaskPhase AS name, seconds(TotalSec) AS sec
FROM task_phase_month
JOIN series ON series.source = task_phase_month.Source AND lower(phase) = lower(ETLPhase)
    AND lower(system) = lower(SourceSystem)
ORDER BY 1, 2, 3;
