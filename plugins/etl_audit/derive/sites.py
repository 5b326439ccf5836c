"""Keeps apart the sites of one log: the folders, projects and environments in which packages of one name run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import pyarrow.compute as pc

from etl_audit.derive.rules import Rule, rules_of
from etl_audit.patterns import name_filters, whole_word, words_of
from etl_audit.settings import plain_name
from etl_audit.sources.base import Source
from etl_audit.sources.verdicts import Logged, Verdict

_TRIAL = re.compile(
    r".*(dev|uat)|devel(op|opment)?|test(s|ing)?|tst|qa|sit|sandbox|scratch|(pre|non)prod(uction)?"
)
_REAL = re.compile(r"prod(uction)?|prd|live")


@dataclass(frozen=True)
class Namesake(Verdict):
    """A package whose name also runs at a site of higher rank. Outside a batch, its phase names its site."""

    package_key: int
    site: str


@dataclass(frozen=True)
class SideSite(Verdict):
    """A site other than a rule's main one. Its batches are a series of their own, with no deadline.

    ``has_batches`` is false where the rule's marker leaves the site out.
    """

    rule_id: int
    site: str
    has_batches: bool


@dataclass(frozen=True)
class Guest(Verdict):
    """An exception to who may join a rule's batches at the site ``host``. With no package, it holds for all."""

    rule_id: int
    host: str
    site: str
    package_key: int | None
    is_welcome: bool


@dataclass(frozen=True)
class Site:
    name: str
    folder: str
    project: str
    environment: str

    def count(self, word: re.Pattern[str]) -> int:
        """How many of its three names hold such a word."""
        names = (self.folder, self.project, self.environment)
        parts = (re.sub(r"(?i)(pre|non)[\W_]*prod", r"\1prod", name) for name in names)
        return sum(any(word.fullmatch(each.lower()) for each in words_of(part)) for part in parts)

    def is_among(self, patterns: Sequence[str]) -> bool:
        names = (self.folder, f"{self.folder}/{self.project}", self.environment)
        included, excluded = name_filters(patterns)

        def is_named(pattern: str) -> bool:
            return any(re.fullmatch(pattern, plain_name(name)) for name in names)

        return is_named(included or ".*") and not (excluded and is_named(excluded))

    def is_open_to(self, other: "Site") -> bool:
        """Another project of its folder, or a package that takes no environment. candidates.sql agrees.

        Where there are no projects, one load is spread over folders, and only its trial copy is apart.
        """
        if not self.project:
            return bool(self.count(_TRIAL)) == bool(other.count(_TRIAL))
        return other.folder.lower() == self.folder.lower() and other.environment.lower() in (
            "",
            self.environment.lower(),
        )


def is_trial(name: str) -> bool:
    """Whether a word of it is like Dev or UAT."""
    return bool(Site(name, name, "", "").count(_TRIAL))


# Each site at which something has run, and since when.
Uses = dict[Site, datetime]


