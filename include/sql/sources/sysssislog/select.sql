-- Grain: one logged event. Left behind, whatever the configuration: validation but for its start, and
-- the words of routine progress messages (the data flow's phases have the codes 1074016262 to 1074016268,
-- but 1074016267 is its count of rows written).
SELECT {log.id} AS row_id, {log.starttime} AS row_time, {log.event} AS event, {log.computer} AS computer,
    {log.operator} AS operator, {log.source} AS source, {log.sourceid} AS sourceid, {log.executionid} AS executionid,
    {log.datacode} AS datacode,
    CASE
        WHEN {log.datacode} = 1074016267 THEN SUBSTRING({log.message}, 1, 4000)
        WHEN {log.datacode} BETWEEN 1074016262 AND 1074016268 THEN NULL
        WHEN {log.event} IN ('OnPreExecute', 'OnPostExecute', 'OnPreValidate', 'OnProgress') THEN NULL
        WHEN {log.event} IN ('PackageStart', 'PackageEnd', 'User:PackageStart', 'User:PackageEnd') THEN NULL
        ELSE SUBSTRING({log.message}, 1, 4000)
    END AS message{more}
FROM {log}
WHERE {where}
    AND {log.event} NOT IN ('OnPostValidate', 'User:OnPostValidate')
    AND COALESCE({log.datacode}, 0) <> 1074016266
    AND ({log.event} <> 'OnProgress' OR COALESCE({log.message}, '') NOT LIKE 'Validating%')
