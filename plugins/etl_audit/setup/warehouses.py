"""``init`` and ``check`` for the databases that the ETL writes, of which ``kind: tables`` takes snapshots."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from etl_audit.config import Config
from etl_audit.db.address import FILE_DATABASES, Address, describe
from etl_audit.db.source_database import open_source
from etl_audit.errors import AuditError
from etl_audit.health.read import ENGINES, new_snapshots, picked, read_part
from etl_audit.setup.databases import TIMEOUT_SEC, VENDORS_DATABASES
from etl_audit.setup.logs import Log, LogFinder, free_name
from etl_audit.sources.base import Remark, Source
from etl_audit.sources.tables import KIND, Tables
from etl_audit.warehouse.schemas import Schemas


def about_snapshots(source: Tables) -> Iterator[Remark]:
    with source.database() as db:
        snapshot = next(new_snapshots(db, None), None)
        is_file = db.dialect in FILE_DATABASES
    if not snapshot:
        yield Remark("The file holds no snapshot yet.")
        return
    tables = snapshot.parts["tables"]
    total, wanted = (len(rows["object_id"].unique()) for rows in (tables, picked(tables, source.tables)))
    if wanted:
        yield Remark(f"{'The first saved' if is_file else 'A'} snapshot has {wanted:,} of {total:,} tables.")
    else:
        yield Remark(f"None of its {total:,} tables matches the setting tables. Correct it.", is_problem=True)
    yield from (Remark(text) for text in snapshot.lost)


def written_databases(
    finder: LogFinder, logs: Sequence[Log], config: Config | None
) -> dict[str, dict[str, Any]]:
    """Settings, by a new source name, for each named database that has more than logs; or else a server's largest."""
    readers = [log.source() for log in logs] + [source for source, _ in finder.existing]
    schemas = config.schemas if config else Schemas()
    sizes = {
        place: size
        for place in finder.places
        if (size := _bytes_beside_logs(place.address, readers, schemas)) is not None
    }
    chosen = [place for place in sizes if place.is_named] or sorted(sizes, key=sizes.__getitem__)[-1:]
    known = list(config.databases.values()) if config else []
    taken = [*(config.source_names if config else ()), *(log.name for log in logs)]
    found: dict[str, dict[str, Any]] = {}
    for place in chosen:
        if not any(each.url == place.saved_url or _is_at(each, place.address) for each in known):
            name = free_name(
                re.sub(r"\W+", "_", f"{place.address.database or 'dw'}")[:80] + "_tables", [*taken, *found]
            )
            found[name] = {"kind": KIND, "url": place.saved_url, "timezone": finder.timezone}
    return found


def _is_at(source: Address, address: sa.URL) -> bool:
    """This machine need not have the source's password or connection."""
    with suppress(AuditError):
        return bool(source.url or source.conn_id) and describe(source.resolve()) == describe(address)
    return False


def _bytes_beside_logs(address: sa.URL, readers: Sequence[Source], schemas: Schemas) -> int | None:
    """None where it has no other table, is a tool's own repository, or cannot be read."""
    logs = [each.model_dump(include={"table", "query"}) for each in readers if _is_at(each, address)]
    is_repository = (address.database or "").lower() in VENDORS_DATABASES or not all(logs)
    if address.get_backend_name() not in ENGINES or is_repository:
        return None
    log_names = set(re.findall(r"\w+", " ".join(str(text) for log in logs for text in log.values()).lower()))
    with suppress(AuditError), open_source(address, TIMEOUT_SEC) as db:
        sizes = [
            table["data_bytes"] or 0
            for table in read_part(db, "tables").to_pylist()
            if table["table_name"].lower() not in log_names
            and table["schema_name"] not in (schemas.aud, schemas.raw)
        ]
        return int(sum(sizes)) if sizes else None
    return None
