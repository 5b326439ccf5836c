"""Which column holds what. Patterns are for plain names, the likeliest first; values confirm them, or stand in."""

from itertools import permutations

import pandas as pd

from etl_audit.sources.custom_tables import guess_item, short_name
from etl_audit.sources.run_tables.sample import TableSample, matching, plain, words

WORK = "package|pkg|job|process|procedure|proc|pipeline|workflow|module|dag|mapping|interface|script|flow|etl|batch"
PACKAGE_NAMES = (
    "(ssis|etl)?(package|pkg)(name|nm)?",
    *(f"(etl|stored)?{noun}(name|nm|code|id)?" for noun in WORK.split("|")),
    "commandtype",
)
START = ".*(start|begin|debut|inicio|inizio).*"
END = "(|.*[^s])(end|finish|stop|complet)(?!point).*|(.*status|process)end.*|(date|fecha|data)?fine?"
TASK = "(task|step)(name|id)?"
# These bound the data that a run loaded, or belong to another run.
_OTHER_TIMES = (
    ".*(cutoff|window|valid|effective|period|watermark|interval|range|next|previous|expected|planned).*"
)
_OVERWRITTEN_TIMES = "last.*(start|end|run|load).*"  # of a control table, which keeps no history
_PEOPLE_AND_PLACES = ".*(user|login|host|machine|server|computer|operator|customer|client|employee|by|guid).*"
_COUNT = "(row|rows|record|records)?(count|cnt)"
_NUMBERS = {
    "rows": (
        "(destination|target)rows|(rows?|records|lines)(written|loaded|inserted|affected|processed|copied)",
        f"(insert|inserted|write|written|loaded|destination|target|processed)({_COUNT}|rows|records)",
        "rows|(row|rows|record)(count|cnt)|(num|total)(rows|records)|inserted",
    ),
    "rejected": (
        "(rows?|records|lines)(rejected|failed|error|inerror)",
        f"(reject|rejected|bad)({_COUNT}|rows|records)|(error|failed)(rows|records|(row|record)(count|cnt))",
    ),
}
_UNITS = {
    "milliseconds": ".*(ms|msec|milli.*)",
    "minutes": ".*min(s|utes)?",
    "seconds": ".*(sec|secs|seconds)",
}
_LONGEST_USUAL_RUN = pd.Timedelta(hours=20)


def span_columns(sample: TableSample) -> dict[str, str]:
    """Two of `start`, `end` and `duration`, or else any one time as `start`."""
    times = [
        name
        for name in sample.times
        if not matching([name], _OTHER_TIMES, _OVERWRITTEN_TIMES)
        and not _holds_only_dates(sample.values(name))
    ]
    # StartTime goes before BatchStartTime, which many rows share.
    starts, ends = (
        sorted(matching(times, pattern), key=lambda name: (-sample.values(name).nunique(), len(name)))
        for pattern in (START, END)
    )
    ends = [name for name in ends if name not in starts]
    if starts and ends:
        return {"start": starts[0], "end": ends[0]}
    logged = [name for name in times if len(sample.values(name))]
    clocked = [name for name in sample.texts if sample.values(name).str.match(r"\d+:\d\d:\d\d").any()]
    durations = matching(
        [*sample.numbers, *clocked], ".*(duration|elapsed|runtime|timetaken).*", "seconds|secs|minutes"
    )
    if durations and (starts or ends or len(logged) == 1):
        return {"end" if ends else "start": (starts or ends or logged)[0], "duration": durations[0]}
    pairs = [
        (start, end)
        for start, end in permutations(logged, 2)
        if start in (starts or logged) and end in (ends or logged) and _follows(sample, start, end)
    ]
    if pairs:
        return dict(zip(("start", "end"), pairs[0], strict=True))
    return {"start": (starts or logged)[0]} if starts or logged else {}


def _holds_only_dates(times: pd.Series) -> bool:
    return len(times) > 3 and bool((times == times.dt.normalize()).all())


def _follows(sample: TableSample, start: str, end: str) -> bool:
    gaps = (sample.rows[end] - sample.rows[start]).dropna()
    return bool(
        (gaps >= pd.Timedelta(0)).mean() >= 0.9 and pd.Timedelta(0) < gaps.median() < _LONGEST_USUAL_RUN
    )


