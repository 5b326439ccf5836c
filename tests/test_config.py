"""The configuration as people write it, and what they are told when it is wrong."""

from datetime import date, time, timedelta

import pytest

from etl_audit.config import load_config
from etl_audit.db.address import parse_url
from etl_audit.errors import ConfigError
from etl_audit.redact import redact

SOURCE = "sources:\n  uk:\n    kind: sysssislog\n    url: sqlite:///logs/uk.db\n    timezone: UTC\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "etl-audit.yml").write_text(text, encoding=encoding)
        return load_config(tmp_path / "etl-audit.yml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_they_say(read, tmp_path, encoding):
    text = """
Sources:
  norge: &shared
    Kind: SysSsisLog
    url: sqlite:///logs/uk.db
    timezone: {2020-01-01: europe/oslo, 2025-08-01: UTC, 2026-01-01: GMT Standard Time}
    day_starts: 6pm
    abandon_after: 90m
    error_text: no
    since:
    batches:
      - {phase: 2024, system: NO, first: Først, last: Sist, deadline: 6:30 pm, members: Load*}
  copy:
    <<: *shared
    table: other
"""
    source = read(text, encoding).sources["copy"]
    assert source.timezone == {
        date(2020, 1, 1): "Europe/Oslo",
        date(2025, 8, 1): "UTC",
        date(2026, 1, 1): "Europe/London",
    }
    assert (source.day_starts, source.abandon_after, source.error_text) == (
        time(18),
        timedelta(minutes=90),
        False,
    )
    (batch,) = source.batches
    assert (batch.phase, batch.system, batch.first, batch.deadline) == ("2024", "NO", "Først", time(18, 30))
    assert source.resolve().database == str(tmp_path / "logs" / "uk.db")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOURCE + "    timzone: UTC", "timzone is not a setting. Did you mean timezone?"),
        (SOURCE + "    timezone: UTC", "line 6: timezone is given twice"),
        (
            SOURCE.replace("UTC", "Europe/Londn"),
            "uk.timezone: Europe/Londn is not a time zone. Did you mean Europe/London?",
        ),
        (SOURCE + "  since: 2026-01-01", "sources.since: at this indent, it names a source"),
        (SOURCE.replace("    timezone: UTC\n", ""), "sources.uk.timezone: this setting is missing"),
        (SOURCE.replace("sysssislog", "syssislog"), "Did you mean sysssislog?"),
        (SOURCE + "    deadline: 06:00", "Move it into an entry of the source's batches"),
        (SOURCE + "    mute: Load", "Move it to the top level"),
        (SOURCE + "   since: 2026-01-01", "line 6: its indent fits no line above"),
        (SOURCE.replace("UTC", "BST"), "BST is not a time zone. Use a name like"),
        (SOURCE + "    day_starts: 25:00", "Write it like 06:00"),
        (SOURCE + "    files: a.log", "exactly one of url, conn_id, files"),
        (SOURCE + "    batches: [{first: A}]", "both first and last"),
        (SOURCE + "    batches: [{job: A}]", "named by first and last"),
        (SOURCE + "    day_starts: evening", "Write it like 06:00"),
        (SOURCE + "    since: 01/02/2026", "sources.uk.since: write the date year first"),
        (SOURCE + "    abandon_after: 9999999999d", "up to a year"),
        (SOURCE + "    batches: {first: A, last: B}", "Start each entry with a dash"),
        (SOURCE + "\turl: postgresql://me:hunter2@host", "line 6"),
        (SOURCE + "    holidays: GB-LON", "GB has no region LON. It has: ENG"),
        (SOURCE + "    holidays: [Narnia]", "Narnia is not a country's code"),
        (SOURCE + "    holidays: [25/12/2026]", "Write it year first"),
        (SOURCE + "    batches: [{first: A, last: A, deadline: {work: 06:00}}]", "work is not a weekday"),
        (SOURCE + "    batches: [{first: A, last: A, deadline: {mo-fr: 6am, fri: 7am}}]", "Friday has two"),
        ("alerts: [{url: 'json://me:hunter2@host', severity: info}]\n" + SOURCE, "'critical' or 'warning'"),
        ("report_url: report.html\n" + SOURCE, "write it like https://"),
        ("", "holds no settings"),
        ("sources: " + "[" * 5000, "YAML"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(ConfigError) as refusal:
        read(text)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_days_as_people_type_them(read):
    deadline = "{Sunday to Thu: 6am, 'fri, sat': 9.30}"
    config = read(
        f"holidays: [us-ca, 2026/12/24]\n{SOURCE}    batches: [{{first: A, last: A, deadline: {deadline}}}]"
    )
    assert config.holidays == ("US-CA", date(2026, 12, 24))
    assert config.sources["uk"].batches[0].deadlines == (*[time(6)] * 4, *[time(9, 30)] * 2, time(6))


def test_no_break_spaces_indent_like_any_other_and_are_named_in_a_value(read, caplog):
    pasted = (SOURCE + "    batches:\n      - first: A  # opens\n        last: B \n").replace(" ", "\xa0")
    (batch,) = (
        read(pasted + '        phase: "Meant\\_so"\n        system: Not\xa0meant').sources["uk"].batches
    )
    assert (batch.first, batch.last, batch.phase) == ("A", "B", "Meant\xa0so")
    (warning,) = caplog.messages
    assert warning.startswith("Line 10 of the configuration has a no-break space")


def test_a_password_from_the_environment_can_hold_any_character(monkeypatch):
    monkeypatch.setenv("DW_PASSWORD", "p@ss:/w;rd%41")
    assert parse_url("mssql://me:${DW_PASSWORD}@host/db").password == "p@ss:/w;rd%41"
    assert redact("the driver said p@ss:/w;rd%41 was wrong") == "the driver said *** was wrong"
    with pytest.raises(ConfigError, match="NOT_SET_ANYWHERE"):
        parse_url("${NOT_SET_ANYWHERE}")
