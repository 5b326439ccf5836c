"""``tune``: what to shorten, or run side by side, to end earlier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from etl_audit.analyze import words
from etl_audit.analyze.planning import shorten
from etl_audit.analyze.planning.model import Model, has_lanes
from etl_audit.analyze.planning.names import keys_of, name_of, work_named
from etl_audit.analyze.planning.parts import Lanes, Part
from etl_audit.analyze.planning.remedies import Remedy, remedies
from etl_audit.analyze.stats.baseline import MIN_DAYS

_SHOWN, _MOST_NIGHTS = 10, 0.8


@dataclass
class Tuning:
    """``what_if`` has names, each with the share of its time that it is to take. Give that or ``save_sec``."""

    model: Model
    what_if: Sequence[tuple[str, float]] = ()
    save_sec: float | None = None

    @cached_property
    def candidates(self) -> list[shorten.Candidate]:
        return shorten.candidates(self.model)

    @cached_property
    def remedies(self) -> list[Remedy]:
        return remedies(self.model)

    @cached_property
    def plan(self) -> shorten.Plan | None:
        return shorten.plan_to_save(self.model, self.save_sec, self.candidates) if self.save_sec else None

    @cached_property
    def together(self) -> shorten.Plan:
        return shorten.best_three(self.model, self.candidates)

    @cached_property
    def saving_sec(self) -> float | None:
        if self.plan:
            return round(self.plan.saving_sec, 1)
        # Of two names for the same work, the later one counts.
        shares = {work: share for name, share in self.what_if for work in work_named(self.model, name)}
        return round(shorten.saving(self.model, shares), 1) if shares else None

    def as_json(self) -> dict[str, Any]:
        plan = self.plan
        return self.model.subject.about | {
            "nights": len(self.model.places),
            "usual_sec": round(self.model.usual_sec, 1),
            "saving_sec": self.saving_sec,
            "reaches_target": plan and plan.saving_sec >= (self.save_sec or 0),
            "plan": plan and [_work(part) | {"share": plan.share} for part in plan.work],
            "candidates": [
                _work(part) | {"critical_share": round(share, 3), "max_saving_sec": saving}
                for part, share, saving in self.candidates
            ],
            "together": {
                "work": list(map(_work, self.together.work)),
                "saving_sec": round(self.together.saving_sec, 1),
            },
            "remedies": [
                {"kind": kind, "name": name_of(run), "saving_sec": saving, "summary": summary}
                for kind, run, saving, summary in self.remedies
            ],
            "dependencies": {"package_files": self._ordered(True), "timing": self._ordered(False)},
            "summary": " ".join([self._opening(), *self._asked()[:1]]),
        }

    def as_text(self) -> str:
        sections = [
            [self._opening()],
            self._asked(),
            list(self._ranking()),
            list(self._free()),
            [] if self.model.is_one_lane else [self._basis()],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _opening(self) -> str:
        model, days = self.model, self.model.subject.nights.day[self.model.places]
        text = (
            f"{model.root.run.title} usually takes {words.duration(model.usual_sec)}, going by "
            f"{words.counted(len(days), 'night')} up to {words.on(days[-1])}."
        )
        text += "".join(f" It {caveat}." for caveat in model.subject.caveats)
        if len(days) < MIN_DAYS:
            text += " That is too few to tell habit from chance, so take these figures as a first guess."
        if not model.root.inside:
            return f"{text} Its log shows nothing inside it, so it cannot say what to shorten."
        if model.is_one_lane and not model.root.minds_clock:
            text += (
                " It runs one thing at a time, so a minute saved in any work is a minute saved at the end."
            )
        return text

    def _asked(self) -> list[str]:
        if self.saving_sec is None:
            return []
        gain, total = (
            words.duration(abs(self.saving_sec)),
            words.duration(self.model.usual_sec - self.saving_sec),
        )
        effect = f"would end {gain} {'later' if self.saving_sec < 0 else 'earlier'}, and take {total}"
        if abs(self.saving_sec) < 1:
            effect = "would end when it does now, because other work or a wait decides that"
        if not self.plan:
            changes = " and ".join(f"{name} at {share:.0%} of its time" for name, share in self.what_if)
            return [f"With {changes}, it {effect}."]
        work, share, saving = self.plan
        wanted, how = words.duration(self.save_sec or 0), f"to {share:.0%} of its time"
        if saving >= (self.save_sec or 0):
            lead = f"To save {wanted}, cut this work {how}. The batch {effect}."
        else:
            lead = f"Tuning cannot save {wanted}. Even with this work cut {how}, the batch {effect}."
        steps = [
            f"  {name_of(part.run)}: from {words.duration(part.usual)} to {words.duration(part.usual * share)}"
            for part in work[: 2 * _SHOWN]
        ]
        more = len(work) - len(steps)
        return [lead, *steps, *[f"  and {more:,} more, which --json lists."] * (more > 0)]

    def _ranking(self) -> Iterator[str]:
        if self.candidates and self.model.root.inside:
            yield "What to shorten. The gain is the most that it can bring before other work decides the end:"
            yield f"  {'Gain':>10}  {'Takes':>10}  Decides the end on  Work"
            least = self.candidates[0].max_saving_sec / 100
            for part, share, saving in (
                each for each in self.candidates[:_SHOWN] if each.max_saving_sec >= least
            ):
                nights = f", which ran on {part.ran.sum()} of these nights" * bool(
                    part.ran.mean() < _MOST_NIGHTS
                )
                times = f"{words.duration(saving):>10}  {words.duration(part.usual):>10}"
                yield f"  {times}  {f'{share:.0%} of nights':>18}  {name_of(part.run)}{nights}"
            if len(self.together.work) > 1 and not self.model.is_one_lane:
                names = words.listed([name_of(part.run) for part in self.together.work])
                yield f"These gains overlap. Halving {names} together gains {words.duration(self.together.saving_sec)}."

    def _free(self) -> Iterator[str]:
        if self.remedies:
            yield "What needs no tuning. Each gain is for that change alone:"
            yield from (f"  {words.duration(each.saving_sec):>10}  {each.summary}" for each in self.remedies)

    def _ordered(self, is_declared: bool) -> list[str]:
        """Those with lanes come first, since it is there that timing can mislead."""
        owners = [
            part
            for part in self.model.root.walk()
            if isinstance(part, Lanes) and len(part.inside) > 1 and part.is_declared == is_declared
        ]
        owners.sort(key=lambda part: (not any(map(has_lanes, (part, *part.inside))), -part.usual))
        return list(dict.fromkeys(name_of(part.run._replace(item=None)) for part in owners))

    def _basis(self) -> str:
        files, timing = map(words.listed, map(self._ordered, (True, False)))
        if not files:
            return (
                "The dependencies are inferred from timing alone. For SSIS, package_files would confirm them."
            )
        rest = f", and inferred from timing in {timing}" if timing else ""
        return f"The dependencies are known from package files in {files}{rest}."


def _work(part: Part) -> dict[str, Any]:
    return keys_of(part.run) | {"name": name_of(part.run), "usual_sec": round(part.usual, 1)}
