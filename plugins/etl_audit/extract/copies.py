"""Knows rows again that were copied out of a log and back in under new ids."""

from datetime import timedelta

from etl_audit.clock import is_repeated
from etl_audit.db.workspace import Workspace
from etl_audit.sources.base import Source
from etl_audit.sources.reading import Feed
from etl_audit.sqlfiles import read_sql

# A quick loop can log identical rows this close together. They are not copies, even if a load falls between them.
ONE_MOMENT = timedelta(seconds=5)


def like_content(feed: Feed) -> dict[str, str]:
    """The parts of the SQL files that compare rows by what they record."""
    return {"content": ", ".join(f'"{name}"' for name in feed.content), "end": feed.end or "NULL"}


def find_copies(workspace: Workspace, source: Source, rows: str, is_all_there_is: bool) -> bool:
    """Fill the table ``copy`` with those of the first feed's rows that the view ``held`` has under another id.

    ``is_all_there_is`` says that the source no longer has a held row that is missing among these.
    """
    sql = read_sql("extract/copies").format(rows=rows, **like_content(source.feeds[0]))
    first, last = workspace.db.execute(sql).fetchall()[0]
    if first is None:
        return False
    # A frequent job really runs twice at each time of the hour that the clock repeats.
    if last - first < timedelta(hours=1) and all(
        is_repeated(source.row_zones, each) for each in (first, last)
    ):
        return False
    if last - first <= ONE_MOMENT:
        workspace.db.execute("DELETE FROM copy WHERE NOT ($all AND is_missing)", {"all": is_all_there_is})
    return bool(workspace.value("SELECT count(*) FROM copy"))


def with_held_ids(rows: str) -> str:
    """A query for the rows, each copy under the id that it is held by."""
    return read_sql("extract/held_ids").format(rows=rows)
