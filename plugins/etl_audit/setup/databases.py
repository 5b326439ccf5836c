"""The databases in which ``init`` looks, and the URLs that it saves for them."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa

from etl_audit.db.address import FILE_DATABASES, describe, parse_url
from etl_audit.db.source_database import open_source
from etl_audit.errors import AuditError
from etl_audit.redact import redact

PASSWORD_VARIABLE = "ETL_AUDIT_SOURCE_PASSWORD"
URL_VARIABLE = "ETL_AUDIT_SOURCE_URL"
TIMEOUT_SEC = 120
MAX_DATABASES = 50
VENDORS_DATABASES = ("msdb", "ssisdb")
_ALWAYS_THERE = {"mssql": "master", "postgresql": "postgres"}


def databases_beside(address: sa.URL) -> Iterator[sa.URL]:
    """msdb and SSISDB, where the server or folder has them. For a server's address, all its databases."""
    backend, named = address.get_backend_name(), address.database or ""
    if backend in FILE_DATABASES:
        path = Path(named)
        files = (
            each
            for each in sorted(path.parent.glob(f"*{path.suffix}"))
            if each.stem.lower() in VENDORS_DATABASES
        )
        yield from (address.set(database=str(each)) for each in files if each != path and each.is_file())
    elif _can_name_a_database(address):
        # With no database, SQLAlchemy takes the host for a DSN.
        with open_source(address.set(database=named or _ALWAYS_THERE[backend]), TIMEOUT_SEC) as db:
            names = sorted(db.query(f"setup/databases_{backend}")["name"].to_pylist(), key=str.lower)
        wanted = [
            name
            for name in names
            if name.lower() != named.lower() and (not named or name.lower() in VENDORS_DATABASES)
        ]
        if len(wanted) > MAX_DATABASES:
            raise AuditError(
                f"{describe(address)} has {len(wanted):,} databases, and init looks through at most {MAX_DATABASES}. "
                "Name those that hold logs."
            )
        yield from (address.set(database=name) for name in wanted)


def is_whole_server(address: sa.URL) -> bool:
    return not address.database and _can_name_a_database(address)


def _can_name_a_database(address: sa.URL) -> bool:
    """A DSN or a raw ODBC string settles the database itself."""
    options = {key.lower() for key in address.query}
    if address.get_backend_name() == "mssql":
        return "odbc_connect" not in options and bool(address.database or "driver" in options)
    return address.get_backend_name() == "postgresql"


class SavedUrls:
    """Keeps passwords out of the file. Each login gets a variable of its own, or the one that the file has for it."""

    def __init__(self, existing_text: str) -> None:
        self._text = existing_text
        self._variables: dict[str, str] = {}
        self.advice: dict[str, str] = {}  # by URL as saved

    def of(self, typed: str, address: sa.URL) -> str:
        """``address`` is the typed database, or one beside it."""
        if address.get_backend_name() in FILE_DATABASES:
            is_kept = "${" in typed and address == parse_url(typed)
            return typed if is_kept else f"{address.get_backend_name()}:///{address.database}"
        try:
            url = sa.make_url(typed)
        except (sa.exc.ArgumentError, ValueError):  # a variable stands for more than one part
            if re.fullmatch(r"\$\{\w+\}", typed) and address == parse_url(typed):
                return typed
            url = address
        if address != parse_url(typed):
            url = url.set(database=address.database)
        options = re.sub(
            r"\w+=\$\{\w+\};", "", " ".join(f"{key}={value};" for key, value in url.query.items())
        )
        if redact(options) != options:
            variable = self._variable(URL_VARIABLE, address.render_as_string(hide_password=False))
            saved = f"${{{variable}}}"
            self.advice[saved] = (
                f"The URL of {describe(address)} holds a password. Put it in the variable {variable}."
            )
            return saved
        if not url.password or re.fullmatch(r"\$\{\w+\}", url.password):
            return _text_of(url)
        user, server = re.escape(quote(url.username or "", safe=" +")), re.escape(url.host or "")
        port = f":{url.port}" if url.port else ""
        known = re.search(rf"//{user}:\$\{{(\w+)\}}@{server}{port}(?![\w.:-])", self._text)
        variable = known[1] if known else self._variable(PASSWORD_VARIABLE, f"{user}@{server}{port}")
        saved = _text_of(url.set(password=f"${{{variable}}}"))
        self.advice[saved] = (
            f"The password for {address.host} is not saved. Put it in the variable {variable}."
        )
        return saved

    def _variable(self, stem: str, owner: str) -> str:
        taken = {*re.findall(r"\$\{(\w+)\}", self._text), *self._variables.values()}
        names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
        return self._variables.setdefault(owner, next(name for name in names if name not in taken))


def _text_of(url: sa.URL) -> str:
    return re.sub(r"%24%7B(\w+)%7D", r"${\1}", url.render_as_string(hide_password=False))
