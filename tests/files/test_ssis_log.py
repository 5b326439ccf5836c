import csv
import io
import re
from datetime import datetime

import pytest

from etl_audit.errors import AuditError, ConfigError
from etl_audit.files import log_records, ssis_log
from etl_audit.files import text as text_files
from etl_audit.files.log_file import LogFile
from etl_audit.files.ssis_log import LOG_SCHEMA, read_ssis_log

TASK = "{0A0A0A0A-1111-4222-8333-444444444444}"
RUN = "{0b0b0b0b-1111-4222-8333-555555555555}"
COLUMNS = ["id", "event", "computer", "operator", "source", "sourceid", "executionid"]
COLUMNS += ["starttime", "endtime", "datacode", "databytes", "message"]
HEADER = f"#Fields: {','.join(COLUMNS[1:])}\n"
EVENTS = [
    ("PackageStart", "Ventes été", 0, 0, "Beginning of package execution.\n"),
    ("OnPreExecute", "Copy, then; sort", 1, 0, ""),
    ("OnInformation", "Copy, then; sort", 2, 1074016267, '"Orders" wrote 12 rows.\n'),
    ("OnError", "Ventes été", 3, -1071636471, 'No: a, b; c\n\n  size 5" is\n7,too long\n'),
    ("OnError", "Ventes été", 3, -1071636471, "Échec"),
    ("PackageEnd", "Ventes été", 4, 1, "End of package execution.\n"),
]
EXPECTED = [
    (event, source, datetime(2024, 3, 18, 21, 5, second), code, message.rstrip())
    for event, source, second, code, message in EVENTS
]


def rows(columns=COLUMNS, databytes="0x"):
    for number, (event, source, second, code, message) in enumerate(EVENTS, 101):
        time = f"18/03/2024 21:05:0{second}"
        values = [number, event, "HOST", "EX\\etl", source, TASK, RUN, time, time, code, databytes, message]
        row = dict(zip(COLUMNS, map(str, values), strict=True))
        yield [row.get(name, "extra") for name in columns]


def unquoted(separator=",", columns=COLUMNS, header=True, **options):
    return "".join(separator.join(row) + "\n" for row in [columns] * header + list(rows(columns, **options)))


