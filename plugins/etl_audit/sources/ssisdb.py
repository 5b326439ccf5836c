"""The SSIS catalog: the views of the database SSISDB."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, timedelta, timezone
from typing import ClassVar

import pydantic
import sqlalchemy as sa

from etl_audit.clock import Clock, Period
from etl_audit.db.source_database import SourceDatabase
from etl_audit.db.workspace import Workspace
from etl_audit.errors import ConfigError
from etl_audit.patterns import is_matched, name_filters
from etl_audit.settings import Text, Texts, Zones, suggestion
from etl_audit.sources.base import UTC_ZONES, Links, Proposal, Remark, Source, Window
from etl_audit.sources.custom_tables import guess_item
from etl_audit.sources.reading import Feed, Reader
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.star import batches

# One server's offset changes twice a year.
MAX_OFFSET_CHANGES = 200


def _instants(*names: str) -> dict[str, str]:
    return {
        f"{name}_{part}": kind
        for name in names
        for part, kind in (("utc", "TIMESTAMP"), ("offset", "SMALLINT"))
    }


def _texts(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "VARCHAR")


# In every feed, row_id and row_time are the execution's id and the time, in UTC, at which it was created.
# A row of detail is known by what it says: its own id changes in a copy, and under Scale Out a message has none.
_FEEDS = (
    Feed(
        "execution",
        {
            **_texts("folder", "project", "package", "environment"),
            **_texts("machine_name", "server_name", "executed_as_name"),
            "project_lsn": "BIGINT",
            "status": "INTEGER",
            "created_offset": "SMALLINT",
            **_instants("start", "end"),
        },
        identity=("row_time",),
        content=("folder", "project", "package", "environment"),
        end="end_utc",
        # After a restore, a run that has ended is running again, and then "ends unexpectedly" (6).
        replaces="held.end_utc IS NULL OR (new.end_utc IS NOT NULL AND new.status <> 6)",
    ),
    # An execution that was running, and that the catalog no longer has.
    Feed("vanished", {}, identity=("row_time",)),
    Feed(
        "statistic",
        {
            "statistics_id": "BIGINT",
            **_texts("execution_path", "executable_name", "executable_guid", "package", "package_path"),
            "outcome": "INTEGER",
            **_instants("start", "end"),
        },
        identity=("row_time", "execution_path", "start_utc", "end_utc", "outcome"),
    ),
    Feed(
        "message",
        {
            **dict.fromkeys(("message_id", "message_type", "message_code"), "BIGINT"),
            "message_utc": "TIMESTAMP",
            **_texts("package", "execution_path", "message"),
        },
        # The text of an error may have been left out, or masked further.
        identity=(
            *("row_time", "message_utc", "message_type", "message_code", "execution_path"),
            "CASE WHEN message_type = 70 THEN last_number(message) END",
        ),
        messages={"message": "message_type IN (110, 120)"},
    ),
    Feed(
        "component_phase",
        {
            "phase_stats_id": "BIGINT",
            **_texts("execution_path", "component", "phase"),
            **dict.fromkeys(("start_utc", "end_utc"), "TIMESTAMP"),
        },
        identity=("row_time", "execution_path", "component", "phase", "start_utc", "end_utc"),
    ),
    Feed(
        "buffer",
        {
            **dict.fromkeys(("data_stats_id", "rows_sent"), "BIGINT"),
            **_texts("execution_path", "dataflow_path"),
            "created_utc": "TIMESTAMP",
        },
        identity=("row_time", "execution_path", "dataflow_path", "created_utc", "rows_sent"),
    ),
    # A parameter can be set until its execution starts.
    Feed(
        "parameter",
        {"object_type": "INTEGER", **_texts("parameter", "item")},
        identity=("row_time", "object_type", "parameter"),
        replaces="true",
        messages={"item": "false"},
    ),
)

# What users lose at a lower logging level, in the order of logged_detail.sql.
_COSTS = (
    "No tasks or child packages are logged. Run the packages at logging level Basic.",
    "No rows written are logged, so nothing can say whether more rows explain a delay. "
    "Logging levels Basic and Verbose log them; Performance does not.",
    "No component phases are logged, so a delay cannot be traced to a component. "
    "Use logging level Performance or Verbose, only for packages under study.",
    "No rows read are logged. Use logging level Verbose, only for packages under study.",
)


class SsisDb(Source):
    links: ClassVar = Links(detail=3, logs_packages=True, omits_parents=True)
    feeds: ClassVar = _FEEDS
    shape_sql: ClassVar = tuple(
        f"sources/ssisdb/{name}" for name in ("children", "callers", "details", "shape")
    )
    row_weight: ClassVar = 4
    read_settings: ClassVar = ("schema_name",)
    filter_settings: ClassVar = ("folders",)

    schema_name: Text = pydantic.Field(default="catalog", alias="schema")
    # With no zone, the wall clock is that of the logged offsets.
    timezone: Zones = pydantic.Field(default_factory=dict)
    item: Texts = ()
    # All executions are read, because the catalog purges them; these are the ones that become facts.
    folders: Texts = ()

    @property
    def site_patterns(self) -> tuple[str, ...]:
        return self.folders

    @property
    def item_names(self) -> tuple[str, ...]:
        """Expressions and Agent steps write a parameter as $Package::Name."""
        return tuple(name.rpartition("::")[2] for name in self.item)

    @property
    def zones(self) -> Mapping[date, str]:
        return self.timezone or UTC_ZONES

    @property
    def row_zones(self) -> Mapping[date, str]:
        return UTC_ZONES

    def stored_zones(self, session: Session) -> Mapping[date, str]:
        """With no timezone, the offset of the latest batch."""
        started = (batches.c.Source == self.name, batches.c.StartTime.is_not(None))
        latest = sa.select(*batches.c["StartTime", "StartTimeUtc"]).where(*started)
        if self.timezone or not (
            found := session.rows(latest.order_by(batches.c.FirstSeenUtc.desc()).limit(1))
        ):
            return self.zones
        local, utc = found[0]
        return {date.min: f"{local.replace(tzinfo=timezone(local - utc)):%z}"}

    @contextmanager
    def reader(self) -> Iterator[Reader]:
        from etl_audit.sources.ssisdb_reader import CatalogReader

        with self.database() as db:
            reader = CatalogReader(db, self.schema_name, self.timezone, self.since_time, self.item_names)
            reader.require_sight(self.name)
            yield reader

    def define_clock(self, workspace: Workspace, window: Window) -> None:
        changes = [] if self.timezone else workspace.run("sources/ssisdb/offsets").fetchall()
        if len(changes) > MAX_OFFSET_CHANGES:
            raise ConfigError(
                "The catalog's times keep changing their offset, as with workers in several time zones. "
                "Give the source a timezone to show them in."
            )
        if changes:
            periods = [Period(utc, timedelta(minutes=minutes)) for utc, minutes in changes]
            workspace.db.execute(Clock(periods).macros())
        else:
            super().define_clock(workspace, window)

    def shape(self, workspace: Workspace, window: Window) -> None:
        included, excluded = name_filters(self.folders)
        workspace.set(included_sites=included, excluded_sites=excluded)
        workspace.set(item_names=[name.lower() for name in self.item_names])
        workspace.run("sources/ssis/macros")
        workspace.run("sources/ssis/causes")
        if workspace.run("sources/ssisdb/packages").fetchall()[0][0]:
            workspace.run("sources/ssisdb/reused")
        super().shape(workspace, window)

    @classmethod
    def discover(cls, db: SourceDatabase) -> Iterator[Proposal]:
        from etl_audit.sources.ssisdb_reader import varying_parameters

        names = {(schema, name.lower()) for schema, name in db.table_names}
        for schema, name in sorted(names):
            # The tables behind the views, in the schema internal, have the same names.
            if (
                name == "executions"
                and (schema, "executable_statistics") in names
                and schema.lower() != "internal"
            ):
                settings = {} if schema.lower() == "catalog" else {"schema": schema}
                item = guess_item(list(varying_parameters(db, schema)))
                yield Proposal("ssisdb", settings | ({"item": item} if item else {}))

    def item_values(self, executions: list[str]) -> dict[str, int]:
        from etl_audit.sources.ssisdb_reader import varying_parameters

        with self.database() as db:
            return varying_parameters(db, self.schema_name, executions)

    def item_advice(self, executions: list[str]) -> str:
        if not executions:
            return "The catalog logs no parameters of a child. A run_log table that holds them would tell them apart."
        if not (names := list(self.item_values(executions))):
            return (
                "No parameter that this login can read tells them apart. Pass it one, and name that as item."
            )
        # The one with the most values may well be a run's number.
        chosen = [*self.item, guess_item(names) or names[0]]
        setting = f"[{', '.join(chosen)}]" if self.item else chosen[0]
        return f"These parameters vary: {', '.join(names[:10])}. Name the one that it works on, as in item: {setting}."

    def inspect(self, workspace: Workspace) -> Iterator[Remark]:
        from etl_audit.sources.ssisdb_reader import CatalogReader

        with self.database() as db:
            reader = CatalogReader(db, self.schema_name, self.timezone, None)
            if hidden := reader.hidden_rows():
                yield hidden
        for view in reader.unreadable:
            yield Remark(f"{view} cannot be read, so loads do without it. Grant this login SELECT on it.")
        known = {name for (name,) in workspace.run("sources/ssisdb/places").fetchall()}
        for pattern in (pattern.removeprefix("!") for pattern in self.folders):
            if known and not any(is_matched(name, [pattern]) for name in known):
                yield Remark(
                    f"{pattern}, in folders, matches no folder or environment.{suggestion(pattern, known)}"
                )
        any_ended, *logged = workspace.run("sources/ssisdb/logged_detail").fetchall()[0]
        for is_logged, cost in zip(logged, _COSTS, strict=True):
            if any_ended and not is_logged:
                yield Remark(cost)
