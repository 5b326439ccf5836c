"""Brings the star schema up to date with one source, in one transaction."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import sqlalchemy as sa

from etl_audit.clock import GREATEST_OFFSET, utc_now
from etl_audit.config import Config
from etl_audit.db.workspace import Workspace
from etl_audit.derive.dimensions import replace_dimensions
from etl_audit.derive.end_to_end import update_end_to_end
from etl_audit.derive.loose_ends import loose_ends, wrong_names
from etl_audit.derive.package_files import refresh_package_files
from etl_audit.derive.rebuild import Rebuild, earliest_effect
from etl_audit.derive.rules import rules_of
from etl_audit.derive.tree import refresh_tree
from etl_audit.errors import ConfigError
from etl_audit.settings import plain_name, suggestion
from etl_audit.sources.base import Source
from etl_audit.warehouse.history import delete_source, stored_sources
from etl_audit.warehouse.raw import last_chunk
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables.loading import chunks, derivations, package_files, passed_over
from etl_audit.warehouse.tables.star import batches
from etl_audit.warehouse.unread import BEGINNING, END, Unread, unread_of

log = logging.getLogger(__name__)

# Raise this when a release derives other facts from the same rows: the next load then rebuilds all history.
RULES_VERSION = 6
# Settings that say where and how to read, and so leave the facts as they are.
_NOT_IN_FACTS = {
    "url",
    "conn_id",
    "files",
    "table",
    "timeout",
    "since",
    "package_files",
    "renamed_from",
    "date_order",
    "query",
    "encoding",
    "ignore_offsets",
    "duration_unit",
}


def derive(warehouse: Warehouse, config: Config, source: Source, progress: Callable[[float], None]) -> None:
    with warehouse.session(FACTS_LOCK) as session, Workspace(threads=1) as workspace:
        refresh_package_files(session, workspace, source)
        rebuilds = list(_rebuild_with_followers(session, workspace, config, source, progress))
        changed_from = min((rebuild.changed_from for rebuild in rebuilds), default=END)
        workspace.clear()
        if any(rebuild.names_changed for rebuild in rebuilds):
            replace_dimensions(session, workspace)
        if rebuilds:
            refresh_tree(session, workspace, changed_from)
        update_end_to_end(session, config, changed_from)
        _warn(source, loose_ends(config, source, session))
        session.commit()


def forget_source(warehouse: Warehouse, config: Config, name: str) -> None:
    """Delete all that is stored about a source."""
    with warehouse.session(source_lock(name), FACTS_LOCK) as session, Workspace() as workspace:
        stored = stored_sources(session)
        if name not in stored:
            raise ConfigError(f"The warehouse holds no source {name}.{suggestion(name, stored)}")
        delete_source(session, name)
        replace_dimensions(session, workspace)
        update_end_to_end(session, config)
        refresh_tree(session, workspace, BEGINNING)
        # Systems that its batches decided are decided again at the next load.
        followers = [other.name for other in config.sources.values() if _follows(other)]
        session.delete(derivations, derivations.c.Source.in_(followers))
        session.commit()


def _follows(source: Source) -> set[str]:
    return {phase for rule in rules_of(source) for phase in rule.follows}


def _successes(session: Session, source: str) -> set[tuple[str, str, datetime]]:
    ended = (batches.c.Source == source, batches.c.Status == "Succeeded", batches.c.EndTimeUtc.is_not(None))
    query = sa.select(*batches.c["ETLPhase", "SourceSystem", "EndTimeUtc"]).where(*ended)
    return {(phase, system, end) for phase, system, end in session.rows(query)}


def _rebuild_with_followers(
    session: Session, workspace: Workspace, config: Config, first: Source, progress: Callable[[float], None]
) -> Iterator[Rebuild]:
    """A source whose systems are decided by ``after`` follows each change in the phases before it."""
    stale = {first.name: END}
    while stale:
        source = config.sources[next(iter(stale))]
        rebuild = Rebuild(
            session,
            workspace,
            source,
            last_chunk(session, source.name),
            unread=unread_of(session, source.name),
        )
        digest = _digest(session, source)
        touched = _touched(rebuild, digest, stale.pop(source.name))
        if touched == END:
            continue
        followers = [
            other for other in config.sources.values() if other.name != source.name and _follows(other)
        ]
        before = _successes(session, source.name) if followers else set()
        progress(0)  # a long load builds several times, and the bar is full from the last
        rebuild.run(touched, progress)
        session.replace(
            derivations,
            source.name,
            LastChunk=rebuild.last_chunk,
            Digest=digest,
            NewestUtc=rebuild.newest,
            UnreadTimes=rebuild.unread.as_text(),
        )
        if touched == BEGINNING:
            rebuild.names_changed = True
            _warn(source, wrong_names(source, session) if rebuild.newest else ())
        changes = before ^ _successes(session, source.name) if followers else set()
        for other in followers:
            if times := [end for phase, _, end in changes if plain_name(phase) in _follows(other)]:
                stale[other.name] = min(*times, stale.get(other.name, END))
        yield rebuild


def _touched(rebuild: Rebuild, digest: str, asked: datetime) -> datetime:
    """The earliest of: the time asked for, the new rows, newly read dates, and all history if the settings changed."""
    session, source = rebuild.session, rebuild.source
    stored = session.rows(sa.select(derivations).where(derivations.c.Source == source.name))
    if not stored or stored[0].Digest != digest:
        return BEGINNING
    times = [asked]
    if (newly_read := rebuild.unread.first_difference(Unread.from_text(stored[0].UnreadTimes))) != END:
        times.append(max(newly_read - GREATEST_OFFSET, BEGINNING))
    # Rows that lay in the future may do so no longer.
    if session.rows(
        sa.select(passed_over).where(passed_over.c.Source == source.name, passed_over.c.Origin == "clock")
    ):
        times.append(utc_now())
    new = (
        chunks.c.Source == source.name,
        chunks.c.ChunkNumber.between(stored[0].LastChunk + 1, rebuild.last_chunk),
    )
    row_time = session.value(sa.select(sa.func.min(chunks.c.FirstTime)).where(*new))
    new_rows = earliest_effect(source, row_time) if row_time else END
    if new_rows < utc_now() and min(times) == END:
        return new_rows
    # Such times need not have rows after them, and the window must not be empty.
    touched = min(*times, new_rows)
    return END if touched == END else min(touched, stored[0].NewestUtc or BEGINNING)


def _warn(source: Source, problems: Iterable[str]) -> None:
    for text in problems:
        log.warning("Source %s: %s", source.name, text)


def _digest(session: Session, source: Source) -> str:
    files = session.value(
        sa.select(package_files.c.ContentDigest).where(package_files.c.Source == source.name)
    )
    settings = source.model_dump_json(exclude=_NOT_IN_FACTS)
    return hashlib.sha256(f"{RULES_VERSION} {files} {settings}".encode()).hexdigest()
