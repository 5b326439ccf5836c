"""What becomes of a log's error text, wherever it is stored or shown: no secret, and always the cause."""

import io

import pyarrow.parquet as pq
import pytest

from support.failures import KINDS, failed_runs
from support.reports import facts_of, tables_of
from support.secrets import CAUSE, HARMLESS, LEAK, secret_messages


@pytest.fixture
def loaded(new_project, new_database, tmp_path):
    """Loads one failed run per message."""

    def load(kind, messages):
        project = new_project({"log": failed_runs(kind, messages, new_database("duckdb"), tmp_path)})
        project.load()
        return project

    return load


def errors_of(project):
    return [message for (message,) in project.rows("PackageBatches", "ErrorMessage")]


@pytest.fixture
def shown(loaded, webhook):
    """Gives the texts of each place that an error reaches."""

    def show(kind, messages):
        project = loaded(kind, messages)
        project.settings["alerts"] = webhook.url
        project.ok("analyze")
        project.ok("report", "--out", project.folder / "report.html")
        page = (project.folder / "report.html").read_text("utf-8")
        return {
            "facts": errors_of(project),
            "findings": [summary for (summary,) in project.rows("Findings", "Summary")],
            "alerts": [line for alert in webhook.messages for line in alert["message"].splitlines()],
            "status": project.run("status").out.splitlines(),
            "report": [" ".join(row["message"].split()) for row in tables_of(page)["errors"]],
            "report's data": [str([facts_of(page), tables_of(page)])],
        }

    return show


@pytest.mark.parametrize("kind", KINDS)
def test_no_secret_is_stored(loaded, kind):
    messages = list(secret_messages())
    project = loaded(kind, messages)
    chunks = [
        pq.read_table(io.BytesIO(content)).to_pylist() for (content,) in project.rows("Chunks", "Content")
    ]
    rows = [str(row) for table in (*chunks, *project.star().values()) for row in table]
    assert [row for row in rows if LEAK.search(row)] == []
    assert [CAUSE in error for error in errors_of(project)] == [True] * len(messages)


@pytest.mark.sampled
@pytest.mark.parametrize("kind", KINDS)
def test_no_secret_is_shown(shown, kind):
    # Each kind takes another share of the table, of a size that one alert can list.
    messages = list(secret_messages())[list(KINDS).index(kind) :: 151]
    for place, texts in shown(kind, messages).items():
        assert [text for text in texts if LEAK.search(text)] == [], place
        assert " ".join(texts).count("dbo.Stage") >= len(messages), place


@pytest.mark.parametrize("kind", ["sysssislog", "agent"])
def test_an_error_with_no_secret_and_no_wrapping_is_kept_whole(loaded, kind):
    assert errors_of(loaded(kind, HARMLESS)) == HARMLESS


ACCOUNT = r"Executed as user: CORP\svc.etl. "
BANNER = (
    "Microsoft (R) SQL Server Execute Package Utility  Version 16.0.1000.6 for 64-bit  "
    "Copyright (C) 2022 Microsoft. All rights reserved.    Started:  2:00:00 AM  "
)
TIMES = "Started:  2:00:00 AM  Finished: 2:00:09 AM  Elapsed:  9.1 seconds.  "
FAILED = f"{TIMES}The package execution failed.  The step failed."
ENDING = f"DTExec: The package execution returned DTSER_FAILURE (1).  {FAILED}"
CUT = "...  The package execution fa...  The step failed."
NO_ERROR = "The Agent kept only a part of the output, with no error in it. See the package's own log."
PROGRESS = "Progress: 2026-07-01 02:00:01.10     Source: Copy      Validating: 50% complete  End Progress  "
PRINTED = "Rebuilt one more index. [SQLSTATE 01000] (Message 0)  "
GUESSES = (
    'Possible failure reasons: Problems with the query, "ResultSet" property not set correctly, '
    "parameters not set correctly, or connection not established correctly."
)
QUERY = f"Executing the query \"UPDATE t SET {'a = b, ' * 60}c = 'd'\" failed with the following error: "
DEADLOCK = "Transaction (Process ID 61) was deadlocked on lock resources. Rerun the transaction."
OLE_DB = "SSIS Error Code DTS_E_OLEDBERROR.  An OLE DB error has occurred. Error code: 0x80004005.\r\n"


def record(description):
    source = 'Source: "Microsoft OLE DB Driver for SQL Server"  Hresult: 0x80004005'
    return f'An OLE DB record is available.  {source}  Description: "{description}".\r\n'


