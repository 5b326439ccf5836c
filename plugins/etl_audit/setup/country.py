"""Guesses whose holidays a team keeps, from its time zone and the nights on which its load rested."""

from datetime import date, timedelta
from importlib.resources import files

import holidays

from etl_audit.days import holiday_dates
from etl_audit.setup.nights import Nightly

# The library's bare GB has only the days that all four nations share.
_USUAL_REGIONS = {"GB": "GB-ENG"}


def likely_holidays(zone: str, nightly: Nightly | None) -> str | None:
    """None where the zone names no country and the log does not either, or where the load works through them."""
    quiet, worked = _quiet_and_worked(nightly) if nightly else (set(), set())
    years = {day.year for day in quiet | worked}

    def fit(code: str) -> int:
        days = holiday_dates([code], years)
        return 2 * len(days & quiet) - len(days & worked)

    if country := _country_of(zone):
        regions = holidays.country_holidays(country).subdivisions if quiet else ()
        usual = _USUAL_REGIONS.get(country, country)
        best = max((f"{country}-{region}" for region in regions), key=fit, default=usual)
        best = best if fit(best) > fit(usual) + 1 else usual
        # One holiday that was worked settles nothing.
        return best if fit(best) > -2 or holiday_dates([best], years) & quiet else None
    if len(quiet) < 3:
        return None
    first, second, *_ = sorted(((fit(code), code) for code in _countries()), reverse=True)
    return first[1] if first[0] >= 6 and first[0] > second[0] else None


def _quiet_and_worked(nightly: Nightly) -> tuple[set[date], set[date]]:
    """Among the weekdays on which it usually runs."""
    first, last = min(nightly.seconds), max(nightly.seconds)
    days = {first + timedelta(offset) for offset in range((last - first).days + 1)}
    worked = {
        day for day, seconds in nightly.seconds.items() if seconds is None or 2 * seconds > nightly.usual_sec
    }
    weekdays = [day.weekday() for day in worked]
    usual = {day for day in days if 14 * weekdays.count(day.weekday()) > len(days)}
    return usual - worked, usual & worked


def _countries() -> list[str]:
    """Without the territories, which would tie with their countries."""
    codes = holidays.list_supported_countries(include_aliases=False)
    return [code for code in codes if not getattr(holidays.country_holidays(code), "parent_entity", None)]


def _country_of(zone: str) -> str | None:
    lines = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    country = next((row[0] for row in rows if row[2] == zone), None)
    return country if country and hasattr(holidays, country) else None
