"""``tune``, ``forecast`` and ``compare``."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

from etl_audit.commands.console import ConfigOption, read_config, show
from etl_audit.commands.load import DATE_FORMATS
from etl_audit.commands.why import JsonOption, as_json_text
from etl_audit.errors import ConfigError

if TYPE_CHECKING:
    from etl_audit.analyze.planning.subject import Subject

PhaseOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The batch of this phase. Default: one with a deadline, else the longest."
    ),
]
SystemOption = Annotated[str | None, typer.Option(metavar="NAME", help="The batch of this system.")]
_MOST_PERCENT = 10_000


class _Answer(Protocol):
    def as_json(self) -> dict[str, Any]: ...
    def as_text(self) -> str: ...


def tune(
    context: typer.Context,
    save: Annotated[
        str | None, typer.Option(metavar="TIME", help="Find the smallest plan that saves so much, like 60m.")
    ] = None,
    what_if: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=50%", help="A package, item or task at that share of its time. Can be repeated."
        ),
    ] = None,
    phase: PhaseOption = None,
    system: SystemOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Say what to shorten, or run side by side, for a batch to end earlier."""
    from etl_audit.analyze.planning.model import Model
    from etl_audit.analyze.planning.tune import Tuning

    if save is not None and what_if:
        raise ConfigError("--save and --what-if ask different questions. Give one of them.")
    shares, seconds = [_share(each) for each in what_if or ()], None if save is None else _seconds(save)
    nothing: dict[str, Any] = {"usual_sec": None, "saving_sec": None, "candidates": [], "remedies": []}

    def ask(subject: "Subject") -> _Answer:
        return Tuning(Model(subject, subject.recent), shares, seconds)

    _answer(context, config, phase, system, as_json, nothing, ask)


def forecast(
    context: typer.Context,
    months: Annotated[int, typer.Option(min=1, max=36, metavar="N", help="How many months ahead.")] = 6,
    phase: PhaseOption = None,
    system: SystemOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Say when a batch will end in each coming month, and how often it will be on time."""
    from etl_audit.analyze.planning.forecast import Forecast
    from etl_audit.analyze.planning.future import Future
    from etl_audit.analyze.planning.model import Model

    nothing: dict[str, Any] = {"usual_sec": None, "months": [], "drivers": []}

    def ask(subject: "Subject") -> _Answer:
        return Forecast(Future(Model(subject, subject.recent)), months)

    _answer(context, config, phase, system, as_json, nothing, ask)


def compare(
    context: typer.Context,
    around: Annotated[
        str,
        typer.Option(
            metavar="DATE|VERSION",
            help="The first load date after the change, or the version that was deployed.",
        ),
    ],
    phase: PhaseOption = None,
    system: SystemOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Say whether a fix, release or new server helped: before and after, for the batch and each task."""
    from etl_audit.analyze.planning.compare import Comparison
    from etl_audit.analyze.planning.versions import deployment_of
    from etl_audit.analyze.stats.grid import to_day

    def comparison(subject: "Subject") -> Comparison:
        for form in DATE_FORMATS:
            with suppress(ValueError):
                # strptime also reads a version like 202611 as a date.
                if len(given) >= len("20261016"):
                    return Comparison(subject, to_day(datetime.strptime(given, form).date()))
        return Comparison(subject, deployment_of(subject, given))

    given = around.strip()
    nothing: dict[str, Any] = {"before_sec": None, "after_sec": None, "changes": []}
    _answer(context, config, phase, system, as_json, nothing, comparison)


def _answer(
    context: typer.Context,
    config: Path | None,
    phase: str | None,
    system: str | None,
    as_json: bool,
    nothing: dict[str, Any],
    ask: Callable[["Subject"], _Answer],
) -> None:
    """``nothing`` is the JSON of a batch with no night to learn from."""
    from etl_audit.analyze.planning.subject import main_series, read_subject
    from etl_audit.analyze.why.choose import question

    settings = read_config(context, config)
    with settings.open_warehouse(read_only=True) as warehouse, warehouse.snapshot() as session:
        asked = question(session, phase, system)
        subject = read_subject(settings, session, main_series(session, asked.condition, asked.days[1]))
        if len(subject.whole):
            answer = ask(subject)
            text = as_json_text(answer.as_json()) if as_json else answer.as_text()
        else:
            text = subject.without_history
            text = as_json_text(subject.about | nothing | {"summary": text}) if as_json else text
    show(text)


def _share(text: str) -> tuple[str, float]:
    match = re.fullmatch(r"(.*\S)\s*=\s*(\d+(?:\.\d+)?)\s*%", text.strip())
    if not match or float(match[2]) > _MOST_PERCENT:
        raise ConfigError(
            f"--what-if {text} needs a name, and the share of its time that it is to take, from 0% to {_MOST_PERCENT}%. "
            "Write it like FactSales=50%."
        )
    return match[1], float(match[2]) / 100


def _seconds(text: str) -> float:
    """A bare number is refused: the settings read it as hours, and few would mean that here."""
    units = {"h": 3600, "m": 60, "s": 1}
    amount = r"(\d+(?:\.\d+)?)\s*(h(?:ours?)?|m(?:in(?:utes?|s)?)?|s(?:ec(?:onds?)?)?)\s*"
    given = text.strip().lower()
    seconds = sum(float(number) * units[unit[0]] for number, unit in re.findall(amount, given))
    if not re.fullmatch(f"(?:{amount})+", given) or not 1 <= seconds <= 366 * 86_400:
        raise ConfigError(f"--save {text} is not a length of time. Write it like 60m, 2h or 1h30m.")
    return seconds
