"""Whether more rows, slower rows or other work explain one slow run."""

import math
from typing import Any, Literal, NamedTuple

from etl_audit.analyze.stats.history import Baseline

# Less than this is never worth a finding, whatever the ratio.
MIN_EXTRA_SEC = 30.0
SLOW_RATIO = 1.5
# A delay is worth a word from this on, whatever else happened that night.
MATTERS_SEC = 600
# Three rows against none are a large ratio, and explain nothing.
MIN_EXTRA_ROWS = 10


class Verdict(NamedTuple):
    """``text`` is a clause in lower case. The rows are those that were compared: written, or else read."""

    cause: Literal["rows", "throughput", "contention", "unknown"]
    text: str
    rows: float | None = None
    baseline_rows: float | None = None


class Neighbour(NamedTuple):
    """Other work that ran beside a slow run, as it does not on normal nights. ``text`` is a clause."""

    name: str
    text: str


def is_slow(seconds: Any, baseline_sec: Any) -> Any:
    """For two numbers, or two arrays of them."""
    return (seconds >= baseline_sec * SLOW_RATIO) & (seconds >= baseline_sec + MIN_EXTRA_SEC)


def classify(
    seconds: float,
    rows: float | None,
    rows_read: float | None,
    usual: Baseline,
    neighbour: Neighbour | None = None,
    borrowed_rows: bool = False,
) -> Verdict:
    """Rows are the cause where they explain at least half of the growth, as a ratio. Else a neighbour is.

    A task with ``borrowed_rows`` has those of its whole package, and may have moved none of them.
    """
    counts = [
        ((now + 1) / (before + 1), verb, now, before)
        for verb, now, before in (("wrote", rows, usual.rows), ("read", rows_read, usual.rows_read))
        if now is not None and before is not None
    ]
    if not counts and neighbour:
        return Verdict("contention", neighbour.text)
    if not counts:
        return Verdict("unknown", "no row counts are logged to say why")
    growth, verb, now, before = max(counts)
    who = "its package" if borrowed_rows else "it"
    moved = f"{who} {verb} {now:,.0f} rows against the usual {before:,.0f}"
    slowing = (seconds + 1) / (usual.seconds + 1)
    if now - before >= MIN_EXTRA_ROWS and growth >= math.sqrt(slowing):
        if slowing / growth >= SLOW_RATIO:
            text = f"more rows explain part of it: {moved}, and each took {slowing / growth:.1f}x as long"
            return Verdict("rows", text, now, before)
        return Verdict("rows", f"more rows explain it: {moved}", now, before)
    if neighbour:
        return Verdict("contention", f"{moved}, and {neighbour.text}", now, before)
    if borrowed_rows:
        return Verdict("throughput", f"rows do not explain it: {moved}", now, before)
    slower = "each row took longer" if now and before else "rows do not explain it"
    return Verdict("throughput", f"{slower}: {moved}", now, before)
