"""Finds the logs in some databases, tries each, and keeps one source for each log."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from etl_audit.config import Config, parse_config
from etl_audit.db.address import describe, parse_url
from etl_audit.db.source_database import open_source
from etl_audit.errors import AuditError
from etl_audit.setup.advice import about_runs
from etl_audit.setup.clocks import about_the_clock, about_zone_names
from etl_audit.setup.databases import TIMEOUT_SEC, SavedUrls, databases_beside, is_whole_server
from etl_audit.setup.folders import folders_read, trial_places
from etl_audit.setup.items import item_parameters
from etl_audit.setup.nights import Nightly, likely_batches, nightly_work
from etl_audit.setup.overlap import Sample
from etl_audit.setup.trial import trial_load
from etl_audit.sources.base import Links, Source
from etl_audit.sources.registry import KINDS, source_class

# A log that stopped this long before the others would only ever be missing.
_RETIRED_AFTER = timedelta(days=366)


@dataclass
class Log:
    name: str
    address: sa.URL
    settings: dict[str, Any]  # as they will be saved
    doubts: list[str]
    is_view: bool
    facts: list[str] = field(default_factory=list)  # what was found, in a few words each

    # What the newest rows show, under the settings so far.
    sample: Sample = field(default_factory=Sample)
    nightly: list[Nightly] = field(default_factory=list)
    likely_batches: list[dict[str, str]] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    trial_places: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def links(self) -> Links:
        return source_class(self.settings["kind"]).links

    @property
    def label(self) -> str:
        return f"{self.settings.get('table', self.name)} in {describe(self.address)}"

    def source(self) -> Source:
        settings = {**self.settings, "url": self.address.render_as_string(hide_password=False)}
        return parse_config({"sources": {self.name: settings}}, Path()).sources[self.name]

    def try_out(self) -> None:
        source = self.source()
        with trial_load(source, is_quiet=True) as trial:
            workspace = trial.workspace
            self.sample = Sample.of(workspace)
            self.nightly = nightly_work(workspace, self.sample)
            self.folders, self.trial_places = folders_read(source, trial), trial_places(source, trial)
            if not source.has_own_batches and not source.batches:
                self.likely_batches = likely_batches(workspace)
                self.items = [] if source.item_names else item_parameters(source, workspace)
            remarks = [
                *about_runs(source, workspace, trial.logged),
                *about_zone_names(source),
                *about_the_clock(source, workspace.run("setup/sample").fetchall()[0][2]),
                *source.inspect(workspace),
            ]
            self.warnings = [remark.text for remark in remarks if remark.misleads or remark.is_problem]

    def summary(self) -> str:
        columns = self.settings.get("columns", {})
        parts = [
            self.settings.get("table"),
            "a lookup of names" if "query" in self.settings else None,
            *self.facts,
        ]
        parts += [f"{role} {columns[role]}" for role in ("status", "rows") if role in columns]
        parts += [f"item {name}" for name in self.source().item_names]
        return "; ".join([self.settings["kind"], *filter(None, parts)])


class Place(NamedTuple):
    """A database that was looked in. One that is not named was found on a named server, or beside a named one."""

    address: sa.URL
    saved_url: str
    is_named: bool


class LogFinder:
    """``left_out`` has a sentence for each near miss."""

    def __init__(self, timezone: str, urls: SavedUrls, config: Config | None) -> None:
        self.timezone, self._urls = timezone, urls
        self._taken = {name.lower() for name in (config.source_names if config else ())}
        self.existing = [
            (each, _sample_if_readable(each)) for each in (config.sources.values() if config else ())
        ]
        self.places: list[Place] = []
        self.left_out: list[str] = []
        self.failures: list[AuditError] = []  # of places that the user named
        self.known: list[str] = []  # the existing sources whose logs were met

    def find(self, typed_urls: Iterable[str]) -> list[Log]:
        """The schedulers' first, then the most detailed."""
        places: dict[sa.URL, tuple[str, bool]] = {}
        for typed in typed_urls:
            address = parse_url(typed)
            if not is_whole_server(address):
                places[address] = (typed, True)
            try:
                places |= {
                    other: (typed, False) for other in databases_beside(address) if other not in places
                }
            except AuditError as error:
                if is_whole_server(address):  # else opening the database will tell, if it matters
                    self.failures.append(error)
        logs: list[Log] = []
        self.places = [
            Place(each, self._urls.of(typed, each), is_named) for each, (typed, is_named) in places.items()
        ]
        for address, saved_url, is_named in self.places:
            try:
                logs += filter(self._is_readable, list(self._discover(address, saved_url)))
            except AuditError as error:
                if is_named:
                    self.failures.append(error)
                else:
                    self.left_out.append(f"Database {address.database}: {error}")
        logs.sort(key=lambda log: (not log.links.is_scheduler, -log.links.detail))
        return self._named(self._in_use(self._distinct(logs)))

    def _discover(self, address: sa.URL, saved_url: str) -> Iterator[Log]:
        with open_source(address, TIMEOUT_SEC) as db:
            views = {
                f"{row['table_schema']}.{row['table_name']}"
                for row in db.catalogue.to_pylist()
                if row["is_view"]
            }
            claimed, misses = set(), []
            for kind in KINDS:
                try:
                    proposals = list(source_class(kind).discover(db))
                except AuditError as error:
                    self.left_out.append(f"A log of kind {kind} in {describe(address)}: {error}")
                    continue
                for proposal in proposals:
                    table = proposal.settings.get("table")
                    if proposal.lacks:
                        misses.append((table, proposal.lacks))
                    elif not table or table not in claimed:
                        claimed.add(table)
                        settings = {
                            "kind": kind,
                            "url": saved_url,
                            "timezone": self.timezone,
                            **proposal.settings,
                        }
                        name = re.sub(r"\W+", "_", proposal.name)[:90]
                        yield Log(name, address, settings, list(proposal.doubts), table in views)
        self.left_out += (
            f"{table} in {describe(address)}: {lacks}" for table, lacks in misses if table not in claimed
        )

    def _is_readable(self, log: Log) -> bool:
        try:
            log.try_out()
        except AuditError as error:
            self.left_out.append(f"{log.label}: {error}")
            return False
        return True

    def _distinct(self, logs: list[Log]) -> list[Log]:
        """Drop logs that repeat another's runs, such as views and copies. The table with the most runs stays."""
        kept: list[Log] = []
        for log in sorted(logs, key=lambda log: (log.is_view, -log.sample.spans.num_rows)):
            alike = (other for other in kept if other.settings["kind"] == log.settings["kind"])
            if name := next((each.name for each, sample in self.existing if _reads(each, sample, log)), None):
                self.known.append(name)
            elif first := next((other for other in alike if _repeats(log, other)), None):
                self.left_out.append(f"{log.label}: It has the same runs as {first.label}.")
            else:
                kept.append(log)
        return [log for log in logs if any(log is each for each in kept)]

    def _in_use(self, logs: list[Log]) -> list[Log]:
        """Every msdb has an SSIS log table, most often empty. An empty log is kept only for want of another."""
        samples = [*(log.sample for log in logs), *(sample for _, sample in self.existing)]
        latest = max(filter(None, (sample.newest for sample in samples)), default=None)
        if not latest and not self.known:
            return logs
        kept = []
        for log in logs:
            if not log.sample.newest:
                self.left_out.append(f"{log.label}: It holds no run. Run init again once it does.")
            elif latest and latest - log.sample.newest > _RETIRED_AFTER:
                self.left_out.append(f"{log.label}: Its last run was on {log.sample.newest:%Y-%m-%d}.")
            else:
                kept.append(log)
        return kept

    def _named(self, logs: list[Log]) -> list[Log]:
        taken = set(self._taken)
        for log in logs:
            log.name = free_name(log.name, taken)
            taken.add(log.name)
        return logs


def free_name(wanted: str, taken: Collection[str]) -> str:
    names = (wanted, *(f"{wanted}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name.lower() not in map(str.lower, taken))


def _sample_if_readable(source: Source) -> Sample:
    """This machine need not have the source's password or connection."""
    with suppress(AuditError), trial_load(source, is_quiet=True) as trial:
        return Sample.of(trial.workspace)
    return Sample()


def _repeats(log: Log, other: Log) -> bool:
    if not log.sample.newest and not other.sample.newest:
        return log.is_view and log.address == other.address
    return log.sample.has_runs_of(other.sample, by_name=not log.is_view)


def _reads(source: Source, sample: Sample, log: Log) -> bool:
    """Whether a source of the file is that log already, perhaps with other columns or filters."""
    if source.kind != log.settings["kind"]:
        return False
    found, parts = log.source(), {"table", "query", "schema_name"}
    is_same_table = source.model_dump(include=parts) == found.model_dump(include=parts)
    with suppress(AuditError):
        if is_same_table and (source.url == log.settings["url"] or source.address() == found.address()):
            return True
    return log.sample.has_runs_of(sample, by_name=False)
