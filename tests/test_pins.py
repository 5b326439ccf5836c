"""What the package promises to run on is what the tests run on, and what Airflow itself pins."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def versions(lines, operator):
    found = (re.match(rf"([\w.-]+)(?:\[.*\])?(?:{operator}([\w.]+))?", line) for line in lines)
    return {re.sub(r"[_.]", "-", match[1].lower()): match[2] for match in found if match}


def pins(path):
    return versions(path.read_text(encoding="utf-8").splitlines(), "==")


def test_each_lower_bound_is_the_version_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    bounds = versions([*project["dependencies"], *extras["airflow"], *extras["celery"]], ">=")
    assert bounds.items() - pins(ROOT / "requirements.txt").items() == set()
    assert pins(ROOT / "requirements.txt").items() - pins(ROOT / "requirements-dev.txt").items() == set()


@pytest.mark.samples
def test_the_pins_are_airflows_own():
    ours = pins(ROOT / "requirements-dev.txt")
    airflows = pins(ROOT.parent / f"shared/airflow-{ours['apache-airflow']}-constraints.txt")
    # That file is for Python 3.12, and its NumPy does not run on 3.11.
    assert {name for name in ours.keys() & airflows.keys() if ours[name] != airflows[name]} <= {"numpy"}
    assert ours["sqlalchemy"] == airflows["sqlalchemy"]
