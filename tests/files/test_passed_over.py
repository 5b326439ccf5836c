"""A bad line or file costs only itself, and is named for as long as it is bad."""

import random
import re
import zipfile
from collections import Counter
from dataclasses import replace

import pytest

from etl_audit.files import dates, log_file
from etl_audit.simulate import Estate, simulate, write_packages
from etl_audit.simulate.text_log import text_log
from etl_audit.sources import log_files
from etl_audit.warehouse.tables import star
from support.estates import MESSY
from support.ssis import DAY, Log

ISO = "%Y-%m-%d %H:%M:%S"
EVERYTHING = ("--from", "2026-01-01", "--to", "2026-12-31")
GOOD_NIGHT = Log().package("Load", 0, 45).table
TWO_NIGHTS = Log().package("Load", 0, 45).package("Load", DAY, DAY + 5, result=1).table


def as_text(log, **options):
    return text_log(log, time_format=ISO, encoding="cp1252", **options).decode("cp1252")


def as_export(log):
    lines = as_text(log).removeprefix("#Fields: ").splitlines()
    return "".join(f"{number or 'id'},{line}\n" for number, line in enumerate(lines))


def as_export_without_ids(log):
    return as_text(log).removeprefix("#Fields: ")


def with_seconds(text, seconds):
    return re.sub(r"( \d\d:\d\d):\d\d", rf"\1:{seconds}", text)


