"""Writes snapshots as a file saves them, for a ``kind: tables`` source."""

from collections import defaultdict
from datetime import datetime
from typing import Any

import pyarrow as pa

from etl_audit.simulate.write import LogTable

_TYPES = {bool: "bit", int: "bigint", float: "float", datetime: "datetime2", str: "nvarchar(4000)"}
_ROW_BYTES, _INDEX_BYTES = 180, 24


class SavedSnapshots:
    """Set ``taken_utc``, then add what the server shows at that time. Counters are running totals."""

    def __init__(self) -> None:
        self.taken_utc = datetime.min
        self.epoch = "first start"
        self._parts: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def _add(self, part: str, **row: Any) -> None:
        self._parts[part].append({"taken_utc": self.taken_utc, **row})

    def table(self, name: str, rows: int, writes: int = 0, object_id: str = "") -> None:
        schema, table = name.split(".")
        ids = dict.fromkeys(("object_id", "piece_id"), object_id or name)
        sizes = {"row_total": rows, "data_bytes": rows * _ROW_BYTES, "index_bytes": rows * _INDEX_BYTES}
        self._add("tables", **ids, schema_name=schema, table_name=table, partitions=1, **sizes)
        self._add("usage", piece_id=ids["piece_id"], epoch=self.epoch, reads=0, writes=writes)

    def index(self, table: str, name: str, columns: str, rows: int, reads: int, writes: int) -> None:
        piece = f"{table} {columns}"
        described = {
            "definition": columns,
            "is_required": name.startswith("PK"),
            "bytes": rows * _INDEX_BYTES,
        }
        self._add("indexes", object_id=table, index_name=name, piece_id=piece, **described)
        self._add("usage", piece_id=piece, epoch=self.epoch, reads=reads, writes=writes)

    def trigger(self, table: str, name: str) -> None:
        self._add("triggers", object_id=table, trigger_name=name)

    def statistics(self, table: str, made_utc: datetime, rows_changed: int) -> None:
        self._add("statistics", object_id=table, statistics_utc=made_utc, rows_changed=rows_changed)

    def statement(self, statement_id: str, text: str, plan: str, seconds: float) -> None:
        """One run since the snapshot before, as Query Store gives it."""
        ids = {"statement_id": statement_id, "plan_id": plan, "epoch": str(self.taken_utc)}
        self._add("statements", **ids, statement=text, runs=1, seconds=float(seconds))

    def tables(self) -> list[LogTable]:
        return [
            LogTable(
                f"saved_{part}",
                {name: _TYPES[type(value)] for name, value in rows[0].items()},
                pa.Table.from_pylist(rows),
            )
            for part, rows in self._parts.items()
        ]