def linked_server(said, label="Error"):
    """A T-SQL step whose linked server said this, and its ErrorMessage."""
    provider = 'OLE DB provider "Microsoft.ACE.OLEDB.12.0" for linked server "Sales"'
    error, cause = (
        f"Cannot initialize the data source object of {provider}.",
        f'{provider} returned message "{said}".',
    )
    return (
        f"{ACCOUNT}{PRINTED}{error} [SQLSTATE 42000] (Error 7303)  {cause} [SQLSTATE 01000] ({label} 7412)  "
        "Cleaning up. [SQLSTATE 01000] (Error 0).  The step failed.",
        f"{cause} ({label} 7412)\n{error} (Error 7303)",
    )


def block(description, kind="Error"):
    head = f"{kind}: 2026-07-01 02:00:08.25     Code: 0xC0202009     Source: Copy Orders [2]"
    return f"{head}     Description: {description}  End {kind}  "


DUPLICATE = "Violation of PRIMARY KEY constraint 'PK_F'. Cannot insert duplicate key in object 'dbo.F'."
# What was logged, and its ErrorMessage.
WRAPPED = [
    (f'{QUERY}"{DEADLOCK}". {GUESSES}\r\n', DEADLOCK),
    (f'{QUERY}"Column "a" is missing.". Possible failure rea', 'Column "a" is missing.'),
    (f'{QUERY}"The log is fu', "The log is fu"),
    (OLE_DB + record("The statement has been terminated.") + record(CAUSE), CAUSE),
    (OLE_DB + record("Link failure") + record("Host not known."), "Link failure\rHost not known."),
    (OLE_DB, OLE_DB.strip()),
    (OLE_DB + record(DUPLICATE), DUPLICATE),
    *(
        (f'Executing the query "{query}" failed with the following error: "{CAUSE}". {GUESSES}', CAUSE)
        for query in (
            'ALTER USER a IDENTIFIED BY "b"',
            "ALTER USER a IDENTIFIED BY ",
            "EXEC p @pwd =",
            "EXEC p @pwd = ",
        )
    ),
    (
        "Fehler beim Ausführen der Abfrage 'EXEC NewToken': 'Zeit abgelaufen'. Mögliche Ursachen: keine.",
        "Zeit abgelaufen",
    ),
    (
        'Fehler beim Ausführen der Abfrage "DELETE "a"": "Konflikt mit "FK_a".". Mögliche Ursachen: keine.',
        'Konflikt mit "FK_a".',
    ),
    (
        "Execution failed on sql 'SELECT a WHERE k = 'b'': no such table: t",
        "Execution failed on sql 'SELECT a WHERE k = ***': no such table: t",
    ),
    (f"Query 'UPDATE t SET a = 'b'' failed: {CAUSE}", f"Query 'UPDATE t SET a = ***' failed: {CAUSE}"),
    (
        'SSIS Error Code DTS_E_CANNOTACQUIRECONNECTIONFROMCONNECTIONMANAGER.  No connection to "DW": 0xC0202009.  '
        "There may be error messages posted before this with more information on why the call failed.",
        'No connection to "DW": 0xC0202009.',
    ),
    (
        "Fehler beim Ausführen der Abfrage 'EXEC p 'a'': 'Ungültiger Objektname 'x'.'. Mögliche Ursachen sind "
        "folgende: Probleme bei der Abfrage, nicht richtig festgelegte Parameter.",
        "Ungültiger Objektname 'x'.",
    ),
    (
        "Échec de l'exécution de la requête «\xa0EXEC p 'a'\xa0» avec l'erreur suivante\xa0: «\xa0Disque plein.\xa0». "
        "Causes possibles de cet échec\xa0: problèmes liés à la requête.",
        "Disque plein.",
    ),
    (
        "WRT_8229 Database errors occurred: \nFnName: Execute -- [Informatica][ODBC SQL Server Wire Protocol driver]"
        f"The statement has been terminated.\nFnName: Execute -- [Informatica][SQL Server]{CAUSE}",
        CAUSE,
    ),
    (
        "CMN_1022 Database driver error...\nFunction Name : Execute\nSQL Stmt : SELECT "
        f"{'a, ' * 90}b FROM t\nOracle Fatal Error\nORA-01555: snapshot too old",
        "ORA-01555: snapshot too old",
    ),
    (
        "ANOMALY INFO::: Error while executing : INFORMATICA TASK:SILOS:SIL_Day\nMESSAGE:::Workflow wf is not valid.\n"
        "EXCEPTION CLASS::: com.example.TaskException\n" + "com.example.Task.run(Task.java:12)\n" * 9,
        "Workflow wf is not valid.",
    ),
]
STEPS = [
    (ACCOUNT + BANNER + block(CAUSE) + ENDING, CAUSE),
    (
        ACCOUNT + BANNER + PROGRESS * 9 + block("Truncation may occur.", "Warning") + block(CAUSE) * 2
        + block("The copy failed.") + block("Too many errors.", "Warning") + ENDING,
        f"{CAUSE}\nThe copy failed.",
    ),
    (ACCOUNT + BANNER + block(f'{QUERY}"{DEADLOCK}". {GUESSES}') + ENDING, DEADLOCK),
    (ACCOUNT + BANNER + block(OLE_DB + record(CAUSE)) + ENDING, CAUSE),
    (
        ACCOUNT + BANNER + block("One or more component failed validation.") + block(CAUSE) + ENDING,
        f"{CAUSE}\nOne or more component failed validation.",
    ),
    (
        ACCOUNT + BANNER + 'Could not load package "a.dtsx" because of error 0xC0011002.  Description: Access is '
        f"denied.  Source: a  {TIMES}The package could not be loaded.  The step failed.",
        "Access is denied.",
    ),
    (
        ACCOUNT + BANNER + "Failed to execute IS server package because of error 0x80131904. Server: DW, Package "
        f"path: a, Environment reference Id: 1.  Description: No such environment.  Source: .Net SqlClient  {FAILED}",
        "No such environment.",
    ),
    (
        ACCOUNT + '<Error Description="Internal error: The operation terminated unsuccessfully." /><Error Description='
        '"OLE DB error: OLE DB or ODBC error: No such column." /><Error Description="Server: The current operation '
        'was cancelled because another operation in the transaction failed." />.  The step failed.',
        "No such column.",
    ),
    (ACCOUNT + BANNER + PROGRESS * 35 + block(DEADLOCK)[:-36], DEADLOCK[:-23]),
    (ACCOUNT + "..." + PROGRESS[40:] + block(CAUSE) + ENDING, CAUSE),
    (ACCOUNT + "...ame 'a' is unknown.  End Error  " + block(CAUSE) + ENDING, f"ame 'a' is unknown.\n{CAUSE}"),
    (ACCOUNT + BANNER + PROGRESS * 3 + "The step failed.", "The step failed."),
    (ACCOUNT + BANNER + PROGRESS * 9 + PROGRESS[:-7] + CUT, NO_ERROR),
    (
        ACCOUNT + "Gave up. [SQLSTATE 42000] (Error 50000)  The key is too long. [SQLSTATE 01000] (Error 1945)  "
        "Cleaning up. [SQLSTATE 01000] (Error 0).  The step failed.",
        "Gave up. (Error 50000)\nThe key is too long. (Error 1945)",
    ),
    (
        ACCOUNT + BANNER + "Package execution on IS Server failed. Execution ID: 77, Execution Status:4.  To view the "
        f"details for the execution, right-click on the Catalog, and open the [All Executions] report  {FAILED}",
        "Package execution on IS Server failed. Execution ID: 77, Execution Status:4.",
    ),
    (
        ACCOUNT + PRINTED * 60 + "The disk is full. [SQLSTATE 42000] (Error 50000).  The step failed.",
        "The disk is full. (Error 50000)",
    ),
    (
        ACCOUNT + "No such key. [SQLSTATE 23000] (Error 547)  The statement has been terminated. [SQLSTATE 01000] "
        f"(Error 3621)  {PRINTED}Gave up. [SQLSTATE 08S01] (Error 64)  {PRINTED}The step failed.",
        "No such key. (Error 547)\nGave up. (Error 64)",
    ),
    (
        r"Ausgeführt als Benutzer: 'NT SERVICE\SQLSERVERAGENT'. Los. [SQLSTATE 01000] (Meldung 0)  "
        "Die Platte ist voll. [SQLSTATE 42000] (Fehler 1105). Fehler bei Schritt.",
        "Die Platte ist voll. (Fehler 1105)",
    ),
    (
        r"Ausgeführt als Benutzer: CORP\svc. Gestartet: 02:00:00  Fehler: 2026-07-01 02:00:08.25     Code: 0xC002F210"
        "     Quelle: Kopie     Beschreibung: Die Platte ist voll.  Fehlerende  Fehler bei Schritt.",
        "Die Platte ist voll.",
    ),
    (
        ACCOUNT + "A job step received an error at line 4 in a PowerShell script. The corresponding line is "
        "'Copy-Item $a $b'. Correct the script and reschedule the job. The error information returned by PowerShell "
        "is: 'There is no drive 'Q'.  '.  Process Exit Code -1.  The step failed.",
        "There is no drive 'Q'.",
    ),
    (
        ACCOUNT + "The share is gone.  At C:\\a.ps1:3 char:1  + Copy-Item $a $b  + ~~~~  + CategoryInfo : WriteError"
        "  + FullyQualifiedErrorId : CopyError.  Process Exit Code 1.  The step failed.",
        "The share is gone.  Process Exit Code 1.",
    ),
    (
        ACCOUNT + '<return><root><Messages><Warning Description="Slow." /><Error ErrorCode="1" '
        'Description="The attribute key cannot be found." /></Messages></root></return>.  The step failed.',
        "The attribute key cannot be found.",
    ),
]  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "cases"),
    [("agent", STEPS), ("ssisdb", WRAPPED[:5]), ("sysssislog", WRAPPED), ("dac", WRAPPED[-2:])],
)
def test_the_error_is_the_cause(shown, kind, cases):
    places = shown(kind, [logged for logged, _ in cases])
    assert [text.split() for text in places["facts"]] == [cause.split() for _, cause in cases]
    for _, cause in cases:
        line = " ".join(cause.split()).rstrip(".")
        for place in ("findings", "alerts", "status", "report"):
            assert any(line in text for text in places[place]), (place, line)


