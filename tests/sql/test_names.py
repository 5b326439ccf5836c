"""The headers of the SQL files are true, and no two owners share a name. docs/architecture.md gives the form."""

import re
from functools import cache
from pathlib import Path

import pytest

from etl_audit.sources.registry import KINDS
from sql.scan import scan

ROOT = Path(__file__).parents[2]
FOLDERS = ("derive", "tree", "sources", "extract", "files", "health", "analyze", "setup", "report", "views")
PATHS = [
    ROOT / "include/sql/macros.sql",
    *(path for name in FOLDERS for path in ROOT.glob(f"include/sql/{name}/**/*.sql")),
]
TEXTS = {
    path.relative_to(ROOT / "include/sql").as_posix()[:-4]: path.read_text(encoding="utf-8")
    for path in sorted(PATHS)
}
# The others read a server's own catalogue.
SCANS = {
    name: scan(text) for name, text in TEXTS.items() if not re.search("mssql|postgresql|catalogue/", name)
}

# What every kind may use: all that these files give, and what derive and extract hand it.
COMMON_FILES = (
    "macros",
    "derive/shape",
    "derive/clock",
    "derive/package_file",
    "sources/repository",
    "sources/ssis/macros",
    "sources/ssis/causes",
)
HANDED_TO_KINDS = {"fetched", "unread", "$source", "$abandon_after", "$rebuild_from", "$present"}
REPLACED_BY_KINDS = {"source_error", "source_text"}
# These run in workspaces that no kind enters.
OWN_WORKSPACE = ("health", "analyze", "report", "files", "views")


@cache
def header(name):
    """The text after each label of the file's first comment. An indented line carries on the one before."""
    comment = re.match(r"(?:--.*\n)*", TEXTS[name])[0].replace("\n--     ", " ")
    found = {label: [] for label in ("Grain", "Takes", "Changes", "Gives", "Returns")}
    for label, text in re.findall(rf"^-- ({'|'.join(found)}): (.+)", comment, re.M):
        found[label].append(text)
    return found


def listed(name, label):
    return {each for line in header(name)[label] for each in line.split(": ")[0].split(", ")}


def owner(name):
    folder, *rest = name.split("/")
    if folder == "sources" and rest[0] in KINDS:
        return rest[0]
    return folder if folder in OWN_WORKSPACE else "the load"


def needed_by_others(name):
    """What the other files that can share its workspace need from outside themselves."""
    if owner(name) == "analyze":  # each of its files has a workspace to itself
        return set()
    sharing = (
        other for other in SCANS if other != name and (name in COMMON_FILES or owner(other) == owner(name))
    )
    return {each for other in sharing for each in needs(SCANS[other])}


def needs(found):
    """Tables and variables, and the macros that it calls and does not make."""
    return found.takes | found.changes | (found.uses - found.makes)


def mistakes_in_header(name):
    found = SCANS[name]
    has_names = found.takes or found.changes or found.makes
    for label, true in {
        "Takes": found.takes | found.parameters if has_names else set(),
        "Changes": found.changes,
    }.items():
        if listed(name, label) != true:
            yield f"{label} should list: {', '.join(sorted(true)) or 'nothing'}"
    gives = listed(name, "Gives")
    yield from (f"it does not make {each}" for each in gives - found.makes)
    yield from (f"Gives should list {each}" for each in (found.makes & needed_by_others(name)) - gives)
    for line in header(name)["Gives"]:
        if ": " not in line and not all(re.fullmatch(r"\$\w+|\w+\(\)", each) for each in line.split(", ")):
            yield f"Gives should have the grain of {line}"
    if found.is_one_query:
        if re.search(r"^(SELECT|WITH)\b", TEXTS[name], re.M) and not header(name)["Grain"]:
            yield "it should begin with its Grain"
    elif has_names and found.returns != bool(header(name)["Returns"]):
        yield "it should have Returns if, and only if, it ends with a query"


def test_each_header_says_what_its_file_takes_and_gives():
    assert len(SCANS) > 100
    assert [f"{name}: {mistake}" for name in SCANS for mistake in mistakes_in_header(name)] == []


def test_all_that_is_made_is_used():
    python = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("plugins/etl_audit/**/*.py"))
    in_python = set(re.findall(r'(?:"|FROM )(\w+)', python))
    in_python |= {f"page_{each}" for each in in_python} | {"redact()"}
    used = in_python.union(*(found.uses | found.changes for found in SCANS.values()))

    def unused(name):
        return SCANS[name].makes - SCANS[name].uses - (listed(name, "Gives") & used)

    assert {name: unused(name) for name in SCANS if unused(name)} == {}


def collisions(kind, scans):
    """The names that a kind shares with the load or another kind, or takes over from the common files."""
    common = HANDED_TO_KINDS.union(*(listed(name, "Gives") for name in COMMON_FILES))
    macros = {each for found in scans.values() for each in found.makes if each.endswith("()")}
    own, made, others = set(), set(), set()
    for name, found in scans.items():
        names = found.makes | found.takes | found.changes | (found.uses & macros)
        if owner(name) == kind:
            own, made = own | names, made | found.makes
        elif owner(name) not in OWN_WORKSPACE:
            others |= names
    return ((own & others) - common) | ((made & common) - REPLACED_BY_KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_shares_only_the_common_shape(kind):
    assert collisions(kind, SCANS) == set()


@pytest.mark.parametrize(
    ("sql", "name"),
    [
        ("CREATE OR REPLACE TABLE candidate AS SELECT 1", "candidate"),  # derive's
        ("CREATE OR REPLACE TEMP VIEW twin AS SELECT 1", "twin"),  # the tree's
        ("CREATE OR REPLACE MACRO is_boundary(row) AS true", "is_boundary()"),  # another kind's
        ("CREATE OR REPLACE TABLE source_run AS SELECT 1", "source_run"),
        ("SET VARIABLE abandon_after = 1", "$abandon_after"),
        ("SELECT getvariable('newest')", "$newest"),
        ("SELECT has_failed('Failed')", "has_failed()"),
        ("SELECT 1 FROM history JOIN lineage USING (run_id)", "lineage"),
    ],
)
def test_a_collision_is_found(sql, name):
    assert collisions("agent", {**SCANS, "sources/agent/new": scan(sql)}) == {name}
