"""Takes out of a warehouse the text that it may no longer hold: secrets, or with ``error_text: false`` all errors."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import pyarrow as pa
import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.extract.rewrite import each_chunk, replace_chunk
from etl_audit.extract.state import ReadState
from etl_audit.quoting import quoted_error, split_error
from etl_audit.redact import redact
from etl_audit.sources.base import Source
from etl_audit.sources.feed_rows import no_rows, stored_columns
from etl_audit.sources.registry import source_class
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.store import ALERTS_LOCK, FACTS_LOCK, Warehouse, source_lock
from etl_audit.warehouse.tables.alerts import outbox
from etl_audit.warehouse.tables.answers import findings
from etl_audit.warehouse.tables.loading import chunks, loads
from etl_audit.warehouse.tables.star import package_runs, task_runs

# Raise this when a release masks more: the next load then masks what is held.
MASKING_VERSION = 3
_TEXT_LENGTH = 2_000
_KEYS_AT_ONCE = 2_000

Change = Callable[[list[str]], list[str]]


def erase_held_text(warehouse: Warehouse, configured: Iterable[Source]) -> bool:
    """Of every source, also one that has left the configuration. Returns whether there was any to see to."""
    without_errors = {
        name for each in configured if not each.error_text for name in (each.name, each.renamed_from)
    }

    def due(session: Session) -> dict[str, ReadState]:
        return {
            name: state
            for name, state in ReadState.of_all(session).items()
            if state.settings.get("masking") != MASKING_VERSION
            or (state.settings["error_text"] and name in without_errors)
        }

    with warehouse.session() as session:
        names = sorted(due(session))
    for name in names:
        with (
            warehouse.session(source_lock(name), FACTS_LOCK, ALERTS_LOCK) as session,
            Workspace() as workspace,
        ):
            # Another load may have done it meanwhile.
            if state := due(session).get(name):
                state.settings["error_text"] &= name not in without_errors
                _erase_raw_rows(session, workspace, state)
                _erase_copies_of_errors(session, workspace, state)
                state.settings["masking"] = MASKING_VERSION
                state.save(session)
                session.commit()
                warehouse.rewrite_on_close()
    return bool(names)


def _erase_raw_rows(session: Session, workspace: Workspace, state: ReadState) -> None:
    for feed in source_class(state.kind).feeds:
        if feed.messages:
            columns = stored_columns(feed, state.settings["error_text"], masked=feed.messages) + (
                ", removed" if feed.replaces else ""
            )
            rows = f"FROM chunk UNION ALL BY NAME {no_rows(feed)}"
            for chunk in each_chunk(session, workspace, state.source, chunks.c.Feed == feed.name):
                replace_chunk(session, workspace, chunk, f"SELECT {columns} FROM ({rows})")


def _erase_copies_of_errors(session: Session, workspace: Workspace, state: ReadState) -> None:
    source, keeps_errors = state.source, state.settings["error_text"]

    def masked(texts: list[str]) -> list[str]:
        workspace.put("stored", pa.table({"text": pa.array(texts, pa.string())}))
        return [text for (text,) in workspace.db.execute("SELECT redact(text) FROM stored").fetchall()]

    def summaries(texts: list[str]) -> list[str]:
        parts = list(map(split_error, texts))
        errors = masked([error for _, error in parts])
        return [
            head + quoted_error(new if keeps_errors else "") if old else head
            for (head, old), new in zip(parts, errors, strict=True)
        ]

    for key in (package_runs.c.PackageRunKey, task_runs.c.TaskRunKey):
        error = key.table.c.ErrorMessage
        if keeps_errors:
            _change(session, source, error, key, masked)
        else:
            session.execute(
                key.table.update()
                .where(key.table.c.Source == source, error.is_not(None))
                .values({error: None})
            )
    _change(session, source, findings.c.Summary, findings.c.FindingKey, summaries)
    _change(session, source, outbox.c.Body, outbox.c.FindingKey, summaries)
    _change(session, source, loads.c.Error, loads.c.LoadNumber, lambda texts: list(map(redact, texts)))


def _change(session: Session, source: str, text: sa.Column[str], key: sa.Column[int], change: Change) -> None:
    """Replace each of a source's texts in a column by what ``change`` makes of it."""
    ours, keys_by_text = text.table.c.Source == source, defaultdict(list)
    for number, old in session.rows(sa.select(key, text).where(ours, text.is_not(None))):
        keys_by_text[old].append(number)
    for (old, keys), new in zip(keys_by_text.items(), change(list(keys_by_text)), strict=True):
        if new == old:
            continue
        for at in range(0, len(keys), _KEYS_AT_ONCE):
            some = key.in_(keys[at : at + _KEYS_AT_ONCE])
            session.execute(text.table.update().where(ours, some).values({text: new[:_TEXT_LENGTH]}))
