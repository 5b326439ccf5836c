-- Grain: one finished phase of a data flow component.
-- Dirty read: these rows commit at once, and a running package waits for each to be written.
SELECT {log.execution_id} AS row_id, {log.phase_stats_id} AS phase_stats_id, {log.execution_path} AS execution_path,
    {log.subcomponent_name} AS component, {log.phase} AS phase,
    CAST({log.start_time} AS {instant}) AS start_time, CAST({log.end_time} AS {instant}) AS end_time
FROM {log}
WHERE {log.execution_id} {ids}
    AND {log.end_time} IS NOT NULL
    AND {log.phase} IN ('Validate', 'PreExecute', 'ProcessInput', 'PrimeOutput', 'PostExecute')
