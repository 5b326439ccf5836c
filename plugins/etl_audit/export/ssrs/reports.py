"""What each of the SSRS reports shows."""

from etl_audit.export.ssrs.items import BLUE, GREY, PALE, RUST, Chart, Column, Grid, Link, Series
from etl_audit.export.ssrs.rdl import Parameter, Report

_DAY, _TIME, _WHOLE, _TENTHS, _SIGNED = (
    "yyyy-MM-dd",
    "yyyy-MM-dd HH:mm:ss",
    "#,0",
    "#,0.0",
    "+#,0.0;-#,0.0;0.0",
)

_BATCH = [
    Parameter("Phase", "Phase", "ETLPhase", "Phases", "ETLPhase"),
    Parameter("System", "System", "SourceSystem", "Systems", "SourceSystem"),
    Parameter("Source", "Source", "Source", "Sources", "Source"),
]
_TO_DATE = Parameter("ToDate", "To", "NewestDate", "Period", kind="DateTime")
_QUARTER = [*_BATCH, Parameter("FromDate", "From", "QuarterAgoDate", "Period", kind="DateTime"), _TO_DATE]
_YEAR = [*_BATCH, Parameter("FromDate", "From", "YearAgoDate", "Period", kind="DateTime"), _TO_DATE]
_ANY_SOURCE = Parameter("AnySource", "Source", "Source", "SourceChoices", "SourceLabel")
_TOP_N = Parameter("TopN", "How many", "5", kind="Integer")

_SAME_CHOICE = {parameter.name: f"=Parameters!{parameter.name}.Value" for parameter in _QUARTER}
_ROWS_BATCH = {"Phase": "ETLPhase", "System": "SourceSystem", "Source": "Source"}
_ROWS_DATE = {"FromDate": "LoadDate", "ToDate": "LoadDate"}
_TO_TASKS = Link("Task cycles", {**_SAME_CHOICE, "Package": "PackageKey"})
_TO_LATEST_BATCH = Link("One batch", {**_ROWS_BATCH, **_ROWS_DATE, "Run": "PhaseBatchKey"})

_CHOICE = (
    'Parameters!Phase.Value & " " & Parameters!System.Value & " (" & Parameters!Source.Value & "), " & '
    'Format(Parameters!FromDate.Value, "yyyy-MM-dd") & " to " & Format(Parameters!ToDate.Value, "yyyy-MM-dd")'
)
_SUCCEEDED_ONLY = f'={_CHOICE} & ". Averages leave out runs that did not succeed."'
_STEP = '=Fields!PackageName.Value & IIf(IsNothing(Fields!TaskName.Value), "", " / " & Fields!TaskName.Value)'
_BATCH_NAME = '=Fields!ETLPhase.Value & " " & Fields!SourceSystem.Value & " (" & Fields!Source.Value & ")"'
_STARRED_RUN = '=IIf(Fields!IsCritical.Value = 1, "* ", "") & Fields!RunName.Value'
_SECONDS_WITH_ROWS = "=IIf(IsNothing(Fields!AvgRows.Value), Nothing, Fields!AvgSec.Value)"
_START_SEC = 'DateDiff("s", Fields!BatchStartUtc.Value, Fields!FirstSeenUtc.Value)'

_OUTCOME = [
    Column("Status", "Status"),
    Column("Start", "StartTime", _TIME, 1.6),
    Column("End", "EndTime", _TIME, 1.6),
    Column("Minutes", "DurationMin", _TENTHS),
    Column("Baseline minutes", "BaselineMin", _TENTHS),
    Column("Minutes to spare", "MarginMin", _SIGNED),
    Column("Failed runs", "FailedRuns", _WHOLE, 0.7),
]
_FINDING = [
    Column("Id", "FindingId", share=0.8),
    Column("Severity", "Severity"),
    Column("State", "State", share=1.2),
    Column("Began", "Datekey", "0000-00-00"),
    Column("Kind", "Kind"),
    Column("Finding", "Summary", share=8),
]