def test_a_linked_servers_own_words_come_first(shown):
    causes = ["ORA-00942: table or view does not exist", "The file is opened by another user"]
    steps = [linked_server(causes[0]), linked_server(causes[1], "Message")]
    places = shown("agent", [logged for logged, _ in steps])
    assert places["facts"] == [error for _, error in steps]
    for place in ("findings", "alerts", "status", "report"):
        assert all(cause in " ".join(places[place]) for cause in causes), place


def test_dtexec_output_that_is_cut_before_its_error_says_so(loaded):
    rest = PROGRESS + block("Truncation may occur.", "Warning") + PROGRESS
    cut = [
        ACCOUNT + BANNER + PROGRESS + rest[:end] + ending for end in range(len(rest)) for ending in ("", CUT)
    ]
    assert set(errors_of(loaded("agent", cut))) == {NO_ERROR}


OUTPUT_LINES = [
    "Host unreachable.",
    "System error 53 has occurred.",
    "Login timeout expired",
    "Unable to reach sftp01:22",
    "psql: server closed the connection",
    "ORA-01017: logon denied",
    "Msg 208, Level 16, State 1",
    "SQLState = 08001, NativeError = 53",
    "[Microsoft][ODBC Driver 17]TCP Provider",
    "2026-07-01 02:00:01,5 upload stopped",
    "'up.exe' is not recognized as a command",
    "530 Login incorrect.",
    "bad decrypt",
    "connection refused",
    "Zugriff verweigert",
    "Ungültiger Pfad",
    "Отказано в доступе.",
]


