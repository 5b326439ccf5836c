"""What ``why`` says: a few lines to paste into a reply, and the same as data."""

from datetime import date
from typing import Any, NamedTuple

from etl_audit.analyze import words
from etl_audit.analyze.life_cycle.stored import read_findings
from etl_audit.analyze.runs import STOPPED, Run
from etl_audit.analyze.stats.baseline import MIN_DAYS
from etl_audit.analyze.stats.grid import to_date
from etl_audit.analyze.stats.history import fresh_baselines
from etl_audit.analyze.stats.nights import Nights
from etl_audit.analyze.stats.timetable import LATE_START_SEC
from etl_audit.analyze.tree.delay import Cause, is_notable, rest_summary
from etl_audit.analyze.tree.explain import Explainer, Explanation
from etl_audit.analyze.tree.neighbours import Neighbours
from etl_audit.analyze.tree.stops import NEVER_MADE_GOOD, STOPPED_AT, what_stopped, with_error
from etl_audit.analyze.why.choose import Question
from etl_audit.analyze.why.month import compare_months, lasting_change, month_before, month_causes
from etl_audit.errors import AuditError
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.answers import findings

_FEW_RUNS = _ATTEMPTS_SHOWN = _CRITICAL_SHOWN = 3


class Answer(NamedTuple):
    """``facts`` has the JSON keys that are not made from the other fields."""

    facts: dict[str, Any]
    headline: str
    causes: list[Cause]
    notes: list[str]

    def as_text(self) -> str:
        parts = [(cause.extra_sec, f"{cause.summary}.") for cause in self.causes]
        rest = self.facts["rest_sec"]
        if parts and abs(rest) >= 1:
            parts.append((rest, f"The rest: {rest_summary(rest, self.facts.get('status', 'Succeeded'))}."))
        sizes = [f"{'-' if seconds < 0 else '+'}{words.duration(abs(seconds))}" for seconds, _ in parts]
        width = max(map(len, sizes), default=0)
        lines = [f"  {size:<{width}}  {text}" for size, (_, text) in zip(sizes, parts, strict=True)]
        return "\n".join([self.headline, *lines, *self.notes])

    def as_json(self) -> dict[str, Any]:
        causes = [
            {key: value for key, value in cause._asdict().items() if key != "run"} for cause in self.causes
        ]
        return {**self.facts, "causes": causes, "summary": self.headline, "notes": self.notes}


def about_a_batch(question: Question, day: date | None, key: str | None = None) -> Answer:
    session = question.session
    chosen, nights = question.with_key(key) if key else question.on(day) if day else question.most_pressing()
    neighbours = Neighbours(session)
    found = Explainer(session, nights, fresh_baselines(session), neighbours).explain(chosen)
    batch = found.batch
    facts = {
        **_names(batch),
        "date": found.date.isoformat(),
        "status": batch.status,
        "duration_sec": found.duration_sec,
        "baseline_sec": found.baseline_sec,
        "rest_sec": found.rest_sec,
        "late_start_sec": found.late_start_sec,
    }
    notes = _remarks(session, nights, found)
    latest = batch if day or key else nights.attempts(nights.runs(nights.of_series(batch.series)[-1:])[0])[-1]
    if latest.key != batch.key:
        when = to_date(nights.day_of(latest))
        notes.append(f"That was the latest slow run. For the latest run: etl-audit why --date {when}")
    if (months := lasting_change(session, latest)) and months.baseline_sec is not None:
        notes.append(
            f"A lasting change: it took {words.duration(months.duration_sec)} on average in "
            f"{months.month:%Y-%m}, against {words.duration(months.baseline_sec)} the month before. "
            f"For the causes: etl-audit why --month {months.month:%Y-%m}"
        )
    return Answer(facts, _headline(found), found.causes, notes)


def with_worse_news(session: Session, answer: Answer) -> Answer:
    """A night that did not start, or loaded nothing, has no delay to explain, and may matter more."""
    c = findings.c
    worse = read_findings(
        session, c.State == "open", c.Severity == "critical", c.Kind.in_(("missing", "volume"))
    )
    notes = [f"Also critical: {each.Summary}" for each in worse[:_CRITICAL_SHOWN]]
    return answer._replace(notes=[*answer.notes, *notes])


