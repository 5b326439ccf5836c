"""The tables, joins, measures and hierarchies that all three exports share."""

from dataclasses import dataclass
from typing import Literal

from etl_audit.warehouse.schemas import Schemas

MODEL_NAME = "ETL Audit"


@dataclass(frozen=True)
class Measure:
    """``rule`` over a column, divided by ``per``: a number, or the sum of another column.

    A measure with ``one_source`` is empty over several sources, since two can describe the same work.
    """

    name: str
    rule: Literal["AVG", "SUM", "MAX", "COUNT"]
    column: str
    per: int | str = 1
    one_source: bool = False
    whole: bool = False

    @property
    def format(self) -> str:
        return "#,0" if self.whole or self.rule == "COUNT" else "#,0.0"

    @property
    def sql(self) -> str:
        divisor = f"NULLIF(SUM({self.per}), 0)" if isinstance(self.per, str) else self.per
        value = f"{self.rule}({self.column})" + ("" if self.per == 1 else f" / {divisor}")
        return f"CASE WHEN COUNT(DISTINCT Source) = 1 THEN {value} END" if self.one_source else value


@dataclass(frozen=True)
class Hierarchy:
    """Its levels run from the top down, each a name and a column."""

    name: str
    levels: dict[str, str]


@dataclass(frozen=True)
class Table:
    """Some columns of a table or view. A dimension has a ``key``, and a fact has ``joins``."""

    name: str
    source: str
    description: str
    column_names: str
    key: str = ""
    joins: tuple[tuple[str, "Table"], ...] = ()
    measures: tuple[Measure, ...] = ()
    hierarchy: Hierarchy | None = None

    @property
    def columns(self) -> list[str]:
        return self.column_names.split()

    @property
    def attributes(self) -> list[str]:
        """The columns that users see. Numbers reach them only through measures, which know what adds up."""
        measured = {
            part for each in self.measures if each.rule != "COUNT" for part in (each.column, each.per)
        }
        return [name for name in self.columns if not (is_hash(name) or name in {*measured, "LoadDatekey"})]

    def schema(self, schemas: Schemas) -> str:
        return schemas.dim if self is DATE else schemas.aud

    def query(self, schemas: Schemas) -> str:
        """Quoted names keep their letter case on PostgreSQL."""
        values = (f"CAST({name} AS VARCHAR(20))" if is_hash(name) else name for name in self.columns)
        named = ", ".join(f'{value} AS "{name}"' for value, name in zip(values, self.columns, strict=True))
        return f"SELECT {named} FROM {self.schema(schemas)}.{self.source}"


def is_hash(column: str) -> bool:
    """Keys have 63 bits, and a tool's floating-point numbers only 53. They travel as text, or not at all."""
    return column.endswith("Key")


DATE = Table(
    "Date",
    "Date",
    "One load date: a batch that starts in the evening counts as the next date's.",
    "DateISOName Date DayNumberDesc WeekNumberDesc MonthNumberDesc YearNumberDesc WeekdayName WeekdayNumber",
    key="DateISOName",
    hierarchy=Hierarchy(
        "Calendar", {"Year": "YearNumberDesc", "Month": "MonthNumberDesc", "Day": "DayNumberDesc"}
    ),
)
STEP = Table(
    "Step",
    "Steps",
    "One batch, package or task of one source, phase, system and item.",
    "SeriesKey RunLevel Source ETLPhase SourceSystem BatchName PackageName Item PackageItem TaskName "
    "PackageTitle StepTitle Folder Project TaskPhase TaskGroup",
    key="SeriesKey",
    hierarchy=Hierarchy("Work", {"Batch": "BatchName", "Package": "PackageItem", "Task": "TaskName"}),
)
BATCH_RUN = Table(
    "Batch run",
    "BatchCycles",
    "One batch on one night.",
    "PhaseBatchKey BatchRunName Status StartTime EndTime FirstSeenUtc IsLatest IsOutermost Attempt EndsNight",
    key="PhaseBatchKey",
)

_BY_DATE, _BY_STEP, _BY_RUN = ("LoadDatekey", DATE), ("SeriesKey", STEP), ("PhaseBatchKey", BATCH_RUN)
_RUN_COLUMNS = "SeriesKey LoadDatekey Source Status SucceededSec BaselineSec SucceededRows SucceededRowsSec"


