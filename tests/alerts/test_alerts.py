"""Alerts, against a local SMTP server and a local HTTP endpoint."""

import email
import email.policy
import socket
from datetime import date, timedelta

import pytest
from aiosmtpd.controller import Controller

from etl_audit.alerts import messages
from etl_audit.clock import utc_now
from etl_audit.warehouse.tables.loading import loads
from support.ssis import DAY, HOUR, ROWS_WRITTEN, Log

NIGHTS = 45
HOSTILE = "<b>Load</b> O'Brien & Söhne"


@pytest.fixture
def mail():
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    inbox = Inbox()
    inbox.url = f"mailto://127.0.0.1:{port}?from=etl@example.org&to=dba@example.org"
    controller = Controller(inbox, hostname="127.0.0.1", port=port)
    controller.start()
    yield inbox
    controller.stop()


def nights(slow=(), failed=(), count=NIGHTS, seconds_from=None):
    """One run a night, of which the last began two hours ago. Slow nights have five times the rows."""
    log = Log(utc_now().replace(microsecond=0) - timedelta(seconds=(count - 1) * DAY + 2 * HOUR))
    for night in range(count):
        factor = 5 if night in slow else 2 if seconds_from and night >= seconds_from else 1
        start, end = night * DAY, night * DAY + factor * 600 + night % 3
        log.add(start, "PackageStart", HOSTILE, night).add(start, "OnPreExecute", "Copy", night)
        log.add(end, "OnInformation", "Copy", night, ROWS_WRITTEN, f'"Out" wrote {factor * 1000} rows.')
        log.add(end, "OnPostExecute", "Copy", night).add(
            end, "PackageEnd", HOSTILE, night, int(night in failed)
        )
    return log


def analyzed_but_for_the_last_nights(ssis_project, log, urls, held_back=1, **settings):
    project = ssis_project(log.table[: -5 * held_back], day_starts="00:00", **settings)
    project.settings["alerts"] = urls
    project.load()
    # As of its newest row, so that the nights held back do not count as missing.
    read = log.rows[-5 * held_back - 1]["starttime"]
    with project.config.open_warehouse() as warehouse, warehouse.session() as session:
        session.execute(loads.update().values(StartedUtc=read, FinishedUtc=read))
        session.commit()
    project.ok("analyze")
    project.log.append(log.table[-5 * held_back :])
    project.load()
    return project


@pytest.mark.sampled
def test_one_message_per_incident_with_its_cause_and_only_once(
    ssis_project, engine, new_database, webhook, mail
):
    log = nights(slow=(20, NIGHTS - 1), failed=(10, 25))
    deadline = f"{log.start + timedelta(minutes=30):%H:%M}"
    batch = {"phase": "Staging", "first": HOSTILE, "last": HOSTILE, "deadline": deadline}
    urls = [webhook.url, mail.url]
    project = analyzed_but_for_the_last_nights(
        ssis_project, log, urls, batches=[batch], warehouse=new_database(engine)
    )
    assert (webhook.messages, mail) == ([], [])

    project.ok("analyze")
    project.ok("analyze")
    (message,), (letter,) = webhook.messages, mail
    assert HOSTILE in message["message"]
    assert "rows" in message["message"]
    assert "deadline" in message["message"]
    assert letter["Subject"] == message["title"]
    assert HOSTILE in letter.get_body(["plain"]).get_content()
    # Some versions of Apprise send HTML too.
    assert HOSTILE not in "".join(
        part.get_content() for part in letter.walk() if "html" in part["Content-Type"]
    )


def test_a_failed_delivery_is_kept_and_reaches_only_who_missed_it(ssis_project, webhook, mail):
    project = analyzed_but_for_the_last_nights(
        ssis_project, nights(failed=(NIGHTS - 1,)), [webhook.url, mail.url]
    )
    webhook.status = 500
    result = project.run("analyze")
    assert result.code == 1
    assert "failure" in result.out
    assert "entry 1 of alerts" in result.err
    assert "secret" not in result.err + str(project.rows("Alerts"))

    webhook.status = 200
    project.ok("analyze")
    project.ok("analyze")
    assert (len(webhook.messages), len(mail)) == (1, 1)


def test_mute_silences_slowness_and_not_failure(ssis_project, webhook):
    log = nights(slow=(NIGHTS - 2,), failed=(NIGHTS - 1,))
    project = analyzed_but_for_the_last_nights(ssis_project, log, [webhook.url], held_back=2)
    project.settings["mute"] = ["*o'brien*"]
    assert "spike" in project.ok("analyze").out
    assert [message["title"].rpartition(") ")[2] for message in webhook.messages] == [
        "loaded an unusual volume",
        "had a failure",
    ]


def test_a_backfill_sends_nothing_about_the_past(ssis_project, webhook):
    log = nights(slow=(15,), failed=(5, 30), count=90, seconds_from=50)
    project = ssis_project(log.table, day_starts="00:00", since=log.rows[-15]["starttime"].date())
    project.settings["alerts"] = webhook.url
    project.load()
    project.ok("analyze")
    project.ok("backfill", "--from", date(2000, 1, 1), "--to", date(2099, 1, 1))
    findings = project.ok("analyze").out
    assert "step" in findings
    assert "spike" in findings
    assert webhook.messages == []


def test_many_incidents_go_out_as_one_message(ssis_project, webhook, monkeypatch):
    monkeypatch.setattr(messages, "MAX_MESSAGES", 2)
    log = nights(failed=(NIGHTS - 1, NIGHTS - 4, NIGHTS - 7))
    analyzed_but_for_the_last_nights(ssis_project, log, [webhook.url], held_back=8).ok("analyze")
    (message,) = webhook.messages
    assert message["title"] == "etl-audit: 3 incidents"


def test_a_job_that_never_started_is_told(ssis_project, webhook):
    log = nights()
    project = ssis_project(log.table[:-5], day_starts="00:00")
    project.settings["alerts"] = [webhook.url]
    project.load()
    project.ok("analyze")
    (message,) = webhook.messages
    assert "did not start" in message["title"]


def test_a_url_that_apprise_does_not_know_is_named_without_its_secret(ssis_project):
    project = ssis_project(nights(count=2).table)
    project.settings["alerts"] = ["pigeon://token-secret"]
    result = project.run("check")
    assert result.code == 1
    assert "Entry 1 of alerts" in result.err
    assert "token-secret" not in result.err + result.out


def test_a_message_takes_the_title_of_its_most_pressing_finding(ssis_project, webhook):
    log = nights(slow=[NIGHTS - 1])
    deadline = f"{log.start + timedelta(minutes=30):%H:%M}"
    batch = {"phase": "Staging", "system": "UK", "first": HOSTILE, "last": HOSTILE, "deadline": deadline}
    project = ssis_project(log.table, batches=[batch], day_starts=f"{log.start - timedelta(hours=1):%H:%M}")
    project.settings["alerts"] = [webhook.url]
    project.load()
    project.ok("analyze")
    (message,) = webhook.messages
    assert message["title"] == "etl-audit: Staging (UK) is late for its deadline"
    assert "More rows explain it" in message["message"]