def about_a_month(question: Question, month: date) -> Answer:
    """Of several batches, the one that grew the most."""
    first, last = map(to_date, question.days)
    is_loaded = first.replace(day=1) <= month <= last
    compared = compare_months(question.session, question.condition, month) if is_loaded else []
    if not compared:
        raise AuditError(
            f"No such batch succeeded in {month:%Y-%m}. Choose a month from {first:%Y-%m} to {last:%Y-%m}."
        )
    compared.sort(key=lambda each: (each.baseline_sec is None, -each.growth_sec, each.nights[0].title))
    months, before = compared[0], f"{month_before(month):%Y-%m}"
    causes, rest = [], None
    headline = (
        f"{months.nights[0].title} took {words.duration(months.duration_sec)} on average in {month:%Y-%m}"
    )
    if months.baseline_sec is None:
        headline += f". It has no run that succeeded in {before} to compare with."
    else:
        causes = month_causes(question.session, months)
        rest = round(months.growth_sec - sum(cause.extra_sec for cause in causes), 3)
        verdict = _difference(months.growth_sec) if causes else "no lasting slowdown"
        headline += f", against {words.duration(months.baseline_sec)} in {before}: {verdict}."
    notes = []
    if 0 < (fewest := min(len(months.nights), len(months.nights_before))) < _FEW_RUNS:
        notes.append(f"One of these averages rests on only {words.counted(fewest, 'run')}.")
    if others := [each.nights[0].title for each in compared[1:] if each.has_changed]:
        notes.append(f"Also slower: {', '.join(others[:5])}. Choose one with --phase and --system.")
    facts = {
        **_names(months.nights[0]),
        "month": f"{month:%Y-%m}",
        "baseline_month": before,
        "duration_sec": months.duration_sec,
        "baseline_sec": months.baseline_sec,
        "rest_sec": rest,
    }
    return Answer(facts, headline, causes, notes)


def _names(batch: Run) -> dict[str, Any]:
    return {"source": batch.source, "phase": batch.phase, "system": batch.system}


def _difference(seconds: float) -> str:
    return f"{words.duration(abs(seconds))} {'more' if seconds >= 0 else 'less'}"


def _headline(found: Explanation) -> str:
    took, usual, status = words.duration(found.duration_sec), found.baseline_sec, found.batch.status
    if len(found.attempts) > 1:
        took += f" in {len(found.attempts)} attempts"
    elif status == "Succeeded" and found.batch.failed_runs:
        took += f" with {words.counted(found.batch.failed_runs, 'failed run')}"
    how = {
        "Succeeded": f"took {took}",
        "Running": f"had run for {took} when its log was last read",
        "Failed": f"failed after {took}",
        "Skipped": "was skipped",
        "Cancelled": f"was cancelled after {took}",
        "Abandoned": f"stopped logging after {took} and never ended",
    }[status]
    opening = f"{found.batch.title} of {found.date} {how}"
    if usual is None:
        needed = f"that takes clean runs on {MIN_DAYS} earlier days"
        return f"{opening}. Too little history to say what is usual: {needed}."
    if status != "Succeeded":
        return f"{opening}; a whole run usually takes {words.duration(usual)}."
    delay = found.duration_sec - usual
    opening += f", against the usual {words.duration(usual)}"
    if found.causes or is_notable(abs(delay), usual):
        return f"{opening}{words.times(found.duration_sec, usual)}: {_difference(delay)}."
    return f"{opening}{'' if found.batch.failed_runs else ': a normal run'}."


def _remarks(session: Session, nights: Nights, found: Explanation) -> list[str]:
    batch, notes = found.batch, []
    for attempt in found.attempts[-_ATTEMPTS_SHOWN:]:
        has_failure = attempt.status in STOPPED or attempt.failed_runs
        culprit, stands = what_stopped(session, nights, [attempt]) if has_failure else (None, False)
        if culprit and attempt.status in STOPPED:
            which = f"The attempt of {attempt.start:%H:%M}" if found.attempts[1:] and attempt.start else "It"
            notes.append(f"{which} {with_error(culprit, STOPPED_AT)}.")
        if culprit and stands and batch.status not in STOPPED:
            notes.append(f"{with_error(culprit, NEVER_MADE_GOOD)}.")
        elif culprit and attempt.status not in STOPPED:
            notes.append(f"{with_error(culprit, '{} failed, and succeeded later')}.")
    if found.late_start_sec >= LATE_START_SEC:
        late = words.duration(found.late_start_sec)
        notes.append(f"It started at {found.attempts[0].start:%H:%M}, {late} later than usual.")
    end, due = batch.end_utc, batch.deadline_utc
    if batch.status == "Succeeded" and end and due and end > due:
        notes.append(f"It missed its deadline by {words.duration((end - due).total_seconds())}.")
    return notes