@pytest.fixture
def project(new_project):
    made = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": "logs/*"}})
    (made.folder / "logs").mkdir()
    return made


def save(project, content, name="ssis.log"):
    path = project.folder / "logs" / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def reasons(project):
    return [reason for (reason,) in project.rows("PassedOver", "Reason")]


def outcomes(project):
    return project.rows("PackageBatches", "Status", "DurationSec")


def assert_named(project, *words):
    for told in (project.ok("check").out, project.load().err, project.ok("status").out):
        assert all(word in told for word in ("Passed over", *words)), told
        assert "hunter2" not in told


def test_the_failure_appended_to_a_cut_line_is_told(project):
    log = Log().package("Load", 0, 45).package("Other", 50)
    log.add(60, "OnWarning", "Other", "Other 50", message="hunter2").add(
        61, "PackageEnd", "Other", "Other 50", 1
    )
    save(project, text_log(log.table, time_format=ISO, cuts={3: 0.75}))
    assert_named(project, "ssis.log, 1 line: cut short (line 5)")
    assert outcomes(project) == [("Succeeded", 45), ("Failed", 11)]


@pytest.mark.parametrize("header_after_cut", [False, True])
def test_a_cut_end_is_never_a_success(project, header_after_cut):
    log, size = Log(), 330
    for number in range(size):
        log.package("Fails", number * 9, number * 9 + 1, result=1).package(
            "Works", number * 9 + 2, number * 9 + 3
        )
    cuts = {4 * number + 1: (number + 1) / size for number in range(size)}
    save(project, text_log(log.table, time_format=ISO, cuts=cuts, header_after_cut=header_after_cut))
    project.load()
    runs = Counter(project.rows("PackageBatches", "PackageName", "Status", "DurationSec"))
    assert runs.keys() == {("Works", "Succeeded", 1), ("Fails", "Failed", 1), ("Fails", "Running", None)}
    assert (runs["Works", "Succeeded", 1], runs.total()) == (size, 2 * size)


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (1, {}),
        (2, {"header_after_cut": True, "time_format": "%m/%d/%Y %I:%M:%S %p"}),
        (3, {"encoding": "utf-8", "unticked": {"OnError": ["sourceid", "executionid", "computer"]}}),
    ],
)
def test_a_log_cut_at_any_bytes_loses_only_the_cut_events(project, new_project, seed, options):
    log = simulate(replace(MESSY, nights=4, layout="master", seed=seed)).log
    draw = random.Random(seed)
    cuts = {row: draw.random() for row in draw.sample(range(len(log) - 1), len(log) // 8)}
    content = text_log(log, cuts=cuts, **options)
    for size in (draw.randrange(len(content)), len(content)):
        save(project, content[:size])
        project.load()

    def events(rows):
        other = new_project({"uk": {**project.sources["uk"], "files": "ssis.log"}})
        (other.folder / "ssis.log").write_bytes(text_log(log.take(rows), **options))
        other.load()
        return held(other)

    def held(project):
        names = ("event", "computer", "operator", "source", "sourceid", "executionid", "row_time", "datacode")
        return Counter((*map(row.get, names), row["message"] or "") for row in project.raw_rows().to_pylist())

    whole, cut = events([row for row in range(len(log)) if row not in cuts]), events(sorted(cuts))
    found = held(project)
    assert not whole - found
    # What else is held is a cut event, with its own values or without its words.
    assert {event[:-1] for event in found - whole} <= {event[:-1] for event in cut}
    assert all(event in cut or not event[-1] for event in found - whole)
    (reason,) = reasons(project)
    assert "more" in reason


def test_a_bad_line_stays_named_until_it_is_mended(project, monkeypatch):
    monkeypatch.setattr(log_file, "LARGE_BYTES", 0)
    good = as_text(TWO_NIGHTS).splitlines(keepends=True)
    bad = [*good[:2], good[2].replace("2026-06-01", "hunter2"), *good[3:]]
    save(project, "".join(bad[:4]))
    project.load()
    (reason,) = reasons(project)
    assert "no local date and time" in reason and "(line 3)" in reason and "hunter2" not in reason
    save(project, "".join(bad))
    for command in (["load"], ["backfill", *EVERYTHING], ["load"]):
        assert reason in project.ok(*command).err
    assert project.rows("Loads", "RowsRead")[1] == (1,)
    save(project, "".join(good))
    project.load()
    assert (reasons(project), outcomes(project)) == ([], [("Succeeded", 45), ("Failed", 5)])


def test_stray_files_are_named_until_they_are_removed(project):
    save(project, as_text(TWO_NIGHTS))
    strays = {"a.bin": random.Random(1).randbytes(9999), "b.log": "", "readme": "Login: hunter2\n"}
    paths = [save(project, content, name) for name, content in strays.items()]
    assert_named(project, "a.bin is not an SSIS log", "b.log is empty", "readme is not an SSIS log")
    assert outcomes(project) == [("Succeeded", 45), ("Failed", 5)]
    project.load()
    assert len(reasons(project)) == 3
    for path in paths:
        path.unlink()
    assert "Passed over" not in project.load().err


def test_a_file_that_vanishes_during_the_load(project, monkeypatch):
    save(project, as_text(GOOD_NIGHT))
    found = [project.folder / "logs" / name for name in ("gone.log", "ssis.log")]
    monkeypatch.setattr(log_files, "find_log_files", lambda *_: found)
    assert_named(project, "Cannot read", "gone.log")
    assert outcomes(project) == [("Succeeded", 45)]


def test_only_an_empty_file_fails_no_load(project):
    save(project, "")
    assert "ssis.log is empty" in project.load().err
    save(project, "Read me\n", "readme")
    assert project.run("load").code == 1


def test_an_unsettled_date_order_fails_the_load_after_the_other_files(project):
    save(project, text_log(Log().package("Other", 0, 5).table), "a.log")
    save(project, as_text(GOOD_NIGHT), "b.log")
    for _ in range(2):
        result = project.run("load")
        assert (result.code, "date_order" in result.err) == (2, True)
        assert outcomes(project) == [("Succeeded", 45)]


@pytest.mark.parametrize(
    ("day", "strays", "date_order", "code"),
    [(14, 1, None, 0), (2, 1, "mdy", 0), (14, 2, "mdy", 0), (14, 2, None, 2), (14, 1, "dmy", 2)],
)
def test_a_stray_line_in_the_other_date_order_costs_only_itself(project, day, strays, date_order, code):
    log = Log().package("Load", 0)
    for _ in range(strays):
        log.add(DAY, "OnWarning", "Load", "Load 0")
    text = as_text(log.add(45, "PackageEnd", "Load", "Load 0").package("Load", 600, 605, result=1).table)
    save(project, text.replace("2026-06-01", f"6/{day}/2026").replace("2026-06-02", "15/6/2026"))
    project.sources["uk"]["date_order"] = date_order
    result = project.run("load")
    assert result.code == code
    if code:
        assert "date_order" in result.err
    else:
        assert re.search(r"day first, where the others are month first \(lines? 3\b", result.err)
        assert project.rows("PackageBatches", "Datekey", "DurationSec") == [
            (20260600 + day, 45),
            (20260600 + day, 5),
        ]


@pytest.mark.parametrize("form", [as_text, as_export])
def test_events_with_blank_columns_are_held_once(project, form):
    blanks = [["sourceid"], ["executionid"], ["sourceid", "executionid"], ["sourceid", "executionid"]]
    blanks.append(["computer", "operator", "source", "sourceid", "executionid", "datacode", "message"])
    log = Log().package("Load", 0)
    for number, names in enumerate(blanks):
        log.add(7, "OnError" if number else "Custom", "Copy, sort", "Load 0", 5, "Missing")
        log.rows[-1] |= dict.fromkeys(names)
    log.add(9, "PackageEnd", "Load", "Load 0", 1)
    for rows in (log.table[:4], log.table):
        save(project, form(rows))
        project.load()
    save(project, form(log.table), "copy.log")
    assert project.load().out == project.ok("backfill", *EVERYTHING).out == "uk: 0 new rows\n"
    held = project.raw_rows().sort_by("position").to_pylist()[1:-1]
    assert [[name for name in blanks[-1] if not row[name]] for row in held] == blanks
    assert not reasons(project)


def test_files_are_read_again_by_a_release_that_finds_more_in_them(project, monkeypatch):
    save(project, as_text(GOOD_NIGHT))
    project.load()
    monkeypatch.setattr(log_files, "READER_VERSION", log_files.READER_VERSION + 1)
    project.load()
    assert project.rows("Loads", "RowsRead", "RowsAdded") == [(2, 2), (2, 0)]


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_event_names_in_any_case_and_null_messages(project, case):
    log = Log().package("Load", 0).add(1, "OnError", "Load", "Load 0", message="NULL")
    log.add(2, "OnWarning", "Load", "Load 0").add(5, "PackageEnd", "Load", "Load 0", 1)
    for row in log.rows:
        row["event"] = case(row["event"])
    save(project, text_log(log.table, time_format=ISO, cuts={2: 0.3}))
    project.load()
    assert outcomes(project) == [("Failed", 5)]


@pytest.mark.parametrize(
    ("form", "runs", "seconds", "code"),
    [(as_export, 1, 0, 1), (as_export, 3, 60, 1), (as_text, 3, 60, 0), (as_text, 15, 60, 1)],
)
def test_times_that_are_all_on_the_minute(project, form, runs, seconds, code):
    log = Log()
    for start in range(0, runs * 600, 600):
        log.package("Load", start, start + seconds)
    save(project, form(log.table))
    result = project.run("load")
    assert (result.code, "no seconds but :00" in result.err) == (code, bool(code))


def test_a_small_export_with_zeroed_fractions_is_refused(project):
    save(project, with_seconds(as_export(TWO_NIGHTS), "00.000"))
    result = project.run("load")
    assert (result.code, "no seconds but :00" in result.err) == (1, True)
    assert "etl-audit forget uk --from 2026-06-01 --to 2026-06-02" in result.err


@pytest.mark.parametrize(
    ("form", "start"), [(as_export, 7), (as_export_without_ids, 7), (as_export_without_ids, 0)]
)
def test_a_proper_export_replaces_a_zeroed_one_that_is_held(project, monkeypatch, form, start):
    log = Log().package("Load", start, 52, execution=1).task("Copy", 10, 20, 1).task("Copy", 20, 50, 1)
    export = form(log.in_time_order().table)
    with monkeypatch.context() as first_release:
        first_release.setattr(dates.DateReader, "require_seconds", lambda *_, **__: None)
        save(project, with_seconds(export, "00"))
        project.load()
    save(project, export)
    project.load()
    assert outcomes(project) == [("Succeeded", 52 - start)]
    assert project.rows("ETLTaskBatches", "Iterations", "BusySec") == [(2, 40)]


def test_an_appended_part_may_be_all_on_the_minute(project, monkeypatch):
    monkeypatch.setattr(log_file, "LARGE_BYTES", 0)
    log = Log().package("Load", 0, 45)
    for start in range(600, 9600, 600):
        log.package("Load", start, start + 60)
    for rows in (log.table[:2], log.table):
        save(project, as_text(rows))
        project.load()
    assert outcomes(project) == [("Succeeded", 45)] + [("Succeeded", 60)] * 15


ESTATE = Estate(nights=1, packages=3, layout="master")
ENCRYPTED = b'<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">hunter2</EncryptedData>'


@pytest.fixture
def designed(project):
    """A project with package files, which are in its ``packages``."""
    save(project, text_log(simulate(ESTATE).log, time_format=ISO))
    project.packages = write_packages(ESTATE, project.folder / "ssis")
    project.sources["uk"]["package_files"] = ["ssis"]
    return project


def test_bad_package_files_are_named_and_the_others_count(designed):
    strays = {"Secret.dtsx": ENCRYPTED, "Cut.dtsx": b"<a hunter2", "Cut.ispac": b"PK"}
    for name, content in strays.items():
        (designed.folder / "ssis" / name).write_bytes(content)
    designed.sources["uk"]["package_files"].append("nowhere")
    assert_named(designed, "Secret.dtsx is encrypted", "Cut.dtsx", "Cut.ispac", "nowhere cannot be found")
    assert ("Data Flow",) in designed.rows(star.tasks.name, "TaskType")
    designed.load()
    assert len(reasons(designed)) == 4
    del designed.sources["uk"]["package_files"]
    assert "Passed over" not in designed.load().err


@pytest.mark.parametrize("damage", ["file", "entry", "project", "folder"])
def test_a_package_that_was_read_before_keeps_its_history(designed, damage):
    folder = designed.folder / "ssis"
    contents = {path.name: path.read_bytes() for path in designed.packages}

    def deploy(contents):
        if damage in ("file", "folder"):
            for name, content in contents.items():
                (folder / name).write_bytes(content)
        else:
            with zipfile.ZipFile(folder / "DW.ispac", "w") as archive:
                for name, content in contents.items():
                    archive.writestr(name, content)

    for path in designed.packages:
        path.unlink()
    deploy(contents)
    designed.load()
    before = designed.star(), designed.rows("PackageFiles", "ContentDigest")
    if damage == "project":
        (folder / "DW.ispac").write_bytes(b"PK")
    elif damage == "folder":
        folder.rename(designed.folder / "away")
    else:
        deploy(contents | {"Package002.dtsx": ENCRYPTED})
    assert designed.load().err.count("Passed over") == 1
    assert (designed.star(), designed.rows("PackageFiles", "ContentDigest")) == before
    folder.mkdir(exist_ok=True)
    deploy(contents)
    designed.load()
    assert not reasons(designed)
