-- Grain: one finished run of a package, container or task; in a loop, one iteration.
-- Dirty read: these rows are written once and commit at once. The view executables sorts long texts, and
-- under READ COMMITTED their locks would last for the statement, and could grow into one on the table.
SELECT s.{log.execution_id} AS row_id, s.{log.statistics_id} AS statistics_id,
    s.{log.execution_path} AS execution_path, s.{log.execution_result} AS outcome,
    CAST(s.{log.start_time} AS {instant}) AS start_time, CAST(s.{log.end_time} AS {instant}) AS end_time,
    e.{executables.executable_name} AS executable_name, e.{executables.executable_guid} AS executable_guid,
    e.{executables.package_name} AS package, e.{executables.package_path} AS package_path
FROM {log} s
JOIN {executables} e
    ON e.{executables.execution_id} = s.{log.execution_id} AND e.{executables.executable_id} = s.{log.executable_id}
WHERE s.{log.execution_id} {ids} AND e.{executables.execution_id} {ids}
