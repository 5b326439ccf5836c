"""Tells each slowdown once, at the deepest level that explains it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from etl_audit.analyze.runs import Level, Run
from etl_audit.analyze.stats.detect import Slowdown
from etl_audit.analyze.stats.history import History

# Inner slowdowns explain an outer one if they make up this much of it.
_EXPLAINED_SHARE = 0.6
# More slowdowns than this at once are one incident of whatever holds them.
CROWD = 5
_WHOLE = 0.9
# How far apart the estimates of one incident's days can lie at two levels.
_SLACK_DAYS = {"spike": 0, "step": 7, "faster": 7, "creep": 45}
# Changes in different work began together if their first days are this near.
_TOGETHER_DAYS = {"spike": 0, "step": 3, "faster": 3, "creep": 28}


@dataclass(eq=False)
class Incident:
    """A slowdown, its worst or latest run, and the inner slowdowns that it stands for."""

    slowdown: Slowdown
    history: History
    run: Run
    enclosing: set[int]
    top: Run | None  # the outermost batch around that run
    parts: list["Incident"] = field(default_factory=list)


def told_once(incidents: list[Incident]) -> list[Incident]:
    inside = defaultdict(list)
    for incident in incidents:
        for series in incident.enclosing:
            inside[series].append(incident)
    dropped: set[Incident] = set()
    for outer in sorted(incidents, key=lambda each: len(inside[each.slowdown.series])):
        shares = {
            inner: share
            for inner in inside[outer.slowdown.series]
            if inner not in dropped and (share := _share_during(inner.slowdown, outer.slowdown))
        }
        alike = [
            inner for inner in shares if inner.slowdown.kind == outer.slowdown.kind and shares[inner] > 0.5
        ]
        extras = sorted((inner.slowdown.extra_sec * share for inner, share in shares.items()), reverse=True)
        # Several tasks of one package are that package's incident. A few packages each have their own.
        in_one_package = all(_package(inner) == _package(outer) for inner in shares)
        together = [inner for inner in alike if _began_together(inner.slowdown, outer.slowdown)]
        if outer.slowdown.kind == "creep" and not in_one_package:
            together = []  # most tables grow, and each for a reason of its own
        is_one = len(together) > (1 if in_one_package else CROWD)
        if masters := [inner for inner in alike if _is_master_of(inner, outer)]:
            outer.parts = masters[0].parts
            dropped.update(masters)
        elif sum(extras[: 1 if is_one else CROWD]) >= _EXPLAINED_SHARE * outer.slowdown.extra_sec:
            dropped.add(outer)
        else:
            outer.parts = alike
            dropped.update(together)
    return [incident for incident in incidents if incident not in dropped]


def crowds(incidents: list[Incident]) -> list[list[Incident]]:
    """Groups of many slowdowns of one kind that began together in one batch."""
    groups: dict[tuple[int, str], list[list[Incident]]] = defaultdict(list)
    for incident in sorted(incidents, key=lambda each: each.slowdown.first_day):
        slowdown = incident.slowdown
        if incident.top and slowdown.kind != "creep":
            own = groups[incident.top.series, slowdown.kind]
            if not own or slowdown.first_day - own[-1][0].slowdown.first_day > _TOGETHER_DAYS[slowdown.kind]:
                own.append([])
            own[-1].append(incident)
    return [group for own in groups.values() for group in own if len(group) > CROWD]


def without_second_records(incidents: list[Incident], package_series: Callable[[Run], int]) -> list[Incident]:
    """Where two logs have a package's tasks, those of the main record tell its slowdown."""
    inside = defaultdict(list)
    for incident in (each for each in incidents if not each.run.same_as):
        for series in incident.enclosing:
            inside[series].append(incident.slowdown)
    return [
        each
        for each in incidents
        if not (each.run.is_task and each.run.same_as)
        or not any(_share_during(main, each.slowdown) for main in inside[package_series(each.run)])
    ]


def _began_together(inner: Slowdown, outer: Slowdown) -> bool:
    return outer.kind == "spike" or abs(inner.first_day - outer.first_day) <= _TOGETHER_DAYS[outer.kind]


def _is_master_of(inner: Incident, outer: Incident) -> bool:
    """A package that only calls the others says less than its batch, which has their rows."""
    if (outer.run.level, inner.run.level, inner.run.source) != (Level.BATCH, Level.PACKAGE, outer.run.source):
        return False
    calls_others = any(_package(part) != _package(inner) for part in inner.parts)
    calls_others |= inner.run.rows is None and outer.run.rows is not None
    return calls_others and inner.slowdown.observed_sec >= _WHOLE * outer.slowdown.observed_sec


def _package(incident: Incident) -> tuple[str, int | None, str | None]:
    return incident.run.source, incident.run.package_key, incident.run.item


def _share_during(inner: Slowdown, outer: Slowdown) -> float:
    """How much of the inner slowdown came about while the outer one did."""
    if (inner.kind == "faster") != (outer.kind == "faster"):
        return 0.0
    if outer.kind == "spike":
        last = inner.last_day if inner.kind == "spike" else inner.first_day + 7
        return float(inner.kind != "creep" and inner.first_day <= outer.last_day and outer.first_day <= last)
    if inner.kind == "spike":
        return 0.0
    slack = _SLACK_DAYS["step" if outer.kind == "step" != inner.kind else outer.kind]
    shared = min(inner.full_day, outer.full_day + slack) - max(inner.first_day, outer.first_day - slack) + 1
    return max(shared, 0) / (inner.full_day - inner.first_day + 1)
