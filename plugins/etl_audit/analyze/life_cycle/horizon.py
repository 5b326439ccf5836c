"""What the last analysis saw of each source, which tells news from history."""

import zlib
from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa

from etl_audit.analyze.findings.finding import Finding
from etl_audit.analyze.stats.grid import datekey_of, day_of, to_day
from etl_audit.config import Config
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.alerts import horizons
from etl_audit.warehouse.tables.loading import derivations, fact_changes, loads
from etl_audit.warehouse.tables.star import package_runs

# Raise this when a release judges the same facts otherwise: the next analysis then finds everything anew.
RULES_VERSION = 3
# Of what a first load or a backfill brings, only this many days are news.
_RECENT_DAYS = 2
# What was over this long before the last analysis is no news, however late it comes to light.
_LATE_DAYS = 14
# Work that has not been seen for so long, while its log went on, is retired.
RETIRED_DAYS = 35
# A load date can be the day before its UTC date, and a run can count for the night before its load date.
_EARLIER_DATE_DAYS = 2


class Horizon:
    """``is_rewritten`` says that the past may have changed, by a backfill, a setting, a source or a release.

    ``changed_from`` is the first day whose runs may have changed, or None.
    """

    def __init__(self, session: Session, config: Config, now: datetime) -> None:
        self._session, self.now, self._today = session, now, to_day(now.date())
        self._before = {row.Source: row for row in session.rows(sa.select(horizons))}
        runs = package_runs.c
        # A wrong clock must not make all else look old.
        newest = sa.select(runs.Source, sa.func.max(runs.LoadDatekey)).where(
            runs.LoadDatekey <= datekey_of(self._today + 2)
        )
        self._newest = {source: day_of(key) for source, key in session.rows(newest.group_by(runs.Source))}
        brought = sa.select(loads.c.Source, sa.func.max(loads.c.LoadNumber))
        brought = brought.where(loads.c.Command == "backfill", loads.c.RowsAdded > 0).group_by(loads.c.Source)
        backfills = dict(map(tuple, session.rows(brought)))
        self._histories = {
            source: f"{_settings(config, source)} {digest} {backfills.get(source)}"
            for source, digest in session.rows(sa.select(*derivations.c["Source", "Digest"]))
        }
        self.is_rewritten = self._histories != {source: row.History for source, row in self._before.items()}
        changed = session.value(sa.select(sa.func.min(fact_changes.c.FromUtc)))
        self.changed_from: int | None = changed and max(to_day(changed.date()) - _EARLIER_DATE_DAYS, 0)
        if self.is_rewritten or not self._before:
            self.changed_from = 0
        self._backfilled = {
            source
            for source, history in self._histories.items()
            if source in self._before and self._before[source].History.split()[-1] != history.split()[-1]
        }

    def open_since(self, stored: Sequence[Finding]) -> int:
        """The first day of anything that may have gone on or ended since, even if no earlier run has changed."""
        if self.is_rewritten or not self._before:
            return 0
        unresolved = (each for each in stored if not each.is_resolved)
        passing = [each.Datekey for each in unresolved if each.Kind in ("spike", "volume", "dropped")]
        newest_seen = max(row.LastDatekey for row in self._before.values())
        return day_of(min([newest_seen, *passing])) - 1

    def is_retired(self, finding: Finding) -> bool:
        return day_of(finding.LastDatekey) < self._newest.get(finding.Source, 0) - RETIRED_DAYS

    def is_news(self, finding: Finding) -> bool:
        """Of one that was not known before."""
        first, last = day_of(finding.Datekey), day_of(finding.LastDatekey)
        if first >= self._today - _RECENT_DAYS:
            return True
        is_open_critical = finding.Severity == "critical" and not finding.is_resolved
        is_pressing = is_open_critical and last >= self._today - _RECENT_DAYS
        if finding.Source not in self._before:
            return is_pressing
        seen = day_of(self._before[finding.Source].LastDatekey)
        if finding.Source in self._backfilled:
            # A backfill must not hide the nights that have passed since the last analysis.
            return is_pressing or (first >= seen and last >= self._today - _LATE_DAYS)
        return not finding.is_resolved or last >= seen - (0 if self.is_rewritten else _LATE_DAYS)

    def store(self) -> None:
        if self.changed_from is not None:
            self._session.delete(fact_changes)
        rows = {
            source: (history, datekey_of(self._newest.get(source, self._today)))
            for source, history in self._histories.items()
        }
        if rows != {source: (row.History, row.LastDatekey) for source, row in self._before.items()}:
            self._session.delete(horizons)
            for source, (history, datekey) in rows.items():
                self._session.insert(horizons, Source=source, History=history, LastDatekey=datekey)


def _settings(config: Config, name: str) -> int:
    """Those that change findings, and no fact."""
    source = config.sources.get(name)
    own = source and (source.holidays, [batch.notice for batch in source.batches])
    return zlib.crc32(repr((RULES_VERSION, config.holidays, config.notice, own)).encode())
