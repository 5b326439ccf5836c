"""How answers spell durations, counts, dates and errors."""

import re
from collections.abc import Sequence
from datetime import datetime

from etl_audit.analyze.stats.grid import to_date

MONTH_DAYS = 30.4
# The lengths of an error in a status line, and in a finding.
SHORTEST_ERROR, SHORT_ERROR = 200, 300
_CUT = " ... "
# Process ids, times, row values and GUIDs differ between two cases of one error.
_PARTICULARS = re.compile(r"[\w-]*\d[\w:./-]*|\b[AP]M\b|\([^()]*\)")


def duration(seconds: float) -> str:
    """``45 s``, ``8 min 20 s``, ``31 min``, ``2 h 05 min``."""
    whole = round(seconds)
    if whole < 60:
        return f"{whole} s"
    if whole < 600 and whole % 60:
        return f"{whole // 60} min {whole % 60} s"
    hours, minutes = divmod(round(whole / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"


def times(observed: float, usual: float) -> str:
    """`` (2.5x)``, or nothing where either figure is too small for that."""
    return f" ({observed / usual:.1f}x)" if usual >= 1 and observed >= usual / 10 else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def batch_title(phase: str, system: str) -> str:
    return phase if phase.lower() == system.lower() else f"{phase} ({system})"


def listed(names: Sequence[str], most: int = 3) -> str:
    """``A, B, C and 4 more``."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def at(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d at %H:%M}"


def time_of_day(seconds: float) -> str:
    """From a midnight, which may be the next or the one before."""
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours % 24:02}:{minutes:02}"


def on(day: int) -> str:
    return to_date(day).isoformat()


def sort_of_error(message: str) -> str:
    return " ".join(_PARTICULARS.sub("", message).split())


def short_error(message: str | None, length: int) -> str:
    """One line of at most this length. A cause comes first or last, so it is the middle that goes."""
    lines = [" ".join(line.split()) for line in (message or "").strip().splitlines()]
    whole = " ".join(filter(None, lines))
    if len(whole) <= length:
        return whole
    # The first line is often the first of several errors, and then counts for more than all the rest.
    room = length - len(_CUT)
    text = lines[0] if len(lines[0]) > room else whole
    if len(text) <= length:
        return text
    head = len(lines[0]) if room // 2 < len(lines[0]) <= room else room // 2
    return (text[:head] + _CUT + text[len(text) - (room - head) :]).rstrip()
