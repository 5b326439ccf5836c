"""The lines of one file that cannot be read, told as one reason that quotes none of their text."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from etl_audit.errors import AuditError

CUT_SHORT = "cut short"
_LINES_SHOWN = 5


class BadLines:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._causes: dict[int, str] = {}

    def __bool__(self) -> bool:
        return bool(self._causes)

    def add(self, line_numbers: ArrayLike, cause: str) -> None:
        self._causes.update(dict.fromkeys(np.atleast_1d(line_numbers).tolist(), cause))

    def numbers(self) -> list[int]:
        return list(self._causes)

    def reason(self) -> str | None:
        if not self:
            return None
        count = "1 line" if len(self._causes) == 1 else f"{len(self._causes):,} lines"
        return f"{self._path}, {count}: {self._summary()}. Correct or remove the bad text, or export again."

    def refusal(self) -> AuditError:
        """For a file that has no good line."""
        return AuditError(
            f"{self._path} has no line that can be read: {self._summary()}. "
            "Export it again, or take it out of the source's files."
        )

    def _summary(self) -> str:
        lines = defaultdict(list)
        for number, cause in sorted(self._causes.items()):
            lines[cause].append(number)
        return "; ".join(f"{cause} ({_listed(numbers)})" for cause, numbers in lines.items())


def _listed(numbers: list[int]) -> str:
    word = "line" if len(numbers) == 1 else "lines"
    more = f" and {len(numbers) - _LINES_SHOWN:,} more" if len(numbers) > _LINES_SHOWN else ""
    return f"{word} {', '.join(map(str, numbers[:_LINES_SHOWN]))}{more}"
