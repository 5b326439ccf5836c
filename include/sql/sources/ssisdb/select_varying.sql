-- Grain: one parameter whose value differs among these executions. No value leaves the server.
-- Dirty read: this is only advice.
SELECT {log.parameter_name} AS parameter, COUNT(DISTINCT {value}) AS value_total
FROM {log}
WHERE {log.execution_id} {ids} AND {log.object_type} IN (20, 30)
    AND LOWER(CAST({log.sensitive} AS varchar(5))) IN ('0', 'false')
GROUP BY {log.parameter_name}
HAVING COUNT(DISTINCT {value}) > 1
