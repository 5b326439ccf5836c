"""Logs as people save them: XML, aligned text, workbooks, code pages, and thousands of small files."""

import csv
import gzip
import io
import subprocess
import sys
import zipfile
from datetime import datetime, timedelta
from xml.sax.saxutils import escape

import duckdb
import openpyxl
import pyarrow as pa
import pytest

from etl_audit.errors import ConfigError
from etl_audit.files import text as text_files
from etl_audit.files.delimited import decimal_numbers, whole_numbers
from etl_audit.files.log_file import LogFile
from etl_audit.files.small_logs import read_small_logs
from etl_audit.files.ssis_log import read_ssis_log

TASK, RUN = "{0A0A0A0A-1111-4222-8333-444444444444}", "{0B0B0B0B-1111-4222-8333-555555555555}"
COLUMNS = "id event computer operator source sourceid executionid starttime endtime datacode databytes message".split()  # noqa: SIM905
WIDTHS = [11, 128, 128, 128, 256, 38, 38, 23, 23, 11, 256, 256]
START = datetime(2026, 7, 15, 1, 0, 5)
ERROR = 'Size <5 & "b", c\n\n  second line'


def events(name="Orders", start=START):
    logged = [("PackageStart", 0, "Started.\n"), ("OnError", -1073548784, ERROR), ("PackageEnd", 1, "")]
    times = [start + timedelta(seconds=10 * at) for at in range(3)]
    return [
        [at + 1, event, "HOST", "etl", name, TASK, RUN, times[at], times[at], code, "0x", message]
        for at, (event, code, message) in enumerate(logged)
    ]


def text_log(rows):
    return "#Fields: " + "".join(",".join(map(str, row[1:])) + "\n" for row in [COLUMNS, *rows])


def xml_log(rows):
    records = (
        "".join(
            f"<{name}>{escape(str(value))}</{name}>" for name, value in zip(COLUMNS[1:], row[1:], strict=True)
        )
        for row in rows
    )
    body = "".join(f"<record>{record}</record>" for record in records)
    return f'<?xml version="1.0"?>\n<dtslogs>\n\t<dtslog>\n{body}\t</dtslog>\n</dtslogs>'


def aligned(header, rows, widths):
    lines = (
        " ".join(str(value).ljust(width) for value, width in zip(row, widths, strict=True))
        for row in [header, ["-" * width for width in widths], *rows]
    )
    return "\n".join(lines) + f"\n\n({len(rows)} rows affected)\n\nCompletion time: 2026-07-16T09:00:00\n"


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in [["The log"], [], *rows]:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def save(path, content, encoding="utf-16", **settings):
    path.write_bytes(
        content if isinstance(content, bytes) else content.replace("\n", "\r\n").encode(encoding)
    )
    return LogFile(path, **settings)


def facts(file):
    rows = (row for block in read_ssis_log(file) for row in block.to_pylist())
    return [(row["event"], row["source"], row["starttime"], row["datacode"], row["message"]) for row in rows]


EXPECTED = [(row[1], row[4], row[7], row[9], row[11].strip()) for row in events()]
FORMS = {
    "xml": lambda: xml_log(events()),
    "xml still open": lambda: xml_log(events()).partition("\t</dtslog>")[0] + "<record><event>OnWar",
    "xml joined": lambda: xml_log(events()[:1]) + xml_log(events()[1:]),
    "aligned": lambda: aligned(COLUMNS, events(), WIDTHS),
    "aligned and trimmed": lambda: "\n".join(map(str.rstrip, aligned(COLUMNS, events(), WIDTHS).split("\n"))),
    "workbook": lambda: workbook([COLUMNS, *events()[:1]], [row[::-1] for row in [COLUMNS, *events()[1:]]]),
}


