-- The package and task dimensions: what the logs say, enriched by what the package files say.
--
-- Takes: logged_name, package_file
-- Gives: dim_package: one package.
-- Gives: dim_task: one task.
-- Gives: dim_precedence: a task, and one that it follows.

-- Grain: one package in one source's log, as most recently described.
CREATE OR REPLACE TABLE logged_package AS
SELECT DISTINCT ON (Source, PackageKey) * REPLACE (PackageId::UUID AS PackageId)
FROM logged_name WHERE PackageName IS NOT NULL
ORDER BY FirstSeenUtc DESC, PackageName, TaskPhase, TaskGroup, PackageId;

-- Grain: one package_file row under the key of a package that it describes. A log with no GUIDs, or a
-- catalog, names a package by its file. A package that has not run yet keeps its own key.
CREATE OR REPLACE TABLE described AS
WITH by_name AS (
    SELECT DISTINCT ON (log.Source, PackageKey) file.source, package_name, package_id, PackageKey
    FROM package_file file
    JOIN logged_package log ON log.Source = file.source
        AND plain_name(PackageName) IN (plain_name(package_name), plain_name(file_name))
    WHERE task_id IS NULL AND (PackageId IS NULL OR log.Project IS NOT NULL)
        AND coalesce(lower(file.project) = lower(log.Project), true)
    ORDER BY plain_name(PackageName) = plain_name(file_name) DESC, package_name, package_id
), keyed AS (
    SELECT package_file.*, coalesce(PackageKey, package_key(package_name, package_id, NULL, NULL)) AS PackageKey
    FROM package_file LEFT JOIN by_name USING (source, package_name, package_id)
)
SELECT DISTINCT ON (PackageKey, TaskKey) *,
    CASE WHEN task_id IS NOT NULL THEN task_key(PackageKey, task_name, task_id, NULL) END AS TaskKey
FROM keyed
ORDER BY source, task_path;

CREATE OR REPLACE TABLE dim_package AS
SELECT PackageKey, coalesce(PackageId, package_id) AS PackageId,
    coalesce(PackageName, left(package_name, 512)) AS PackageName,
    Folder, coalesce(log.Project, left(file.project, 512)) AS Project, TaskPhase, TaskGroup
FROM (SELECT DISTINCT ON (PackageKey) * FROM logged_package ORDER BY FirstSeenUtc DESC, Source) log
FULL JOIN (FROM described WHERE TaskKey IS NULL) file USING (PackageKey);

-- Grain: one task in a package file, with a key that its GUID alone finds.
CREATE OR REPLACE TABLE task_in_file AS
SELECT PackageKey, task_id, min(TaskKey) AS TaskKey FROM described WHERE TaskKey IS NOT NULL GROUP BY ALL;

CREATE OR REPLACE TABLE dim_task AS
WITH log AS (
    SELECT DISTINCT ON (TaskKey) TaskKey, PackageKey, TaskId::UUID AS TaskId, TaskName, TaskType, TaskPath
    FROM logged_name WHERE TaskKey IS NOT NULL
    ORDER BY FirstSeenUtc DESC, Source, TaskName, TaskType, TaskPath
), file AS (
    SELECT described.*, parent.TaskKey AS ParentTaskKey
    FROM described
    LEFT JOIN task_in_file parent ON parent.PackageKey = described.PackageKey AND parent.task_id = parent_task_id
    WHERE described.TaskKey IS NOT NULL
)
SELECT TaskKey, PackageKey, coalesce(TaskId, task_id) AS TaskId, PackageId,
    coalesce(TaskName, left(task_name, 512)) AS TaskName, coalesce(left(task_type, 200), TaskType) AS TaskType,
    coalesce(left(task_path, 2000), TaskPath) AS TaskPath, ParentTaskKey, left(child_package, 512) AS ChildPackageName
FROM log FULL JOIN file USING (TaskKey, PackageKey)
JOIN dim_package USING (PackageKey);

CREATE OR REPLACE TABLE dim_precedence AS
SELECT DISTINCT later.TaskKey, task_in_file.TaskKey AS FollowsTaskKey
FROM (SELECT TaskKey, PackageKey, unnest(follows) AS task_id FROM described) later
JOIN task_in_file USING (PackageKey, task_id);
