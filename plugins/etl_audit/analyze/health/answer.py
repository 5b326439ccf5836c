"""What ``health`` says of each ``kind: tables`` source, in words and as data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import sqlalchemy as sa

from etl_audit.analyze import words
from etl_audit.analyze.health.figures import (
    LEAST_DAYS,
    MOST_LISTED,
    Figures,
    Growth,
    SlowerStatement,
    StaleStatistics,
    UnusedIndex,
)
from etl_audit.analyze.stats.grid import date_of
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.health import snapshots

_STATEMENT_SHOWN = 160


@dataclass(frozen=True)
class Health:
    source: str
    load_date: date
    snapshots: int
    growth: list[Growth]
    unused_indexes: list[UnusedIndex]
    stale_statistics: list[StaleStatistics]
    slower_statements: list[SlowerStatement]
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        lists = ("growth", "unused_indexes", "stale_statistics", "slower_statements")
        return vars(self) | {name: [each._asdict() for each in getattr(self, name)] for name in lists}

    def lines(self) -> Iterator[str]:
        yield f"{self.source}, as of {self.load_date}, from {words.counted(self.snapshots, 'snapshot')}."
        is_young = self.snapshots <= LEAST_DAYS
        nothing = f"too early to say, before {LEAST_DAYS + 1} snapshots" if is_young else "none"
        yield from _section("Growing fastest", list(map(_growth, self.growth)), nothing)
        yield from _section(
            "Indexes that are written and never read", list(map(_unused, self.unused_indexes)), nothing
        )
        yield from _section(
            "Stale statistics on tables that are written", list(map(_stale, self.stale_statistics)), nothing
        )
        yield from _section("Statements that got slower", list(map(_slower, self.slower_statements)), nothing)
        yield from self.notes


def health_of(session: Session, source: str) -> Health | None:
    """None before its first snapshot."""
    taken = session.rows(
        sa.select(snapshots).where(snapshots.c.Source == source).order_by(snapshots.c.Datekey)
    )
    if not taken:
        return None
    figures = Figures(session, source, taken[-1].Datekey, taken[-1].TakenUtc)
    return Health(
        source,
        date_of(taken[-1].Datekey),
        len(taken),
        figures.growth()[:MOST_LISTED],
        figures.unused_indexes(),
        figures.stale_statistics(),
        figures.slower_statements(),
        (taken[-1].Lacks or "").splitlines(),
    )


def _section(heading: str, lines: Sequence[str], nothing: str) -> Iterator[str]:
    yield f"{heading}:" if lines else f"{heading}: {nothing}."
    yield from (f"  {line}" for line in lines[:MOST_LISTED])
    if len(lines) > MOST_LISTED:
        yield f"  And {len(lines) - MOST_LISTED:,} more, which --json lists."


def _size(total: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if total < 1000:
            return f"{total:.3g} {unit}" if total < 100 else f"{total:.0f} {unit}"
        total /= 1024
    return f"{total:,.1f} TB"


def _growth(each: Growth) -> str:
    return (
        f"{each.table} has {_size(each.bytes)} and gains {_size(each.bytes_per_day * words.MONTH_DAYS)} a month. "
        f"Forecast for six months from now: {_size(each.bytes_in_six_months)}."
    )


def _unused(each: UnusedIndex) -> str:
    use = f"{each.writes:,} writes and no read in {each.days} snapshots"
    return f"{each.index_name} on {each.table}, {_size(each.bytes)}: {use}."


def _stale(each: StaleStatistics) -> str:
    since = (
        f"since its statistics of {each.statistics_utc:%Y-%m-%d}"
        if each.statistics_utc
        else "and no statistics"
    )
    return f"{each.table} has {each.rows:,} rows, with {each.rows_changed:,} changes {since}."


def _slower(each: SlowerStatement) -> str:
    def seconds(value: float) -> str:
        return words.duration(value) if value >= 10 else f"{value:.2g} s"

    plan = ", with another plan" if each.has_new_plan else ""
    text = words.short_error(each.statement, _STATEMENT_SHOWN)
    return f"{seconds(each.after_sec)} a run since {each.since}, against {seconds(each.before_sec)} before{plan}: {text}"