def quoted(columns=COLUMNS, header=True, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([columns] * header + list(rows(columns)))
    return text.getvalue()


def line(time="18/03/2024 21:05:09", message="", sourceid=TASK, code=0):
    return f"OnWarning,HOST,etl,Load,{sourceid},{RUN},{time},{time},{code},0x,{message}\n"


TEXT_LOG = HEADER + unquoted(columns=COLUMNS[1:], header=False)
MESSAGE_INSIDE = [*COLUMNS[:6], "message", *COLUMNS[6:-1]]
FORMS = {
    "text log": TEXT_LOG,
    "text log without header": TEXT_LOG.removeprefix(HEADER),
    "text log with header again": TEXT_LOG.replace("PackageEnd", HEADER + "PackageEnd"),
    "unquoted": unquoted(),
    "no last line end": unquoted().rstrip(),
    "tabs": unquoted("\t"),
    "bars": unquoted("|"),
    "management studio": unquoted(header=False, databytes="NULL"),
    "management studio with semicolons": unquoted(";", header=False, databytes="NULL"),
    "sqlcmd": unquoted().replace("message\n", "message\n--,-----,--------\n") + "\n(6 rows affected)\n",
    "quoted": quoted(),
    "total row": quoted() + "Total,,,,,,,,,12,,\n",
    "spaces after separators": unquoted(", "),
    "numbers as floats": quoted().replace(",0,0x", ",0.0,0x"),
    "ids as floats": re.sub(r"(?m)^(10\d),", r"\1.0,", quoted()),
    "grouped ids": re.sub(r"(?m)^(10\d),", r'"1,\1",', quoted()),
    "grouped thousands": quoted(delimiter=";").replace("1074016267", "1.074.016.267"),
    "quoted without last line end": quoted().rstrip(),
    "quoted without header": quoted(header=False, quoting=csv.QUOTE_ALL),
    "all quoted": quoted(quoting=csv.QUOTE_ALL, delimiter=";"),
    "titles and empty rows": "sep=,\nLog, March\n\n" + quoted().replace("\n103", "\n,,,,,,,,,,,\n\n103"),
    "other headings": quoted().replace("starttime", "[Start Time]").replace("event", "EVENT"),
    "reversed": quoted(COLUMNS[::-1]),
    "extra columns": quoted(["", *COLUMNS, "note"]),
    "message inside": quoted(MESSAGE_INSIDE),
    "message inside, unquoted": unquoted(columns=MESSAGE_INSIDE),
}


@pytest.fixture
def read(tmp_path):
    def read(content, order=None, encoding="utf-8"):
        path = tmp_path / "ssis.log"
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        file = LogFile(path, order)
        tables = list(read_ssis_log(file))
        read.passed_over = file.bad_lines.reason()
        assert all(table.schema == LOG_SCHEMA for table in tables)
        return [row for table in tables for row in table.to_pylist()]

    return read


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_CHARS", 330)
    monkeypatch.setattr(ssis_log, "BLOCK_EVENTS", 1)


def facts(events):
    return [
        (row["event"], row["source"], row["starttime"], row["datacode"], row["message"]) for row in events
    ]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(read, form):
    assert facts(read(FORMS[form])) == EXPECTED
    assert read.passed_over is None


@pytest.mark.parametrize("form", ["text log", "unquoted", "quoted", "reversed", "message inside"])
def test_block_ends_change_nothing(read, request, form):
    whole = read(FORMS[form])
    request.getfixturevalue("small_blocks")
    assert read(FORMS[form]) == whole


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig", "cp1252"])
def test_encodings(read, encoding):
    assert facts(read(TEXT_LOG.replace("\n", "\r\n"), encoding=encoding)) == EXPECTED


def test_an_export_keeps_its_ids(read):
    assert [(row["id"], row["position"], row["log"]) for row in read(quoted())][:2] == [
        (101, 101, 0),
        (102, 102, 0),
    ]


def test_a_text_log_is_numbered_the_same_after_it_grows(read):
    before, after = read(TEXT_LOG), read(TEXT_LOG + TEXT_LOG)
    assert after[:6] == before
    assert [row["id"] for row in after] == [1, 1, 1, 1, 2, 1, 2, 2, 2, 3, 4, 2]
    assert [row["position"] for row in after] == list(range(1, 13))
    assert len({row["log"] for row in after}) == 1
    assert 0 < before[0]["log"] != read(HEADER + line())[0]["log"]


def test_a_cut_text_log_gives_only_finished_lines(read):
    whole = read(TEXT_LOG)
    content = TEXT_LOG.replace("\n", "\r\n").encode("utf-16")
    for size in [*range(4, len(content), 71), len(content) - 1]:
        events = read(content[:size])
        finished = content[:size].decode("utf-16", "ignore").rpartition("\r")[0]
        assert len(events) == finished.count(RUN)
        for event, full in zip(events, whole, strict=False):
            assert full["message"].startswith(event["message"])
            assert {**event, "message": ""} == {**full, "message": ""}


@pytest.mark.parametrize("tail", ["10", "107,OnErr", f"107,{line()[:120]}", f'107,{line()[:-1]}"cut\nhere'])
@pytest.mark.parametrize("form", ["quoted", "unquoted"])
def test_a_cut_export_gives_only_whole_rows(read, form, tail):
    assert facts(read(FORMS[form] + tail)) == EXPECTED
    assert "1 line" in read.passed_over


def test_a_record_inside_a_quoted_message_is_text(read):
    message = f"The child said:\n108,{line()}and then 109,{line()}and stopped"
    assert [row["message"] for row in read(quoted() + "107," + line(message=f'"{message}"'))][6:] == [message]


def test_null_words(read):
    (event,) = read("1," + line(message="NULL", code="NULL").replace("HOST", "NULL"))
    assert (event["computer"], event["datacode"], event["message"]) == (None, None, "")


@pytest.mark.parametrize("content", ["#Fie", HEADER, ",".join(COLUMNS)])
def test_a_file_without_events_gives_nothing(read, content):
    assert read(content) == []


def test_the_last_line_settles_the_date_order(read, small_blocks):
    early = HEADER + line("3/5/2024 01:00:00") * 4
    assert read(early + line("3/13/2024 01:00:00"))[0]["starttime"] == datetime(2024, 3, 5, 1)
    with pytest.raises(ConfigError, match=r"line 2: '3/5/2024 01:00:00'.*date_order"):
        read(early)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,age\nAda,36\n", "is not an SSIS log"),
        (bytes(range(256)), "is not an SSIS log"),
        (quoted([name for name in COLUMNS if name != "executionid"]), "has no column executionid"),
        (HEADER + line("2024-03-18 21:05:09+01:00") * 2, "has no line that can be read: no local date"),
        *((content, "is empty") for content in ("", "\n\n", "\ufeff", "\0" * 99)),
    ],
    ids=range(8),
)
def test_bad_files_are_refused(read, content, cause):
    with pytest.raises(AuditError, match=f"ssis.log.*{cause}"):
        read(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(AuditError, match="Cannot read"):
        list(read_ssis_log(LogFile(tmp_path / "gone.log")))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(sourceid="{0A0A}"), "not an SSIS log event"),
        (line()[:110] + "\n", "not an SSIS log event"),
        (line()[:20] + "\nand the rest of its message\n", "not an SSIS log event"),
        ("\x01\x02\x7f binary\n", "not an SSIS log event"),
        (line("hunter2"), "no local date and time"),
        (line(""), "no local date and time"),
        (line("", sourceid="").replace(RUN, ""), "no local date and time"),
        (line(code="hunter2"), "no whole number for datacode"),
        (line()[:20] + line().replace("OnWarning", "Custom"), "cut short"),
        (line()[:12] + line().replace("OnWarning", "Custom"), "cut short"),
        (line()[:110] + line().replace("OnWarning", "Custom"), "cut short|no whole number"),
    ],
    ids=range(11),
)
def test_a_bad_line_costs_only_itself(read, bad, cause):
    events = read(HEADER + line(message="first") + bad + line(message="last"))
    assert [row["message"] for row in events] == ["first", "last"]
    assert re.search(rf"ssis.log, 1 line: ({cause}).* \(line 3\)", read.passed_over)
    assert "hunter2" not in read.passed_over


