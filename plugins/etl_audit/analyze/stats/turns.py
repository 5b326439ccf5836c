"""What each run is to its night, where a series has several on one date. See include/sql/analyze/turns.sql."""

from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.analyze.stats.grid import DAY_SEC, Flags, Ints, numbered
from etl_audit.db.workspace import Workspace

Arrays = dict[str, Any]

# A start this far from its series' usual time of day has slipped over the start of the load date.
_SLIPPED_SEC = 21 * 3600
_DAY_BITS = 32
# An evening start this long before the usual one is not the coming night's.
_EARLY_SEC = 4 * 3600


class Role(IntEnum):
    FIRST = 0
    RESTART = 1  # after attempts that all stopped
    RERUN = 2  # after the night's first success
    ONE_OF_MANY = 3  # of a job that runs all day, or of a total
    TOTAL = 4


def with_turns(runs: Arrays, keeps_restarts: bool) -> tuple[Arrays, Ints]:
    """The runs with their roles and nights, then the totals. And for each entry the place of its total, or -1.

    A restarted batch does only the rest of its work, so its time says nothing. A restarted package does all.
    """
    runs = runs | {"role": np.full(len(runs["key"]), Role.FIRST, np.int8)}
    series, total_of = numbered(runs["series"]), np.full(len(runs["key"]), -1)
    runs["day"] = runs["day"] - _is_evening_rerun(series, runs)
    cell = series << _DAY_BITS | runs["day"]
    is_open = _is_repeated(cell) | _may_have_slipped(series, runs)
    # The SQL would say the same of these, at ten times the cost, and they can be millions.
    all_day = _runs_all_day(np.flatnonzero(is_open), series, cell, runs)
    runs["role"][all_day], is_open[all_day] = Role.ONE_OF_MANY, False
    open_cases = np.flatnonzero(is_open)
    if not len(open_cases):
        return runs, total_of

    days = _days_with_success(series, cell, runs)[series[open_cases]]
    del cell
    columns = {name: pa.array(values[open_cases], from_pandas=True) for name, values in runs.items()}
    with Workspace() as work:
        work.put("run", pa.table(columns | {"position": open_cases, "days": days}))
        work.run("analyze/turns", slipped=_SLIPPED_SEC, keeps_restarts=keeps_restarts)
        judged, totals = work.get("judged"), work.get("total")
    positions = judged["position"].to_numpy()
    for name in ("day", "role", "clean"):
        runs[name][positions] = judged[name].to_numpy()
    total_of[positions] = judged["total"].fill_null(-1 - len(series)).to_numpy() + len(series)
    if not totals.num_rows:
        return runs, total_of
    shared = runs.keys() & totals.column_names
    entries = {
        name: np.append(runs[name], totals[name].to_numpy().astype(runs[name].dtype)) for name in shared
    }
    return entries, np.append(total_of, np.full(totals.num_rows, -1))


def _days_with_success(series: Ints, cell: Ints, runs: Arrays) -> Ints:
    """By series."""
    successes = np.sort(cell[runs["outcome"] > 0])
    one_a_day = successes[np.diff(successes, prepend=-1) > 0]
    return np.bincount(one_a_day >> _DAY_BITS, minlength=series.max() + 1)


def _runs_all_day(among: Ints, series: Ints, cell: Ints, runs: Arrays) -> Ints:
    """Those runs whose series, on most days, succeeds over half the day or more, each time in a batch of its own."""
    good = among[runs["outcome"][among] > 0]
    if not len(good):
        return among[:0]
    cells = pa.array(cell[good]).dictionary_encode()
    place = cells.indices.to_numpy()
    earliest, latest = _extremes(place, runs["started"][good])
    shares_a_batch = np.bincount(place, _is_repeated(runs["top"][good] ^ runs["series"][good])) > 0
    long_days = cells.dictionary.to_numpy()[(latest - earliest >= DAY_SEC / 2) & ~shares_a_batch] >> _DAY_BITS
    days = _days_with_success(series, cell, runs)
    is_all_day = 2 * np.bincount(long_days, minlength=len(days)) > days
    return np.asarray(among[is_all_day[series[among]]])


def _extremes(group: Ints, values: Ints) -> tuple[Ints, Ints]:
    """The least and the greatest value of each group."""
    least, greatest = (np.full(group.max(initial=0) + 1, bound) for bound in (2**62, -(2**62)))
    np.minimum.at(least, group, values)
    np.maximum.at(greatest, group, values)
    return least, greatest


def _is_evening_rerun(series: Ints, runs: Arrays) -> Flags:
    """Work that runs after midnight, started once in the evening, is the last night's restart or rerun.

    Its load date is the next, whose own run would then pass for a rerun and go unjudged.
    """
    time_of_day = runs["started"] - runs["day"] * DAY_SEC
    is_rerun, evening = np.zeros(len(series), bool), np.flatnonzero(time_of_day < 0)
    cells = series[evening] << _DAY_BITS | runs["day"][evening]
    lone = evening[~np.isin(cells - 1, cells) & ~np.isin(cells + 1, cells)]
    others = np.flatnonzero(np.isin(series, series[lone]) & (time_of_day >= 0))
    ran_last_night = np.isin(
        series[lone] << _DAY_BITS | runs["day"][lone] - 1, series[others] << _DAY_BITS | runs["day"][others]
    )
    lone = lone[ran_last_night]
    usual = (
        np.bincount(series[others], time_of_day[others])[series[lone]]
        / np.bincount(series[others])[series[lone]]
    )
    is_rerun[lone] = usual - time_of_day[lone] >= _EARLY_SEC
    return is_rerun


def _is_repeated(values: Ints) -> Flags:
    """By sorting, since a hash table of millions of distinct values takes several times the memory."""
    ordered = np.sort(values)
    repeats = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(pc.is_in(values, pa.array(repeats)))


def _may_have_slipped(series: Ints, runs: Arrays) -> Flags:
    earliest, latest = _extremes(series, runs["started"] - runs["day"] * DAY_SEC)
    return np.asarray((latest - earliest > _SLIPPED_SEC)[series])
