"""Tries each connection, permission, column, time zone and package name."""

import os
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import sqlalchemy as sa
from croniter import croniter

from etl_audit.config import Config
from etl_audit.db.explain import explained
from etl_audit.db.workspace import Workspace
from etl_audit.derive.loose_ends import loose_ends
from etl_audit.errors import AuditError
from etl_audit.extract.right_log import alike_sources, refuse_a_second_name
from etl_audit.extract.run import try_address
from etl_audit.patterns import is_matched
from etl_audit.settings import plain_name, suggestion
from etl_audit.setup.advice import about_jobs, about_runs, about_trials
from etl_audit.setup.clocks import about_other_clocks, about_the_clock, about_zone_names
from etl_audit.setup.overlap import COUNTS, Sample
from etl_audit.setup.trial import trial_load
from etl_audit.setup.warehouses import about_snapshots
from etl_audit.sources.base import Remark, Source
from etl_audit.sources.tables import Tables
from etl_audit.sources.verdicts import Logged, logged_packages
from etl_audit.sqlfiles import read_sql
from etl_audit.warehouse import row_versions
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import names
from etl_audit.warehouse.tables.star import batches
from etl_audit.warehouse.versions import REVISIONS, stored_revision


class Check:
    """Check the warehouse first: a package that it knows need not be among a log's newest rows."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._loaded_names: set[tuple[str, str]] = set()
        self._seen_names: set[str] = set()
        self._has_history = False
        self._remarks: dict[str, list[Remark]] = {}
        self._samples: dict[str, Sample] = {}

    def warehouse(self) -> list[Remark]:
        return _collected(self._warehouse())

    def source(self, source: Source) -> list[Remark]:
        self._sample(source)
        own = self._with_lent_rows(source)
        sources = self._config.sources.values()
        schedulers = [self._sample(other) for other in sources if other.links.is_scheduler]
        earlier = takewhile(lambda other: other is not source, sources)
        clocks = ((other.name, self._sample(other)) for other in earlier if other.kind != source.kind)
        return [*own, *about_jobs(source, schedulers), *about_other_clocks(self._sample(source), clocks)]

    def database(self, source: Tables) -> list[Remark]:
        return _collected(about_snapshots(source))

    def schedule(self) -> list[Remark]:
        """Airflow reads it with the same library, and drops the DAG if it cannot."""
        schedule = self._config.schedule
        if schedule == "@quarterly" or croniter.is_valid(schedule):  # that preset is Airflow's own
            return []
        return [Remark(f'{schedule} is not cron. For 07:00 each day, write "0 7 * * *".', is_problem=True)]

    def report(self) -> list[Remark]:
        path = self._config.report
        if not path.is_dir() and os.access(_nearest_existing(path.parent), os.W_OK):
            return []
        text = f"The nightly run cannot write {path}. Set report to a file in a folder that it may write to."
        # Without the setting, reports may only ever be written with --out.
        return [Remark(text, is_problem="report" in self._config.model_fields_set)]

    def mute(self) -> list[Remark]:
        """Ask after the sources, which bring the names."""
        return list(_unmatched(self._config.mute, "mute", "package", self._known_names()))

    def alerts(self) -> list[Remark]:
        return _collected(self._alerts())

    def _known_names(self) -> set[str]:
        phases = {batch.phase_name for source in self._config.sources.values() for batch in source.batches}
        return self._seen_names | phases | {name for _, name in self._loaded_names}

    def _sample(self, source: Source) -> Sample:
        """Each source is tried once, when it is first needed. One that cannot be read has an empty sample."""
        if source.name not in self._remarks:
            self._remarks[source.name] = _collected(self._source(source))
        return self._samples.get(source.name, Sample())

    def _with_lent_rows(self, source: Source) -> Iterator[Remark]:
        """The source's remarks, less those on missing row counts where another log of the same runs supplies them."""
        lenders = {count: self._lenders(source, count) for count in COUNTS}
        packages = self._sample(source).packages
        for remark in self._remarks[source.name]:
            count = next((count for count in COUNTS if count in remark.text.lower()), None)
            if not count or remark.is_problem or not any(lenders.values()):
                yield remark
            elif lent := lenders[count]:
                covered = len(set().union(*lent.values()))
                yield Remark(
                    f"The {count} come from source {' and '.join(lent)}, for {covered} of {len(packages)} packages."
                )

    def _lenders(self, source: Source, count: str) -> dict[str, set[str]]:
        """The sources of other kinds that log this count, each with the packages of ``source`` that it covers."""
        packages = self._sample(source).packages
        return {
            other.name: shared
            for other in self._config.sources.values()
            if other.kind != source.kind
            and (shared := packages & self._sample(other).counted.get(count, set()))
        }

    def _alerts(self) -> Iterator[Remark]:
        from etl_audit.alerts.places import open_places

        for place in open_places(self._config.alerts):
            yield Remark(f"The URL in {place.name} is well formed. Nothing was sent.")
            yield from _unmatched(place.route.phases, place.name, "phase", self._known_names())

    def _warehouse(self) -> Iterator[Remark]:
        warehouse = self._config.open_warehouse(read_only=True)
        if warehouse.dialect == "duckdb":
            path = Path(str(warehouse.url.database))
            existing = _nearest_existing(path)
            if not os.access(existing, os.W_OK):
                raise AuditError(f"Cannot write to {existing}. Allow it, or put the warehouse elsewhere.")
            if existing != path:
                yield Remark(f"The first load creates {path}.")
                return
        with warehouse.connect() as engine, explained(warehouse.place), engine.connect() as connection:
            session = Session(connection, warehouse.schemas)
            revision = stored_revision(session, warehouse.place)
            if revision == REVISIONS[-1]:
                self._has_history = True
                logged = sa.select(names.c.Source, names.c.PackageName).where(
                    names.c.PackageName.is_not(None)
                )
                jobs = sa.select(batches.c.Source, batches.c.ETLPhase).distinct()
                for source, name in (*session.rows(logged), *session.rows(jobs)):
                    self._loaded_names.add((source, name))
            else:
                yield Remark(f"The next load {'upgrades' if revision else 'creates'} the tables.")
            yield from (Remark(*each) for each in row_versions.objections(connection))
            if warehouse.dialect != "duckdb":
                for schema in warehouse.schemas.model_dump().values():
                    query = sa.text(read_sql(f"setup/missing_rights_{warehouse.dialect}"))
                    values = {"schema": schema, "creating": int(revision != REVISIONS[-1])}
                    for (right,) in connection.execute(query, values).all():
                        yield Remark(f"Grant this login {right}.", is_problem=True)

    def _source(self, source: Source) -> Iterator[Remark]:
        yield from map(Remark, loose_ends(self._config, source))
        yield from about_zone_names(source)
        yield from source.inspect_server()
        loaded: list[Logged] = []
        if self._has_history:
            with self._config.open_warehouse(read_only=True) as warehouse, warehouse.session() as session:
                try_address(session, source, self._config.sources)
                loaded = logged_packages(session, source.name)
        else:
            earlier = dict(takewhile(lambda entry: entry[1] is not source, self._config.sources.items()))
            refuse_a_second_name(source, alike_sources(source, earlier))
        with trial_load(source) as trial:
            workspace = trial.workspace
            self._samples[source.name] = Sample.of(workspace)
            runs, since, newest = workspace.run("setup/sample").fetchall()[0]
            if not runs:
                yield Remark("The log can be read, and its newest rows hold no run.")
            else:
                yield Remark(f"Read {runs:,} runs from {since:%Y-%m-%d %H:%M} on.")
                yield from self._names(source, workspace)
                yield from about_runs(
                    source, workspace, sorted([*loaded, *trial.logged], key=lambda row: row.since)
                )
                yield from about_trials(source, trial)
            for reason in trial.passed_over:
                yield Remark(f"Passed over: {reason}")
            yield from about_the_clock(source, newest)
            yield from source.inspect(workspace)

    def _names(self, source: Source, workspace: Workspace) -> Iterator[Remark]:
        seen = {
            name for (name,) in workspace.run("setup/names", own_batches=source.has_own_batches).fetchall()
        }
        loaded = {name for owner, name in self._loaded_names if owner == source.name}
        known = {plain_name(source.new_name(name)) for name in seen | loaded}
        packages = loaded | {name for (name,) in workspace.run("setup/names", own_batches=False).fetchall()}
        self._seen_names |= packages
        for batch in source.batches:
            yield from _unmatched(
                batch.members, f"the members of batch {batch.phase_name}", "package", packages
            )
            # A job that has been loaded is known by its phase.
            if batch.job and plain_name(batch.phase_name) in known:
                continue
            for name in dict.fromkeys(filter(None, (batch.first, batch.last, batch.job))):
                if plain_name(name) not in known:
                    hint = suggestion(name, seen | loaded) or " Correct the name, unless it runs only rarely."
                    yield Remark(
                        f"{name}, of batch {batch.phase_name}, is not in the log.{hint}", is_problem=True
                    )


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110 - never raises


def _unmatched(patterns: Iterable[str], setting: str, noun: str, known: Collection[str]) -> Iterator[Remark]:
    """No problem, as the package may run only rarely."""
    for pattern in (pattern.removeprefix("!") for pattern in patterns):
        if known and not any(is_matched(name, [pattern]) for name in known):
            yield Remark(f"{pattern}, in {setting}, matches no {noun}.{suggestion(pattern, known)}")


def _collected(remarks: Iterator[Remark]) -> list[Remark]:
    found: list[Remark] = []
    try:
        for remark in remarks:
            found.append(remark)
    except AuditError as error:
        found.append(Remark(str(error).removesuffix(" Run etl-audit check."), is_problem=True))
    return list(dict.fromkeys(found))
