-- Macros that turn a logged error into the text that the facts hold.
--
-- Takes: $error_text
-- Gives: error_message()

-- An error without the words that SSIS, Informatica and DAC put around it. Any log can quote theirs: an Agent step
-- and a home-made table repeat SSIS's, and DAC repeats Informatica's.
CREATE OR REPLACE MACRO unwrapped(text) AS (text)
    -- The catalog's "Task:Error: ".
    .regexp_replace('^[^:\n]+:(?:Error|Fehler|Erreur\pZ?|Errore|Erro): ', '')
    -- An Execute SQL task: the query, the "error", and always the same guesses.
    .regexp_replace(
        '(?s)(?:Executing the query|Fehler beim Ausführen der Abfrage|Échec de l.exécution de la requête'
        || '|Error al ejecutar la consulta) .*?'
        || '["''»“](?: failed with the following error| avec l.erreur suivante\pZ| con el siguiente error| mit [^:]*|):'
        || ' ["''«„]\pZ?(.*?)(?:\pZ?["''»“]\.\s+(?:Possible failure|Mögliche|Causes possibles|Posibles)[^.]*\.?|"\.?\s*$|$)',
        '\1', 'g')
    -- dtexec, where it could not start the package.
    .regexp_replace(
        '(?s)^(?:Could not load|Failed to execute IS server) package .*?because of error 0x.*?\sDescription: (.*?)(?:\s+Source: .*|$)',
        '\1')
    -- OLE DB's records, each with a source, a code and a "description", which can quote a name and then go on.
    .regexp_replace(
        '(?:An OLE DB record|Ein OLE DB-Datensatz|Un enregistrement OLE DB|Hay un registro OLE DB)[^:]*:[^:]*'
        || 'Hresult\pZ?: 0x\w+\s+\pL+\pZ?: ["''«]\pZ?((?s).*?)(?:\pZ?["''»]\.(\s*$|\s*\n|\s\s)|$)',
        '\1\2', 'g')
    .regexp_replace(
        '(?:SSIS Error Code|SSIS-Fehlercode|Code d.erreur SSIS|Código de error SSIS) ''?DTS_E_\w+''?\.\s*'
        || '|(?:An OLE DB error has occurred|OLE DB-Fehler|Une erreur OLE DB s.est produite|Error de OLE DB)\.[^:]*: 0x\w+\.\s*'
        || '|\s*There may be error messages posted before this[^.]*\.|The statement has been terminated\.\s*'
        || '| You may not be authorized to access this information\.[^.]*\.[^.]*key is available\.'
        -- Analysis Services.
        || '|Internal error: The operation terminated unsuccessfully\.\s*|OLE DB error: OLE DB or ODBC error: '
        || '|Server: The (?:current )?operation (?:was|has been) cancell?ed(?: because another[^.]*)?\.\s*'
        -- Informatica.
        || '|(?:WRT_8229 )?Database errors occurred:\s*|FnName: [\w ]+ -- (?:\[[^\]]*\] ?)*'
        || '|(?:\[?CMN_1022\]? )?Database driver error\.\.\.\s*|Function Name ?: \w+\s*|Oracle Fatal Error\s*'
        -- DAC, its stack trace, and the banner of the pmcmd that it ran.
        || '|(?s:ANOMALY INFO:::.*?MESSAGE:::\s*)|\s*EXCEPTION CLASS::: \S+|\s+(?:at )?[\w.$<>]+\(\w+\.java:\d+\)'
        || '|(?s:Informatica\(r\) PMCMD.*?Invoked at [\w :]*\d{4}\s*)',
        '', 'g')
    -- The statement that Informatica repeats, up to the next repeat, the error or the closing bracket.
    .regexp_replace('(?s)SQL Stmt ?:.*?(ORA-\d|Database Error|Native error|\]+\.?\s*$|$)', '\1', 'g');

-- In a list of errors, one a line, those that only say that something else failed give up the first place.
CREATE OR REPLACE MACRO cause_first(text) AS regexp_replace(text || chr(10),
    '^((?:(?:The (?:AcquireConnection|ProcessInput|PrimeOutput) method .*error code 0x.*'
    || '|.* failed (?:validation|the pre-execute phase) and returned error code 0x\w+\.|One or more component failed validation\.'
    || '|There were errors during task validation\.|Exception has been thrown by the target of an invocation\.)\s*\n)+)((?s).*)',
    '\2\1');

CREATE OR REPLACE MACRO trimmed(text) AS nullif(regexp_replace(text, '^\s+|\s+$', '', 'g'), '');

-- At most 2,000 characters, from both ends: some programs tell the cause first, and some last.
CREATE OR REPLACE MACRO both_ends(text) AS
    CASE WHEN length(text) > 2000 THEN left(text, 1300) || ' ... ' || right(text, 695) ELSE text END;

CREATE OR REPLACE MACRO error_message(text) AS
    CASE WHEN getvariable('error_text') THEN both_ends(coalesce(trimmed(cause_first(unwrapped(text))), trimmed(text))) END;
