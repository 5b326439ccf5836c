-- Grain: one step, as it is defined today, that may run a package.
-- Dirty read: a scan of long texts, which must not hold up a step's update of its own row.
SELECT CAST({log.job_id} AS varchar(36)) AS job_id, {log.step_name} AS step_name,
    SUBSTRING({log.command}, 1, 4000) AS command
FROM {log}
WHERE UPPER({log.subsystem}) = 'SSIS' OR LOWER({log.command}) LIKE '%dtexec%' OR LOWER({log.command}) LIKE '%.dtsx%'
