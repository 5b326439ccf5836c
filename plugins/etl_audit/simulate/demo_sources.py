"""The demo's logs. Incidents are planted in staging and in the ordinary estate. All else is calm."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl_audit.clock import to_local
from etl_audit.simulate.demo_estate import estate_sources
from etl_audit.simulate.demo_tables import tables_source
from etl_audit.simulate.kinds import log_class
from etl_audit.simulate.kinds.base import State
from etl_audit.simulate.options import Estate, Package, Task
from etl_audit.simulate.presets import demo
from etl_audit.simulate.simulation import simulate
from etl_audit.simulate.write import LogTable, ssis_log_table

# A source's name, its settings, and its tables. Settings with no url mean the shared database.
DemoSource = tuple[str, dict[str, Any], list[LogTable]]

_ZONES = {"UK": "Europe/London", "Singapore": "Asia/Singapore"}
_MARKER = "system=UK"

# By source name: kind, phase, system, local start, the phase that it follows, and other options.
_OTHER_TOOLS: dict[str, tuple[str, str, str, dt.time, str | None, dict[str, Any]]] = {
    "marts": ("ssisdb", "Marts", "UK", dt.time(4, 30), "Warehouse", {"seed": 11}),
    "reports": ("step_log", "Reports", "UK", dt.time(5, 15), "Marts", {"seed": 12}),
    "finance": ("informatica", "Finance", "Singapore", dt.time(12), "Warehouse", {"seed": 13}),
    "analytics": ("dac", "Analytics", "Singapore", dt.time(12, 45), "Finance", {"seed": 14}),
    "prices": ("row_stamps", "Prices", "UK", dt.time(22), None, {"seed": 16}),
}


def demo_sources(now: dt.datetime) -> Iterator[DemoSource]:
    """The logs as they stand at a time in UTC, so that no batch looks as if it had failed to start."""
    staging = demo(now.date() + dt.timedelta(1))
    for name, estate in staging.items():
        simulation, table = simulate(estate), f"sysssislog_{estate.system}"
        rows = _until(simulation.log, to_local({dt.date.min: estate.timezone}, now))
        yield name, {**simulation.source_settings, "table": table}, [ssis_log_table(rows, table)]

    year: dict[str, Any] = {"nights": estate.nights, "first_night": estate.first_night}
    yield _shared_warehouse_log(Estate(**year, phase="Warehouse", timezone="UTC"), now)
    for name, (kind, phase, system, start, after, options) in _OTHER_TOOLS.items():
        zone = _ZONES[system]
        log = log_class(kind)(phase=phase, system=system, timezone=zone, start=start, **year, **options)
        settings = log.settings
        if after:
            settings["batches"][0]["after"] = after
        yield name, settings, log.tables(State(at=now))
    yield from estate_sources(now)
    yield tables_source(staging["staging_uk"], now)


def _until(log: pa.Table, moment: dt.datetime) -> pa.Table:
    return log.filter(pc.field("starttime") <= moment)


def _shared_warehouse_log(estate: Estate, now: dt.datetime) -> DemoSource:
    """Both systems run the same packages. A marker tells the UK's batch, and then only Singapore waits."""
    logs, batches = [], []
    for seed, (system, start) in enumerate((("UK", dt.time(3)), ("Singapore", dt.time(3, 30)))):
        opening = Task(f"SQL-OpenBatch {_MARKER}" if system == "UK" else "SQL-OpenBatch", 2)
        packages = (
            Package("StartWH", (opening,)),
            Package("LoadDimensions", (Task("DFT-LoadDimensions", 200, 80_000),)),
            Package("LoadFacts", (Task("DFT-LoadFacts", 600, 2_500_000),)),
            Package("EndWH", (Task("SQL-CloseBatch", 2),)),
        )
        simulation = simulate(replace(estate, seed=seed, start=start, packages=packages))
        logs.append(_until(simulation.log, now))
        batches.append({**simulation.source_settings["batches"][0], "system": system, "after": "Staging"})
    batches[0]["marker"] = _MARKER
    rows = pa.concat_tables(logs).sort_by([("starttime", "ascending"), ("id", "ascending")])
    rows = rows.set_column(0, "id", pa.array(np.arange(1, rows.num_rows + 1)))
    settings = {"kind": "sysssislog", "timezone": "UTC", "batches": batches, "table": "sysssislog_WH"}
    return "warehouse", settings, [ssis_log_table(rows, "sysssislog_WH")]