@pytest.mark.parametrize("block", [4_000_000, 1_500])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(tmp_path, monkeypatch, form, block):
    monkeypatch.setattr(text_files, "BLOCK_CHARS", block * (3 if "aligned" in form else 1))
    file = save(tmp_path / "log", FORMS[form]())
    assert (facts(file), file.bad_lines.reason()) == (EXPECTED, None)


def test_xml_is_read_in_the_code_page_that_it_declares(tmp_path):
    text = xml_log(events("Sprzedaż")).replace('"1.0"', '"1.0" encoding="windows-1250"')
    assert facts(save(tmp_path / "log", text, "cp1250"))[0][1] == "Sprzedaż"


def test_a_cut_xml_record_costs_only_itself(tmp_path):
    file = save(tmp_path / "log", xml_log(events()[:1])[:200] + xml_log(events()[1:]))
    assert facts(file) == EXPECTED[1:]
    assert "cut short (line 4)" in file.bad_lines.reason()


def test_small_files_give_together_what_each_gives_alone(tmp_path):
    good = text_log(events())
    contents = [
        good,
        good[:-40],
        good.replace("message\n", "message\nstray\n"),
        good.replace("-1073548784", "many"),
        good.replace("2026-07-15", "07/15/2026"),
        good.replace("2026-07-15", "07/06/2026"),
        *(form() for form in FORMS.values()),
        "",
        good + good,
    ]
    together = [save(tmp_path / f"{at}.log", content) for at, content in enumerate(contents)]
    found = dict(read_small_logs(together))
    for file in together:
        alone, rows = LogFile(file.path), []
        with alone.trying():
            rows = [row for block in read_ssis_log(alone) for row in block.to_pylist()]
        assert (found[file].to_pylist() if file in found else []) == rows
        assert (str(file.error), file.bad_lines.reason()) == (str(alone.error), alone.bad_lines.reason())


def test_code_pages_and_files_that_are_no_log(tmp_path, new_project):
    project = new_project({"log": {"kind": "sysssislog", "files": "*.log", "timezone": "UTC"}})
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("a.log", "")
    others = {
        "is a gzip archive, which cannot be read. Unpack it": gzip.compress(b"log"),
        "password-protected workbook, which cannot be read. Save it as .xlsx": b"\xd0\xcf\x11\xe0 and more",
        "is a zip archive": archive.getvalue(),
        "is a damaged workbook": workbook([COLUMNS])[:-99],
        "Have SSIS log to a text or XML file": b"<html></html>",
    }
    for at, content in enumerate(others.values()):
        save(project.folder / f"other{at}.log", content)
    save(project.folder / "ansi.log", text_log(events("Заказы")), "cp1251")
    save(project.folder / "utf8.log", text_log(events("Été", START + timedelta(1))), "utf-8")
    told = project.run("check").err
    assert f"'Çàêçû' in {project.folder / 'ansi.log'}" in told
    project.sources["log"]["encoding"] = "Windows-1251"
    told = project.load().err
    assert [cause for cause in others if cause not in told] == []
    assert "not Unicode" not in told
    assert project.rows("PackageBatches", "PackageName") == [("Заказы",), ("Été",)]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Ошибка загрузки данных", "cp1251"),
        ("売上明細 の読み込みを開始します", "shift_jis"),
        ("ÄÖÜäöüß Été €", None),
    ],
)
def test_another_script_is_never_read_as_western(tmp_path, name, encoding):
    file = save(tmp_path / "log", text_log(events(name)), encoding or "cp1252")
    if encoding:
        with pytest.raises(ConfigError, match="Set encoding"):
            facts(file)
    assert facts(LogFile(file.path, encoding=encoding))[0][1] == name


@pytest.mark.parametrize(
    ("values", "separator", "right"),
    [
        (["1,234", "12,500"], ";", ["1.234", "12.500"]),
        (["1.234", "12.500"], "\t", ["1.234", "12.500"]),
        (["1.234", "12.500"], ";", [None, None]),
        (["1,234", "12,500"], "\t", [None, None]),
        (["1.234", "12,5"], "\t", ["1234", "12.5"]),
    ],
)
def test_a_mark_that_may_group_thousands_is_not_guessed(values, separator, right):
    assert decimal_numbers(pa.array(values), separator)[0].to_pylist() == right


