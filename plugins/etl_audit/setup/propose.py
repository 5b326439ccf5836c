"""Works out the settings of an estate from its logs, and what the user should look at."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from etl_audit.config import load_config
from etl_audit.db.address import describe, parse_url
from etl_audit.errors import AuditError
from etl_audit.settings import plain_name
from etl_audit.setup.advice import about_jobs
from etl_audit.setup.clocks import about_other_clocks
from etl_audit.setup.country import likely_holidays
from etl_audit.setup.databases import SavedUrls
from etl_audit.setup.logs import Log, LogFinder
from etl_audit.setup.nights import Nightly
from etl_audit.setup.overlap import job_around
from etl_audit.setup.warehouses import written_databases
from etl_audit.setup.writing import read_text

_NAMED = 5


class Estate:
    """What some databases hold beyond the sources of the file, if there is one."""

    def __init__(self, urls: Sequence[str], timezone: str, path: Path) -> None:
        self.config = load_config(path, needs_a_source=False) if path.exists() else None
        self._urls = SavedUrls(read_text(path)[0] if self.config else "")
        self.finder = LogFinder(timezone, self._urls, self.config)
        self.logs = self.finder.find(urls)
        self.databases = written_databases(self.finder, self.logs, self.config)
        if (
            not self.logs
            and not self.finder.known
            and not (self.config and (self.databases or self.config.databases))
        ):
            if self.finder.failures:
                raise self.finder.failures[0]
            places = ", ".join(describe(parse_url(url)) for url in urls)
            advice = " ".join(self.finder.left_out[:_NAMED]) or (
                "Name the database that holds it and grant SELECT on it, or run etl-audit init with no URL and "
                "describe the table."
            )
            raise AuditError(f"Found no log in {places} that this login can read. {advice}")
        self._samples = [*(sample for _, sample in self.finder.existing), *(log.sample for log in self.logs)]
        jobs = {log.name: self._nightly_job(log) for log in self.logs if log.links.is_scheduler}
        for log in self.logs:
            self._narrow(log, [job.phase for job in jobs.values() if job])
        self._add_batches()
        nightly = self._add_deadlines(jobs)
        has_holidays = self.config and "holidays" in self.config.model_fields_set
        self.holidays = None if has_holidays or not self.logs else likely_holidays(timezone, nightly)

    @property
    def sources(self) -> dict[str, dict[str, Any]]:
        # The template ends with remarks on a log's settings.
        return self.databases | {log.name: log.settings for log in self.logs}

    @property
    def secrets(self) -> list[str]:
        """A sentence for each variable that must be set."""
        advice = (self._urls.advice.get(settings["url"]) for settings in self.sources.values())
        return list(dict.fromkeys(filter(None, advice)))

    def doubts(self) -> Iterator[str]:
        """Each is for the user to confirm or mend."""
        earlier = [(source.name, source.kind, sample) for source, sample in self.finder.existing]
        for log in self.logs:
            kind = log.settings["kind"]
            clocks = about_other_clocks(
                log.sample, ((name, each) for name, other, each in earlier if other != kind)
            )
            texts = (*log.doubts, *log.warnings, *(remark.text for remark in clocks))
            yield from (f"{log.name}: {text}" for text in texts)
            earlier.append((log.name, kind, log.sample))
        for source, _ in self.finder.existing:
            yield from (
                f"{source.name}: {each.text}"
                for each in about_jobs(source, [log.sample for log in self.logs])
            )
        if self.holidays and self.config:
            yield f"If the load rests on public holidays, add a line like holidays: {self.holidays}."
        elif self.holidays:
            yield f"Confirm holidays: {self.holidays}. On those days a load that is light or missing is no finding."

    def _nightly_job(self, log: Log) -> Nightly | None:
        """The log's likeliest nightly job. A job that runs a trial folder, such as Dev, counts for far less."""
        on_trial = {_own_name(place) for other in self.logs for place in other.trial_places}

        def weight(job: Nightly) -> float:
            return job.weight / (100 if on_trial & set(log.sample.jobs.get(job.phase, ())) else 1)

        return max(log.nightly, key=weight, default=None)

    def _narrow(self, log: Log, nightly_jobs: list[str]) -> None:
        """Set ``folders`` to leave out trials, and ``item`` to give each item its own history."""
        jobs = [*nightly_jobs, *(batch.job for source, _ in self.finder.existing for batch in source.batches)]
        started = {
            part for sample in self._samples for job in jobs for part in sample.jobs.get(job or "", ())
        }
        changes: dict[str, Any] = {}
        if places := [place for place in log.trial_places if _own_name(place) not in started]:
            changes["folders"] = [f"!{place}" for place in places]
            kept = ", ".join(folder for folder in log.folders if folder not in places)
            log.facts.append(f"production in {kept}")
            log.doubts.append(
                f"Runs in {', '.join(places)} look like trials, and are left out. Confirm folders."
            )
        if log.items:
            changes["item"] = log.items if len(log.items) > 1 else log.items[0]
        if changes:
            log.settings |= changes
            log.try_out()

    def _add_batches(self) -> None:
        """Propose batches, except where a job or a more detailed log already covers the same work."""
        told = {
            (source.kind, plain_name(batch.first or ""), plain_name(batch.last or ""))
            for source, _ in self.finder.existing
            for batch in source.batches
        }
        for log in self.logs:
            kind, batches = log.settings["kind"], []
            for batch in log.likely_batches:
                ends = (plain_name(batch["first"]), plain_name(batch["last"]))
                is_told = any(other != kind and tuple(its_ends) == ends for other, *its_ends in told)
                if not is_told and not job_around(self._samples, *ends):
                    told.add((kind, *ends))
                    batches.append({"phase": batch["phase"], "system": log.name, **batch})
                    log.facts.append(f"batch {' to '.join(dict.fromkeys((batch['first'], batch['last'])))}")
            if batches:
                log.settings["batches"] = batches
                log.try_out()

    def _add_deadlines(self, jobs: dict[str, Nightly | None]) -> Nightly | None:
        """Give a deadline to each server's nightly job, or else to the longest batch. Returns the main one."""
        chosen = [(log, job) for log in self.logs if (job := jobs.get(log.name))]
        others = [
            (log, work)
            for log in self.logs
            if log.name not in jobs and (log.source().has_own_batches or "batches" in log.settings)
            for work in log.nightly[:1]
        ]
        longest = max((work.usual_sec for _, work in others), default=0)
        # A short job with no packages, such as one that mails a report, is not the load.
        chosen = [(log, job) for log, job in chosen if job.starts_packages or 2 * job.usual_sec >= longest]
        has_deadline = any(batch.deadline for source, _ in self.finder.existing for batch in source.batches)
        if not chosen and others and not has_deadline:
            chosen = [max(others, key=lambda pair: pair[1].weight)]
        for log, work in chosen:
            _set_deadline(log, work)
        return max((work for _, work in chosen), key=lambda work: work.weight, default=None)


def _set_deadline(log: Log, work: Nightly) -> None:
    if log.source().has_own_batches:
        log.facts.append(f"nightly job {work.phase}")
        log.settings["batches"] = [{"job": work.phase}]
    batch = next(
        (each for each in log.settings["batches"] if work.phase == each.get("job", each.get("phase"))), None
    )
    if batch and work.deadline:
        batch["deadline"] = work.deadline
        log.doubts.insert(
            0,
            f"Confirm the deadline of {work.phase}: {work.deadline}. It usually ends at {work.usual_end_time}.",
        )
    if others := [other.phase for other in log.nightly if other is not work]:
        log.doubts.append(f"These also run nightly, with no deadline: {', '.join(others[:_NAMED])}.")


def _own_name(place: str) -> str:
    return plain_name(place.rpartition("/")[2])


def find_sources(url: str, timezone: str, config_file: Path) -> dict[str, dict[str, Any]]:
    """Settings, by source name, for each log that the URL leads to and the file does not have."""
    return Estate([url], timezone, config_file).sources
