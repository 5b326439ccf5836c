-- Grain: one parameter that `item` names, of a project (20) or a package (30), in one execution.
-- Dirty read: a value that changes is read again once its execution starts.
SELECT {log.execution_id} AS row_id, {log.object_type} AS object_type, LOWER({log.parameter_name}) AS parameter,
    {value} AS item
FROM {log}
WHERE {log.execution_id} {ids}
    AND LOWER({log.parameter_name}) IN ({names})
    AND LOWER(CAST({log.sensitive} AS varchar(5))) IN ('0', 'false')
