import json

import pytest

from etl_audit.files import log_file
from etl_audit.files.growing_log import read_new_events
from etl_audit.files.log_file import LogFile
from etl_audit.files.ssis_log import read_ssis_log

GUID = "{0A0A0A0A-1111-4222-8333-444444444444}"
HEADER = "#Fields: event,computer,operator,source,sourceid,executionid,starttime,endtime,datacode,databytes,message\r\n"


def line(day, message="Été", month=3):
    time = f"{day}/{month}/2024 21:05:09"
    return f"OnWarning,HOST,etl,Load,{GUID},{GUID},{time},{time},0,0x,{message}\r\n"


START = HEADER + line(17) + line(18) * 2


class Log:
    def __init__(self, path):
        self.path, self.bookmark = path, {}

    def read(self, content, order=None):
        """Saves the file anew, and reads from the bookmark."""
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())
        self.bookmark = json.loads(json.dumps(self.bookmark))
        self.file = LogFile(self.path, order, bookmark=self.bookmark)
        return [row for rows in read_new_events(self.file) for row in rows.to_pylist()]

    def whole(self, order=None):
        blocks = read_ssis_log(LogFile(self.path, order))
        return [row for rows in blocks for row in rows.to_pylist()]


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "LARGE_BYTES", 0)
    return Log(tmp_path / "ssis.log")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_only_what_was_added_is_read(log, encoding):
    content, events = "", []
    # The last date could be either way round, but for the earlier ones.
    for more in (START, "", "\r\n" + HEADER + line(19) * 2, line(1, month=4)):
        content += more
        events += log.read(content.encode(encoding))
    assert events == log.whole()
    assert len(events) == 6


@pytest.mark.parametrize(
    "changed",
    [
        START.replace("17/3", "16/3") + line(19),
        HEADER + line(17),
        HEADER + line(20) * 4,
        START + line(18) + line(19),
        START + "the message goes on\r\n" + line(19),
    ],
    ids=["edited", "cut", "replaced", "same second", "longer message"],
)
def test_any_other_change_reads_it_all(log, changed):
    log.read(START)
    assert log.read(changed) == log.whole()
    assert log.read(changed + line(21)) == log.whole()[-1:]


@pytest.mark.parametrize(
    ("encoding", "cut"), [("utf-8", len(line(19))), ("utf-16", 1), ("utf-16-be", 0)], ids=str
)
def test_a_bookmark_within_a_line_or_a_letter_loses_nothing(log, encoding, cut):
    mark = "\ufeff" * encoding.endswith("be")
    content = (mark + START + line(19)).encode(encoding)
    log.read(content[: len(content) - cut])
    events = log.read((mark + START + line(19) + line(20)).encode(encoding))
    assert events == log.whole()


def test_another_date_order_reads_it_all(log):
    log.read(HEADER + line(1), "mdy")
    assert log.read(HEADER + line(1) + line(2) + "OnWar", "dmy") == log.whole("dmy")
    assert log.read(HEADER + line(1) + line(2), "mdy") == log.whole("mdy")


def test_a_fault_is_told_by_its_line_in_the_file(log):
    log.read(START)
    log.read(START + line(4, month=13))
    assert "month first, where the others are day first (line 5)" in log.file.bad_lines.reason()


def test_loads_keep_the_bookmark(log, new_project):
    project = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": str(log.path)}})
    for content in (START, START + line(19)):
        log.path.write_bytes(content.encode())
        project.load()
    assert project.rows("Loads", "RowsRead", "RowsAdded") == [(3, 3), (1, 1)]
