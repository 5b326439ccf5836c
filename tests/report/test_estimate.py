"""The causes that the page reads off a timeline, where none are stored."""

import pytest

pytestmark = pytest.mark.browser

_ESTIMATE = """([runs, extra]) => {
    const runsOthers = (name) => runs.some((run) => run.parent === name);
    const series = new Map(runs.map(({ name }) => [name, { name, level: "Package", runsOthers: runsOthers(name) }]));
    const linked = runs.map((run) => ({ ...run, series: series.get(run.name), parent: series.get(run.parent) }));
    return estimatedDelays(linked, extra).map((delay) => [delay.cause, delay.series?.name ?? null, delay.extra]);
}"""


def ran(name, offset, sec, usual, parent=None, status="Succeeded"):
    return {"name": name, "offset": offset, "sec": sec, "usual": usual, "parent": parent, "status": status}


NIGHTS = {
    "a side lane with time to spare is not blamed": (
        [ran("Main", 0, 1300, 1000), ran("Side", 0, 900, 100)],
        [("longer", "Main", 300), ("rest", None, 0)],
    ),
    "a side lane that ends last is blamed only for the delay": (
        [ran("Main", 0, 1000, 1000), ran("Side", 0, 1300, 100)],
        [("longer", "Side", 300), ("rest", None, 0)],
    ),
    "a pause inside a step": (
        [ran("Step", 0, 800, 200), ran("A", 0, 110, 100, "Step"), ran("B", 700, 100, 100, "Step")],
        [("waiting", "B", 590), ("rest", None, 10)],
    ),
    "a restart names the innermost failure": (
        [
            *(ran("Step", 0, 150, 200, status="Failed"), ran("A", 10, 140, 190, "Step", "Failed")),
            *(ran("Step", 5000, 200, 200), ran("A", 5010, 190, 190, "Step")),
        ],
        [("retry", "A", 5000), ("rest", None, 0)],
    ),
    "a step with no usual time is judged by its work": (
        [ran("Step", 0, 500, None, status="Running"), ran("A", 0, 500, 100, "Step", "Running")],
        [("longer", "A", 400), ("rest", None, 0)],
    ),
    "new work": (
        [ran("A", 0, 100, 100), ran("New", 100, 600, None)],
        [("unknown", None, 600), ("rest", None, 0)],
    ),
}


@pytest.mark.parametrize(("runs", "expected"), NIGHTS.values(), ids=NIGHTS)
def test_it_follows_the_lane_that_ended_last(reader, reported, runs, expected):
    reader.open(reported.file)
    extra = sum(seconds for *_, seconds in expected)
    assert list(map(tuple, reader.page.evaluate(_ESTIMATE, [runs, extra]))) == expected