def test_negative_numbers_as_spreadsheets_show_them():
    spellings = pa.array(["-1200", "\N{MINUS SIGN}1 200", "(1,200)", "1200-", "-1200-"])
    assert whole_numbers(spellings)[0].to_pylist() == [-1200] * 4 + [None]


HEADER = ["Job Name", "Start", "Seconds", "Rows", "Status", "Error"]
RUNS = [
    ["Load", START, 90.5, 1200, "Succeeded", ""],
    ["Load", START, 90.5, 1200, "Succeeded", ""],
    ["Load", START + timedelta(1), 1234.567, "", "Failed", ERROR],
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def test_run_histories_in_files(new_project):
    columns = {"package": "JobName", "start": "Start", "duration": "Seconds", "rows": "Rows"}
    columns |= {"status": "Status", "error": "Error"}
    source = {"kind": "run_log", "files": "*.txt", "timezone": "Europe/Paris", "columns": columns}
    project = new_project({"runs": source})
    plain = as_csv([HEADER, *RUNS])
    forms = [
        plain,
        "Runs\n\n" + plain + "Total,,1415,2400,,\n,,,,,\n",
        as_csv([HEADER, *RUNS], delimiter=";").replace("90.5", "90,5").replace("1234.567", "1.234,567"),
        plain.replace("01:00:05", "02:00:05+03:00"),
        aligned(HEADER, RUNS, [20, 23, 11, 11, 12, 99]),
        workbook([HEADER, *RUNS]),
    ]
    for at, content in enumerate(forms):
        content = content if at == 5 else content.replace("Load", f"Job{at}")
        save(project.folder / f"{at}.txt", content)
    save(project.folder / "copy.txt", forms[0].replace("Load", "Job0"))
    bad = "Bad,soon,1,1,ok,\nBad,2026-07-20 01:00:05,5\nWide,2026-07-20 01:00:05,5,x,Failed,No, never\nBad,2026-07-21"
    save(project.folder / "damaged.txt", f"{','.join(HEADER)}\n{bad}")
    save(project.folder / "wrong.txt", plain.replace("Seconds", "Second"))
    save(
        project.folder / "excel.txt", plain.replace("2026-07-15 01:00:05", "00:05.0").replace("Load", "Job0")
    )
    told = project.load().err
    assert "format that column as yyyy-mm-dd hh:mm:ss (lines 2, 3)" in told
    assert "cut short (lines 3, 5)" in told
    assert "damaged.txt, 4 lines: no local date" in told
    assert "wrong.txt has no column Seconds. Did you mean second?" in told
    runs = project.rows(
        "PackageBatches", "PackageName", "StartTime", "DurationSec", "RowsWritten", "ErrorMessage"
    )
    assert runs.pop()[::4] == ("Wide", "No, never")
    right = [(START, 90.5, 1200, None)] * 2 + [(START + timedelta(1), 1234.567, None, ERROR)]
    for name in ("Job0", "Job1", "Job2", "Job3", "Job4", "Load"):
        assert [run[1:] for run in runs if run[0] == name] == right, name
    save(project.folder / "next.txt", as_csv([HEADER, ["Job0", START + timedelta(9), 1, 1, "ok", ""]]))
    project.load()
    assert project.rows("Loads", "RowsRead", "RowsAdded") == [(23, 19), (1, 1)]


def test_exports_that_overlap_hold_each_run_once(new_project):
    columns = {"package": "Job", "start": "Start", "end": "End", "status": "Status", "error": "Error"}
    source = {"kind": "run_log", "files": "*.txt", "timezone": "UTC", "columns": columns}
    header, day = "Job,Start,End,Status,Error", "2026-07-15 01:"
    sheet = [header.split(","), ["Sheets", START, START + timedelta(seconds=3), "Failed"]]
    swapped = [
        header.split(","),
        ["X", *[datetime(2026, 8, 7, 1, 0, 5)] * 2],
        ["X", *["13/07/2026 01:00:05"] * 2],
    ]
    earlier = f"""{header}
Servers,{day}00:00,{day}00:09,Failed,"Cut at the
Fractions,{day}00:07.25,{day}00:09.75,OK,
Ends,{day}00:01,,Running,column "
Ends,{day}00:01,,Running,
Goes on,{day}00:02,{day}00:05,Running,
"""
    later = f"""{header}
Servers,{day}00:00,{day}00:25,OK,
Fractions,{day}00:07,{day}00:09,OK,
Job,Start,End,Error,Status
Ends,{day}00:01,{day}00:05,,OK
Ends,{day}00:01,,,Running
Goes on,{day}00:02,{day}00:55,,Running
Job,Start,End
Lacking,{day}00:03,{day}00:05
"""
    in_turn, at_once = new_project({"runs": source}), new_project({"runs": source})
    for name, content in {"a": earlier, "b": later}.items():
        save(in_turn.folder / f"{name}.txt", content)
        in_turn.load()
    for name, content in {
        "b": earlier,
        "a": later,
        "c": workbook(sheet, sheet),
        "d": workbook(swapped),
    }.items():
        save(at_once.folder / f"{name}.txt", content)
    told = at_once.load().err
    assert "a header that lacks a column, or a row below it (lines 8, 9)" in told
    assert "Excel has swapped day and month" in told
    right = [
        ("Ends", "Running", None),
        ("Ends", "Succeeded", 4),
        ("Fractions", "Succeeded", 2.5),
        ("Goes on", "Running", None),
        ("Servers", "Failed", 9),
        ("Servers", "Succeeded", 25),
    ]
    for project, more in ((in_turn, []), (at_once, [("Sheets", "Failed", 3)])):
        assert sorted(project.rows("PackageBatches", "PackageName", "Status", "DurationSec")) == right + more


def test_corrected_settings_and_a_move_to_the_table_double_no_run(new_project):
    columns = {"package": "Job", "start": "Start", "duration": "Took"}
    source = {"kind": "run_log", "files": "runs.csv", "timezone": "UTC", "columns": columns}
    project = new_project({"runs": source})
    path = project.folder / "runs.csv"
    save(
        path,
        as_csv([["Job", "Start", "Took", "Feed"], ["Copy", START, 2, "A"], ["Copy", START, 3, "B"]]),
        "utf-8",
    )
    project.load()
    source["duration_unit"], columns["item"] = "minutes", "Feed"
    project.load()
    assert sorted(project.rows("PackageBatches", "Item", "DurationSec")) == [("A", 120), ("B", 180)]
    with duckdb.connect(project.folder / "log.duckdb") as db:
        db.read_csv(str(path)).create("DWLog")
    source["url"] = "duckdb:///log.duckdb"
    del source["files"]
    project.load()
    assert sorted(project.rows("PackageBatches", "Item", "DurationSec")) == [("A", 120), ("B", 180)]


def test_only_a_workbook_makes_the_command_import_pandas(new_project):
    project = new_project({"jobs": {"kind": "step_log", "files": "steps.*", "timezone": "UTC"}})
    rows = [["JobName", "JobStepNumber", "JobTime"], ["Nightly", "Start", START]]
    rows.append(["Nightly", "Load", START + timedelta(seconds=42)])
    for name, content in (("steps.csv", as_csv(rows[:2])), ("steps.xlsx", workbook(rows))):
        save(project.folder / name, content)
        command = [sys.executable, "-X", "importtime", "-m", "etl_audit", "--config", project.save(), "load"]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert ("pandas.core" in imports) == name.endswith("xlsx")
    assert project.rows("PackageBatches", "PackageName", "DurationSec") == [("Load", 42)]
