-- Finds the names of packages and tasks to store.
--
-- Takes: numbered_task, package_description, run, stored_name, task_description, $rebuild_from, $source
-- Gives: new_name: one description of a package or task that the new facts bring, and that no kept fact has.
-- Returns: one row: whether the stored names change.

CREATE OR REPLACE TABLE new_name AS
WITH fresh AS (
    SELECT package_key AS PackageKey, guid AS PackageId, name AS PackageName, left(folder, 512) AS Folder,
        left(project, 512) AS Project, left(task_phase, 512) AS TaskPhase, left(task_group, 512) AS TaskGroup,
        left(environment, 512) AS Environment, site AS Site, FirstSeenUtc
    FROM package_description JOIN (
        SELECT description, min(first_seen) AS FirstSeenUtc FROM run WHERE is_stored(first_seen) GROUP BY ALL
    ) USING (description)
    UNION ALL BY NAME
    SELECT PackageKey, TaskKey, TaskId, TaskName, TaskType, TaskPath, FirstSeenUtc,
        CASE WHEN is_unowned THEN 'Unknown' END AS PackageName
    FROM task_description
    JOIN (SELECT description, min(first_seen) AS FirstSeenUtc FROM numbered_task GROUP BY description) USING (description)
), kept AS (
    SELECT * REPLACE (PackageId::UUID AS PackageId, TaskId::UUID AS TaskId)
    FROM stored_name WHERE FirstSeenUtc < getvariable('rebuild_from')
)
SELECT * EXCLUDE (Source, FirstSeenUtc), getvariable('source') AS Source, min(FirstSeenUtc) AS FirstSeenUtc
FROM (FROM fresh UNION ALL BY NAME FROM kept)
GROUP BY ALL
HAVING min(FirstSeenUtc) >= getvariable('rebuild_from');

SELECT EXISTS (FROM new_name) OR EXISTS (FROM stored_name WHERE FirstSeenUtc >= getvariable('rebuild_from'));
