"""Which series lie around a run, by the run tree."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from etl_audit.analyze.runs import Level, Run, by_key, grouped, runs_with
from etl_audit.analyze.tree.design import chain_from
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.answers import task_roles


class Nesting:
    """Reads the surroundings of many runs at once. A second record of a run counts as lying around it."""

    def __init__(self, session: Session, runs: Sequence[Run]) -> None:
        roles = session.rows(sa.select(task_roles))
        # The series of tasks that only wait for child packages.
        self.callers = {row.SeriesKey for row in roles if row.TaskRole == "caller"}
        self._container = {row.SeriesKey: row.ContainerSeriesKey for row in roles}

        inner_batches = (run.key for run in runs if run.level is Level.BATCH and run.top_key != run.key)
        tops = runs_with(
            session, Level.PACKAGE, "batch_key", inner_batches, Level.PACKAGE.c.ParentRunKey.is_(None)
        )
        self._outermost = grouped(tops, "batch_key")
        self._packages: dict[int | None, Run] = {}
        found = [*runs, *tops]
        while found:
            named = {key for run in found for key in (run.package_run_key, run.parent_key, run.same_as)}
            found = runs_with(session, Level.PACKAGE, "key", named - self._packages.keys())
            self._packages |= {run.key: run for run in found}
        copies = runs_with(session, Level.PACKAGE, "same_as", self._packages)
        self._copies = grouped(copies, "same_as")
        keys = (
            key for run in (*runs, *self._packages.values(), *copies) for key in (run.batch_key, run.top_key)
        )
        self.batches = by_key(session, Level.BATCH, keys)

    def around(self, run: Run) -> set[int]:
        if run.level is Level.BATCH and (own := self._outermost[run.key]):
            return set.intersection(*map(self.around, own)) - {run.series}
        chain = [run, *self._above(run)]
        batches = (self.batches.get(key or 0) for each in chain for key in (each.batch_key, each.top_key))
        series = {each.series for each in (*chain, *filter(None, batches))}
        return (series | set(chain_from(run.series, self._container))) - {run.series}

    def package_of(self, run: Run) -> Run | None:
        return self._packages.get(run.package_run_key)

    def other_logs(self, run: Run) -> list[str]:
        """The sources that also record its package run."""
        main = run.same_as or run.package_run_key
        records = filter(None, (self._packages.get(main), *self._copies[main]))
        return sorted({each.source for each in records} - {run.source})

    def _above(self, run: Run) -> Iterator[Run]:
        package, seen = self.package_of(run), set()
        while package and package.key not in seen:
            seen.add(package.key)
            yield from (package, *self._copies[package.key])
            package = self._packages.get(self._packages.get(package.same_as, package).parent_key)
