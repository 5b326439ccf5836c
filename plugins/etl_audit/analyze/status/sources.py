"""Per source: its last load, its newest row, the rows known to be lost, and what is passed over."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze.runs import last_reads
from etl_audit.analyze.stats.grid import datekey_of, to_day
from etl_audit.config import Config
from etl_audit.warehouse.history import last_taken, sources_with_rows
from etl_audit.warehouse.passed_over import in_short, last_passed_over, read_passed_over
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables import loading
from etl_audit.warehouse.tables.alerts import horizons
from etl_audit.warehouse.tables.star import package_runs
from etl_audit.warehouse.unread import Span, unread_of

_GAPS_SHOWN = 3
# The slack covers a slow load, and a schedule in local time.
_STALE, _SLACK = timedelta(hours=26), timedelta(hours=2)
# A package that stays encrypted must not keep its source marked for good.
_PASSED_OVER_NEWS = timedelta(days=2)
_OUTCOMES = {"Running": "has not ended: it still runs, or was stopped", "Interrupted": "was interrupted"}


@dataclass(frozen=True)
class Gap:
    """Rows between these two times, on the log's own clock, were gone before a load could read them."""

    after: datetime | None
    before: datetime | None
    reason: str


@dataclass(frozen=True)
class SourceStatus:
    """``outcome`` is that of ``aud.Loads``, and None for a source that was never loaded.

    It is the last load's, since a backfill of old dates says nothing of last night, unless a later backfill failed.
    """

    source: str
    is_configured: bool = True
    command: str | None = None
    outcome: str | None = None
    error: str | None = None
    last_load_utc: datetime | None = None
    last_success_utc: datetime | None = None
    newest_row_utc: datetime | None = None
    gaps: list[Gap] = field(default_factory=list)
    unread: list[Span] = field(default_factory=list)  # between times that were read, on the wall clock
    passed_over: list[str] = field(default_factory=list)
    is_stale: bool = False
    unanalyzed_dates: int = 0  # load dates since the last analysis, if there are too many
    fault: str | None = None  # a mistake in its settings
    needs_attention: bool = True

    def lines(self) -> list[str]:
        """A sentence, then one for each thing that needs a look."""
        if self.fault:
            return ["its settings are wrong, so it is neither loaded nor judged.", self.fault]
        first = "never loaded. Run etl-audit load."
        remarks: list[str] = []
        if self.outcome:
            how = _OUTCOMES.get(self.outcome, self.outcome.lower())
            newest = (
                f"newest row {_minute(self.newest_row_utc)} UTC" if self.newest_row_utc else "no rows yet"
            )
            first = f"the {self.command} of {_minute(self.last_load_utc)} UTC {how}; {newest}."
            remarks += filter(None, [self.error])
            if self.outcome != "Succeeded" and self.last_success_utc:
                remarks.append(f"Last read in full at {_minute(self.last_success_utc)} UTC.")
        if self.is_stale:
            remarks.append("The schedule has called for a load since then. Run etl-audit load.")
        if self.unanalyzed_dates:
            remarks.append(
                f"Its last {self.unanalyzed_dates:,} load dates have not been analyzed. Run etl-audit analyze."
            )
        if not self.is_configured:
            remarks.append("It is no longer in the configuration. Its history stays until etl-audit forget.")
        for gap in self.gaps[-_GAPS_SHOWN:]:
            bounds = (("after", gap.after), ("before", gap.before))
            when = " and".join(f" {word} {_minute(time)}" for word, time in bounds if time)
            remarks.append(f"Rows were lost{when}: {gap.reason.rstrip('.')}.")
        if len(self.gaps) > _GAPS_SHOWN:
            remarks.append(f"aud.Gaps has {len(self.gaps) - _GAPS_SHOWN:,} earlier.")
        for start, end in self.unread[-_GAPS_SHOWN:]:
            remarks.append(
                f"Not read from {_minute(start)} to {_minute(end)}: etl-audit backfill reads that."
            )
        return [first, *remarks, *in_short(self.passed_over)]


def _minute(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def source_statuses(config: Config, session: Session, now: datetime) -> list[SourceStatus]:
    """The configured sources in their order, then those that only the warehouse still has."""
    attempts, gaps = _last_attempts(session), loading.gaps.c
    newest = {row.Source: row.NewestUtc for row in session.rows(sa.select(loading.derivations))}
    newest |= last_taken(session)
    lost = session.rows(sa.select(loading.gaps).order_by(gaps.FoundUtc, gaps.BeforeTime))
    reads, unanalyzed = last_reads(session), _unanalyzed_dates(session, now)
    statuses = []
    for name in dict.fromkeys([*config.source_names, *sorted(sources_with_rows(session))]):
        load, passed_over = attempts.get(name), read_passed_over(session, name)
        is_stale = (
            name in config.sound_names and name in reads and _is_stale(config.schedule, reads[name], now)
        )
        has_loaded = load and load.Outcome == "Succeeded"
        has_new_gap = (last_passed_over(session, name) or datetime.min) > now - _PASSED_OVER_NEWS
        statuses.append(
            SourceStatus(
                name,
                name in config.source_names,
                command=load and load.Command,
                outcome=load and load.Outcome,
                error=load and load.Error,
                last_load_utc=load and load.StartedUtc,
                last_success_utc=reads.get(name),
                newest_row_utc=newest.get(name),
                gaps=[Gap(gap.AfterTime, gap.BeforeTime, gap.Reason) for gap in lost if gap.Source == name],
                unread=unread_of(session, name).holes,
                passed_over=passed_over,
                is_stale=is_stale,
                unanalyzed_dates=unanalyzed.get(name, 0),
                fault=config.faults.get(name),
                needs_attention=name in config.faults
                or (
                    name in config.sound_names
                    and (not has_loaded or is_stale or has_new_gap or name in unanalyzed)
                ),
            )
        )
    return statuses


def _unanalyzed_dates(session: Session, now: datetime) -> dict[str, int]:
    """Where ``analyze`` has stopped running, an empty load would pass. One date is left for between load and analysis."""
    runs, found = package_runs.c, {}
    for source, analyzed in session.rows(sa.select(*horizons.c["Source", "LastDatekey"])):
        later = runs.LoadDatekey > analyzed, runs.LoadDatekey <= datekey_of(to_day(now.date()) + 1)
        query = sa.select(sa.func.count(runs.LoadDatekey.distinct())).where(runs.Source == source, *later)
        if (dates := session.value(query)) > 1:
            found[source] = dates
    return found


def _last_attempts(session: Session) -> dict[str, Any]:
    loads, kinds = loading.loads, loading.loads.c["Source", "Command"]
    last = sa.select(*kinds, sa.func.max(loads.c.LoadNumber).label("number")).group_by(*kinds).subquery()
    joined = loads.join(last, (last.c.Source == loads.c.Source) & (last.c.number == loads.c.LoadNumber))
    rows = session.rows(sa.select(loads).select_from(joined))
    return {
        row.Source: row
        for row in sorted(
            rows, key=lambda row: (row.Command == "load" or row.Outcome != "Succeeded", row.LoadNumber)
        )
    }


def _is_stale(schedule: str, read: datetime, now: datetime) -> bool:
    """Not within a day, as loads may be started in some other way than by that schedule."""
    if now - read < _STALE:
        return False
    from croniter import croniter

    return (
        not croniter.is_valid(schedule) or croniter(schedule, read + _SLACK).get_next(datetime) < now - _SLACK
    )
