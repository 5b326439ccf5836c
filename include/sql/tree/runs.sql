-- Brings together the package runs of all sources. docs/run-tree.md gives the rules of this folder.
--
-- Takes: package_folder, package_run, source_kind
-- Gives: run: one package run, with what its kind of log can link to.
-- Gives: step_link: one attempt of a step, and the package run that it started.
-- Gives: skew()

-- Times are UTC. `until` is its end or, while it runs, a day after its start. Links in sources/base.py explains the last
-- four columns.
CREATE OR REPLACE TABLE run AS
-- Names are worked out once for each package, not once per run.
WITH named AS MATERIALIZED (
    SELECT PackageKey, PackageName, plain_name(PackageName) AS name, lower(Folder) AS folder_name,
        lower(Folder || '/' || Project) AS project_name
    FROM (SELECT DISTINCT PackageKey, PackageName FROM package_run) LEFT JOIN package_folder USING (PackageKey)
)
SELECT PackageRunKey AS run_key, ParentRunKey AS logged_parent, PhaseBatchKey AS batch_key, SeriesKey AS series,
    Source AS source, LoadDatekey AS datekey, name, lower(trim(Item)) AS item,
    folder_name AS folder, project_name AS project, executionid AS execution_id, Calls AS calls,
    FirstSeenUtc AS started, EndTimeUtc AS ended, Status AS status, Status = 'Running' AS is_running,
    coalesce(ended, CASE WHEN is_running THEN started + INTERVAL 1 DAY ELSE started END) AS until,
    RowsWritten AS rows_written, RowsRead AS rows_read,
    kind, detail, is_scheduler, logs_packages, omits_parents
FROM package_run JOIN source_kind USING (Source) JOIN named USING (PackageKey, PackageName);

-- steps.sql fills it.
CREATE OR REPLACE TABLE step_link (step_key BIGINT, run_key BIGINT, linked_by VARCHAR);

-- How far the clocks of two servers may differ.
CREATE OR REPLACE MACRO skew() AS INTERVAL 60 SECOND;