def lasts_days(sample: TableSample, span: dict[str, str]) -> bool:
    """As contracts, prices and the windows of an incremental load do, which also have a start and an end."""
    if not all(role in span and len(sample.values(span[role])) for role in ("start", "end")):
        return False
    return bool((sample.rows[span["end"]] - sample.rows[span["start"]]).median() > _LONGEST_USUAL_RUN)


def duration_unit(name: str) -> str | None:
    return next((unit for unit, pattern in _UNITS.items() if matching([name], pattern)), None)


def is_agents_duration(sample: TableSample, name: str) -> bool:
    """Its name in sysjobhistory, with no 60 minutes or seconds."""
    values = sample.values(name)
    return name.lower() == "run_duration" and bool(((values % 100 < 60) & (values // 100 % 100 < 60)).all())


def has_rows_for_starts(sample: TableSample, start: str, end: str) -> bool:
    """Whether most runs that ended also have a row with their start and no end."""
    is_open = sample.rows[end].isna()
    starts = sample.rows[start]
    twins = int(starts[~is_open].isin(starts[is_open].dropna()).sum())
    # Runs side by side can share one start, but few of those are open.
    return bool(
        twins > 1 and 2 * min(twins, is_open.sum()) > (~is_open).sum() and starts[is_open].nunique() > 1
    )


def id_column(sample: TableSample) -> str | None:
    """In a few rows any number can be unique, so there the name must be the table's own."""
    table = plain(short_name(sample.log.label))
    for name in matching(sample.numbers, "(?!parent)(id.*|.*(id|key|no))"):
        stem = plain(name).removeprefix("id").removesuffix("id").removesuffix("key")
        is_own = matching([stem], ".*(log|audit|run|exec)|") or table.removesuffix("s").endswith(stem)
        ids = sample.rows[name]
        is_first = name == sample.rows.columns[0] and len(ids) >= 20
        if (is_own or is_first) and ids.notna().all() and ids.is_unique:
            return name
    return None


def parent_column(sample: TableSample, own_id: str) -> str | None:
    for name in matching(sample.numbers, f"parent({plain(own_id)}|(log|run|audit|exec|execution)?(id|key))"):
        parents = sample.values(name)
        parents = parents[parents > 0]
        if parents.empty or parents.isin(sample.rows[own_id]).any():
            return name
    return None


def count_columns(sample: TableSample) -> dict[str, str]:
    """Of several, one that is filled in."""
    found = {role: matching(sample.numbers, *patterns) for role, patterns in _NUMBERS.items()}
    return {
        role: max(names, key=lambda name: len(sample.values(name)) > 0)
        for role, names in found.items()
        if names
    }


def task_columns(sample: TableSample, spare: list[str]) -> dict[str, str]:
    tasks = matching((name for name in sample.texts if name in spare), TASK)
    executions = matching(spare, "execution(id|guid|instanceguid|instanceid)", *(["runid"] if tasks else []))
    return {role: names[0] for role, names in (("task", tasks), ("execution", executions)) if names}


def recurring_names(sample: TableSample, spare: list[str]) -> list[str]:
    """Text that comes again and again, as the names of packages do. What has the most values is first."""
    counts = {
        name: values.nunique()
        for name in sample.texts
        if name in spare
        and not matching([name], _PEOPLE_AND_PLACES)
        and len(values := sample.values(name)) >= 0.9 * len(sample.rows)
        and 0 < 2 * values.nunique() <= len(values)
        and values.str.contains(r"[^\W\d_]{2}").all()
    }
    return sorted(counts, key=lambda name: ("name" not in words(name), -counts[name]))


def item_column(sample: TableSample, package: str, start: str, spare: list[str]) -> str | None:
    """What tells apart a day's runs of one package, and comes again on other days."""
    rows = sample.rows
    named = guess_item(
        [name for name in sample.texts if name in spare and (rows.empty or rows[name].notna().any())]
    )
    if not len(sample.values(start)):
        return named
    day = rows[start].dt.normalize()
    repeated = rows[rows.groupby([package, day])[package].transform("size") >= 2]
    if repeated.empty or (named and repeated[named].notna().mean() >= 0.9):
        return named

    def fits(name: str) -> bool:
        in_a_day = repeated.groupby([package, day[repeated.index]])[name].nunique().sum()
        in_all = repeated.groupby(package)[name].nunique().sum()
        return bool(in_a_day >= 0.75 * len(repeated) and in_a_day >= 2 * in_all)

    texts = (name for name in sample.texts if name in spare and not matching([name], _PEOPLE_AND_PLACES))
    return next(filter(fits, texts), named)
