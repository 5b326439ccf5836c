-- The tables that the page embeds. Rows point to a series or batch by its number, which is its position.
-- Keys, which links use, are text: JavaScript's numbers hold only 53 bits. Days count from 1970.
--
-- Takes: batch, chain_month, component, daily_from, delay, finding, lacks_tasks, listed, month, neighbour, series,
--     task_phase_month, timed_day, timeline_run, told_error, untimed_day, $statuses
-- Gives: page_series: one batch, package or task over time.
-- Gives: page_batches: one batch that can be opened.
-- Gives: page_findings: one finding.
-- Gives: page_months: one series in one month.
-- Gives: day: one series on one load date.
-- Gives: page_batch_days: one batch series on one load date.
-- Gives: page_package_days: one package series on one load date.
-- Gives: page_task_days: one task series on one load date.
-- Gives: page_runs: one package or task run in one batch's timeline.
-- Gives: page_running: one batch, package or task run that had not ended when its log was read.
-- Gives: page_neighbours: one batch that cannot be opened, or one package run outside any, that overlapped a batch that
--     can.
-- Gives: page_delays: one cause of one batch's delay.
-- Gives: page_errors: one run's error message.
-- Gives: page_components: one phase of one component of one task on one load date.
-- Gives: page_end_to_end: one system's chain of phases in one month.
-- Gives: page_task_phases: one task phase of one series of batches in one month.

-- runsOthers marks a wrapper: a package whose time is mostly its children's, or a task that is a container or caller.
-- main is the package in another log of whose runs it holds second records. top is the batch in which a batch usually
-- runs.
CREATE TABLE page_series AS
SELECT own.number, lower(hex(own.SeriesKey)) AS key, own.level, parent.number AS parent,
    own.name || if(own.namesake > 1, concat(' (', own.namesake, ')'), '') AS name,
    own.source, own.phase, own.system, own.runs_others AS runsOthers, main.number AS main, top.number AS top
FROM series own
LEFT JOIN series parent ON parent.SeriesKey = own.parent_key
LEFT JOIN series main ON main.SeriesKey = own.main_key
LEFT JOIN series top ON top.SeriesKey = own.top_key
ORDER BY own.number;

-- start and end are its source's wall clock, in seconds from 1970, and utc is its start. One that still runs has the
-- length that it had when its log was read. top is the outermost batch around it. The last attempt of a night has the
-- night's start and usual time and, if it succeeded, its length. A later rerun has no attempt.
CREATE TABLE page_batches AS
SELECT number, lower(hex(PhaseBatchKey)) AS key, series, day_of(LoadDatekey) AS day, Status AS status,
    floor(epoch(StartTime))::BIGINT AS start, floor(epoch(EndTime))::BIGINT AS "end", seconds(epoch(FirstSeenUtc)) AS utc,
    seconds(so_far) AS sec, Attempt AS attempt, EndsNight AS endsNight, IsLatest AS isLatest,
    floor(epoch(NightStartTime))::BIGINT AS nightStart, seconds(NightSec) AS nightSec,
    seconds(coalesce(NightBaselineSec, BaselineSec)) AS usual, whole(AllowedSec) AS allowed,
    seconds(DeadlineMarginSec) AS margin, RowsMoved AS rows, FailedRuns AS failedRuns, IsSlow AS slow, top,
    TopBatchKey IN (FROM lacks_tasks) AS lacksTasks,
    EndsNight = 1 AND has_failed(Status) AND seconds_between(FirstSeenUtc, ReadUtc) > AllowedSec AS missedDeadline
FROM listed
LEFT JOIN (SELECT PhaseBatchKey AS TopBatchKey, number AS top FROM listed) USING (TopBatchKey)
ORDER BY number;

