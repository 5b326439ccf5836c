"""Finds the column that says how a run went, and what its values mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pandas as pd

from etl_audit.db.source_database import SourceDatabase
from etl_audit.sources.run_log_settings import USUAL_WORDS, Statuses
from etl_audit.sources.run_tables.lookups import links_from
from etl_audit.sources.run_tables.sample import TableSample, matching

_STATUS = (
    "(?!.*(next|previous|last|order|payment)).*(status|state|outcome|result)(code|cd|id|key|name|desc|flag|ind)?"
    "|ergebnis|r[eé]sulta(t|do)|statut|[eé]tat|estado|stato|esito"
)
_SUCCESS_FLAG = "(?!.*(rows|count|cnt|unsucc)).*(success|succeeded).*|(is)?(ok|passed|completed?)(flag|ind)?"
_FAILURE_FLAG = "(is|has|had)?(failed|failure|error)(flag|ind|indicator)?|ha[sd]errors"
_ZERO_IS_GOOD = "(error|err)(number|no|code|count)|errors|(return|ret|exit)(code|value)|rc"
_ERROR_TEXT = (
    "(last)?(error|err|failure|exception)(message|msg|description|desc|text|reason|details?)?|exitmessage"
)
_YES_AND_NO = (("1", "0"), ("Y", "N"), ("Yes", "No"), ("T", "F"), ("true", "false"), ("-1", "0"))
_USUAL = {word: meaning.lower() for meaning, usual in USUAL_WORDS.items() for word in usual}
# Beyond the usual words. Whole words only: "Completed with errors" is for the user to judge.
_MORE_WORDS = {
    "succeeded": "succes|successfully completed|(completed|finished) (successfully|ok)|no errors?"
    "|erfolg(reich)?|succès|réussi|[eé]xito(so)?|correcto|suc+esso|geslaagd",
    "failed": "f|blocked|timeout|timed out|abandoned|upstream_failed"
    "|fehler|fehlgeschlagen|[eé]chec|erreur|fallido|erro|errore|mislukt",
    "cancelled": "abort|stop|terminated",
    "skipped": ".*skipped",
    "running": "queued|pending|waiting|preparing|processing|stopping|in[ _-]?(progress|process)",
}
_ERROR_LINE = r"(?s)(error|failed|failure)( ?:.*)?"
_MOST_VALUES = 12


@dataclass(frozen=True)
class Outcome:
    column: str
    statuses: dict[str, list[str]] = field(default_factory=dict)
    doubts: tuple[str, ...] = ()

    def meanings(self, sample: TableSample) -> pd.Series:
        """Of each row, once it has ended."""
        meanings = Statuses.model_validate(self.statuses).meanings()
        return sample.as_words(self.column).str.lower().map(meanings)


def error_column(sample: TableSample) -> str | None:
    """One that most rows fill in holds more than errors, and would make failures of them."""
    names = matching(sample.texts, _ERROR_TEXT)
    most = max(len(sample.rows) / 2, 2)
    return next((name for name in names if len(sample.values(name)) <= most), None)


def outcome_of(db: SourceDatabase, sample: TableSample, spare: list[str], end: str) -> Outcome | None:
    """The surest of them. ``end`` is the column that is empty while a run goes on."""
    few = [
        name
        for name in (*sample.texts, *sample.numbers)
        if name in spare and sample.values(name).nunique() <= _MOST_VALUES
    ]
    ended = sample.rows[end].notna()
    candidates = _outcomes(db, sample, few, ended)
    if not (surest := next(candidates, None)):
        return None
    # One column can say only that a run is over, and another how it went.
    own = surest.meanings(sample)
    for other in candidates:
        if hidden := int((ended & (own == "Succeeded") & (other.meanings(sample) == "Failed")).sum()):
            chosen, spare_one = (surest, other) if (own == "Failed").any() else (other, surest)
            doubt = (
                f"{other.column} shows a failure in {hidden:,} of the runs that {surest.column} calls successes. "
                f"{chosen.column} is taken for the outcome. If {spare_one.column} counts too, join them in a query."
            )
            return replace(chosen, doubts=(*chosen.doubts, doubt))
    return surest


def hides_errors(sample: TableSample, outcome: Outcome, error: str) -> bool:
    """Whether it says no more than that a run is over, while the error's text shows which failed."""
    words = sample.as_words(outcome.column).str.lower()
    is_over = words.isin(["complete", "completed", "done", "finished"])
    says_no_more = (is_over | words.isna() | (outcome.meanings(sample) == "Running")).all()
    return bool(says_no_more and (is_over & sample.rows[error].notna()).any())


