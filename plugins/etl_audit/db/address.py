"""Where a database is: a SQLAlchemy URL, or an Airflow connection."""

import os
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import pydantic
import sqlalchemy as sa

from etl_audit.errors import ConfigError
from etl_audit.redact import remember_secret
from etl_audit.settings import Settings, config_folder

FILE_DATABASES = ("duckdb", "sqlite")
_DRIVERS = {
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mssql": "mssql+pyodbc",
    "oracle": "oracle+oracledb",
}
_URL_EXAMPLE = "mssql+pyodbc://HOST/DATABASE?driver=ODBC+Driver+18+for+SQL+Server"

sa.dialects.registry.register("postgresql.pyodbc", "etl_audit.db.postgresql_odbc", "Dialect")


def expand_variables(text: str) -> str:
    """Replace each ``${NAME}`` by that environment variable."""

    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise ConfigError(f"The environment variable {match[1]} is not set. Set it, and run this again.")
        is_password = re.search(r"://[^/@]*:[^/@]*$", text[: match.start()]) and "@" in text[match.end() :]
        return quote(os.environ[match[1]], safe="") if is_password else os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, text)


def parse_url(text: str, folder: Path = Path()) -> sa.URL:
    """A URL with the driver that we use, and with a file's path starting from the folder."""
    try:
        url = sa.make_url(expand_variables(text))
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(
            f"A database URL cannot be read. Write it like duckdb:///audit.duckdb or {_URL_EXAMPLE}"
        ) from None
    if "@" in (url.host or ""):
        raise ConfigError("The password in a database URL holds an @. Write it as %40.")
    backend = url.get_backend_name().lower()
    if backend not in _DRIVERS:
        raise ConfigError(f"{backend} databases are not supported. Use one of: {', '.join(_DRIVERS)}.")
    remember_secret(url.password)
    remember_secret(quote(url.password or "", safe=""))
    if url.drivername != "postgresql+pyodbc":
        url = url.set(drivername=_DRIVERS[backend])
    if backend in FILE_DATABASES:
        if url.database in (None, "", ":memory:"):
            raise ConfigError(f"A {backend} URL needs a file. Write it like {backend}:///audit.{backend}")
        url = url.set(database=str((folder / Path(url.database or "").expanduser()).absolute()))
    return url


def describe(url: sa.URL) -> str:
    """The place, for messages: no user, password or options."""
    if url.get_backend_name() in FILE_DATABASES:
        return str(url.database)
    server = ":".join(str(part) for part in (url.host, url.port) if part)
    return "/".join(filter(None, (server, url.database))) or f"the {url.get_backend_name()} server"


class Address(Settings):
    """Resolved only when it is used, so that a command needs just the secrets of what it opens."""

    url: str | None = pydantic.Field(default=None, repr=False)
    conn_id: str | None = None
    _folder: Path = pydantic.PrivateAttr(default=Path())

    @pydantic.model_validator(mode="before")
    @classmethod
    def _bare_url(cls, given: Any) -> Any:
        return {"url": given} if isinstance(given, str) else given

    @pydantic.model_validator(mode="after")
    def _one_place(self, info: pydantic.ValidationInfo) -> Self:
        places = self.places()
        if sum(map(bool, places.values())) != 1:
            raise ValueError(f"give exactly one of {', '.join(places)}")
        self._folder = config_folder(info)
        return self

    def places(self) -> dict[str, object]:
        return {"url": self.url, "conn_id": self.conn_id}

    @property
    def folder(self) -> Path:
        """The configuration's folder, from which relative paths start."""
        return self._folder

    def resolve(self) -> sa.URL:
        if self.conn_id:
            from etl_audit.db.airflow_connection import connection_url

            return parse_url(connection_url(self.conn_id), self._folder)
        return parse_url(self.url or "", self._folder)
