"""Reads etl-audit.yml."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, StringConstraints, ValidationInfo

from etl_audit.chains import refuse_tangles
from etl_audit.db.address import Address
from etl_audit.errors import ConfigError
from etl_audit.settings import (
    Batch,
    ConfigPath,
    Duration,
    Holidays,
    Settings,
    Texts,
    UnknownSettingError,
    one_or_many,
    plain_name,
    suggestion,
)
from etl_audit.sources.base import Source
from etl_audit.sources.registry import KINDS, source_class
from etl_audit.sources.tables import KIND as TABLES
from etl_audit.sources.tables import Tables
from etl_audit.warehouse.schemas import Schemas
from etl_audit.warehouse.store import Warehouse

log = logging.getLogger(__name__)

DEFAULT_FILE = "etl-audit.yml"
MAX_BYTES = 1_000_000
# By pydantic's type of error.
_PLAIN_WORDS = {
    "missing": "this setting is missing. Add it",
    "tuple_type": "this must be a list. Start each entry with a dash",
    "date_from_datetime_parsing": "write the date year first, like 2026-10-16",
    "date_from_datetime_inexact": "write the date with dashes and no time, like 2026-10-16",
    "bool_parsing": "write true or false",
    "int_parsing": "write a whole number, with no unit",
}

# The name also becomes an Airflow task id.
SourceName = Annotated[str, StringConstraints(pattern=r"^\w[\w .-]*$", max_length=100)]


class _RepeatedKeyError(ValueError):
    pass


def _source(given: Any, info: ValidationInfo) -> Source | Tables:
    if isinstance(given, _RepeatedKeyError):
        raise given
    if not isinstance(given, dict):
        raise ValueError(
            "at this indent, it names a source, which needs kind and the rest below it. "
            "If it is a setting, line it up with the others of its source or batch"
        )
    settings = {str(key).lower(): value for key, value in given.items()}
    kind = str(settings.get("kind", "")).strip().lower()
    if kind not in (kinds := (*KINDS, TABLES)):
        raise ValueError(f"kind must be one of {', '.join(kinds)}.{suggestion(kind, kinds)}")
    model = Tables if kind == TABLES else source_class(kind)
    source = model.model_validate({**settings, "kind": kind}, context=info.context)
    if isinstance(source, Source):
        refuse_tangles([source])
    if source.renamed_from in (info.context or {}).get("source_names", ()):
        raise ValueError("renamed_from names a source that is still here. Remove one")
    return source


class Route(Settings):
    """One entry of ``alerts``. ``severity`` is the lowest severity that is sent to it."""

    url: str = pydantic.Field(repr=False)
    severity: Annotated[Literal["critical", "warning"], BeforeValidator(lambda text: str(text).lower())] = (
        "warning"
    )
    phases: Texts = ()


def _route(given: Any) -> Any:
    return {"url": given} if isinstance(given, str) else given


def _web_address(url: str) -> str:
    if not re.match(r"(?i)(https?|file)://\S+$", url):
        raise ValueError("write it like https://HOST/report.html, with %20 for each space")
    return url.partition("#")[0]


class Config(Settings):
    warehouse: Address = pydantic.Field(default="duckdb:///audit.duckdb", validate_default=True)
    schedule: str = "0 7 * * *"
    schemas: Schemas = pydantic.Field(default_factory=Schemas)
    report: ConfigPath = pydantic.Field(default=Path("report.html"), validate_default=True)
    report_url: Annotated[str, AfterValidator(_web_address)] | None = None
    alerts: Annotated[
        tuple[Annotated[Route, BeforeValidator(_route)], ...], BeforeValidator(one_or_many)
    ] = ()
    notice: Duration = timedelta(minutes=10)
    holidays: Holidays = ()
    mute: Texts = ()
    one_machine: bool = False
    # The logs whose settings are sound. The other entries go to ``databases`` and ``faults``.
    sources: dict[SourceName, Annotated[Source, pydantic.PlainValidator(_source)]]

    _databases: dict[str, Tables] = pydantic.PrivateAttr(default_factory=dict)
    _faults: dict[str, str] = pydantic.PrivateAttr(default_factory=dict)

    @pydantic.model_validator(mode="after")
    def _names_fit_together(self, info: ValidationInfo) -> Self:
        self._faults = (info.context or {}).get("faults", {})
        self._databases = {name: each for name, each in self.sources.items() if isinstance(each, Tables)}
        for name in self._databases:
            del self.sources[name]
        if not self.source_names:
            raise ValueError("sources: name at least one")
        if len({name.lower() for name in self.source_names}) < len(self.source_names):
            raise ValueError("two sources have names that differ only in letter case. Rename one")
        for name, source in self.sources.items():
            source.set_name(name)
        refuse_tangles(self.sources.values())
        return self

    @property
    def databases(self) -> dict[str, Tables]:
        """The sources of ``kind: tables``, which give snapshots and no runs."""
        return self._databases

    def holidays_of(self, name: str) -> Holidays:
        """A source's own list replaces the shared one."""
        source = self.sources.get(name)
        return self.holidays if source is None or source.holidays is None else source.holidays

    @property
    def sound_names(self) -> list[str]:
        return [*self.sources, *self.databases]

    @property
    def faults(self) -> dict[str, str]:
        """The sources that have a mistake in their settings, each with its message. They fail alone."""
        return self._faults

    @property
    def source_names(self) -> list[str]:
        """Of all sources, sound or not."""
        return [*self.sound_names, *self.faults]

    def select_names(self, names: Iterable[str] = ()) -> list[str]:
        """The named sources as the configuration spells them, or all of them."""
        by_name = {plain_name(name): name for name in self.source_names}
        for name in names:
            if plain_name(name) not in by_name:
                hint = suggestion(name, self.source_names) or f" It has: {', '.join(self.source_names)}."
                raise ConfigError(f"The configuration has no source {name}.{hint}")
        return [by_name[name] for name in dict.fromkeys(map(plain_name, names)) or by_name]

    def source(self, name: str) -> Source:
        (name,) = self.select_names([name])
        if name in self.faults:
            raise ConfigError(self.faults[name])
        return self.sources[name]

    def refuse_a_warehouse_per_worker(self, url: str) -> None:
        """For a run that can land on any of several machines. ``url`` is the warehouse's, or its start."""
        if url.lower().startswith("duckdb") and not self.one_machine:
            raise ConfigError(
                "The warehouse is a DuckDB file, and this Airflow runs tasks on remote workers, each of which "
                "would keep a history of its own. Take it to PostgreSQL or SQL Server with etl-audit move --to URL. "
                "If all workers are on one machine and see the same file, set one_machine: true."
            )

    def open_warehouse(self, **options: Any) -> Warehouse:
        return Warehouse(self.warehouse.resolve(), self.schemas, **options)


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text: YAML's own guesses turn 18:00 into 1080 and the system NO into false."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._path: list[str] = []  # the keys above what is being read
        # Text from a web page has no-break spaces, which YAML takes for letters. Those in a value may be meant.
        self.buffer = re.sub(
            r"(?m)^\ufeff?[ \xa0-]*(?:[\w.-]+:[ \xa0]*)?|\xa0[ \xa0]*(?=[#\r\n\0])",
            lambda layout: layout[0].replace("\xa0", " "),
            self.buffer,
        )

    def construct_scalar(self, node: Any) -> Any:
        # An escaped one is not in the text as it was typed.
        if "\xa0" in self.buffer[node.start_mark.pointer : node.end_mark.pointer]:
            log.warning(
                "Line %d of the configuration has a no-break space, which matches no ordinary one. "
                'Type the space again, or if it is meant, write it as \\_ within "double quotes".',
                node.start_mark.line + 1,
            )
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        merged: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            key = self.construct_scalar(key_node)
            value = self._value(key, value_node)
            if key == "<<" and isinstance(value, dict):
                merged |= value
            elif key in own:
                raise _RepeatedKeyError(
                    f"line {key_node.start_mark.line + 1}: {key} is given twice. Remove one"
                )
            else:
                own[key] = None if value in ("null", "~") else value
        return merged | own

    def _value(self, key: str, node: yaml.Node) -> Any:
        self._path.append(key.lower())
        try:
            return self.construct_object(node, deep=True)
        except _RepeatedKeyError as error:
            if self._path[:-1] != ["sources"]:
                raise
            return error  # the fault of that source alone
        finally:
            self._path.pop()