LAST_NIGHT = Report(
    "Last night",
    "The latest batch of each phase and system. Start and end are in the source's time zone.",
    [_ANY_SOURCE],
    [
        Grid(
            "Batches",
            "LatestBatches",
            [Column("Batch", "BatchRunName", share=3, link=_TO_LATEST_BATCH), *_OUTCOME],
            "No batches are loaded yet. Run etl-audit load, then etl-audit analyze.",
        ),
        Grid("Findings that need attention", "CurrentFindings", _FINDING),
        Grid(
            "Errors",
            "LatestErrors",
            [
                Column("Phase", "ETLPhase"),
                Column("System", "SourceSystem"),
                Column("Package", "PackageName", share=2),
                Column("Status", "Status"),
                Column("Start", "StartTime", _TIME, 1.7),
                Column("Error", "ErrorMessage", share=4),
            ],
        ),
        Grid(
            "Sources",
            "SourceHealth",
            [
                Column("Source", "Source"),
                Column("Health", "Health", share=0.6),
                Column("Last load (UTC)", "LastLoadUtc", _TIME),
                Column("Newest run (UTC)", "NewestRunUtc", _TIME),
                Column("Error", "LastError", share=2.5),
            ],
        ),
        Chart(
            "Against the baseline",
            "LatestBatches",
            "Bar",
            "BatchRunName",
            [Series("Took", {"Y": "DurationMin"}, BLUE), Series("Baseline", {"Y": "BaselineMin"}, PALE)],
            "Minutes",
            link=_TO_LATEST_BATCH,
        ),
    ],
)

BATCH_CYCLES = Report(
    "Batch cycles",
    _SUCCEEDED_ONLY,
    _QUARTER,
    [
        Chart(
            "Against the baseline and the deadline",
            "BatchDays",
            "Line",
            "LoadDate",
            [
                Series("Took", {"Y": "AvgMin"}, BLUE),
                Series("Baseline", {"Y": "BaselineMin"}, GREY, "Dashed"),
                Series("Deadline", {"Y": "AllowedMin"}, RUST, "Dotted"),
                Series("Finding", {"Y": "FindingMin"}, RUST, "None", "Triangle"),
            ],
            "Minutes from the start",
            link=Link("One batch", {**_SAME_CHOICE, **_ROWS_DATE}),
        ),
        Chart(
            "Every phase and system",
            "AllBatchDays",
            "Line",
            "LoadDate",
            [
                Series(
                    _BATCH_NAME,
                    {"Y": "AvgMin"},
                )
            ],
            "Minutes",
            ["ETLPhase", "SourceSystem", "Source"],
            link=Link("Top packages", {**_SAME_CHOICE, **_ROWS_BATCH}),
        ),
        Grid("Findings", "Findings", _FINDING),
        Grid(
            "Batches",
            "Batches",
            [
                Column(
                    "Load date",
                    "LoadDate",
                    _DAY,
                    link=Link("One batch", {**_SAME_CHOICE, "Run": "PhaseBatchKey"}),
                ),
                *_OUTCOME,
                Column("Rows", "RowsMoved", _WHOLE, 1.2),
            ],
        ),
    ],
)

TOP_PACKAGES = Report(
    "Top packages",
    _SUCCEEDED_ONLY,
    [*_QUARTER, _TOP_N],
    [
        Chart(
            "The packages with the longest average",
            "TopPackageDays",
            "Line",
            "LoadDate",
            [Series("=Fields!PackageName.Value", {"Y": "AvgSec"})],
            "Seconds",
            ["DurationRank"],
            link=_TO_TASKS,
        ),
        Grid(
            "Over the period. A parent's time holds its children's.",
            "TopPackageDays",
            [
                Column("Package", "PackageName", share=3, link=_TO_TASKS),
                Column("Runs", "PeriodRuns", _WHOLE),
                Column("Average seconds", "PeriodSec", _TENTHS),
                Column("Longest seconds", "LongestSec", _TENTHS),
                Column("Average rows", "PeriodRows", _WHOLE),
                Column("Baseline rows", "UsualRows", _WHOLE),
                Column("Rows per second", "PeriodRowsPerSec", _WHOLE),
            ],
            each="DurationRank",
        ),
    ],
)

