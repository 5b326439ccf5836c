"""The date, package and task dimensions, which all sources share."""

from collections.abc import Iterable
from contextlib import nullcontext

import sqlalchemy as sa

from etl_audit.db.workspace import Workspace
from etl_audit.derive.package_files import show_package_files
from etl_audit.warehouse.session import Session
from etl_audit.warehouse.tables.loading import names
from etl_audit.warehouse.tables.star import dates, packages, precedence, tasks


def extend_dates(session: Session, datekeys: Iterable[int | None], at_hand: Workspace | None = None) -> None:
    """Add the whole years that these dates need, and any between them and those held."""
    key = dates.c.DateISOName
    first, last = session.rows(sa.select(sa.func.min(key), sa.func.max(key)))[0]
    needed = list(filter(None, (*datekeys, first, last)))
    if needed and (min(needed), max(needed)) != (first, last):
        with nullcontext(at_hand) if at_hand else Workspace() as workspace:
            years = {"first_year": min(needed) // 10000, "last_year": max(needed) // 10000}
            session.write(
                dates, workspace.run("derive/dates", **years, held=[first or 0, last or 0]).to_arrow_table()
            )


def replace_dimensions(session: Session, workspace: Workspace) -> None:
    """Make the package and task dimensions anew from every source's logged names and package files."""
    workspace.put("logged_name", session.read(sa.select(names)))
    show_package_files(session, workspace)
    workspace.run("derive/dimensions")
    for table, rows in ((packages, "dim_package"), (tasks, "dim_task"), (precedence, "dim_precedence")):
        session.delete(table)
        session.write(table, workspace.get(rows))
