"""Follows a column of keys to the table that has their names."""

from collections.abc import Iterator
from dataclasses import dataclass

from etl_audit.db.source_database import SourceDatabase, Table
from etl_audit.sources.custom_tables import readable_table, short_name, spelt_columns
from etl_audit.sources.run_tables.roles import PACKAGE_NAMES, WORK
from etl_audit.sources.run_tables.sample import TableSample, matching, plain

_KEY = "(id|key|sk|code)"


@dataclass(frozen=True)
class Link:
    column: str  # in the table before
    table: Table
    key: str


@dataclass(frozen=True)
class Lookup:
    links: tuple[Link, ...]
    name: str  # the last table's column of names

    def query(self, db: SourceDatabase, log: Table, alias: str) -> str:
        """Outer joins, so that a run whose name has been deleted still counts."""
        lines = [
            f"SELECT t0.*, t{len(self.links)}.{db.quote(self.name)} AS {db.quote(alias)}",
            f"FROM {log} t0",
        ]
        for place, link in enumerate(self.links, 1):
            condition = f"t{place}.{db.quote(link.key)} = t{place - 1}.{db.quote(link.column)}"
            lines.append(f"LEFT JOIN {link.table} t{place} ON {condition}")
        return "\n".join(lines)


def name_keys(log: Table) -> list[str]:
    """Columns like PackageId. In MODULE_INSTANCE, MODULE_ID goes before BATCH_INSTANCE_ID."""
    own = plain(short_name(log.label))
    nouns = sorted(WORK.split("|"), key=lambda noun: noun not in own)
    patterns = (f"(etl|ssis|app)?{noun}(version|instance)?{_KEY}" for noun in nouns)
    return matching(spelt_columns(log), *patterns)


def package_lookup(db: SourceDatabase, log: Table, joins: int = 2) -> Lookup | None:
    """Two joins reach from a run over a package's version to the package."""
    for link in (link for column in name_keys(log) for link in links_from(db, log, column)):
        texts = TableSample.of(db, link.table).texts
        if names := matching((name for name in texts if name != link.key), "name", *PACKAGE_NAMES):
            return Lookup((link,), min(names, key=lambda name: not plain(name).endswith("name")))
        if joins > 1 and (further := package_lookup(db, link.table, joins - 1)):
            return Lookup((link, *further.links), further.name)
    return None


def links_from(db: SourceDatabase, log: Table, column: str) -> Iterator[Link]:
    """By name, since most such tables declare no foreign key. The log's own schema comes first."""
    stem = next(
        (
            plain(column).removesuffix(end)
            for end in ("id", "key", "sk", "code")
            if plain(column).endswith(end)
        ),
        plain(column),
    )
    named = [parts for parts in db.table_names if stem and matching(parts[1:], f".*{stem}(s|es)?")]
    named.sort(key=lambda parts: (not log.label.startswith(f"{parts[0]}."), len(parts[1])))
    for parts in named:
        table = readable_table(db, parts)
        if table and table.label != log.label:
            for key in matching(spelt_columns(table), plain(column), _KEY)[:1]:
                counts = db.query("sources/custom/key_count", log=table, key=table.column(key)).to_pylist()[0]
                if counts["row_total"] == counts["key_total"]:
                    yield Link(column, table, key)
