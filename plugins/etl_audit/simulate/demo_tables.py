"""The demo's snapshots of the database that the UK's staging writes."""

import datetime as dt
from typing import Any

from etl_audit.simulate.options import Estate
from etl_audit.simulate.presets import BIG_FLOWS
from etl_audit.simulate.saved_snapshots import SavedSnapshots
from etl_audit.simulate.write import LogTable

_NIGHTS, _YEARS_HELD = 28, 3
_TAKEN = dt.time(6)


def tables_source(staging: Estate, now: dt.datetime) -> tuple[str, dict[str, Any], list[LogTable]]:
    """Of the last four weeks, and of the days around the step in Settlements, which a new index explains."""
    step = next(each.date for each in staging.incidents if each.kind == "step")
    last = (now - dt.timedelta(hours=_TAKEN.hour)).date()
    days = {last - dt.timedelta(ago) for ago in range(_NIGHTS)} | {step - dt.timedelta(1), step}
    saved = SavedSnapshots()
    for day in sorted(days):
        saved.taken_utc, nights = dt.datetime.combine(day, _TAKEN), (day - staging.first_night).days
        for name, seconds, nightly_rows, _ in BIG_FLOWS:
            table, rows = f"dw.{name}", nightly_rows * (365 * _YEARS_HELD + nights)
            saved.table(table, rows, writes=nights)
            saved.index(table, f"PK_{name}", "Id", rows, reads=40 * nights, writes=nights)
            saved.index(table, f"IX_{name}_Date", "Date", rows, reads=300 * nights, writes=nights)
            is_neglected = name == "Positions"
            age = nights if is_neglected else 0
            saved.statistics(table, saved.taken_utc - dt.timedelta(age), age * nightly_rows)
            if name == "Settlements" and day >= step:
                saved.index(
                    table, "IX_Settlements_Broker", "Broker", rows, reads=0, writes=(day - step).days + 1
                )
            saved.statement(f"load {name}", f"INSERT BULK {table}", "first", seconds)
        is_slow = day > last - dt.timedelta(5)
        report = "SELECT Account, SUM(Amount) FROM dw.Positions WHERE Desk = 'Rates' GROUP BY Account"
        saved.statement("report", report, "scan" if is_slow else "seek", 95 if is_slow else 12)
    return "dw_tables", {"kind": "tables", "timezone": staging.timezone}, saved.tables()
