"""Which work changed at a date, and which only looks so."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from etl_audit.analyze.planning.difference import WEEK, Difference, difference
from etl_audit.analyze.runs import Run
from etl_audit.analyze.stats.grid import Flags, Floats, Ints, median
from etl_audit.analyze.stats.history import known

# The chance of listing anything where nothing changed.
FALSE_ALARMS = 0.02
# Less than this is within what tables grow in the weeks compared, or too little to matter.
LEAST_SHARE, _LEAST_SEC = 0.08, 5
# A change of so many standard errors would probably be listed.
_VISIBLE, _LONGEST = 5.0, 15
_REGULAR_SHARE, _FEWEST_WITHOUT = 0.9, 3


class Change(NamedTuple):
    """The seconds are medians, and 0 where it did not run. ``share`` is the change, allowing for rows and weekdays."""

    run: Run
    before_sec: float
    after_sec: float
    share: float | None
    rows_share: float | None


class Verdicts(NamedTuple):
    """``by_rows`` changed only with their rows, and ``other_dates`` gradually or on another night.

    ``unconfirmed`` differ on too few nights to rule out chance.
    """

    changes: Sequence[Change] = ()
    by_rows: Sequence[Change] = ()
    other_dates: Sequence[Change] = ()
    unconfirmed: Sequence[Change] = ()
    visible_share: float | None = None


def medians(days: Ints, is_after: Flags, values: Floats) -> tuple[Floats, Floats]:
    """Before and after. Less than a week is held against the same weekdays."""
    is_alike = ~is_after & np.isin(days % 7, days[is_after] % 7)
    is_before = is_alike if is_after.sum() < WEEK and is_alike.sum() >= 2 else ~is_after
    return median(np.where(is_before, values, np.nan)), median(np.where(is_after, values, np.nan))


def judge(days: Ints, is_after: Flags, work: Sequence[Run], seconds: Floats, rows: Floats) -> Verdicts:
    """``seconds`` and ``rows`` have a row per piece of work, and a column per night."""
    before, after = map(np.nan_to_num, medians(days, is_after, seconds))
    rows_before, rows_after = medians(days, is_after, rows)
    more_rows, longer = (rows_after + 1) / (rows_before + 1) - 1, np.maximum(before, after)
    ran_before, ran_after = ((~np.isnan(seconds[:, side])).mean(axis=1) for side in (~is_after, is_after))
    shares, visible = np.full(len(work), np.nan), None
    is_changed, is_by_rows, is_other_date, is_unconfirmed = np.zeros((4, len(work)), bool)

    both = np.flatnonzero((ran_before > 0) & (ran_after > 0) & (longer >= _LEAST_SEC))
    if len(both):
        net, gross = (difference(days, is_after, seconds[both], each) for each in (rows[both], None))
        # Half of the chance of a false alarm is shared out evenly, and half by length.
        allowed = FALSE_ALARMS * (1 / len(both) + longer[both] / longer[both].sum()) / 2
        net_differs, gross_differs = (_stands_out(each, longer[both], allowed) for each in (net, gross))
        net_lasts, gross_lasts = net.by_spikes <= allowed, gross.by_spikes <= allowed
        has_other_rows = np.abs(more_rows[both]) >= LEAST_SHARE
        is_changed[both] = net_differs & net_lasts & net.is_at_date
        is_other_date[both] = net_differs & net_lasts & ~net.is_at_date
        is_unconfirmed[both] = net_differs & ~net_lasts
        is_by_rows[both] = ~net_differs & gross_differs & gross_lasts & has_other_rows
        shares[both] = np.expm1(net.size)
        error_of_longest = median(net.error[np.argsort(-longer[both])[:_LONGEST]])
        visible = max(float(error_of_longest) * _VISIBLE, LEAST_SHARE)

    is_regular = (np.maximum(ran_before, ran_after) >= _REGULAR_SHARE) & (longer >= _LEAST_SEC)
    came_or_went = is_regular & (np.minimum(ran_before, ran_after) == 0)
    if is_after.sum() >= _FEWEST_WITHOUT:
        is_changed |= came_or_went
    else:
        is_unconfirmed |= came_or_went

    def changes(chosen: Flags) -> list[Change]:
        places = sorted(np.flatnonzero(chosen).tolist(), key=lambda n: -abs(after[n] - before[n]))
        return [
            Change(work[n], float(before[n]), float(after[n]), known(shares[n]), known(more_rows[n]))
            for n in places
        ]

    return Verdicts(
        changes(is_changed), changes(is_by_rows), changes(is_other_date), changes(is_unconfirmed), visible
    )


def _stands_out(found: Difference, seconds: Floats, allowed: Floats) -> Flags:
    share = -np.expm1(-np.abs(found.size))
    return np.asarray((found.by_noise <= allowed) & (share >= LEAST_SHARE) & (share * seconds >= _LEAST_SEC))
