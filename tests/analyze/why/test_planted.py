"""On simulated nights, ``why`` names the task and the cause that were planted."""

from dataclasses import replace

import pytest

from etl_audit.simulate import Estate, Incident, Logging, Package, Task
from support.nights import loaded, night
from support.slow_nights import SHAPES, answers, ask, is_right, planted


@pytest.mark.sampled
@pytest.mark.parametrize(("seed", "shape"), list(enumerate(SHAPES)))
def test_names_the_true_task_and_cause(seed, shape, new_project):
    estate, truth = planted(shape, seed)
    found = answers(new_project(), shape, estate, truth)
    assert len(found) >= 6
    assert {date: answer for date, answer in found.items() if not is_right(answer, truth[date])} == {}
    for answer in found.values():
        total = sum(cause["extra_sec"] for cause in answer["causes"]) + answer["rest_sec"]
        assert total == pytest.approx(answer["duration_sec"] - answer["baseline_sec"], abs=0.01)


def flow(name, seconds, lane=0):
    return Package(name, (Task(f"DFT-{name}", seconds, 100_000),), lane)


def spike(number, package, cause, size):
    return Incident("spike", night(number), package, None, cause, size)


@pytest.mark.parametrize("children", ["own", "shared"])
def test_only_what_is_beyond_a_lanes_slack_is_delay(children, new_project):
    estate = Estate(
        nights=20,
        layout="master",
        children=children,
        packages=(flow("A", 500), flow("B", 500), flow("Side", 100, 1), flow("After", 100, 1)),
        incidents=(
            spike(12, "Side", "rows", 7),
            spike(14, "Side", "rows", 14),
            spike(16, "Side", "rows", 9),
            spike(16, "B", "throughput", 1.8),
        ),
    )
    project = loaded(new_project, estate)
    assert ask(project, 12)["causes"] == []
    (beyond,) = ask(project, 14)["causes"]
    assert (beyond["package"], beyond["cause"]) == ("Side", "rows")
    # With one executionid and no package files, the log cannot tell whose task it was.
    assert beyond["task"] == ("DFT-Side" if children == "own" else None)
    assert ("package_files" in beyond["summary"]) == (children == "shared")
    assert beyond["extra_sec"] == pytest.approx(500, abs=150)
    assert "time to spare" in beyond["summary"]
    assert [cause["package"] for cause in ask(project, 16)["causes"]] == ["B"]


def test_contention_late_start_component_and_a_slowdown_of_everything(new_project):
    uk = Estate(
        nights=20,
        packages=40,
        task_seconds=10,
        logging=Logging(component_times=True),
        incidents=(
            Incident("spike", night(12), "Package002", "DFT-002-1", "contention", 90),
            spike(14, None, "late_start", 3600),
            spike(16, None, "rows", 2),
        ),
    )
    other = replace(uk, system="Other", incidents=uk.incidents[:1])
    project = loaded(new_project, uk, other)

    (shared,) = ask(project, 12, system="uk")["causes"]
    assert (shared["cause"], shared["component"]) == ("contention", "OLE DB Destination")
    assert "Staging (Other)" in shared["summary"]
    late = ask(project, 14, system="uk")
    assert (late["late_start_sec"], late["causes"]) == (3600, [])
    assert "1 h 00 min later than usual" in late["notes"][0]
    spread = ask(project, 16, system="uk")
    assert (spread["causes"][0]["package"], spread["causes"][0]["cause"]) == (None, "rows")
    assert abs(spread["rest_sec"]) < 0.05 * spread["baseline_sec"]
