"""Proposes settings for each table of runs in a database, or says what it lacks."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.errors import AuditError, TransientError
from etl_audit.sources.base import Proposal
from etl_audit.sources.custom_tables import candidate_tables, guess_item, short_name, spelt_columns
from etl_audit.sources.run_log_settings import DWLOG_COLUMNS, Columns
from etl_audit.sources.run_tables import roles
from etl_audit.sources.run_tables.lookups import name_keys, package_lookup
from etl_audit.sources.run_tables.outcomes import error_column, hides_errors, outcome_of
from etl_audit.sources.run_tables.sample import TableSample, matching, plain

_ETL_TABLE = f".*({roles.WORK}|run|exec|load|lineage|command).*"
_LOG_TABLE = (
    ".*((?<!cata)(?<!dia)(?<!back)log(?!in|on|ist|ic|y)|audit|histor|track|instance|proto[ck]ol|journal).*"
)


def run_tables(db: SourceDatabase) -> Iterator[Proposal]:
    """Rows are read only from tables that are named like a log, or whose columns are."""
    for log in candidate_tables(db, ""):
        names = spelt_columns(log)
        has_run_columns = all(
            matching(names, *each) for each in (roles.PACKAGE_NAMES, [roles.START], [roles.END])
        )
        if has_run_columns or matching([log.label], _ETL_TABLE, _LOG_TABLE):
            try:
                yield from filter(None, [_Guess(db, log).proposal()])
            except TransientError:
                raise
            except AuditError as error:
                yield _near_miss(log, str(error))
            except (ValueError, TypeError, pa.ArrowException):  # their words could quote a user's data
                yield _near_miss(
                    log, "Its values are of types that init cannot judge. Name its columns yourself."
                )


def _near_miss(log: Table, lacks: str) -> Proposal:
    return Proposal(log.label, {"table": log.label}, lacks=lacks)


class _Guess:
    def __init__(self, db: SourceDatabase, log: Table) -> None:
        self.db, self.log, self.sample = db, log, TableSample.of(db, log)
        self.columns = roles.span_columns(self.sample)
        self.settings: dict[str, Any] = {"table": log.label}
        self.doubts: list[str] = []

    @property
    def spare(self) -> list[str]:
        return [name for name in self.sample.rows.columns if name not in self.columns.values()]

    @property
    def spare_texts(self) -> list[str]:
        return [name for name in self.spare if name in self.sample.texts]

    def proposal(self) -> Proposal | None:
        sample, columns = self.sample, self.columns
        if not columns:
            return self._without_times()
        if roles.lasts_days(sample, columns):
            span = " to ".join(columns.values())
            lacks = f"From {span} is about a day or more. If other columns time the run, add it with those."
            return _near_miss(self.log, lacks) if matching(sample.texts, *roles.PACKAGE_NAMES) else None
        if len(columns) == 1:
            return self._without_end()
        time, end = columns.values()
        if own_id := roles.id_column(sample):
            columns |= {"id": own_id, **_given(parent=roles.parent_column(sample, own_id))}
        columns |= roles.count_columns(sample) | _given(error=error_column(sample))
        outcome = outcome_of(self.db, sample, self.spare, end)
        if outcome and (error := columns.get("error")) and hides_errors(sample, outcome, error):
            self.doubts.append(
                f"{outcome.column} never shows a failure, so a run fails if it has text in {error}."
            )
            outcome = None
        if outcome:
            columns["status"] = outcome.column
            self.doubts += outcome.doubts
        if lacks_package := self._find_package():
            return _near_miss(self.log, lacks_package)
        columns |= roles.task_columns(sample, self.spare)
        append_only = roles.has_rows_for_starts(sample, time, end)
        # By its values, what tells a start's row from an end's would pass for the item.
        if columns["package"] in sample.rows and not append_only:
            columns |= _given(item=roles.item_column(sample, columns["package"], time, self.spare))
        else:
            columns |= _given(item=guess_item(self.spare_texts))
        self._describe_times(time)
        self.settings |= _given(append_only=append_only)
        if re.match("(?i)fact", short_name(self.log.label)):
            self.doubts.append(
                f"{self.log.label} is named like a fact table. Remove it if its rows are no ETL runs."
            )
        own = {
            role: columns[role]
            for role in Columns.model_fields
            if role in columns and columns[role].lower() != DWLOG_COLUMNS.get(role, "").lower()
        }
        self.settings |= _given(columns=own, statuses=outcome and outcome.statuses)
        return Proposal(short_name(self.log.label).lower(), self.settings, tuple(self.doubts))

    def _without_times(self) -> Proposal | None:
        """Times of day, numbers or a locale's text. A control table's LastStart is a proper time, and no history."""
        others = [name for name in spelt_columns(self.log) if name not in self.sample.times]
        starts = matching(others, roles.START)
        if not (starts and matching(others, *roles.PACKAGE_NAMES) and len(self.sample.rows)):
            return None
        return _near_miss(
            self.log, f"{starts[0]} holds no date with a time. Convert it, or add its date, in a query."
        )

    def _without_end(self) -> Proposal | None:
        names = matching(self.sample.texts, *roles.PACKAGE_NAMES)
        if not names or not matching([short_name(self.log.label)], _LOG_TABLE, ".*(run|exec).*"):
            return None
        time, steps = self.columns["start"], matching(self.spare, f"(job)?{roles.TASK}|(job)?step(number|no)")
        advice = (
            f"If each row marks a step, add it as a log of steps, with columns: {{job: {names[0]}, step: {steps[0]}, "
            f"time: {time}}}."
            if steps
            else "If a start and its end are two rows, pair them in a query."
        )
        return _near_miss(self.log, f"It has the time {time}, but no end or duration. {advice}")

    def _find_package(self) -> str | None:
        """Says what is lacking, if no column will do."""
        texts = self.spare_texts
        named = matching(texts, *roles.PACKAGE_NAMES)
        # A PackageId in text is a GUID more often than a name.
        named = [
            name for name in named if not self.sample.values(name).str.fullmatch(r"[\da-fA-F{}-]{32,}").any()
        ]
        if not named and (lookup := package_lookup(self.db, self.log)):
            alias = f"Looked_up_{lookup.name}" if self.log.has(lookup.name) else lookup.name
            self.settings = {"query": lookup.query(self.db, self.log, alias)}
            self.columns["package"] = alias
            return None
        if not named and (owner := self._owner()):
            return f"Its rows look like the tasks of other runs. To add them, write a query that joins on {owner}."
        is_about_runs = "status" in self.columns or matching([short_name(self.log.label)], _ETL_TABLE)
        if not named and is_about_runs:
            named = list(filter(None, [guess_item(texts)])) or matching(texts, roles.TASK, "name")
        if not named and not name_keys(self.log) and (guessed := roles.recurring_names(self.sample, texts)):
            if not is_about_runs:
                return f"Nothing says that its rows are runs. If they are, add it with package: {guessed[0]}."
            named = guessed
            self.doubts.append(f"{named[0]} is taken for the name of what ran, by its values.")
        if named:
            self.columns["package"] = named[0]
            return None
        if keys := [key for key in name_keys(self.log) if key in self.spare]:
            return f"No readable table has one name for each {keys[0]}. Grant SELECT on it, or join it in a query."
        return "No column names what ran. Add it with a query that selects a name."

    def _owner(self) -> str | None:
        """In a table of tasks, the column that points at the package's run."""
        if not re.search("task|step", plain(short_name(self.log.label))):
            return None
        return next(iter(matching(self.spare, "(?!task|step).*(log|run|execution|instance)(id|key)")), None)

    def _describe_times(self, time: str) -> None:
        times = {role: self.columns[role] for role in ("start", "end") if role in self.columns}
        if not all(matching([name], roles.START, roles.END) for name in times.values()):
            self.doubts.append(
                f"A run is taken to {' and '.join(f'{role} at {name}' for role, name in times.items())}."
            )
        if (duration := self.columns.get("duration")) and duration in self.sample.numbers:
            if roles.is_agents_duration(self.sample, duration):
                self.settings["duration_unit"] = "hhmmss"
                self.doubts.append(
                    f"{duration} is taken for hhmmss, as SQL Server Agent writes it. Confirm duration_unit."
                )
            elif not (unit := roles.duration_unit(duration)):
                self.doubts.append(f"{duration} is taken for seconds. If it is not, set duration_unit.")
            elif unit != "seconds":
                self.settings["duration_unit"] = unit
        if self.sample.offsets.get(time) is False:
            self._judge_zero_offsets(time)
        elif all("utc" in plain(name) for name in times.values()):
            self.settings["timezone"] = "UTC"

    def _judge_zero_offsets(self, start: str) -> None:
        """GETDATE() in a datetimeoffset column is labelled +00:00. A plain column with the same reading shows that."""
        rows = self.sample.rows
        local = (
            name
            for name in self.sample.times
            if name not in self.sample.offsets and "utc" not in plain(name) and len(self.sample.values(name))
        )
        if twin := next((name for name in local if (rows[name] == rows[start]).any()), None):
            self.settings["ignore_offsets"] = True
            self.doubts.append(
                f"{start} is labelled +00:00, but reads like the local {twin}, so ignore_offsets is set."
            )
        elif self.db.dialect != "postgresql":  # which knows the writer's zone
            self.doubts.append(f"{start} is read as UTC. If it holds local times, set ignore_offsets: true.")


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value}