def _run_measures(
    level: str, unit: Literal["seconds", "minutes"], length: str = "SucceededSec", usual: str = "BaselineSec"
) -> tuple[Measure, ...]:
    per = 60 if unit == "minutes" else 1
    return (
        Measure(f"{level} count", "COUNT", "Status"),
        Measure(f"{level} successes", "COUNT", "SucceededSec"),
        Measure(f"{level} {unit}", "AVG", length, per),
        Measure(f"{level} longest {unit}", "MAX", length, per),
        Measure(f"{level} baseline {unit}", "AVG", usual, per),
        Measure(f"{level} rows", "AVG", "SucceededRows", whole=True),
        Measure(f"{level} rows per second", "SUM", "SucceededRows", "SucceededRowsSec", whole=True),
    )


FACTS = (
    Table(
        "Batches",
        "BatchCycles",
        "One batch. Its minutes are its night's, from the first start to the first success.",
        f"PhaseBatchKey {_RUN_COLUMNS} NightSec NightBaselineSec NightAllowedSec DeadlineMarginSec FindingSec "
        "FailedRuns",
        joins=(_BY_DATE, _BY_STEP, _BY_RUN),
        measures=(
            *_run_measures("Batch", "minutes", "NightSec", "NightBaselineSec"),
            Measure("Attempt minutes", "AVG", "SucceededSec", 60),
            Measure("Attempt baseline minutes", "AVG", "BaselineSec", 60),
            Measure("Total batch minutes", "SUM", "SucceededSec", 60, one_source=True),
            Measure("Minutes until the deadline", "AVG", "NightAllowedSec", 60),
            Measure("Deadline margin minutes", "AVG", "DeadlineMarginSec", 60),
            Measure("Minutes of a batch with a finding", "AVG", "FindingSec", 60),
            Measure("Failed runs", "SUM", "FailedRuns", one_source=True, whole=True),
        ),
    ),
    Table(
        "Package runs",
        "PackageCycles",
        "One package run. Seconds and rows are averages over those that succeeded.",
        f"{_RUN_COLUMNS} BaselineRows TopLevelSec Version IsCopy",
        joins=(_BY_DATE, _BY_STEP),
        measures=(
            *_run_measures("Package", "seconds"),
            Measure("Package baseline rows", "AVG", "BaselineRows", whole=True),
            Measure("Total top-level package minutes", "SUM", "TopLevelSec", 60, one_source=True),
        ),
    ),
    Table(
        "Task runs",
        "TaskCycles",
        "One task run. Seconds and rows are averages over those that succeeded.",
        f"{_RUN_COLUMNS} BaselineRows",
        joins=(_BY_DATE, _BY_STEP),
        measures=(
            *_run_measures("Task", "seconds"),
            Measure("Task baseline rows", "AVG", "BaselineRows", whole=True),
        ),
    ),
    Table(
        "Components",
        "ComponentCycles",
        "One phase of one data flow component in one task run.",
        "SeriesKey LoadDatekey ComponentName ComponentPhase SucceededSec",
        joins=(_BY_DATE, _BY_STEP),
        measures=(Measure("Component seconds", "AVG", "SucceededSec"),),
    ),
    Table(
        "Timeline",
        "BatchTimeline",
        "One package run or task run of a batch, with its place on the critical path.",
        "PhaseBatchKey RunLevel RunName Status FirstSeenUtc DurationSec IsCritical",
        joins=(_BY_RUN,),
        measures=(Measure("Run minutes", "AVG", "DurationSec", 60),),
    ),
    Table(
        "Delays",
        "Delays",
        "One cause of a batch's delay. A batch's causes add up to its duration less its baseline.",
        "PhaseBatchKey LoadDatekey Source CauseNumber Cause PackageName TaskName Item ExtraSec Summary",
        joins=(_BY_DATE, _BY_RUN),
        measures=(Measure("Extra minutes", "SUM", "ExtraSec", 60, one_source=True),),
    ),
    Table(
        "Findings",
        "FindingDetails",
        "One incident, on the date on which it began.",
        "SeriesKey Datekey FindingId Kind Severity State Cause PackageName Item TaskName Summary IsCurrent "
        "NeedsAttention",
        joins=(("Datekey", DATE), _BY_STEP),
        measures=(Measure("Finding count", "COUNT", "Kind"),),
    ),
    Table(
        "Latest errors",
        "LatestErrors",
        "One package run that did not succeed on the latest load date of its phase and system.",
        "SeriesKey LoadDatekey Status StartTime ErrorMessage IsCopy",
        joins=(_BY_DATE, _BY_STEP),
        measures=(Measure("Error count", "COUNT", "Status"),),
    ),
    Table(
        "Months",
        "StepMonths",
        "One step in one month, with its growth since the month before.",
        "SeriesKey LoadMonth Runs TotalSec AvgRows RowsPerSec GrowthPercent RowsGrowthPercent",
        joins=(_BY_STEP,),
        measures=(
            Measure("Monthly seconds", "SUM", "TotalSec", "Runs"),
            Measure("Monthly rows", "AVG", "AvgRows", whole=True),
            Measure("Monthly rows per second", "AVG", "RowsPerSec", whole=True),
            Measure("Growth percent", "AVG", "GrowthPercent"),
            Measure("Rows growth percent", "AVG", "RowsGrowthPercent"),
        ),
    ),
    Table(
        "Recent changes",
        "RecentChanges",
        "One step's last 1, 5, 10 or 30 runs against as many before. Filter on LastRuns.",
        "SeriesKey LastRuns ChangeSec ChangePercent",
        joins=(_BY_STEP,),
        measures=(
            Measure("Change seconds", "AVG", "ChangeSec"),
            Measure("Change percent", "AVG", "ChangePercent"),
        ),
    ),
    Table(
        "End to end",
        "EndToEndCycles",
        "One system's night across all its phases. Minutes are averages over those that succeeded.",
        "LoadDatekey SourceSystem ChainName Status SucceededSec SucceededWaitingSec",
        joins=(_BY_DATE,),
        measures=(
            Measure("End to end minutes", "AVG", "SucceededSec", 60),
            Measure("Minutes between phases", "AVG", "SucceededWaitingSec", 60),
        ),
    ),
    Table(
        "Forecast",
        "ForecastMonths",
        "One batch in one coming month. One night in ten takes longer than a bad night.",
        "SeriesKey ForecastMonth TypicalSec BadNightSec AllowedSec OnTimePercent",
        joins=(_BY_STEP,),
        measures=(
            Measure("Typical night minutes", "AVG", "TypicalSec", 60),
            Measure("Bad night minutes", "AVG", "BadNightSec", 60),
            Measure("Allowed minutes", "AVG", "AllowedSec", 60),
            Measure("Percent on time", "AVG", "OnTimePercent"),
        ),
    ),
    Table(
        "Tuning",
        "Tuning",
        "One way to end a batch earlier. Savings do not add up, because another lane can take over.",
        "SeriesKey AdviceNumber Advice PackageName Item TaskName SavingSec Summary",
        joins=(_BY_STEP,),
        measures=(Measure("Most minutes saved", "MAX", "SavingSec", 60),),
    ),
    Table(
        "Table sizes",
        "TableSizes",
        "One table of the watched database on one date. Its measures are for one table at a time.",
        "LoadDatekey Source TableTitle RowTotal RowsAdded SizeMB",
        joins=(_BY_DATE,),
        measures=(
            Measure("Table megabytes", "MAX", "SizeMB"),
            Measure("Table rows", "MAX", "RowTotal", whole=True),
            Measure("Rows added", "SUM", "RowsAdded", whole=True),
        ),
    ),
    Table(
        "Index use",
        "IndexUse",
        "One index on one date. A required one is unique, or holds the table's rows.",
        "LoadDatekey Source TableTitle IndexName IsRequired SizeMB IndexReads IndexWrites",
        joins=(_BY_DATE,),
        measures=(
            Measure("Index megabytes", "MAX", "SizeMB"),
            Measure("Index reads", "SUM", "IndexReads", whole=True),
            Measure("Index writes", "SUM", "IndexWrites", whole=True),
        ),
    ),
    Table(
        "Sources",
        "SourceStatus",
        "One source, with its latest attempt to load.",
        "Source Health LastLoadUtc LastSuccessUtc NewestRunUtc LastError",
    ),
)

TABLES = {table.name: table for table in (DATE, STEP, BATCH_RUN, *FACTS)}
MEASURES = {measure.name: (table, measure) for table in FACTS for measure in table.measures}
