import pytest

from support.browser import open_reader
from support.reports import report_project


@pytest.fixture(scope="session")
def reported(tmp_path_factory):
    """Analyzed and reported on once, for tests that only read. ``before`` is the report of load alone."""
    project = report_project(tmp_path_factory.mktemp("reported"))
    project.load()
    project.before = project.folder / "before.html"
    project.ok("report", "--out", project.before)
    project.ok("analyze")
    project.ok("report")
    project.file = project.folder / "report.html"
    project.page = project.file.read_text(encoding="utf-8")
    return project


@pytest.fixture(scope="module")
def shared_reader():
    with open_reader() as reader:
        yield reader


@pytest.fixture
def reader(shared_reader):
    """Each test also fails on a console message or a request."""
    shared_reader.problems.clear()
    yield shared_reader
    shared_reader.page.set_viewport_size({"width": 1280, "height": 900})
    assert shared_reader.problems == []