def test_text_after_an_event_that_has_one_line_is_named(read):
    text = TEXT_LOG.replace("rows.\n", "rows.\nstray 99\n").replace("OnPreExecute", "hello\nOnPreExecute")
    assert facts(read(text)) == EXPECTED
    assert "2 lines: not an SSIS log event (lines 4, 7)" in read.passed_over


def test_text_below_a_row_with_extra_columns_does_not_cost_that_row(read):
    assert facts(read(FORMS["extra columns"].replace("Échec,extra\n", "Échec,extra\nhello\n"))) == EXPECTED
    assert "1 line: not an SSIS log event (line 13)" in read.passed_over


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("User:OnError", "OnError"),
        ("onerror", "Log, OnError"),
        ("ValidationError", "a,,b"),
        ("User:Own", "a,"),
    ],
)
def test_names_that_only_look_cut_are_left_whole(read, name, source):
    (event,) = read(HEADER + line().replace("OnWarning", name).replace("Load", source))
    assert (event["event"], event["source"], read.passed_over) == (name, source, None)


@pytest.mark.parametrize("form", ["text log", "unquoted", "quoted", "all quoted", "tabs"])
@pytest.mark.parametrize("cut_row", [2, 3])
def test_a_row_appended_to_a_cut_one_is_read(read, form, cut_row):
    text, whole = FORMS[form], read(FORMS[form])
    starts = [text.rfind("\n", 0, found.start()) + 1 for found in re.finditer(re.escape(TASK), text)]
    start, end = starts[cut_row], starts[cut_row + 1]
    for size in range(start + 6, text.index("\n", start), 17):
        events = read(text[:size] + text[end:])
        assert "cut short" in read.passed_over
        if len(events) == len(whole):
            assert facts([events.pop(cut_row)]) == [(*EXPECTED[cut_row][:4], "")]
        others = whole[:cut_row] + whole[cut_row + 1 :]
        assert facts(events) == facts(others)
        assert form == "text log" or events == others


@pytest.mark.parametrize("size", [1, 8, 14, 35, len(HEADER) - 1])
@pytest.mark.parametrize("again", ["", HEADER])
def test_a_cut_header_loses_nothing(read, size, again):
    assert facts(read(HEADER[:size] + again + TEXT_LOG.removeprefix(HEADER))) == EXPECTED


def test_an_overlong_line_keeps_its_event_and_the_one_appended_to_it(read):
    long = line(message="x" * (2 * text_files.MAX_LINE_CHARS))
    events = read(HEADER + line(message="first") + long + long.rstrip() + line(message="last"))
    assert [row["message"] for row in events] == ["first", "", "", "last"]
    assert "2 lines: longer than the limit of 8,000,000 characters (line 3)" in read.passed_over


def test_an_endless_message_keeps_its_first_line(read, small_blocks, monkeypatch):
    monkeypatch.setattr(log_records, "MAX_LINE_CHARS", 1000)
    events = read(HEADER + line(message="first") + "more\n" * 900 + line(message="last"))
    assert [row["message"] for row in events] == ["first", "last"]
    assert "1 line: longer than the limit" in read.passed_over
