"""Scores the detection of spikes, steps and creeps against Apache Otava and rolling z-scores.

Each year's log is written, `load` and `analyze` are run, and aud.Findings is scored, at any severity. A finding
that does not name the task is a miss and a false alarm. `volume` and `faster` are scored apart. The peers are
handed each task's series.

Otava pins another NumPy, so it needs an environment of its own:

    python -m venv ../otava && ../otava/bin/pip install apache-otava==0.8.0
    python benchmarks/detection.py --otava-python ../otava/bin/python

Every peer, and every union of peers, gets the settings with the fewest errors on the tuning seeds.
Only the scoring seeds are reported. Change etl-audit's own thresholds against the tuning seeds alone.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import median

import detection_peers as peers
from detection_product import alarms_of, findings_of, score_others, show_misses
from detection_years import Alarm, Year, matched, year
from scoring import Score

TUNING_SEEDS = range(1, 31)
PEER_TUNING_SEEDS = TUNING_SEEDS[:2]
SCORING_SEEDS = range(401, 411)

Peer = tuple[Callable[[Year, list[peers.Setting]], list[list[Alarm]]], list[peers.Setting]]


def errors(years: list[Year], alarms: list[list[Alarm]]) -> tuple[int, int]:
    """Misses and false alarms."""
    scores = [matched(simulated.planted, own) for simulated, own in zip(years, alarms, strict=True)]
    incidents = sum(len(simulated.planted) for simulated in years)
    return incidents - sum(len(found) for found, _ in scores), sum(false for _, false in scores)


def tuned(years: list[Year], tried: list[list[list[list[Alarm]]]]) -> list[int]:
    """The best setting of each peer in a union, one peer at a time. ``tried[peer][year][setting]``."""

    def cost(choice: dict[int, int]) -> int:
        union = [[a for peer, s in choice.items() for a in tried[peer][y][s]] for y in range(len(years))]
        return sum(errors(years, union))

    choice: dict[int, int] = {}
    for peer in list(range(len(tried))) * 3:
        choice[peer] = min(range(len(tried[peer][0])), key=lambda s: cost({**choice, peer: s}))
    return list(choice.values())


def score_peers(all_peers: dict[str, Peer], years: list[Year]) -> dict[str, tuple[int, int]]:
    tuning = [year(seed) for seed in PEER_TUNING_SEEDS]
    tried = {name: [run(y, settings) for y in tuning] for name, (run, settings) in all_peers.items()}
    unions = {
        names: tuned(tuning, [tried[name] for name in names])
        for size in range(1, len(all_peers) + 1)
        for names in combinations(all_peers, size)
    }
    alarms = {}
    for name, (run, settings) in all_peers.items():
        chosen = sorted({choice[names.index(name)] for names, choice in unions.items() if name in names})
        for number, simulated in enumerate(years):
            for setting, found in zip(chosen, run(simulated, [settings[s] for s in chosen]), strict=True):
                alarms[name, setting, number] = found
    scores = {}
    for names, choice in unions.items():
        pairs = list(zip(names, choice, strict=True))
        label = " + ".join(f"{name} {all_peers[name][1][setting]}" for name, setting in pairs)
        union = [[a for pair in pairs for a in alarms[*pair, number]] for number in range(len(years))]
        scores[label] = errors(years, union)
    return scores


def describe(years: list[Year], alarms: list[dict[Alarm, str]]) -> None:
    """How well the incidents that were found are named, explained and dated."""
    hits = [
        (incident, sorted(found, key=lambda alarm: alarm.kind != incident.kind), own)
        for simulated, own in zip(years, alarms, strict=True)
        for incident, found in matched(simulated.planted, own)[0].items()
    ]
    total = sum(len(simulated.planted) for simulated in years)
    right_kind = sum(found[0].kind == incident.kind for incident, found, _ in hits)
    right_cause = sum(own[found[0]] == incident.cause for incident, found, own in hits)
    print(
        f"\nOf {total} incidents: right kind {right_kind / total:.1%}, right cause {right_cause / total:.1%}"
    )
    print(f"Told more than once: {sum(len(found) > 1 for _, found, _ in hits)}")
    for kind in ("spike", "step", "creep"):
        off = [abs(found[0].night - incident.night) for incident, found, _ in hits if incident.kind == kind]
        print(f"{kind}: {len(off)} found, dated to a median of {median(off or [0]):g} days")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--otava-python", help="a Python that has apache-otava; without it, no Otava")
    parser.add_argument("--tuning", action="store_true", help="etl-audit alone, on the tuning seeds")
    parser.add_argument("--years", type=int, help="only the first so many seeds")
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the loaded warehouses, so that the next run repeats only analyze;\n"
        "empty it after a change to load or to a migration",
    )
    parser.add_argument("--misses", action="store_true", help="print each of etl-audit's errors")
    options = parser.parse_args()
    years = [year(seed) for seed in (TUNING_SEEDS if options.tuning else SCORING_SEEDS)[: options.years]]
    alarms, apart = [], Score(options.misses)
    for simulated in years:
        findings = findings_of(simulated, options.keep)
        alarms.append({alarm: row["Cause"] for alarm, row in alarms_of(findings).items()})
        show_misses(simulated, findings, apart)
        score_others(simulated, findings, apart)
    scores = {"etl-audit": errors(years, [list(own) for own in alarms])}
    if not options.tuning:
        all_peers: dict[str, Peer] = {
            "z": (partial(peers.z_scores, every=1), peers.Z),
            "weekday z": (partial(peers.z_scores, every=7), peers.WEEKDAY_Z),
        }
        if options.otava_python:
            all_peers["Otava"] = (partial(peers.otava, python=options.otava_python), peers.OTAVA)
        scores |= score_peers(all_peers, years)
    print("Misses  False alarms  Errors  Detector")
    for name, (misses, false) in scores.items():
        print(f"{misses:6}  {false:12}  {misses + false:6}  {name}")
    own, *others = map(sum, scores.values())
    if others:
        print(f"\nErrors as a share of the best peer's: {own / min(others):.3f}")
    describe(years, alarms)
    print(*apart.lines(), sep="\n")


if __name__ == "__main__":
    main()
