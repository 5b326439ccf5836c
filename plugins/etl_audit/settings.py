"""The building blocks of the configuration, and how each value may be spelt."""

import difflib
import re
import zoneinfo
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, StringConstraints, ValidationInfo

from etl_audit.days import WEEKDAYS, holiday, weekdays


def plain_name(name: str) -> str:
    """Names match ignoring case, outer spaces and ``.dtsx``. macros.sql has the same rule for SQL."""
    return name.strip().lower().removesuffix(".dtsx")


def suggestion(word: str, known: Iterable[str]) -> str:
    """`` Did you mean X?`` where one of the known words is near, else nothing."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


def _clock_time(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if match := re.fullmatch(
        r"(\d\d?)(?:[:.](\d\d)(?::(\d\d))?|(?=\s*[ap]m))\s*([ap]m)?", value.strip().lower()
    ):
        hour, minute, second = (int(part or 0) for part in match.groups()[:3])
        if match[4] and hour <= 12:
            hour = hour % 12 + (12 if match[4] == "pm" else 0)
        with suppress(ValueError):
            return time(hour, minute, second)
    raise ValueError(f"{value} is not a time of day. Write it like 06:00")


def _deadline(value: Any) -> Any:
    """One time, or those of Monday to Sunday."""
    if not isinstance(value, dict):
        return _clock_time(str(value) if isinstance(value, list) else value)
    times: dict[int, time] = {}
    for days, given in value.items():
        for day in weekdays(str(days)):
            if day in times:
                raise ValueError(f"{WEEKDAYS[day].title()} has two deadlines. Remove one")
            times[day] = _clock_time(str(given))
    return tuple(map(times.get, range(7)))


def _duration(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(m|min|minutes?|h|hours?|d|days?|)", value.strip().lower())
    minutes = float(match[1]) * {"m": 1, "d": 1440}.get(match[2][:1], 60) if match else 0
    if not 0 < minutes <= 366 * 1440:
        raise ValueError(f"{value} is not a length of time of up to a year. Write it like 90m, 24h or 2d")
    return timedelta(minutes=minutes)


def zone_named(name: str) -> str:
    """The IANA name of a zone, given that in any letter case, or Windows' name for it."""
    # First by the list: on Windows, ZoneInfo finds a zone's file in any letter case, and keeps the name as given.
    known = {zone.lower(): zone for zone in (files("tzdata") / "zones").read_text(encoding="ascii").split()}
    try:
        return known.get(name.lower()) or zoneinfo.ZoneInfo(name).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        from tzlocal.windows_tz import win_tz

    known |= {windows_name.lower(): zone for windows_name, zone in win_tz.items()}
    if name.lower() in known:
        return known[name.lower()]
    # Only places are suggested: MST for BST, or GMT+0 for GMT+1, would move every time.
    places = [zone for zone in known.values() if "/" in zone and not zone.startswith("Etc/")]
    hint = suggestion(name, places) or " Use a name like Europe/London."
    raise ValueError(f"{name} is not a time zone.{hint}")


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    return config_folder(info) / path.expanduser()


def config_folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", "."))


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


def new_name(renames: Mapping[str, str], name: str) -> str:
    """derive/shape.sql has the same rule for SQL."""
    return next((new for old, new in renames.items() if plain_name(old) == plain_name(name)), name)


def _pairs_of_names(given: Any) -> Any:
    if not isinstance(given, dict):
        raise ValueError("write it like {OldName: NewName}")
    return given


def _to_latest_names(renames: dict[str, str]) -> dict[str, str]:
    """With A: B and B: C, A is now C."""
    if len(set(map(plain_name, renames))) < len(renames):
        raise ValueError("an old name is given twice. Remove one")
    latest = {}
    for old in renames:
        name, passed = old, set()
        while plain_name(new := new_name(renames, name)) != plain_name(name):
            if plain_name(new) in passed:
                raise ValueError(f"{new} is renamed in a circle. Keep only the step to today's name")
            passed.add(plain_name(name))
            name = new
        latest[old] = re.sub(r"(?i)\.dtsx$", "", new)
    return latest


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(one_or_many)]
Renames = Annotated[dict[Text, Text], BeforeValidator(_pairs_of_names), AfterValidator(_to_latest_names)]
ClockTime = Annotated[time, BeforeValidator(_clock_time)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Deadline = Annotated[time | tuple[time | None, ...], BeforeValidator(_deadline)]
Holidays = Annotated[
    tuple[Annotated[date | str, BeforeValidator(holiday)], ...], BeforeValidator(one_or_many)
]
Zone = Annotated[str, AfterValidator(zone_named)]
ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
ConfigPaths = Annotated[tuple[ConfigPath, ...], BeforeValidator(one_or_many)]
# Zones by the date on which each began. A single zone has always applied.
Zones = Annotated[
    dict[date, Zone],
    BeforeValidator(lambda value: {date.min: value} if isinstance(value, str) else value),
    pydantic.Field(min_length=1),
]


class UnknownSettingError(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        hint = suggestion(key, known) or f" The settings here are: {', '.join(known)}."
        super().__init__(f"{key} is not a setting.{hint}")
        self.key = key


class Settings(pydantic.BaseModel):
    """A part of the configuration. Keys match in any letter case, and an unknown one is an error."""

    model_config = pydantic.ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if str(key).lower() not in known:
                raise UnknownSettingError(str(key), known)
        # A key with nothing after it is the same as no key.
        return {str(key).lower(): value for key, value in given.items() if value not in ("", None)}


class Batch(Settings):
    """One entry of a source's ``batches``."""

    phase: Text | None = None
    system: Text | None = None
    first: Text | None = None
    last: Text | None = None
    job: Text | None = None
    deadline: Deadline | None = None
    notice: Duration | None = pydantic.Field(default=None, exclude=True)  # it changes no fact
    after: Text | None = None
    marker: Text | None = None
    members: Texts = ()

    @pydantic.model_validator(mode="after")
    def _says_which_runs(self) -> Self:
        if bool(self.job) == bool(self.first or self.last) or bool(self.first) != bool(self.last):
            raise ValueError("give both first and last (the same name for a master package), or else job")
        return self

    @property
    def deadlines(self) -> tuple[time | None, ...]:
        """From Monday to Sunday."""
        return self.deadline if isinstance(self.deadline, tuple) else (self.deadline,) * 7

    @property
    def phase_name(self) -> str:
        return self.phase or self.job or self.first or ""