TASK_CYCLES = Report(
    "Task cycles",
    f'=Parameters!Package.Label & " in " & {_SUCCEEDED_ONLY[1:]}',
    [*_QUARTER, Parameter("Package", "Package", "PackageKey", "PackageChoices", "PackageName")],
    [
        Chart(
            "The ten longest tasks",
            "TaskDays",
            "Line",
            "LoadDate",
            [Series("=Fields!TaskName.Value", {"Y": "AvgSec"})],
            "Seconds",
            ["DurationRank"],
            link=Link("One batch", {**_SAME_CHOICE, **_ROWS_DATE}),
        ),
        Grid(
            "Over the period. A container's time holds its tasks'.",
            "Tasks",
            [
                Column("Task", "TaskName", share=3),
                Column("Runs", "Runs", _WHOLE),
                Column("Succeeded", "Successes", _WHOLE),
                Column("Average seconds", "AvgSec", _TENTHS),
                Column("Baseline seconds", "UsualSec", _TENTHS),
                Column("Longest seconds", "LongestSec", _TENTHS),
                Column("Average rows", "AvgRows", _WHOLE),
                Column("Baseline rows", "UsualRows", _WHOLE),
                Column("Rows per second", "PeriodRowsPerSec", _WHOLE),
            ],
            "This package's log holds no tasks.",
        ),
        Grid(
            "Components",
            "Components",
            [
                Column("Task", "TaskName", share=2),
                Column("Component", "ComponentName", share=2),
                Column("Phase", "ComponentPhase"),
                Column("Average seconds", "AvgSec", "#,0.000"),
            ],
            "No component times are logged. In SSIS, log the PipelineComponentTime event.",
        ),
    ],
)

ONE_BATCH = Report(
    "One batch",
    "=Parameters!Run.Label",
    [*_QUARTER, Parameter("Run", "Batch", "PhaseBatchKey", "RunChoices", "BatchRunName")],
    [
        Grid("Outcome", "OneBatch", [*_OUTCOME, Column("Rows", "RowsMoved", _WHOLE, 1.2)]),
        Grid(
            "Delay by cause",
            "Delays",
            [
                Column("Cause", "Cause"),
                Column("Extra minutes", "ExtraMin", _SIGNED),
                Column("Why", "Summary", share=6),
            ],
            "No explanation is stored for this batch. Ask etl-audit why.",
        ),
        Chart(
            "Timeline of up to 150 runs, the failed and the longest. "
            "Where causes are stored, * marks the critical path.",
            "Timeline",
            "Range Bar",
            "Place",
            [
                Series(
                    "Run",
                    {
                        "High": f"=({_START_SEC} + CDbl(Fields!DurationSec.Value)) / 60",
                        "Low": f"={_START_SEC} / 60",
                    },
                    f'=IIf(Fields!IsCritical.Value = 1, "{RUST}", "{PALE}")',
                )
            ],
            "Minutes from the start",
            label=_STARRED_RUN,
            link=_TO_TASKS,
        ),
        Grid(
            "Those runs",
            "Timeline",
            [
                Column("Run", _STARRED_RUN, share=4, link=_TO_TASKS),
                Column("Status", "Status"),
                Column("Start", "StartTime", _TIME, 1.7),
                Column("Seconds", "DurationSec", _TENTHS),
                Column("Error", "ErrorMessage", share=3),
            ],
        ),
    ],
)


def _by_step(title: str, kind: str, unit: str, **values: str) -> Chart:
    series = Series(_STEP, values, marker="Circle")
    return Chart(title, "Months", kind, "LoadMonth", [series], unit, ["DurationRank"])


GROWTH = Report(
    "Growth",
    f'={_CHOICE} & ", in whole months. Averages leave out runs that did not succeed."',
    [
        *_YEAR,
        Parameter("RunLevel", "Level", "Package", choices=("Batch", "Package", "Task")),
        _TOP_N,
        Parameter("LastRuns", "Runs compared", "10", choices=("1", "5", "10", "30"), kind="Integer"),
    ],
    [
        _by_step("Month by month", "Line", "Average seconds", Y="AvgSec"),
        _by_step(
            "Duration against rows, one point per month",
            "Scatter",
            "Average seconds",
            X="AvgRows",
            Y=_SECONDS_WITH_ROWS,
        ),
        _by_step("Speed", "Line", "Rows per second", Y="RowsPerSec"),
        Chart(
            "Time by phase",
            "PhaseMonths",
            "Column",
            "LoadMonth",
            [Series('=Fields!ETLPhase.Value & " (" & Fields!Source.Value & ")"', {"Y": "AvgMin"})],
            "Average minutes",
            ["ETLPhase", "Source"],
            link=Link("Batch cycles", {**_SAME_CHOICE, "Phase": "ETLPhase", "Source": "Source"}),
        ),
        Chart(
            "Time by task phase",
            "TaskPhaseMonths",
            "Column Stacked",
            "LoadMonth",
            [Series("=Fields!TaskPhase.Value", {"Y": "TotalMin"})],
            "Total minutes",
            ["TaskPhase"],
            empty="This source logs no task phases. DAC does.",
        ),
        Grid(
            "The very last runs against as many before",
            "Changes",
            [
                Column("Step", _STEP, share=3),
                Column("Seconds before", "EarlierSec", _TENTHS),
                Column("Seconds now", "RecentSec", _TENTHS),
                Column("Change, %", "ChangePercent", _SIGNED),
                Column("Change in rows, %", "RowsChangePercent", _SIGNED),
            ],
            "Too few runs to compare.",
        ),
        Grid(
            "Growth since the month before",
            "Months",
            [
                Column("Step", _STEP, share=3),
                Column("Month", "LoadMonth"),
                Column("Runs", "Runs", _WHOLE),
                Column("Average seconds", "AvgSec", _TENTHS),
                Column("Growth, %", "GrowthPercent", _SIGNED),
                Column("Average rows", "AvgRows", _WHOLE),
                Column("Growth in rows, %", "RowsGrowthPercent", _SIGNED),
            ],
        ),
        Grid(
            "End to end",
            "EndToEndMonths",
            [
                Column("From", "FirstPhase"),
                Column("To", "LastPhase"),
                Column("Month", "LoadMonth"),
                Column("Nights", "Runs", _WHOLE),
                Column("Average minutes", "AvgMin", _TENTHS),
                Column("Working", "WorkingMin", _TENTHS),
                Column("Waiting", "WaitingMin", _TENTHS),
            ],
            "No phases are chained for this system. The setting after chains them.",
        ),
    ],
)

