"""How a team's own run table is laid out and worded."""

from typing import Annotated, Any, Literal

import pydantic

from etl_audit.settings import Settings, Text, Texts

# Numbers and single letters are left out: 1 and C mean opposite things from one team to the next.
USUAL_WORDS = {
    "Succeeded": (
        *("succeeded", "success", "successful", "ok", "complete", "completed"),
        *("done", "finished", "passed"),
    ),
    "Failed": ("failed", "failure", "fail", "error", "errored"),
    "Cancelled": ("cancelled", "canceled", "aborted", "stopped", "killed"),
    "Skipped": ("skipped", "skip", "disabled", "bypassed", "not required", "not needed"),
    "Running": ("running", "started", "start", "starting", "in progress", "inprogress", "executing"),
}

_SHORT_UNITS = {
    "ms": "milliseconds",
    "s": "seconds",
    "sec": "seconds",
    "min": "minutes",
    "h": "hours",
    "d": "days",
}


def _unit(given: Any) -> str:
    word = str(given).strip().lower()
    return _SHORT_UNITS.get(word, word.removesuffix("s") + "s" if word != "hhmmss" else word)


DurationUnit = Annotated[
    Literal["milliseconds", "seconds", "minutes", "hours", "days", "hhmmss"], pydantic.BeforeValidator(_unit)
]
# Unused, it is left out of the stored settings, so that those of earlier releases do not count as changed.
_Later = Annotated[Text | None, pydantic.Field(exclude_if=lambda name: name is None)]


class Columns(Settings):
    """By default DWLog's. Its id and rows are used only where the table has them."""

    id: Text | None = None
    package: Text = "PackageName"
    start: Text = "PackageStartDate"
    end: Text = "PackageEndDate"
    rows: Text | None = None
    task: Text | None = None
    execution: Text | None = None
    status: Text | None = None
    error: Text | None = None
    item: Text | None = None
    duration: _Later = None
    parent: _Later = None
    rejected: _Later = None


DWLOG_COLUMNS = {**Columns().model_dump(exclude_none=True), "id": "LogId", "rows": "DestinationRows"}


class Statuses(Settings):
    """A team's own words, which go before the usual ones."""

    succeeded: Texts = ()
    failed: Texts = ()
    cancelled: Texts = ()
    skipped: Texts = ()
    running: Texts = ()

    def meanings(self) -> dict[str, str]:
        """What each word means once its row has an end. One that is also listed as running keeps its other meaning."""
        own = {"Running": self.running} | {key.title(): words for key, words in self.model_dump().items()}
        return _with_flags(
            {
                word.lower(): meaning
                for vocabulary in (USUAL_WORDS, own)
                for meaning, words in vocabulary.items()
                for word in words
            }
        )

    def running_words(self) -> list[str]:
        return list(_with_flags({word.lower(): "Running" for word in self.running}))


def _with_flags(meanings: dict[str, str]) -> dict[str, str]:
    """A flag reads as 1 or as true, by the engine."""
    for number, flag in (("1", "true"), ("0", "false")):
        if meaning := meanings.get(number) or meanings.get(flag):
            meanings = {number: meaning, flag: meaning, **meanings}
    return meanings
