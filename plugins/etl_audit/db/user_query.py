"""A user's own SELECT, read like a table.

It only ever runs as a subquery, where no engine's grammar allows a write. What a function in it might write, the
engine refuses or rolls back: DuckDB and SQLite files are opened read-only, and Oracle allows no write within a query.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from etl_audit.db.drivers import Parts
from etl_audit.db.explain import explained
from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.errors import AuditError, ConfigError
from etl_audit.sqlfiles import read_sql

_BRACKETS = r"\[(?:[^\]]|\]\])*+\]"
_POSTGRES_QUOTES = r"[eE]'(?:[^'\\]|\\.|'')*+'|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"
_OWN_QUOTES = {
    "mssql": _BRACKETS,
    "sqlite": r"\[[^\]]*\]|`[^`]*`",
    "postgresql": _POSTGRES_QUOTES,
    "duckdb": _POSTGRES_QUOTES,
    "oracle": r"[nN]?[qQ]'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<mark>\S).*?(?P=mark))'",
}
_TOKENS = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|--[^\r\n]*|/\*.*?\*/|/\*|\w[\w$]*|\s+|."""
# The last three hand text to another server, which may do anything with it.
_WRITING = {"into", "insert", "update", "delete", "openquery", "openrowset", "opendatasource"}
# A read-only DuckDB still lets these write a log file, or run any text as a query.
_DUCKDB_WRITING = r'\b(enable_logging|enable_profiling|query|json_execute_serialized_sql)"?\s*\('


def open_query(db: SourceDatabase, query: str) -> tuple[SourceDatabase, Table]:
    """The query as a table, and the database through which to read it."""
    tokens, preamble = _one_select(query, db.dialect), ""
    if db.dialect == "mssql":
        preamble, tokens = _for_sql_server(tokens)

    def guarded(sql: str) -> Parts:
        """Each statement gets its own transaction, so that none holds a lock or changes a setting for the next."""
        if db.dialect == "mssql":
            return db._parts(read_sql("sources/rolled_back_mssql").format(statement=preamble + sql))
        return _read_only(db, sql) if db.dialect == "postgresql" else db._parts(sql)

    reader = SourceDatabase(db.dialect, db.place, guarded, db.timeout_sec)
    try:
        return reader, reader.open_table("the query", f"({''.join(tokens)}) user_query")
    except AuditError as error:
        raise type(error)(str(error).replace("Run etl-audit check.", "Correct the source's query.")) from None


def _read_only(db: SourceDatabase, sql: str) -> Parts:
    """If the network is cut before the rollback, the server ends the idle transaction. See the driver's guards."""
    list(db._parts("BEGIN READ ONLY"))
    try:
        yield from db._parts(sql)
    finally:
        # A lost connection has rolled back, and has its own error.
        with suppress(AuditError), explained(db.place):
            list(db._parts("ROLLBACK"))


def _one_select(query: str, dialect: str) -> list[str]:
    """Its tokens, without comments and outer semicolons. Nothing in them can reach out of a pair of parentheses."""
    found = (match[0] for match in re.finditer(f"{_OWN_QUOTES[dialect]}|{_TOKENS}", query, re.S))
    tokens = [" " if re.match(r"--|/\*.", token, re.S) else token for token in found]
    kept = [at for at, token in enumerate(tokens) if token.strip() not in ("", ";")] or [0]
    tokens = tokens[kept[0] : kept[-1] + 1]
    words, depths = [token.lower() for token in tokens], list(_depths(tokens))
    if ";" in words:
        problem = "has several statements"
    elif writing := sorted(_WRITING.intersection(words)):
        problem = f"has {writing[0].upper()}, which can write"
    elif dialect == "duckdb" and (call := re.search(_DUCKDB_WRITING, "".join(words))):
        problem = f"calls {call[1]}, which can write files"
    elif words[0] not in ("select", "with", "("):
        problem = "does not start with SELECT or WITH"
    elif min(depths) < 0 or depths[-1] or {"'", '"', "/*", "[" * (dialect == "mssql")}.intersection(words):
        problem = "has a parenthesis, quote or comment without its other half"
    else:
        return tokens
    raise ConfigError(f"The query {problem}. Give one SELECT, or name a view under table.")


def _depths(tokens: list[str]) -> Iterator[int]:
    return accumulate((token == "(") - (token == ")") for token in tokens)


def _for_sql_server(tokens: list[str]) -> tuple[str, list[str]]:
    """Its subqueries take no WITH, which so goes before each statement, and no ORDER BY without a limit."""
    outer = [token.lower() if not depth else "" for token, depth in zip(tokens, _depths(tokens), strict=True)]
    end = outer.index("order") if "order" in outer and not {"top", "offset"} & set(outer) else len(outer)
    if outer[0] != "with":
        return "", tokens[:end]
    start = outer.index("select") if "select" in outer else 0
    # T-SQL needs no semicolon between statements, so only named subqueries may stand before the SELECT.
    shape = " ".join(word if word in (",", ")", "as") else "name" for word in outer[1:start] if word.strip())
    if not re.fullmatch(r"name (\) )?as \)( , name (\) )?as \))*", shape):
        raise ConfigError(
            "The query has more than named subqueries between WITH and SELECT. Give one SELECT."
        )
    return "".join(tokens[:start]) + "\n", tokens[start:end]
