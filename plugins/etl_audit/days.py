"""The settings that name days: holidays, and weekdays."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def holiday(given: Any) -> date | str:
    """A date, or a code of the holidays library as that spells it."""
    text = str(given).strip()
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(*map(int, match.groups()))
    if not text[:1].isalpha():
        raise ValueError(f"{text} is not a date. Write it year first, like 2026-12-25")
    country, _, region = text.upper().replace("_", "-").partition("-")
    try:
        regions = {each.upper(): each for each in _calendar(country).subdivisions}
    except NotImplementedError:
        raise ValueError(f"{text} is not a country's code. Write it like US or GB-ENG") from None
    if region and region not in regions:
        raise ValueError(f"{country} has no region {region}. It has: {', '.join(regions) or 'none'}")
    return f"{country}-{regions[region]}" if region else country


def holiday_dates(entries: Sequence[date | str], years: Iterable[int]) -> set[date]:
    codes = [entry for entry in entries if isinstance(entry, str)]
    public = {day for year in years for code in codes for day in _calendar(code, year)}
    return public | {entry for entry in entries if isinstance(entry, date)}


def _calendar(code: str, year: int | None = None) -> Any:
    import holidays

    country, _, region = code.partition("-")
    return holidays.country_holidays(country, subdiv=region or None, years=year)


def weekdays(text: str) -> list[int]:
    """From 0 for Monday, of ``sat``, ``mon-fri``, ``sun-thu`` or ``mon,wed``."""
    found: list[int] = []
    for part in text.split(","):
        first, _, last = re.sub(r"\s*(?:\u2013|\bto\b)\s*", "-", part.lower()).partition("-")
        start, end = _weekday(first), _weekday(last or first)
        found += ((start + step) % 7 for step in range((end - start) % 7 + 1))
    return found


def _weekday(name: str) -> int:
    name = name.strip()
    for number, weekday in enumerate(WEEKDAYS):
        if len(name) >= 2 and weekday.startswith(name):
            return number
    raise ValueError(f'{name} is not a weekday. Write it like {{mon-fri: "06:00", sat-sun: "09:00"}}')
