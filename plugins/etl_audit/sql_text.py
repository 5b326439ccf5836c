"""Reads the text of a statement in T-SQL or PostgreSQL's SQL, which the server may have cut short."""

import re

_NAME = r'\[(?:[^\]]|\]\])+\]|"[^"]+"|[^\W\d][\w$#@]*'
# The first that matches wins, so a quote within a comment or a name starts no string.
_TOKEN = re.compile(
    r"""
    (?P<comment> --[^\n]* | /\*(?:/\*.*?(?:\*/|$)|.)*?(?:\*/|$) )
    | (?P<literal>
        [Ee]'(?:\\.|''|[^'])*(?:'|$)
        | [NnBbXx]?'(?:''|[^'])*(?:'|$)
        | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|$)
        | \$?\.?\d[\w.]*
        # With QUOTED_IDENTIFIER OFF, as in Agent's steps, this is a string unless it is part of a dotted name.
        | (?<!\.)"(?:""|[^"])*+(?:"(?!\.)|$)
    )
    | \[[^\W\d][^\]']*\] | "[^"]*" | [\w@\#][\w$@\#]*
    """,
    re.VERBOSE | re.DOTALL,
)
_WRITE = re.compile(
    rf"(?i)\b(?:INSERT(?:\s+BULK)?|MERGE|UPDATE|DELETE(?:\s+FROM)?|TRUNCATE(?:\s+TABLE)?|COPY|INTO)\s+(?:INTO\s+|ONLY\s+)?"
    rf"(?P<table>(?:(?:{_NAME})\s*\.+\s*)*(?:{_NAME}))"
)


def without_literals(statement: str) -> str:
    """With ? for each string and number, and without comments, which can hold values too."""

    def masked(token: re.Match[str]) -> str:
        return " " if token["comment"] else "?" if token["literal"] else token[0]

    return " ".join(_TOKEN.sub(masked, statement.replace("\0", "")).split())


def written_tables(statement: str) -> list[str]:
    """Each as ``table_name`` gives it. Some are keywords, and so match no table."""
    # A word in a string or a comment writes nothing, and may be a secret.
    statement = _TOKEN.sub(
        lambda token: " " if token["comment"] or token[0].endswith("'") else token[0], statement
    )
    found = set()
    for write in _WRITE.finditer(statement):
        # UPDATE f SET ... FROM dw.Fact AS f
        alias = rf"(?i)\b(?:FROM|JOIN)\s+((?:(?:{_NAME})\.)*(?:{_NAME}))\s+(?:AS\s+)?{re.escape(write['table'])}(?!\w)"
        aliased = re.search(alias, statement)
        found.add(table_name(aliased[1] if aliased else write["table"]))
    return sorted(found)


def table_name(written: str) -> str:
    """``schema.table`` or ``table``, in lower case and without quotes, a server or a database."""
    parts = [part.strip('[]"').lower() for part in re.findall(_NAME, written)]
    return ".".join(parts[-1:] if ".." in written else parts[-2:])
