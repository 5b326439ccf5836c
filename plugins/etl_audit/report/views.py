"""The columns that the report reads from the warehouse's views, which the BI tools read too."""

from typing import Any

import sqlalchemy as sa

from etl_audit.warehouse.tables.base import (
    AUD,
    Count,
    Key,
    Name,
    Number,
    Real,
    Time,
    columns,
    unquoted,
)

_metadata = sa.MetaData()


def _view(name: str, *groups: list[sa.Column[Any]]) -> sa.Table:
    return sa.Table(unquoted(name), _metadata, *(each for group in groups for each in group), schema=AUD)


def _cycles(name: str, *groups: list[sa.Column[Any]]) -> sa.Table:
    return _view(
        name,
        columns(Key, "PhaseBatchKey", "SeriesKey"),
        columns(Number, "LoadDatekey"),
        columns(Name, "Status"),
        columns(Time, "FirstSeenUtc"),
        columns(Real, "DurationSec", "SucceededSec", "BaselineSec"),
        columns(Count, "RowsMoved"),
        *groups,
    )


batch_cycles = _cycles(
    "BatchCycles",
    columns(Time, "StartTime", "EndTime", "NightStartTime"),
    columns(Real, "AllowedSec", "DeadlineMarginSec", "NightSec", "NightBaselineSec"),
    columns(Number, "FailedRuns", "Attempt", "EndsNight", "IsLatest", "IsOutermost"),
    columns(Key, "TopBatchKey"),
)
package_cycles = _cycles("PackageCycles", columns(Real, "BaselineRows"))
task_cycles = _cycles("TaskCycles", columns(Real, "BaselineRows"))

step_months = _view(
    "StepMonths",
    columns(Key, "SeriesKey", "PackageKey", "TaskKey"),
    columns(Name, "RunLevel", "Source", "ETLPhase", "SourceSystem", "TaskName", "Item", "LoadMonth"),
    columns(Count, "Runs"),
    columns(Real, "AvgSec", "AvgSecVariance", "AvgRows", "RowsPerSec"),
)
component_cycles = _view(
    "ComponentCycles",
    columns(Key, "SeriesKey"),
    columns(Name, "ComponentName", "ComponentPhase"),
    columns(Number, "LoadDatekey"),
    columns(Real, "SucceededSec"),
)
end_to_end_months = _view(
    "EndToEndMonths",
    columns(Name, "SourceSystem", "FirstPhase", "LastPhase", "LoadMonth"),
    columns(Real, "AvgSec", "AvgWaitingSec"),
)
task_phase_months = _view(
    "TaskPhaseMonths",
    columns(Name, "Source", "ETLPhase", "SourceSystem", "TaskPhase", "LoadMonth"),
    columns(Real, "TotalSec"),
)
