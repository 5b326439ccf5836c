"""Reads the text of a statement in T-SQL or PostgreSQL's SQL, which the server may have cut short."""

import re

_NAME = r'\[(?:[^\]]|\]\])+\]|"[^"]+"|[^\W\d][\w$#@]*'
# The first that matches wins, so a quote within a comment or a name starts no string.
_TOKEN = r"""
    (?P<comment> --[^\n]* | /\* )
    | (?P<string>
        [Ee]'(?:\\.|''|'\s*\n\s*'|[^'])*(?:'|$)
        | [NnBbXx]?'(?:''|[^'])*(?:'|$)
        | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|$)
    )
    | (?P<number> \$?\.?\d[\w.]* )
    | (?P<quoted> "(?:""|[^"])*(?:"|$) )
    | """
_POSTGRESQL = re.compile(_TOKEN + r"\w[\w$]*", re.VERBOSE | re.DOTALL)
_T_SQL = re.compile(
    _TOKEN + r"(?P<bracketed> \[(?:\]\]|[^\]])*(?:\]|$) ) | [\w@\#][\w$@\#]*", re.VERBOSE | re.DOTALL
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_BEFORE_A_TABLE = re.compile(r"(?i)(\.|\b(INTO|INSERT|UPDATE|MERGE|FROM|JOIN|TABLE)\s*)$")
# Where the engine is not known, brackets can hold an array.
_PLAIN_NAME = re.compile(r"\[[^\W\d][^,$]*\]")
_WRITE = re.compile(
    rf"(?i)\b(?:INSERT(?:\s+BULK)?|MERGE|UPDATE|DELETE(?:\s+FROM)?|TRUNCATE(?:\s+TABLE)?|COPY|INTO)\s+(?:INTO\s+|ONLY\s+)?"
    rf"(?P<table>(?:(?:{_NAME})\s*\.+\s*)*(?:{_NAME}))"
)


def without_literals(statement: str, dialect: str = "mssql") -> str:
    """With ? for each string and number, and without comments, which can hold values too."""
    statement, kept, place = statement.replace("\0", ""), [], 0
    pattern = _POSTGRESQL if dialect == "postgresql" else _T_SQL
    while token := pattern.search(statement, place):
        kept.append(statement[place : token.start()])
        place = _end_of_comment(statement, token.start()) if token[0] == "/*" else token.end()
        kept.append(" " if token["comment"] else "?" if _is_literal(token) else token[0])
    return " ".join("".join([*kept, statement[place:]]).split())


def _is_literal(token: re.Match[str]) -> bool:
    if token["string"] or token["number"]:
        return True
    if token.re is _POSTGRESQL:
        return False
    if token["quoted"]:
        # With QUOTED_IDENTIFIER OFF, as in Agent's steps, double quotes make a string.
        before, after = (
            token.string[max(token.start() - 20, 0) : token.start()],
            token.string[token.end() :][:1],
        )
        return not (after == "." or _BEFORE_A_TABLE.search(before))
    return bool(token["bracketed"]) and not _PLAIN_NAME.fullmatch(token[0])


def _end_of_comment(statement: str, start: int) -> int:
    """Both engines nest them."""
    depth = 0
    for mark in _COMMENT_MARK.finditer(statement, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(statement)


def written_tables(statement: str) -> list[str]:
    """Each as ``table_name`` gives it. Some are keywords, and so match no table."""
    statement = without_literals(
        statement
    )  # a word in a string or a comment writes nothing, and may be a secret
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
