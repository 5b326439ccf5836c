"""Finds the logs in a database, and writes a commented configuration for them."""

import logging
import re
import textwrap
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import yaml

from etl_audit.config import parse_config
from etl_audit.db.address import FILE_DATABASES, describe, parse_url
from etl_audit.db.source_database import open_source
from etl_audit.derive.sites import Sites
from etl_audit.errors import AuditError
from etl_audit.patterns import words_of
from etl_audit.redact import redact
from etl_audit.setup.overlap import Sample, job_around
from etl_audit.setup.trial import Trial, trial_load
from etl_audit.sources.registry import KINDS, source_class

log = logging.getLogger(__name__)

PASSWORD_VARIABLE = "ETL_AUDIT_SOURCE_PASSWORD"
URL_VARIABLE = "ETL_AUDIT_SOURCE_URL"
_TIMEOUT_SEC = 120
_BATCH_HINTS = """\
    # deadline: "06:00"
    # members: ["Load*", "!LoadAdHoc"]  # where other work shares the log
"""
_FILLERS = {"dtsx", "pkg", "wf"}


def find_sources(url: str, timezone: str, config_file: Path) -> dict[str, dict[str, Any]]:
    """Settings, by source name, for each log that the URL leads to."""
    address = parse_url(url)
    proposals = []
    with open_source(address, _TIMEOUT_SEC) as db:
        for kind in KINDS:
            try:
                for proposal in source_class(kind).discover(db):
                    proposals.append((kind, proposal))
            except AuditError as error:
                log.warning("Passed over a log of kind %s: %s", kind, error)
    if not proposals:
        raise AuditError(
            f"Found no log in {describe(address)} that this login can read. Name the database that holds it (msdb, "
            "SSISDB or your own) and grant SELECT on it, or run etl-audit init with no URL and describe the table."
        )

    saved_url = _without_password(url)
    sources: dict[str, dict[str, Any]] = {}
    samples: list[Sample] = []
    for kind, proposal in proposals:
        name = re.sub(r"\W+", "_", proposal.name)[:90]
        name += f"_{len(sources) + 1}" if name in sources else ""
        settings: dict[str, Any] = {
            "kind": kind,
            "url": address.render_as_string(hide_password=False),
            "timezone": timezone,
        }
        settings |= proposal.settings
        try:
            source = parse_config({"sources": {name: settings}}, config_file).sources[name]
            if source.links.is_scheduler or not source.has_own_batches:
                with trial_load(source) as trial:
                    samples.append(Sample.of(trial.workspace))
                    if folders := Sites(source, trial.logged).trial_folders():
                        settings["folders"] = [f"!{folder}" for folder in folders]
                    if not source.has_own_batches:
                        settings["batches"] = _likely_batches(name, trial)
        except AuditError as error:
            log.warning("Source %s: %s", name, error)
        sources[name] = {**settings, "url": saved_url}
    for settings in sources.values():
        proposed = settings.pop("batches", ())
        if batches := [each for each in proposed if not job_around(samples, each["first"], each["last"])]:
            settings["batches"] = batches
    return sources


def _without_password(url: str) -> str:
    """The URL to save. A password stays out of the file."""
    address = parse_url(url)
    if "${" in url:
        return url
    if address.get_backend_name() in FILE_DATABASES:
        return f"{address.get_backend_name()}:///{address.database}"
    options = " ".join(f"{key}={value};" for key, value in address.query.items())
    if redact(options) != options:
        log.warning("The URL is not saved, as it holds a password. Put it in the variable %s.", URL_VARIABLE)
        return f"${{{URL_VARIABLE}}}"
    if not address.password:
        return url
    log.warning("The password is not saved. Put it in the environment variable %s.", PASSWORD_VARIABLE)
    placeholder = f"${{{PASSWORD_VARIABLE}}}"
    text = address.set(password=placeholder).render_as_string(hide_password=False)
    return text.replace(quote(placeholder), placeholder)


def _likely_batches(name: str, trial: Trial) -> list[dict[str, str]]:
    found = trial.workspace.run("setup/likely_batches").fetchall()
    phases = [phase_name(first, last) for first, last in found]
    return [
        {
            "phase": phase if phases.count(phase) == 1 else f"{first} to {last}"[:200],
            "system": name,
            "first": first,
            "last": last,
        }
        for phase, (first, last) in zip(phases, found, strict=True)
    ]


def phase_name(first: str, last: str) -> str:
    """A master package's name, or the words that both ends share: Staging for StartStaging to EndStaging."""
    if first == last:
        return first
    others = {word.lower() for word in words_of(last)} - _FILLERS
    shared = [word for word in words_of(first) if word.lower() in others and not word.isdigit()]
    return " ".join(shared) or "Nightly"


def configuration_text(sources: dict[str, dict[str, Any]] | None, timezone: str) -> str:
    template = files("etl_audit.setup").joinpath("template.yml").read_text(encoding="utf-8")
    head, example, tail = template.split("#--\n")
    if sources is None:
        return head + example.replace("{timezone}", timezone) + tail
    text = yaml.safe_dump(sources, sort_keys=False, allow_unicode=True, width=1000)
    text = re.sub(r"(?m)^(  timezone: .*)", r"\1  # of the machine that writes the log", text)
    text = re.sub(
        r"(?m)^(  batches:)",
        r"\1  # proposed from the newest runs; name the phase and system as you like",
        text,
    )
    text = re.sub(
        r"(?m)^(  folders:)", r"\1  # these look like trial copies, so their runs are left out", text
    )
    text = re.sub(r"(?m)^    last: .*\n", lambda last: last[0] + _BATCH_HINTS, text)
    return head + textwrap.indent(text, "  ") + tail