-- A finding about a database's tables has no series. extra is what it added to its batch.
CREATE TABLE page_findings AS
SELECT series.number AS series, coalesce(own.number, top.number) AS batch,
    finding.PhaseBatchKey IS NOT NULL AS hasBatch, finding.Source AS source, Kind AS kind,
    day_of(Datekey) AS day, day_of(LastDatekey) AS lastDay, Summary AS summary, Cause AS cause,
    coalesce(PackageName || coalesce('[' || Item || ']', ''), Item) AS package, seconds(BatchExtraSec) AS extra,
    seconds(ObservedSec) AS observed,
    FindingId AS id, Severity AS severity, State AS state, day_number(UntilDate) AS quietUntil, Note AS note
FROM finding
LEFT JOIN series USING (SeriesKey)
LEFT JOIN batch ON batch.PhaseBatchKey = finding.PhaseBatchKey
LEFT JOIN listed own ON own.PhaseBatchKey = batch.PhaseBatchKey
LEFT JOIN listed top ON top.PhaseBatchKey = batch.TopBatchKey
ORDER BY day, FindingKey;

-- timed counts the succeeded runs that the averages are over, and error is the average's standard error.
CREATE TABLE page_months AS
SELECT number AS series, month AS day, runs, failed, timed, seconds(AvgSec) AS average,
    if(AvgSecVariance IS NULL, NULL, round(sqrt(greatest(AvgSecVariance, 0)), 1)) AS error,
    whole(AvgRows) AS averageRows, whole(RowsPerSec) AS rowsPerSec
FROM month JOIN series USING (SeriesKey)
ORDER BY series, day;

-- A batch's figures are of whole nights. failedSec is the longest run that failed.
CREATE TABLE day AS
WITH timed AS (
    SELECT *, Runs AS Timed FROM timed_day
    UNION ALL BY NAME
    SELECT SeriesKey, LoadDatekey, count(*) AS Runs, count(NightSec) AS Timed, avg(NightSec) AS AvgSec,
        avg(NightBaselineSec) AS BaselineSec, avg(RowsMoved) AS AvgRows
    FROM batch JOIN daily_from USING (SeriesKey)
    WHERE SucceededSec IS NOT NULL AND LoadDatekey >= daily_from.datekey
    GROUP BY ALL
), untimed AS (
    SELECT SeriesKey, LoadDatekey, sum(Runs) AS others, sum(Runs) FILTER (has_failed(Status)) AS failed,
        max(LongestSec) FILTER (has_failed(Status)) AS failed_sec
    FROM untimed_day JOIN daily_from USING (SeriesKey)
    WHERE LoadDatekey >= daily_from.datekey
    GROUP BY ALL
), abandoned AS (
    SELECT SeriesKey, LoadDatekey, max(so_far) AS logged_sec FROM listed WHERE Status = 'Abandoned' GROUP BY ALL
)
SELECT level, number AS series, day_of(LoadDatekey) AS day, (coalesce(Runs, 0) + coalesce(others, 0))::INTEGER AS runs,
    coalesce(failed, 0)::INTEGER AS failed, coalesce(Timed, 0)::INTEGER AS timed, seconds(AvgSec) AS average,
    shown_seconds(BaselineSec) AS usual, shown_seconds(greatest(failed_sec, logged_sec)) AS failedSec, whole(AvgRows) AS averageRows,
    whole(if(AvgRows IS NULL, NULL, BaselineRows)) AS usualRows
FROM timed
FULL JOIN untimed USING (SeriesKey, LoadDatekey)
LEFT JOIN abandoned USING (SeriesKey, LoadDatekey)
JOIN series USING (SeriesKey);

CREATE MACRO days_at(wanted) AS TABLE SELECT * EXCLUDE (level) FROM day WHERE level = wanted ORDER BY series, day;
CREATE TABLE page_batch_days AS FROM days_at('Batch');
CREATE TABLE page_package_days AS FROM days_at('Package');
CREATE TABLE page_task_days AS FROM days_at('Task');

