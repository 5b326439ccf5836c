"""Scores tune, forecast and compare by taking their advice: the simulator runs again with the change.

    python benchmarks/planning.py tune --seeds 201 202 203 204
    python benchmarks/planning.py forecast --seeds 201 202 --estates ordinary calm
    python benchmarks/planning.py compare --seeds 201 202 --misses
    python benchmarks/planning.py speed
    python benchmarks/planning.py forecast --keep DIR    # loads each estate only once, for later runs too

tune      After five weeks: halves and removes the top work, follows a plan, and takes each remedy for the queue. A saving
          is right within 10% or two minutes of the mean real one, on the same 28 nights and on the next 56.
forecast  After a year: the sixth month against what then happens, beside a straight line through the batch's durations.
compare   Seven nights after two tasks of about ten minutes changed by 20%, one each way, and after nothing changed.
quiet     The same question every five weeks of a year in which tables only grow. Use the estate calm.
speed     Whole processes, at 300 packages and 600 nights.

Tune on seeds below 100, and report others.
"""

import argparse
import datetime as dt
import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from etl_audit.simulate import benchmark
from harness import etl_audit, median
from planning_estates import ESTATES, Change, Lanes, Trial, Work
from scoring import Score

WEEKS_5, YEAR, COMING, HALF_YEAR = 35, 365, 56, 215


def work_of(said: dict) -> Work:
    return Work(said["package"], said["task"], said["item"])


def score_tune(trial: Trial, score: Score) -> None:
    said = trial.ask("tune")
    spans = {"the same nights": trial.dates[-said["nights"] :], "the next nights": trial.coming(COMING)}
    before = trial.play(Change(), COMING)

    played: dict[str, dict[dt.date, float]] = {}

    def real(change: Change) -> dict[str, float]:
        after = played[repr(change)] = played.get(repr(change)) or trial.play(change, COMING)
        return {
            name: float(np.mean([before[day] - after[day] for day in days if day in before]))
            for name, days in spans.items()
        }

    def check(kind: str, predicted: float, change: Change) -> None:
        for nights, saved in real(change).items():
            is_right = abs(predicted - saved) <= max(abs(saved) / 10, 120)
            for group in ("all advice", kind, f"estate {trial.name}"):
                score.count(f"tune: saving right on {nights}, {group}", is_right)
            if not is_right:
                score.miss(
                    trial.seed, trial.name, f"{change}: said {predicted:.0f} s, on {nights} {saved:.0f} s"
                )

    top = said["candidates"][:3]
    for each in top:
        check("max_saving_sec", each["max_saving_sec"], Change({work_of(each): 0}))
    longest = sorted(trial.packages, key=lambda work: -trial.packages[work])[:3]
    for names in (*([work_of(each)] for each in top), *([work] for work in longest), [*map(work_of, top)]):
        options = [part for work in names for part in ("--what-if", f"{work}=50%")]
        check("--what-if", trial.ask("tune", *options)["saving_sec"], Change(dict.fromkeys(names, 0.5)))
    plan = trial.ask("tune", "--save", f"{said['usual_sec'] / 5:.0f}s")
    check("--save", plan["saving_sec"], Change({work_of(each): each["share"] for each in plan["plan"]}))
    for each in said["remedies"]:
        if each["kind"] in ("longest_first", "one_more_worker"):
            check("a remedy", each["saving_sec"], Change(**{each["kind"]: True}))

    together = [*map(work_of, said["together"]["work"])]
    check("together", said["together"]["saving_sec"], Change(dict.fromkeys(together, 0.5)))
    sets = {"top three": [*map(work_of, top)], "three longest": longest, "set offered together": together}
    for name, some in sets.items():
        ways = {"together": [some]} | ({} if some is together else {"one by one": [[work] for work in some]})
        for way, groups in ways.items():
            gain = sum(real(Change(dict.fromkeys(group, 0.5)))["the next nights"] for group in groups)
            score.totals[f"tune: seconds gained by halving {way}, estate {trial.name}, the {name}"] += round(
                gain
            )