_NO_PLAN = "This batch has no plan, or too little history for one. Ask etl-audit forecast and etl-audit tune."
OUTLOOK = Report(
    "Outlook",
    "A forecast. One night in ten takes longer than a bad night.",
    _QUARTER,
    [
        Chart(
            "The coming months, against the deadline",
            "Forecast",
            "Line",
            "ForecastMonth",
            [
                Series("Typical night", {"Y": "TypicalMin"}, BLUE),
                Series("Bad night", {"Y": "BadNightMin"}, GREY, "Dashed"),
                Series("Deadline", {"Y": "AllowedMin"}, RUST, "Dotted"),
            ],
            "Minutes from the start",
            link=Link("Batch cycles", _SAME_CHOICE),
            empty=_NO_PLAN,
        ),
        Grid(
            "Month by month",
            "Forecast",
            [
                Column("Month", "ForecastMonth"),
                Column("Typical minutes", "TypicalMin", _TENTHS),
                Column("Bad night's minutes", "BadNightMin", _TENTHS),
                Column("On time, %", "OnTimePercent", _WHOLE),
            ],
        ),
        Grid(
            "What to tune. The savings do not add up.",
            "Tuning",
            [Column("Most minutes saved", "SavingMin", _TENTHS), Column("Advice", "Summary", share=6)],
            _NO_PLAN,
        ),
    ],
)

_NO_SNAPSHOTS = "No snapshots in this period. A source of kind: tables takes them."
HEALTH = Report(
    "Warehouse health",
    "From one snapshot per load date. Reads on a replica are not seen.",
    [_ANY_SOURCE, *_QUARTER[len(_BATCH) :], _TOP_N],
    [
        Chart(
            "The tables that gained the most rows",
            "TableDays",
            "Line",
            "LoadDate",
            [Series("=Fields!TableTitle.Value", {"Y": "SizeMB"})],
            "Megabytes",
            ["GrowthRank"],
            empty=_NO_SNAPSHOTS,
        ),
        Grid(
            "Over the period",
            "TableDays",
            [
                Column("Table", "TableTitle", share=3),
                Column("Rows added", "PeriodRowsAdded", _WHOLE),
                Column("Most megabytes", "PeriodMB", _TENTHS),
            ],
            _NO_SNAPSHOTS,
            each="GrowthRank",
        ),
        Grid(
            "Indexes that were written and never read",
            "UnreadIndexes",
            [
                Column("Source", "Source"),
                Column("Table", "TableTitle", share=2),
                Column("Index", "IndexName", share=2),
                Column("Writes", "PeriodWrites", _WHOLE),
                Column("Megabytes", "PeriodMB", _TENTHS),
                Column("Snapshots", "Snapshots", _WHOLE),
                Column("Last seen", "LastDatekey", "0000-00-00"),
            ],
        ),
    ],
)

REPORTS = (LAST_NIGHT, BATCH_CYCLES, TOP_PACKAGES, TASK_CYCLES, ONE_BATCH, GROWTH, OUTLOOK, HEALTH)