def test_two_spaces_end_a_command_only_before_its_output(loaded):
    arguments = [
        "etl  Zq1",
        " etl zqplain",
        "a   Zq1 /user:u",
        "a  Sales etl Zq1",
        "a  Zqplain",
        'a  Admin "zq"',
        "a  Z: zq",
    ]
    lines = [(given, gap + output) for given in arguments for gap in ("  ", "   ") for output in OUTPUT_LINES]
    logged = [
        f"{ACCOUNT}D:\\>a.exe {given}    D:\\>b.exe {given}{output}  The step failed."
        for given, output in lines
    ]
    expected = [f"D:\\>a.exe *** D:\\>b.exe ***{output}" for _, output in lines]
    assert [text.split() for text in errors_of(loaded("agent", logged))] == [
        text.split() for text in expected
    ]


def test_short_forms_find_the_cause_in_a_long_text(shown):
    output = "Sent one more file.  " * 80
    messages = [
        f"{ACCOUNT}{output}ERROR 112: cause one.  {output}Process Exit Code 8.  The step failed.",
        f"{ACCOUNT}{output * 2}It is cause two.  Process Exit Code 8.  The step failed.",
        "It is cause three.\n" + "   at Loader.Run()\n" * 150,
        ACCOUNT + BANNER + block("So " * 55 + "cause four.") + block("Then " * 70) + ENDING,
        f"{ACCOUNT}{PRINTED * 30}Msg 9002, cause five [SQLSTATE 01000]  {PRINTED * 30}The step failed.",
    ]
    places = shown("agent", messages)
    assert max(map(len, places["facts"])) == 2000
    for place in ("facts", "findings", "alerts", "status", "report"):
        for number in ("one", "two", "three", "four", "five"):
            assert any(f"cause {number}" in text for text in places[place]), (place, number)