def score_forecast(trial: Trial, score: Score, errors: dict[str, list[tuple[float, float]]]) -> None:
    months, seconds = trial.ask("forecast")["months"], trial.play(Change(), HALF_YEAR)
    past = np.array([(day.toordinal(), seconds[day]) for day in trial.dates if day in seconds])
    line = np.polynomial.Polynomial.fit(*past.T, 1)
    for month in months:
        days = [day for day in seconds if f"{day:%Y-%m}" == month["month"]]
        for day in days:
            for which in ("months 1 to 6", "month 6")[: 1 + (month is months[-1])]:
                is_within = seconds[day] <= month["bad_night_sec"]
                score.count(f"forecast: nights within bad_night_sec, {which}, estate {trial.name}", is_within)
    true, straight = (
        np.median([seconds[day] for day in days]),
        line(np.mean([day.toordinal() for day in days])),
    )
    errors[trial.name].append((abs(month["typical_sec"] - true), abs(straight - true)))
    score.miss(
        trial.seed,
        trial.name,
        f"said {month['typical_sec']:.0f} s, a line {straight:.0f} s, real {true:.0f} s",
    )


def score_compare(same: Trial, changed: Trial, score: Score) -> None:
    day = same.dates[-7]
    listed = same.ask("compare", "--around", day)["changes"]
    score.count("compare: unchanged estates on which it lists something", bool(listed))
    if listed:
        score.miss(same.seed, same.name, f"nothing changed, but {listed}")
    said = changed.ask("compare", "--around", day)["changes"]
    found = {work_of(each): each["after_sec"] > each["before_sec"] for each in said}
    for work, share in changed.planted.shares.items():
        score.count("compare: changes of 20% found", is_found := found.pop(work, None) == (share > 1))
        if not is_found:
            score.miss(same.seed, same.name, f"not found: {work} at {share:.0%}")
    score.count("compare: changed estates on which it lists something else", bool(found))


def score_quiet(trial: Trial, score: Score) -> None:
    for day in trial.dates[WEEKS_5:-7:WEEKS_5]:
        listed = trial.ask("compare", "--around", day)["changes"]
        score.count("compare: dates of an unchanged year on which it lists something", bool(listed))
        if listed:
            score.miss(trial.seed, day, f"nothing changed, but {listed}")


def time_commands(folder: Path) -> None:
    trial = Lanes("speed", benchmark(600), folder)
    trial.load_once()
    for command in ("tune", "tune --save 30m", "forecast", f"compare --around {trial.dates[-60]}"):
        timing = median([etl_audit(folder, *command.split(), "--json") for _ in range(3)])
        print(f"{command}: {timing}, {timing.cpu_seconds:.2f} s of CPU")


def trial_of(name: str, seed: int, nights: int, folder: Path) -> Trial:
    """The last night differs by seed, so that holidays and quarter ends fall anywhere."""
    last = dt.date(2026, 1, 1) + dt.timedelta(seed * 47 % 365)
    return ESTATES[name](name, seed, nights, last, folder / f"{name}-{seed}-{nights}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=("tune", "forecast", "compare", "quiet", "speed"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[201])
    parser.add_argument("--estates", nargs="+", choices=ESTATES, default=["ordinary"])
    parser.add_argument("--misses", action="store_true", help="print each wrong answer beside the truth")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where the loaded estates stay")
    asked = parser.parse_args()
    score, errors = Score(asked.misses), defaultdict[str, list[tuple[float, float]]](list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        if "speed" in asked.parts:
            time_commands(folder / "speed")
        for name, seed in product(asked.estates, asked.seeds):
            short, year = (trial_of(name, seed, nights, folder) for nights in (WEEKS_5, YEAR))
            if "tune" in asked.parts:
                score_tune(short, score)
            if "compare" in asked.parts:
                score_compare(short, short.changed(short.dates[-7], folder / f"{name}-{seed}-changed"), score)
            if "forecast" in asked.parts:
                score_forecast(year, score, errors)
            if "quiet" in asked.parts:
                score_quiet(year, score)
    print(*score.lines(), sep="\n")
    for name, pairs in errors.items():
        ours, line = np.mean(pairs, axis=0)
        print(
            f"forecast: mean error in month 6, estate {name}: {ours:.0f} s, a line {line:.0f} s ({ours / line:.2f})"
        )


if __name__ == "__main__":
    main()
