"""Scores tune, forecast and compare by taking their advice: the simulator runs again with the change.

    python benchmarks/planning.py tune --seeds 201 202 203 204
    python benchmarks/planning.py forecast --seeds 201 202 --estates ordinary calm
    python benchmarks/planning.py compare --seeds 201 202 --misses
    python benchmarks/planning.py speed

tune      After five weeks: halves and removes the top work, follows a plan, and takes each remedy for the queue. A saving
          is right within 10% or two minutes of the mean real one, on the same 28 nights and on the next 91.
forecast  After a year: the sixth month against what then happens, beside a straight line through the batch's durations.
compare   Seven nights after two tasks of about ten minutes changed by 20%, one each way, and after nothing changed.
speed     Whole processes, at 300 packages and 600 nights.

Tune on seeds below 100, and report others.
"""

import argparse
import datetime as dt
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from etl_audit.simulate import benchmark
from harness import etl_audit, median
from planning_estates import ESTATES, Change, Lanes, Trial, Work
from scoring import Score

WEEKS_5, YEAR, COMING, HALF_YEAR = 35, 365, 91, 200


def work_of(said: dict) -> Work:
    return Work(said["package"], said["task"], said["item"])


def score_tune(trial: Trial, score: Score) -> None:
    said = trial.ask("tune")
    spans = {"the same nights": trial.dates[-said["nights"] :], "the next nights": trial.coming(COMING)}
    before = trial.play(Change(), COMING)

    def real(change: Change) -> dict[str, float]:
        after = trial.play(change, COMING)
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

    ours, theirs = (
        sum(real(Change({work: 0.5}))["the next nights"] for work in some)
        for some in (map(work_of, top), longest)
    )
    score.count(
        f"tune: the top three gain twice what the longest do, estate {trial.name}", ours >= 2 * theirs
    )
    score.totals[f"tune: seconds gained by the top three, estate {trial.name}"] += round(ours)
    score.totals[f"tune: seconds gained by the three longest, estate {trial.name}"] += round(theirs)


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


def time_commands(folder: Path) -> None:
    trial = Lanes("speed", benchmark(600), folder)
    trial.load()
    for command in ("tune", "tune --save 30m", "forecast", f"compare --around {trial.dates[-60]}"):
        timing = median([etl_audit(folder, *command.split(), "--json") for _ in range(3)])
        print(f"{command}: {timing}, {timing.cpu_seconds:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=("tune", "forecast", "compare", "speed"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[201])
    parser.add_argument("--estates", nargs="+", choices=ESTATES, default=["ordinary"])
    parser.add_argument("--misses", action="store_true", help="print each wrong answer beside the truth")
    asked = parser.parse_args()
    score, errors = Score(asked.misses), defaultdict[str, list[tuple[float, float]]](list)
    if "speed" in asked.parts:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(Path(folder))
    for name in asked.estates:
        for seed in asked.seeds:
            with tempfile.TemporaryDirectory() as folder:
                # The last night differs by seed, so that holidays and quarter ends fall anywhere.
                last = dt.date(2026, 1, 1) + dt.timedelta(seed * 47 % 365)
                make, path = ESTATES[name], Path(folder)
                short = make(name, seed, WEEKS_5, last, path / "short")
                if "tune" in asked.parts:
                    score_tune(short, score)
                if "compare" in asked.parts:
                    score_compare(short, short.changed(short.dates[-7], path / "changed"), score)
                if "forecast" in asked.parts:
                    score_forecast(make(name, seed, YEAR, last, path / "year"), score, errors)
    print(*score.lines(), sep="\n")
    for name, pairs in errors.items():
        ours, line = np.mean(pairs, axis=0)
        print(
            f"forecast: mean error in month 6, estate {name}: {ours:.0f} s, a line {line:.0f} s ({ours / line:.2f})"
        )


if __name__ == "__main__":
    main()