def config_path(given: Path | None = None) -> Path:
    return (given or Path(os.environ.get("ETL_AUDIT_CONFIG") or DEFAULT_FILE)).absolute()


def load_config(given: Path | None = None, needs_a_source: bool = True) -> Config:
    """A mistake in one source's settings goes to ``faults``, unless a sound source is needed and none is left."""
    path = config_path(given)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(
                f"{path} is over {MAX_BYTES:,} bytes, so it is no configuration. Name the right file."
            )
        document = yaml.load(path.read_bytes(), _TextLoader)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {path}: {error.strerror}. Run etl-audit init to write one, or name it with --config."
        ) from error
    except _RepeatedKeyError as error:
        raise ConfigError(f"{path}, {error}.") from None
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if (error.problem or "").startswith("expected <block end>, but found '<block"):
            raise ConfigError(
                f"{path}, line {line}: its indent fits no line above. Line it up with the settings beside it."
            ) from error
        raise ConfigError(
            f"{path}, line {line}: {error.problem}. Indent with spaces, and put single quotes round a value "
            "that holds a backslash, a colon or braces, or starts with * or !."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ConfigError(f"{path} cannot be read as YAML text. Save it as UTF-8.") from error
    config = parse_config(document, path, keeps_faults=True)
    if needs_a_source and not config.sound_names:
        raise ConfigError(next(iter(config.faults.values())))
    return config


def parse_config(document: Any, path: Path, keeps_faults: bool = False) -> Config:
    if not isinstance(document, dict):
        raise ConfigError(f"{path} holds no settings. Run etl-audit init to write an example.")
    key = next((key for key in document if str(key).lower() == "sources"), None)
    sources = document[key] if isinstance(document.get(key), dict) else {}
    faults: dict[str, str] = {}
    context = {"folder": path.parent, "source_names": list(sources), "faults": faults}
    while True:
        try:
            return Config.model_validate(document, context=context)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
        if not (keeps_faults and (name := _source_at_fault(problem["loc"], sources))):
            raise ConfigError(_in_words(problem, path))
        faults[name] = str(ConfigError(_in_words(problem, path)))
        document = {**document, key: {name: each for name, each in sources.items() if name not in faults}}


def _source_at_fault(place: tuple[int | str, ...], sources: dict[str, Any]) -> str | None:
    """The name of the source that a mistake is confined to, or None if it can affect others."""
    if len(place) < 2 or place[0] != "sources" or place[2:] == ("[key]",):
        return None
    name = str(place[1])
    # After a wrong indent, the other sources would load without a setting of theirs, or into another warehouse.
    given = sources.get(name)
    if not isinstance(given, dict):
        # Its lines are commented out, or it is a bare URL.
        is_a_source = not given or "://" in str(given) or isinstance(given, _RepeatedKeyError)
        return name if is_a_source and not _home_of(name.lower()) else None
    return None if {"warehouse", "schemas"} & set(map(str.lower, (name, *given))) else name


def _in_words(problem: Mapping[str, Any], path: Path) -> str:
    where = ".".join(str(part) for part in problem["loc"] if part not in (repr(date.min), "[key]"))
    message = _PLAIN_WORDS.get(problem["type"], problem["msg"]).removeprefix("Value error, ")
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownSettingError) and (home := _home_of(cause.key.lower())):
        message = f"{cause.key} does not belong here. Move it {home}"
    stop = "" if message.endswith((".", "?")) else "."
    return ": ".join(filter(None, (path.name, where, message + stop)))


def _home_of(key: str) -> str | None:
    """Where a setting belongs that stands at the wrong level."""
    homes: dict[type[Settings], str] = {
        Config: "to the top level, with no indent",
        Source: "to a source, in line with its kind",
        Batch: "into an entry of the source's batches",
    }
    return next((home for part, home in homes.items() if key in part.model_fields), None)
