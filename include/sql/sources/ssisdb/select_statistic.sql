-- Grain: one finished run of a package, container or task; in a loop, one iteration.
-- Dirty read: these rows are written once and commit at once. The view executables sorts long texts, and
-- under READ COMMITTED their locks would last for the statement, and could grow into one on the table.
SELECT stat.{log.execution_id} AS row_id, stat.{log.statistics_id} AS statistics_id,
    stat.{log.execution_path} AS execution_path, stat.{log.execution_result} AS outcome,
    CAST(stat.{log.start_time} AS {instant}) AS start_time, CAST(stat.{log.end_time} AS {instant}) AS end_time,
    executable.{executables.executable_name} AS executable_name, executable.{executables.executable_guid} AS executable_guid,
    executable.{executables.package_name} AS package, executable.{executables.package_path} AS package_path
FROM {log} stat
JOIN {executables} executable
    ON executable.{executables.execution_id} = stat.{log.execution_id}
        AND executable.{executables.executable_id} = stat.{log.executable_id}
WHERE stat.{log.execution_id} {ids} AND executable.{executables.execution_id} {ids}
