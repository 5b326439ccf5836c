"""What ``check`` and ``init`` say of settings that would mislead: runs taken for each other, or left out."""

import json
from collections.abc import Iterator

from etl_audit.db.workspace import Workspace
from etl_audit.derive.rules import Rule, rules_of
from etl_audit.derive.sites import Sites
from etl_audit.patterns import is_matched
from etl_audit.settings import plain_name
from etl_audit.setup.folders import trial_places
from etl_audit.setup.overlap import Sample, job_around
from etl_audit.setup.trial import Trial
from etl_audit.sources.base import Remark, Source
from etl_audit.sources.verdicts import Logged

_NAMED = 5
_LEAST_COVERED = 0.75


def about_runs(source: Source, workspace: Workspace, logged: list[Logged]) -> Iterator[Remark]:
    yield from _about_strangers(workspace)
    yield from _about_outsiders(source, workspace)
    yield from _about_sites(source, logged)
    yield from _about_markers(source, workspace)
    yield from _about_items(source, workspace)


def about_jobs(source: Source, schedulers: list[Sample]) -> Iterator[Remark]:
    for batch in source.batches:
        is_plain = not (batch.deadline or batch.marker or batch.after)
        if (
            is_plain
            and batch.first
            and batch.last
            and (job := job_around(schedulers, batch.first, batch.last))
        ):
            yield Remark(
                f"Batch {batch.phase_name} runs inside the job {job}, so status tells that night twice. "
                "Remove it from batches, unless it needs a line of its own."
            )


def about_trials(source: Source, trial: Trial) -> Iterator[Remark]:
    if places := trial_places(source, trial):
        patterns = json.dumps([*source.site_patterns, *(f"!{place}" for place in places)], ensure_ascii=False)
        yield Remark(
            f"Runs in {_listed(places)} look like trials, and their failures will be alerted. To leave them out, "
            f"set folders: {patterns}.",
            misleads=True,
        )


def _about_strangers(workspace: Workspace) -> Iterator[Remark]:
    for phase, name, inside, runs in workspace.run("setup/strangers").fetchall():
        yield Remark(
            f"{name} mostly runs outside batch {phase} ({inside} of {runs} runs fell inside it). "
            f"If it is other work, add members: ['!{name}'] to the batch."
        )


def _about_outsiders(source: Source, workspace: Workspace) -> Iterator[Remark]:
    """What `members` shuts out is meant to be outside."""
    if source.has_own_batches or not source.batches:
        return
    names = [
        name
        for (name,) in workspace.run("setup/outsiders").fetchall()
        if any(
            is_matched(name, [each for each in batch.members if each[0] == "!"]) for batch in source.batches
        )
    ]
    if not names:
        return
    share = workspace.run("setup/covered", outsiders=list(map(plain_name, names))).fetchall()[0][0]
    if share < _LEAST_COVERED:
        yield Remark(
            f"The batches cover only {share:.0%} of a night's work, so their durations and deadlines say nothing of "
            f"the rest: {_listed(names)}. Move first or last, add a batch, or let the job that runs it all be the batch.",
            misleads=True,
        )


def _about_sites(source: Source, logged: list[Logged]) -> Iterator[Remark]:
    sites = Sites(source, logged)
    for rule in rules_of(source):
        yield from _about_rule(sites, rule)
    if not source.batches:
        for name, best, others in list(sites.namesakes())[:_NAMED]:
            yield Remark(
                f"{name} runs in several places. {best.name} has the phase {name}; "
                f"each of {_listed([site.name for site in others])} has a phase of its own.",
                misleads=True,
            )


def _about_rule(sites: Sites, rule: Rule) -> Iterator[Remark]:
    batch, main = rule.batch, sites.main(rule)
    if others := [site.name for site in sites.of(batch.first) if site not in main]:
        has_deadline = any(entry.deadline is not None for entry in rule.entries.values())
        yield Remark(
            f"{batch.first} runs in several places. {_listed([site.name for site in main])} "
            f"{'has' if len(main) == 1 else 'have'} the phase {batch.phase_name}"
            f"{' and its deadline' if has_deadline else ''}. Runs in {_listed(others)} are kept apart. "
            "To choose, set folders on the source or marker on the batch.",
            misleads=True,
        )
    for host in main:
        ends, closing = list(sites.of(batch.last)), sites.closing(rule, host)
        if closing and not host.is_open_to(closing[0]) and not sites.picked:
            folders = ", ".join(dict.fromkeys((host.folder, closing[0].folder)))
            yield Remark(
                f"Batch {batch.phase_name} never ends: {batch.first} runs in {host.name}, and {batch.last} in "
                f"{closing[0].name}. If both are one load, name all its folders, as in folders: [{folders}].",
                is_problem=True,
            )
        elif ends and not closing:
            yield Remark(
                f"{batch.last} has not run in {host.name}, so batch {batch.phase_name} has never ended there."
            )


def _about_markers(source: Source, workspace: Workspace) -> Iterator[Remark]:
    if any(batch.marker for batch in source.batches):
        unmarked = {number for (number,) in workspace.run("setup/unmarked").fetchall()}
        for rule in rules_of(source):
            if rule.number in unmarked and rule.batch.marker and not rule.is_contested:
                yield Remark(
                    f"No batch of {rule.batch.phase_name} holds the marker {rule.batch.marker}, so none has its "
                    "system or deadline. Correct the marker, or remove it.",
                    is_problem=True,
                )


def _about_items(source: Source, workspace: Workspace) -> Iterator[Remark]:
    """A job's steps are left out: one that runs all day does the same work each time."""
    if source.has_own_batches:
        return
    if source.item_names and not workspace.run("setup/has_items").fetchall()[0][0]:
        yield Remark(
            f"None of the newest runs has a value for {' or '.join(source.item_names)} that may be read, so none has "
            "an item. Check the name.",
            misleads=True,
        )
    for name, runs, executions in workspace.run("setup/repeated", most=_NAMED).fetchall():
        yield Remark(
            f"{name} runs about {runs} times a night with no item, so only its total is judged. "
            + source.item_advice(executions),
            misleads=True,
        )


def _listed(names: list[str]) -> str:
    """With semicolons, as a place's name can hold a comma."""
    more = f"; and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return "; ".join(names[:_NAMED]) + more
