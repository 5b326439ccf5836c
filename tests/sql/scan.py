"""Finds what a SQL file reads and makes, by a scan of its text.

Names are spelt as in the headers: ``table``, ``$variable``, ``<parameter>`` and ``macro()``. A type counts as a macro.
"""

import re
from dataclasses import dataclass, field

_COMMENT_OR_TEXT = re.compile(r"--[^\n]*|'(?:[^']|'')*'")
_TABLE = re.compile(r"(?<!DISTINCT )\b(?:FROM|JOIN|USING)\s+([a-z_]\w*)\b(?![.(])")
_TABLE_MACRO_ARGUMENTS = re.compile(r"(?<!DISTINCT )\b(?:FROM|JOIN)\s+\w+\(([\w, ]*\(?)")
_CTE = re.compile(r"(\w+) AS (?:MATERIALIZED )?\(")
_CREATE = re.compile(
    r"\s*CREATE (?:OR REPLACE )?(?:TEMP )?(TABLE|VIEW|MACRO|TYPE) (?:IF NOT EXISTS )?(\w+)(\([^)]*\))?"
)
_SET = re.compile(r"\s*SET VARIABLE (\w+)")
_CHANGE = re.compile(r"\b(?:INSERT INTO|UPDATE|DELETE FROM|DROP TABLE) ([a-z_]\w*)")


@dataclass
class Scan:
    takes: set[str] = field(default_factory=set)  # tables and variables that it reads before it makes them
    parameters: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # tables that it writes or drops, and has not made
    makes: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)  # all that it reads or calls, its own too
    returns: bool = False
    is_one_query: bool = False


def scan(sql):
    found = Scan()
    statements = [part for part in _code(sql).split(";") if part.strip()]
    for statement in statements:
        made, own_names, body = _made_by(statement)
        written = set(_CHANGE.findall(body))
        read = _tables(body) - own_names | set(re.findall(r"\$\w+", body))
        found.takes |= read - written - found.makes
        found.changes |= written - found.makes
        found.parameters |= {f"<{name}>" for name in re.findall(r"\{(\w+)[.}]", body)}
        found.uses |= read | {f"{a or b}()" for a, b in re.findall(r"(\w+)\(|::(\w+)", body)}
        found.makes |= made
        found.returns = not made and not written
    found.takes -= found.changes
    found.is_one_query = len(statements) == 1 and found.returns
    return found


def _code(sql):
    """Without comments and quoted texts, and with $name for getvariable('name')."""
    return _COMMENT_OR_TEXT.sub(" ", re.sub(r"getvariable\('(\w+)'\)", r"$\1", sql))


def _made_by(statement):
    """What it makes, the names that mean something else inside it, and the rest of its text."""
    own_names = set(_CTE.findall(statement))
    if match := _SET.match(statement):
        return {f"${match[1]}"}, own_names, statement[match.end() :]
    if not (match := _CREATE.match(statement)):
        return set(), own_names, statement
    sort, name, arguments = match.groups("")
    made = name if sort in ("TABLE", "VIEW") else f"{name}()"
    return {made}, own_names | set(re.findall(r"\w+", arguments)), statement[match.end() :]


def _tables(body):
    """Those after FROM, JOIN and USING, and those that a table macro is given. Write CROSS JOIN, and not a comma."""
    arguments = re.findall(r"\b[a-z_]\w*\b(?!\()", " ".join(_TABLE_MACRO_ARGUMENTS.findall(body)))
    return {*_TABLE.findall(body), *arguments}
