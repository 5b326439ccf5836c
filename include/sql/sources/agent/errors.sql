-- Finds each failed step's error in all that it printed.
--
-- Takes: history, $rebuild_from
-- Gives: history_error: one history row, with a key if it may tell of an error.
-- Gives: source_error: one history row that may tell of an error.

-- The Agent writes a line break as two spaces, and "..." where it has cut the start or end of a long output.
CREATE OR REPLACE MACRO on_one_line(output) AS regexp_replace(output, '\r?\n', '  ', 'g');

-- One error a line, each once.
CREATE OR REPLACE MACRO error_lines(errors) AS nullif(array_to_string(
    list_transform(list_filter(errors, lambda error, place: list_position(errors, error) = place), lambda error: trim(error)),
    chr(10)), '');

-- dtexec: "Error: time  Code: 0x...  Source: task  Description: ...  End Error", among warnings and progress.
CREATE OR REPLACE MACRO dtexec_errors(output) AS on_one_line(output)
    .regexp_replace('End Error|Fehlerende|Fin d(?:e l)?.erreur|Fin de error|Fine errore', chr(10), 'g')
    .regexp_extract_all(
        '(?:.*(?:Error|Fehler|Erreur|Errore|Erro)\pZ?: \d{4}-\d\d-\d\d [\d:.]+\s+\pL+\pZ?: 0x.*?'
        || '(?:Description|Beschreibung|Descripción|Descrizione|Descrição)\pZ?:|^\.\.\.)(.*)', 1);

-- T-SQL: each message ends with its SQLSTATE. Class 01 is PRINT output and warnings, unless the Agent calls it an
-- error and it has a number: after the first error, PRINT output is "(Error 0)". 7412 holds a linked server's own
-- words, so it counts whatever it is called, and goes before the error that it explains.
CREATE OR REPLACE MACRO sql_errors(output) AS on_one_line(output)
    .regexp_replace('\s*\[SQLSTATE (?:[^0]|0[^1])\w+\]( \(\pL+ \d+\))?\.?', '\1' || chr(10), 'g')
    .regexp_replace('\s*\[SQLSTATE 01\w+\]( \((?:(?:Err|Fehler)\pL* [1-9]\d*|\pL+ 7412)\))\.?', '\1' || chr(10), 'g')
    .regexp_replace('.*\[SQLSTATE 01\w+\](?: \(\pL+ \d+\))?\.?', '', 'g')
    -- "The statement has been terminated."
    .regexp_replace('.* 3621\)\n', '', 'g')
    .regexp_replace('(?m)^((?:.*\n)??)((?:.* 7412\)\n)+)', '\2\1', 'g')
    .regexp_extract_all('.+\n').list_transform(lambda line: rtrim(line, chr(10)));

CREATE OR REPLACE MACRO powershell_errors(output) AS regexp_extract_all(
    output, '(?s)PowerShell[^:.'']*: [''"«](.*?)(?:\s[''"»]\.?(?:\s|$)|[''"»]\.\s+Process Exit|$)', 1);

CREATE OR REPLACE MACRO cube_errors(output) AS regexp_extract_all(output, '<Error [^>]*?Description="([^"]*)', 1);

-- The output without what its program prints around any message.
CREATE OR REPLACE MACRO without_boilerplate(output) AS regexp_replace(output,
    -- dtexec's banner, times and closing words.
    '(?:Microsoft \(R\)|^\.\.\.)[^:]*?Copyright [^:]*?(?:reserved|vorbehalten|réservés|reservados|riservati)\.\s*'
    || '|(?:Started|Finished|Gestartet|Beendet|Démarré|Terminé|Iniciado|Finalizado)\pZ?: +\d+:\d\d:\d\d(?: [AP]M)?\s+'
    || '|Elapsed: +[\d.,]+ seconds\.?\s*|To view the details for the execution[^.:]*report\s*'
    -- Its progress and warnings, and the stump of the next where the output was cut.
    || '|(?:^\.\.\..*?End Progress|(?:Progress|Warning|Info): \d{4}-(?s:.*?)(?:End (?:Progress|Warning|Info)|$))'
    || '\s*(?:\w*:? ?\d*(?:\.\.\..*)?$)?'
    -- PowerShell's pointer into the script, and the state of PRINT output.
    || '|At (?:line|\w:\\|\\\\)[^+]* char:\d+\s+\+.*?\+ +~+\s*|\+ CategoryInfo.*?FullyQualifiedErrorId : \S+\s*'
    || '|\[SQLSTATE 01\w+\](?: \(\pL+ \d+\))?\.?',
    '', 'g');

-- From the first line that sounds like an error. A program's output has no marks to go by.
CREATE OR REPLACE MACRO from_first_error(output) AS regexp_extract(output,
    '(?is)(?:\S+ )*\S*(?:(?:error|exception|fehler|erreur)\b[^=]|fatal|denied|cannot|could not|unable to|not found|invalid'
    || '|is full|timed out|msg \d+,|ORA-\d).*');

-- Every language starts with "Executed as user: DOMAIN\name."
CREATE OR REPLACE MACRO without_user(message) AS regexp_replace(message,
    '^(?:Executed as user: .*?|[^:.]*: [''"]?(?:NT [\pL-]+|[\w-]+)\\[\w$.-]+[''"]?)\.(?:\s+|$)', '');

-- Rows before $rebuild_from are only read as context. The hour allows for a clock change.
CREATE OR REPLACE TEMP VIEW history_error AS
SELECT *, CASE WHEN run_status <> 1 AND to_utc(row_time) >= getvariable('rebuild_from') - INTERVAL 1 HOUR
    AND (step_id > 0 OR without_user(message) <> '') THEN error_key(message) END AS error_key
FROM history;

CREATE OR REPLACE TEMP VIEW source_error AS
WITH printed AS (
    SELECT error_key, without_user(message) AS output FROM history_error WHERE error_key IS NOT NULL
), marked AS (
    SELECT *, CASE
        WHEN regexp_matches(output, 'End Error|(?:Error|Fehler|Erreur|Errore|Erro)\pZ?: \d{4}-') THEN dtexec_errors(output)
        WHEN contains(output, '[SQLSTATE ') THEN sql_errors(output)
        WHEN contains(output, '<Error ') THEN cube_errors(output)
        WHEN contains(output, 'PowerShell') THEN powershell_errors(output)
    END AS errors
    FROM printed
), unmarked AS (
    SELECT *, error_lines(errors) AS marked_errors,
        CASE WHEN marked_errors IS NULL THEN without_boilerplate(output) END AS rest FROM marked
), judged AS (
    SELECT *, regexp_replace(rest,
        '(\S)\s+(?:The package execution failed\.\s+)?(?:The step failed|Fehler bei Schritt)\.\s*$', '\1') AS own_text,
        CASE WHEN length(own_text) > 200 AND regexp_matches(output, '(?i)exit ?code|code de sortie|\[SQLSTATE ')
            THEN nullif(from_first_error(own_text), '') END AS likely_error
    FROM unmarked
)
SELECT error_key, coalesce(
    marked_errors,
    -- The guess can be wrong, so what came before it stays.
    likely_error || chr(10) || 'Earlier output: ' || nullif(left(own_text, length(own_text) - length(likely_error)), ''),
    nullif(own_text, ''),
    CASE WHEN output <> '' THEN 'The Agent kept only a part of the output, with no error in it. See the package''s own log.' END) AS text
FROM judged;
