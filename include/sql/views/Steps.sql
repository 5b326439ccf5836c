-- Grain: one batch, package or task (RunLevel) of one source, phase, system and item: one SeriesKey of the facts.
-- BI tools group by name, so a second package or task of the same name gets a number. A package has its latest name.
SELECT named.*,
    CASE WHEN PackageName IS NOT NULL THEN CONCAT(PackageItem, ', ', BatchName) END AS PackageTitle,
    CONCAT(PackageItem, CASE WHEN TaskName IS NOT NULL THEN ' / ' END, TaskName,
        CASE WHEN PackageName IS NOT NULL THEN ', ' END, BatchName) AS StepTitle
FROM (
    SELECT numbered.*,
        CASE WHEN PackageName IS NOT NULL THEN CONCAT(PackageName, NULLIF(CONCAT('[', Item, ']'), '[]')) END AS PackageItem
    FROM (
        SELECT step.SeriesKey, RunLevel, Source, ETLPhase, SourceSystem,
            CONCAT(ETLPhase, ' ', SourceSystem, ' (', Source, ')') AS BatchName,
            CASE WHEN RunLevel <> 'Batch' THEN CONCAT(package.PackageName, NULLIF(CONCAT(' #', DENSE_RANK() OVER (
                PARTITION BY Source, LOWER(ETLPhase), LOWER(SourceSystem), LOWER(package.PackageName)
                ORDER BY step.PackageKey)), ' #1')) END AS PackageName,
            CASE WHEN RunLevel = 'Task' THEN CONCAT(TaskName, NULLIF(CONCAT(' #', ROW_NUMBER() OVER (
                PARTITION BY Source, LOWER(ETLPhase), LOWER(SourceSystem), step.PackageKey, LOWER(Item), LOWER(TaskName)
                ORDER BY step.SeriesKey)), ' #1')) END AS TaskName,
            Item, package.Folder, package.Project, package.TaskPhase, package.TaskGroup, roles.TaskRole
        FROM (
            SELECT RunLevel, SeriesKey, PackageKey, Source, MIN(ETLPhase) AS ETLPhase, MIN(SourceSystem) AS SourceSystem,
                MIN(TaskName) AS TaskName, MIN(Item) AS Item
            FROM (
                SELECT CAST('Task' AS VARCHAR(7)) AS RunLevel, SeriesKey, PackageKey, Source, ETLPhase, SourceSystem,
                    TaskName, Item, BatchId
                FROM {aud}.ETLTaskBatches
                UNION ALL
                SELECT CAST('Package' AS VARCHAR(7)), SeriesKey, PackageKey, Source, ETLPhase, SourceSystem, NULL, Item, BatchId
                FROM {aud}.PackageBatches
                UNION ALL
                SELECT CAST('Batch' AS VARCHAR(7)), SeriesKey, NULL, Source, ETLPhase, SourceSystem, NULL, NULL, BatchId
                FROM {aud}.ETLPhaseBatches
                UNION ALL
                -- A database's tables stand in for a batch, so that a join loses none of their findings.
                SELECT CAST('Batch' AS VARCHAR(7)), SeriesKey, NULL, Source, ETLPhase, SourceSystem, NULL, NULL, NULL
                FROM {aud}.Findings WHERE Kind IN ('shrank', 'stalled')
            ) run
            -- Every series has a first success or none at all, so most runs need not be grouped.
            WHERE BatchId = 1 OR BatchId IS NULL
            GROUP BY RunLevel, SeriesKey, PackageKey, Source
        ) step
        LEFT JOIN {aud}.DimSSISPackage package ON package.PackageKey = step.PackageKey
        LEFT JOIN {aud}.TaskRoles roles ON roles.SeriesKey = step.SeriesKey
    ) numbered
) named