class Sites:
    def __init__(self, source: Source, logged: list[Logged]) -> None:
        self._rules = rules_of(source)
        self.picked = [pattern for pattern in source.site_patterns if not pattern.startswith("!")]
        self._runs: dict[tuple[int, Site], datetime] = {}
        self._names: dict[int, set[str]] = {}
        self._spelt: dict[str, str] = {}
        sites: dict[str, Site] = {}
        for row in logged:
            site = Site(row.site or "", row.folder or "", row.project or "", row.environment or "")
            # The names can be from before `folders` was set.
            if row.site is not None and site.is_among(source.site_patterns):
                self._runs.setdefault((row.key, sites.setdefault(row.site.lower(), site)), row.since)
                name = source.new_name(row.name)
                self._names.setdefault(row.key, set()).add(plain_name(name))
                self._spelt[plain_name(name)] = name
        self._by_name: dict[str, Uses] = {}
        for (key, site), since in self._runs.items():
            for name in self._names[key]:
                self._by_name.setdefault(name, {}).setdefault(site, since)

    def of(self, package: str | None) -> Uses:
        return self._by_name.get(plain_name(package or ""), {})

    def main(self, rule: Rule) -> list[Site]:
        """The sites whose batches have the rule's own phase and its deadline."""
        ranked = self._ranked(self.of(rule.batch.first))
        chosen: list[Site] = []
        for entry in rule.entries.values():
            if marked := _marked(ranked, entry.marker):
                chosen += marked[:1]
            elif entry.marker or rule.is_contested:  # messages, or the phase before, tell these apart
                chosen += (site for site in ranked if site.count(_TRIAL) == ranked[0].count(_TRIAL))
            else:
                chosen += ranked[:1]
        return list(dict.fromkeys(chosen))

    def closing(self, rule: Rule, host: Site) -> list[Site]:
        """The sites whose runs of the last package end a batch that began at this one, if `folders` picks them."""
        ends = self.of(rule.batch.last)
        near = [site for site in ends if host.is_open_to(site)]
        return near or [site for site in ends if self._could_carry_on(rule, host, site)]

    def namesakes(self) -> Iterator[tuple[str, Site, list[Site]]]:
        """Each name that has run at several sites, with the best of them and the others."""
        for name, uses in self._by_name.items():
            best, *others = self._ranked(uses)
            if others:
                yield self._spelt[name], best, others

    def verdicts(self) -> Iterator[Verdict]:
        main = {site for rule in self._rules for site in self.main(rule)}
        best = {
            name: min(self._ranked(uses), key=lambda site: site not in main)
            for name, uses in self._by_name.items()
        }
        for (key, site), since in self._runs.items():
            if site not in main and any(best[name] != site for name in self._names[key]):
                yield Namesake(since, key, site.name)
        for rule in self._rules:
            hosts, own = self.of(rule.batch.first), self.main(rule)
            only = [] if rule.is_contested else _marked(hosts, rule.batch.marker)
            for host, since in hosts.items():
                if host not in own:
                    yield SideSite(since, rule.number, host.name, has_batches=not only or host in only)
                yield from self._guests(rule, host, since)

    def _guests(self, rule: Rule, host: Site, since: datetime) -> Iterator[Guest]:
        ends = self.closing(rule, host)
        is_spread = bool(self.picked and ends) and not host.is_open_to(ends[0]) and host in self.main(rule)
        sites = {site for _, site in self._runs}
        invited = {site for site in sites if is_spread and self._could_carry_on(rule, host, site)}
        near = invited | set(filter(host.is_open_to, sites))
        if not host.project:
            # Folders with no batch of their own serve the main one, or the trial that they are a part of.
            is_served = host in self.main(rule) or host.count(_TRIAL)
            invited = near - self.of(rule.batch.first).keys() if is_served else set()
            near = invited | {host}
        for site in invited:
            yield Guest(since, rule.number, host.name, site.name, None, is_welcome=True)
        for (key, site), first_run in self._runs.items():
            if (
                site != host
                and site in near
                and any(self._is_a_copy(rule, name, site, near) for name in self._names[key])
            ):
                yield Guest(first_run, rule.number, host.name, site.name, key, is_welcome=False)

    def _is_a_copy(self, rule: Rule, name: str, site: Site, near: set[Site]) -> bool:
        """Whether the batch uses the package of that name from another of the ``near`` sites instead."""
        uses, hosts = self._by_name[name], self.of(rule.batch.first)

        def goes_before(other: Site) -> bool:
            if site in hosts and other in hosts:  # each has batches of its own
                return True
            if other.count(_TRIAL) != site.count(_TRIAL):
                return other.count(_TRIAL) < site.count(_TRIAL)
            # Two projects of one load can each have a package called Init, but only one ends it.
            are_beside = other.is_open_to(site) and site.is_open_to(other)
            return uses[other] < uses[site] and (not are_beside or name == plain_name(rule.batch.last or ""))

        return any(goes_before(other) for other in uses if other != site and other in near)

    def _could_carry_on(self, rule: Rule, host: Site, site: Site) -> bool:
        return site not in self.of(rule.batch.first) and site.count(_TRIAL) <= host.count(_TRIAL)

    def _ranked(self, uses: Uses) -> list[Site]:
        """The likeliest production site first. More runs never change the order; only a new site can."""

        def rank(site: Site) -> tuple[int, list[bool], int, datetime, str]:
            unpicked = [not site.is_among([pattern]) for pattern in self.picked]
            return site.count(_TRIAL), unpicked, -site.count(_REAL), uses[site], site.name

        return sorted(uses, key=rank) if len(uses) > 1 else list(uses)


def _marked(sites: Iterable[Site], marker: str | None) -> list[Site]:
    return [
        site for site in sites if marker and pc.match_substring_regex(site.name, whole_word(marker)).as_py()
    ]
