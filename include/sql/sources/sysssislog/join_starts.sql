{log}
LEFT JOIN (
    -- Grain: one package that starts among these ids.
    SELECT DISTINCT {log.sourceid} AS started_id FROM {log}
    WHERE {log.id} BETWEEN {low} AND {high} AND {log.event} IN ('PackageStart', 'User:PackageStart')
) starts ON starts.started_id = {log.sourceid}