def _outcomes(db: SourceDatabase, sample: TableSample, few: list[str], ended: pd.Series) -> Iterator[Outcome]:
    named = matching(few, "status", _STATUS)

    def seen(name: str) -> list[str]:
        return list(sample.as_words(name).dropna().unique())

    for name in (*named, *(name for name in few if name in sample.texts)):
        meanings = {word: _meaning(word) for word in seen(name)}
        # Under any other name, a column must show that it speaks of outcomes.
        if "succeeded" in meanings.values() and (name in named or all(meanings.values())):
            yield _by_words(name, meanings)
    for name in matching(few, _SUCCESS_FLAG, _FAILURE_FLAG):
        if pair := _yes_and_no(seen(name), is_number=name in sample.numbers):
            good, bad = pair if matching([name], _SUCCESS_FLAG) else pair[::-1]
            # A flag is "no" from the start, so that value settles nothing until the run has ended.
            yield Outcome(name, {"succeeded": [good], "failed": [bad], "running": [pair[1]]})
    for name in named:
        meanings = _looked_up(db, sample, name)
        if "succeeded" in meanings.values():
            yield _by_words(name, dict.fromkeys(seen(name)) | meanings)
    for name in matching(set(few) & set(sample.numbers), _ZERO_IS_GOOD):
        codes = sorted(word for word in seen(name) if word != "0")
        yield Outcome(name, {"succeeded": ["0"], **({"failed": codes} if codes else {}), "running": ["0"]})
    for name in named:
        yield _by_use(name, sample.as_words(name), ended)
    for name in few:
        if name in sample.texts and name not in named and _speaks_of_outcomes(sample.as_words(name)[ended]):
            outcome = _by_use(name, sample.as_words(name), ended)
            yield replace(
                outcome, doubts=(f"{name} is taken for the outcome, by its values.", *outcome.doubts)
            )


def _speaks_of_outcomes(values: pd.Series) -> bool:
    words = list(values.value_counts().index)  # the commonest first
    if not words or set(words) == {"S", "F"}:
        return bool(words)
    return _meaning(words[0]) == "succeeded" or any(
        re.fullmatch(_ERROR_LINE, word.lower()) for word in words[1:]
    )


def _meaning(word: str) -> str | None:
    word = word.lower()
    more = (meaning for meaning, pattern in _MORE_WORDS.items() if re.fullmatch(pattern, word))
    return _USUAL.get(word) or next(more, None)


def _yes_and_no(seen: list[str], is_number: bool) -> tuple[str, str] | None:
    """A third value, such as P for pending, stays unknown and so is no success."""
    if not seen:
        return _YES_AND_NO[0 if is_number else 1]
    lower = {word.lower() for word in seen}
    fitting = [pair for pair in _YES_AND_NO if lower & {word.lower() for word in pair}]
    return max(fitting, key=lambda pair: pair[0].lower() in lower, default=None)


def _looked_up(db: SourceDatabase, sample: TableSample, name: str) -> dict[str, str | None]:
    """What a table of statuses says that the codes mean."""
    for link in links_from(db, sample.log, name):
        codes = TableSample.of(db, link.table)
        for text in (text for text in codes.texts if text != link.key and link.key in codes.rows):
            pairs = zip(codes.as_words(link.key), codes.rows[text], strict=True)
            meanings = {code: _meaning(word) for code, word in pairs if pd.notna(code) and pd.notna(word)}
            if any(meanings.values()):
                return meanings
    return {}


def _by_words(name: str, meanings: dict[str, str | None], *doubts: str) -> Outcome:
    statuses: dict[str, list[str]] = {}
    for word, meaning in sorted(meanings.items()):
        if meaning and word.lower() not in _USUAL:
            statuses.setdefault(meaning, []).append(word)
    if unknown := ", ".join(sorted(word for word, meaning in meanings.items() if not meaning)):
        doubts += (
            f"{name} also holds {unknown}, and such runs count as failed. If that is wrong, list each under "
            "succeeded, cancelled or skipped in statuses.",
        )
    return Outcome(name, statuses, doubts)


def _by_use(name: str, codes: pd.Series, ended: pd.Series) -> Outcome:
    """Codes that nothing explains. Most runs succeed, and a code that never has an end is that of running."""
    meanings = {code: _meaning(code) for code in codes.dropna().unique()}
    shares = codes[ended].value_counts(normalize=True)
    meanings |= {code: "running" for code in meanings if code not in shares and not meanings[code]}
    if shares.empty or shares.iloc[0] <= 0.5:
        return _by_words(name, meanings)
    if meanings[usual := str(shares.index[0])] == "failed":
        doubt = f"Most runs end with {name} = {usual}, which is taken for failed. If it means finished, correct statuses."
        return _by_words(name, meanings, doubt)
    if meanings[usual] or re.search("(?i)err|fail", usual):
        return _by_words(name, meanings)
    doubt = f"{name} = {usual} is taken for success, since most runs end so. Confirm it in statuses."
    outcome = _by_words(name, meanings | {usual: "succeeded"}, doubt)
    if (codes[~ended] == usual).any():
        outcome.statuses.setdefault("running", []).append(usual)
    return outcome
