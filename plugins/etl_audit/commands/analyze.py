"""``analyze``, ``findings`` and ``ack``."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from etl_audit.commands.console import ConfigOption, read_config, show
from etl_audit.commands.load import DATE_FORMATS
from etl_audit.commands.why import JsonOption, as_json_text

if TYPE_CHECKING:
    from etl_audit.analyze.life_cycle.carry_on import Outcome


def analyze(context: typer.Context, as_json: JsonOption = False, config: ConfigOption = None) -> None:
    """Refresh baselines and findings, print what changed, and send alerts for it."""
    from etl_audit import nightly

    nightly.analyze(read_config(context, config), _show_json if as_json else show_changes)


def show_changes(outcome: "Outcome") -> None:
    from etl_audit.analyze.life_cycle.listing import changed_lines

    show("\n".join(changed_lines(outcome)))


def _show_json(outcome: "Outcome") -> None:
    from etl_audit.analyze.life_cycle.listing import as_data

    show(as_json_text({"changes": [{"change": change, **as_data(each)} for change, each in outcome.changes]}))


def findings(
    context: typer.Context,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=DATE_FORMATS, metavar="DATE", help="Only those seen on this load date or later."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also acknowledged and resolved ones.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """List the open findings with their ids, the most severe first."""
    from etl_audit.analyze.life_cycle.listing import read_listing

    with (
        read_config(context, config).open_warehouse(read_only=True) as warehouse,
        warehouse.snapshot() as session,
    ):
        listing = read_listing(session, since and since.date(), everything)
    show(as_json_text({"findings": listing.as_data()}) if as_json else "\n".join(listing.lines()))


def ack(
    context: typer.Context,
    finding_id: Annotated[
        str, typer.Argument(metavar="ID", help="As etl-audit findings or an alert gives it.")
    ],
    until: Annotated[
        datetime | None,
        typer.Option(
            formats=DATE_FORMATS, metavar="DATE", help="The last quiet day. A past one takes it back."
        ),
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why, or who is on it.")] = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Quiet one finding: it sends no more alerts, and needs no look."""
    from etl_audit.analyze.life_cycle.listing import as_data
    from etl_audit.analyze.life_cycle.stored import acknowledge
    from etl_audit.warehouse.store import FACTS_LOCK

    with read_config(context, config).open_warehouse() as warehouse, warehouse.session(FACTS_LOCK) as session:
        finding = acknowledge(session, finding_id, until and until.date(), note)
    how = f"acknowledged until {until:%Y-%m-%d}" if until and finding.State != "open" else finding.State
    show(
        as_json_text(as_data(finding))
        if as_json
        else f"Finding {finding.FindingId} is {how}: {finding.Summary}"
    )
