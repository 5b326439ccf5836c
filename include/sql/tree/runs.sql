-- Brings together the package runs of all sources. docs/run-tree.md gives the rules of this folder.
--
-- Takes: package_folder, package_run, source_kind
-- Gives: run: one package run, with what its kind of log can link to.
-- Gives: step_link: one attempt of a step, and the package run that it started.
-- Gives: skew()

-- Times are UTC. `until` is its end or, while it runs, a day after its start.
CREATE OR REPLACE TABLE run AS
SELECT PackageRunKey AS run_key, ParentRunKey AS logged_parent, PhaseBatchKey AS batch_key, SeriesKey AS series,
    Source AS source, LoadDatekey AS datekey, plain_name(PackageName) AS name, lower(trim(Item)) AS item,
    lower(Folder) AS folder, lower(Folder || '/' || Project) AS project, executionid AS execution_id, Calls AS calls,
    FirstSeenUtc AS started, EndTimeUtc AS ended, Status AS status, Status = 'Running' AS is_running,
    coalesce(ended, CASE WHEN is_running THEN started + INTERVAL 1 DAY ELSE started END) AS until,
    RowsWritten AS rows_written, RowsRead AS rows_read,
    kind, detail, is_scheduler, logs_packages, omits_parents
FROM package_run JOIN source_kind USING (Source) LEFT JOIN package_folder USING (PackageKey);

-- steps.sql fills it.
CREATE OR REPLACE TABLE step_link (step_key BIGINT, run_key BIGINT, linked_by VARCHAR);

-- How far the clocks of two servers may differ.
CREATE OR REPLACE MACRO skew() AS INTERVAL 60 SECOND;