-- offset is the seconds since that batch began, and parent the series of the run around it.
CREATE TABLE page_runs AS
SELECT listed.number AS batch, series.number AS series, parent.number AS parent,
    shown_seconds(seconds_between(listed.FirstSeenUtc, run.FirstSeenUtc)) AS "offset", shown_seconds(run.so_far) AS sec,
    list_position(getvariable('statuses'), run.Status) - 1 AS status, shown_seconds(run.BaselineSec) AS usual,
    run.RowsMoved AS rows, whole(if(run.RowsMoved IS NULL, NULL, BaselineRows)) AS usualRows, is_critical::INTEGER AS critical
FROM timeline_run run
JOIN series USING (SeriesKey)
JOIN listed USING (PhaseBatchKey)
LEFT JOIN series parent ON parent.SeriesKey = run.ParentSeriesKey
ORDER BY 1, 2, 4, 5;

-- batch is the outermost that shows it.
CREATE TABLE page_running AS
SELECT series.number AS series, min(listed.number) AS batch, day_of(min(LoadDatekey)) AS day,
    seconds(max(run.so_far)) AS sec
FROM (
    SELECT PhaseBatchKey, SeriesKey, FirstSeenUtc, Status, so_far FROM timeline_run
    UNION ALL SELECT PhaseBatchKey, SeriesKey, FirstSeenUtc, Status, so_far FROM listed
) run
JOIN series USING (SeriesKey)
JOIN listed USING (PhaseBatchKey)
WHERE run.Status = 'Running'
GROUP BY series.number, run.FirstSeenUtc
ORDER BY ALL;

CREATE TABLE page_neighbours AS
SELECT whole(epoch(FirstSeenUtc)) AS utc, number AS series, shown_seconds(so_far) AS sec,
    list_position(getvariable('statuses'), Status) - 1 AS status
FROM neighbour JOIN series USING (SeriesKey)
ORDER BY ALL;

CREATE TABLE page_delays AS
SELECT listed.number AS batch, series.number AS series, Cause AS cause, seconds(ExtraSec) AS extra,
    seconds(LateStartSec) AS lateStart, Summary AS summary
FROM delay LEFT JOIN series USING (SeriesKey) JOIN listed USING (PhaseBatchKey)
ORDER BY 1, CauseNumber;

-- batch and top are its own and its outermost batch, where those can be opened.
CREATE TABLE page_errors AS
SELECT series.number AS series, own.number AS batch, top.number AS top, day_of(error.LoadDatekey) AS day,
    floor(epoch(error.StartTime))::BIGINT AS start, ErrorMessage AS message
FROM told_error error
JOIN series USING (SeriesKey)
LEFT JOIN listed own ON own.PhaseBatchKey = error.PhaseBatchKey
LEFT JOIN listed top ON top.PhaseBatchKey = error.TopBatchKey
ORDER BY error.FirstSeenUtc, 1, RunKey;

CREATE TABLE page_components AS
SELECT number AS series, day_of(LoadDatekey) AS day, ComponentName AS name, ComponentPhase AS phase,
    seconds(AvgSec) AS sec
FROM component JOIN series USING (SeriesKey)
ORDER BY 1, 2, 3, 4;

CREATE TABLE page_end_to_end AS
SELECT SourceSystem AS system, concat(FirstPhase, ' to ', LastPhase) AS phases, month_of(LoadMonth) AS day,
    seconds(AvgSec) AS average, seconds(AvgWaitingSec) AS waiting
FROM chain_month
ORDER BY 1, 2, 3;

CREATE TABLE page_task_phases AS
SELECT number AS series, month_of(LoadMonth) AS day, TaskPhase AS name, seconds(TotalSec) AS sec
FROM task_phase_month
JOIN series ON series.source = task_phase_month.Source AND lower(phase) = lower(ETLPhase)
    AND lower(system) = lower(SourceSystem)
ORDER BY 1, 2, 3;
