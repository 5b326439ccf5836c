"""Turns what a driver raises into one line with the cause and the remedy."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from etl_audit.db.causes import CAUSES, DROPPED, INTEGRATED, LOGIN, SLOW, UNREACHABLE, Cause
from etl_audit.errors import AuditError

_DRIVER_MODULES = (
    "sqlalchemy",
    "alembic",
    "duckdb",
    "_duckdb",
    "psycopg",
    "adbc_driver",
    "pyodbc",
    "arrow_odbc",
    "oracledb",
    "sqlite3",
    "pyarrow",
)
# As arrow-odbc, ADBC, pyodbc and python-oracledb write them.
_STATE = re.compile(r"(?:State: |SQLSTATE: |^\[|; \[)([0-9A-Z]{5})\b")
_NUMBER = re.compile(
    r"Native error: (-?\d+)|\((-?\d+)\)(?= \(SQL\w+\)|; \[|$)|\b((?:ORA|DP[YI])-\d{4,5})\b",
)
_PREAMBLE = re.compile(
    r"ODBC emitted an error calling '\w+':\s*|\[(Microsoft|unixODBC|ODBC [^]]*|SQL Server)\]"
)
# With one of these classes of SQLSTATE the text is the driver's own. With others it can quote the user's names.
_DRIVERS_OWN = ("01", "08", "HY", "IM")


def _is_from_driver(error: Exception) -> bool:
    return type(error).__module__.startswith(_DRIVER_MODULES) or isinstance(error, OSError | ImportError)


def _text(error: BaseException) -> str:
    """pyodbc's arguments are the SQLSTATE and the message."""
    return str(error.args[-1] if type(error).__module__ == "pyodbc" and error.args else error).strip()


def error_numbers(error: BaseException) -> set[str]:
    numbers = {"".join(found) for found in _NUMBER.findall(_text(error))}
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        numbers.add(errno.errorcode[error.errno])
    return numbers


def _states(error: BaseException) -> set[str]:
    return set(filter(None, (getattr(error, "sqlstate", None), *_STATE.findall(_text(error)))))


def _cause(error: BaseException) -> Cause | None:
    text, numbers, states = _text(error), error_numbers(error), _states(error)
    candidates = [cause for cause in CAUSES if numbers.intersection(cause.numbers.split())]
    candidates += [cause for cause in CAUSES if states.intersection(cause.states.split())]
    if all(state.startswith(_DRIVERS_OWN) for state in states):
        candidates += [cause for cause in CAUSES if cause.words and re.search(cause.words, text, re.I)]
    is_connecting = "SQLDriverConnect" in text
    if any(state.startswith("08") for state in states):
        candidates.append(UNREACHABLE if is_connecting or "08001" in states else DROPPED)
    found = next(iter(candidates), None)
    if found is SLOW and is_connecting:
        return UNREACHABLE
    # The account of a Windows login that was not passed on, whose name begins alike in most languages.
    return INTEGRATED if found is LOGIN and "\\ANONYM" in text else found


@contextmanager
def explained(
    place: str, grant: str = "Grant this login the rights in docs/operations.md."
) -> Iterator[None]:
    """Raise driver and file errors as an AuditError that starts with the place."""
    try:
        yield
    except Exception as error:
        if not _is_from_driver(error):
            raise
        # SQLAlchemy's wrapper adds the statement and its values, which are users' data.
        original = getattr(error, "orig", None) or error
        lines = re.split(
            r"\n\s*(?:LINE \d+|CONTEXT|DETAIL|Query was|Is the server|Multiple connection|Possible solutions)",
            _PREAMBLE.sub("", _text(original)),
        )
        said = f"{place}: {lines[0][:400].rstrip('. ')}."
        if cause := _cause(original):
            raise cause.kind(f"{said} {cause.remedy.format(grant=grant)}") from None
        raise AuditError(f"{said} Run etl-audit check.") from error
