"""The summary of a slowdown: what happened, what it cost, and then the cause."""

import math

from etl_audit.analyze import words
from etl_audit.analyze.findings.incidents import CROWD, Incident
from etl_audit.analyze.stats.detect import STEP_RATIO, Slowdown
from etl_audit.analyze.stats.grid import median
from etl_audit.analyze.stats.trend import PAUSE_DAYS

# Growth that falls short of its rate by this much was set back on the way.
_SET_BACK = 0.75


def what_happened(incident: Incident) -> str:
    is_total = not incident.history.is_run[incident.slowdown.after[-1]]
    return f"{incident.run.title}{', in all its runs of a night,' if is_total else ''} {_size(incident.slowdown)}."


def _size(slowdown: Slowdown) -> str:
    old, new = words.duration(slowdown.baseline_sec), words.duration(slowdown.observed_sec)
    ratio = words.times(slowdown.observed_sec, slowdown.baseline_sec)
    first, last = words.on(slowdown.first_day), words.on(slowdown.last_day)
    if slowdown.kind == "spike":
        when = f"{new} on {first}"
        if slowdown.runs_in_a_row > 1:
            when = f"up to {new} on {slowdown.runs_in_a_row} runs in a row from {first}"
        return f"took {when}, against the usual {old}{ratio}"
    has_moved_on = not slowdown.is_over and abs(
        math.log1p(slowdown.latest_sec) - math.log1p(slowdown.observed_sec)
    ) >= math.log(STEP_RATIO)
    now = f"now takes {words.duration(slowdown.latest_sec)}"
    if slowdown.kind != "creep" and has_moved_on:
        return f"went from {old} to {new}{ratio} on {first}, and {now}"
    if slowdown.kind != "creep":
        when = f"took {new} from {first} to {last}" if slowdown.is_over else f"has taken {new} since {first}"
        return f"{when}, against {old} before{ratio}"
    rate = f"That is about {words.duration(slowdown.daily_sec * words.MONTH_DAYS)} a month"
    if slowdown.extra_sec < _SET_BACK * slowdown.daily_sec * (slowdown.full_day - slowdown.first_day):
        rate = f"{rate}, less one sudden improvement"
    if not slowdown.is_over and slowdown.last_day - slowdown.full_day <= PAUSE_DAYS:
        return f"has grown from {old} to {new}{ratio} since about {first}. {rate}"
    since = f"was faster again after {last}" if slowdown.is_over else now
    between = f"between about {first} and {words.on(slowdown.full_day)}"
    return f"grew from {old} to {new}{ratio} {between}, and {since}. {rate}"


def what_it_cost(incident: Incident, batch: Slowdown | None, delay: float | None) -> str:
    """A run that is its whole batch would be told twice, in figures that differ a little."""
    if not batch or not incident.top or incident.run.seconds == incident.top.seconds:
        return ""
    name = incident.top.phase
    took = f"took {words.duration(batch.observed_sec)} against {words.duration(batch.baseline_sec)}"
    if delay is None:
        return f"The batch {name} {took}."
    if delay < 1:
        return f"It did not delay {name}."
    # Where most of the batch's change has other causes, its figures would mislead.
    return f"It added {words.duration(delay)} to {name}{f', which {took}' if delay >= batch.extra_sec / 2 else ''}."


def its_parts(incident: Incident, is_contention: bool) -> str:
    parts = sorted(incident.parts, key=lambda part: -part.slowdown.extra_sec)
    if is_contention and 1 < len(parts) <= CROWD:
        return (
            ", ".join(f"{part.run.name} lost {words.duration(part.slowdown.extra_sec)}" for part in parts)
            + "."
        )
    if not parts:
        return ""
    side = "less" if incident.slowdown.kind == "faster" else "more"
    return f"The largest single part is {parts[0].run.name}, with {words.duration(parts[0].slowdown.extra_sec)} {side}."


def rows_beside(incident: Incident) -> str:
    """Of an improvement, which is none if the rows have gone."""
    slowdown, rows = incident.slowdown, incident.history.rows
    now, before = median(rows[slowdown.after]), median(rows[slowdown.before])
    return f"It writes {now:,.0f} rows against {before:,.0f} before." if now + before >= 0 else ""
