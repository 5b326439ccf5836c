"""What each page of the Power BI report shows."""

from dataclasses import replace

from etl_audit.export.powerbi.pbir import Page, Visual, settings, slicer

_PHASE, _SYSTEM, _PERIOD = (
    slicer("Step.ETLPhase"),
    slicer("Step.SourceSystem"),
    slicer("Date.Date", "Between"),
)
_FINDING_MARK = "Minutes of a batch with a finding"
_TOP_PACKAGES = ("Step.PackageTitle", 10, "Package seconds")
_TOP_STEPS = ("Step.StepTitle", 10, "Monthly seconds")


def _table(title: str, *fields: str, sort: str, where: dict[str, str | int] | None = None) -> Visual:
    """With no totals row, which would mix sources and levels."""
    return Visual(
        "tableEx",
        title,
        {"Values": list(fields)},
        sort,
        where or {},
        objects={"total": [settings(totals=False)]},
    )


def _lines(
    title: str, across: str, each: str, measure: str, top: tuple[str, int, str] | None = None
) -> Visual:
    return Visual(
        "lineChart", title, {"Category": [across], "Series": [each], "Y": [measure]}, across, top=top
    )


LAST_NIGHT = Page(
    "Last night",
    [_PHASE, _SYSTEM],
    [
        [
            _table(
                "The latest batches (right-click one to drill through)",
                "Batch run.BatchRunName",
                "Batch run.Status",
                "Batch run.EndTime",
                "Batch minutes",
                "Batch baseline minutes",
                "Deadline margin minutes",
                "Failed runs",
                sort="-Batch run.BatchRunName",
                where={"Batch run.IsLatest": 1},
            )
        ],
        [
            _table(
                "Findings that need attention",
                "Findings.FindingId",
                "Findings.Severity",
                "Findings.Datekey",
                "Findings.Kind",
                "Findings.Summary",
                sort="Findings.Severity",
                where={"Findings.NeedsAttention": 1},
            )
        ],
        [
            _table(
                "Errors",
                "Step.PackageTitle",
                "Latest errors.StartTime",
                "Latest errors.Status",
                "Latest errors.ErrorMessage",
                sort="Latest errors.StartTime",
            ),
            _table(
                "Sources",
                "Sources.Source",
                "Sources.Health",
                "Sources.LastLoadUtc",
                "Sources.NewestRunUtc",
                "Sources.LastError",
                sort="Sources.Source",
            ),
        ],
    ],
)

BATCH_CYCLES = Page(
    "Batch cycles",
    [_PHASE, _SYSTEM, _PERIOD],
    [
        [
            Visual(
                "lineChart",
                "Minutes per batch, against the baseline and the deadline",
                {
                    "Category": ["Date.Date"],
                    "Y": [
                        "Batch minutes",
                        "Batch baseline minutes",
                        "Minutes until the deadline",
                        _FINDING_MARK,
                    ],
                    "Rows": ["Step.BatchName"],
                },
                "Date.Date",
                objects={
                    "lineStyles": [
                        settings("Batch baseline minutes", lineStyle="dashed"),
                        settings("Minutes until the deadline", lineStyle="dotted"),
                        settings(
                            _FINDING_MARK,
                            strokeShow=False,
                            showMarker=True,
                            markerShape="triangle",
                            markerSize=8,
                        ),
                    ],
                    "smallMultiplesLayout": [settings(layoutType="custom", rowCount=1, columnCount=2)],
                },
            )
        ],
        [
            _table(
                "Batches (right-click one to drill through)",
                "Batch run.BatchRunName",
                "Batch run.Status",
                "Batch minutes",
                "Batch baseline minutes",
                "Failed runs",
                sort="-Batch run.BatchRunName",
            ),
            _table(
                "Findings",
                "Findings.Datekey",
                "Findings.Severity",
                "Findings.State",
                "Findings.Kind",
                "Findings.Summary",
                sort="-Findings.Datekey",
            ),
        ],
    ],
)

ONE_BATCH = Page(
    "One batch",
    [replace(slicer("Batch run.BatchRunName"), sort="-Batch run.BatchRunName"), slicer("Timeline.RunLevel")],
    [
        [
            Visual(
                "barChart",
                "Choose a batch run for its timeline. Those with causes below show their critical path.",
                {
                    "Category": ["Timeline.RunName"],
                    "Y": [
                        "Starts after minutes",
                        "Minutes on the critical path",
                        "Other minutes",
                    ],
                },
                "Starts after minutes",
                objects={
                    "dataPoint": [
                        settings("Starts after minutes", fill="#FFFFFF", fillTransparency=100),
                        settings("Minutes on the critical path", fill="#9A3412"),
                        settings("Other minutes", fill="#A9C7E4"),
                    ]
                },
            )
        ],
        [
            Visual(
                "clusteredBarChart",
                "Delay by cause",
                {"Category": ["Delays.Cause"], "Y": ["Extra minutes"]},
                "-Extra minutes",
            ),
            _table(
                "Causes", "Batch run.BatchRunName", "Delays.Summary", "Extra minutes", sort="-Extra minutes"
            ),
        ],
    ],
    drill="Batch run.BatchRunName",
)

TOP_PACKAGES = Page(
    "Top packages",
    [_PHASE, _SYSTEM, _PERIOD],
    [
        [
            _lines(
                "Seconds per run of the longest packages",
                "Date.Date",
                "Step.PackageTitle",
                "Package seconds",
                _TOP_PACKAGES,
            )
        ],
        [
            Visual(
                "clusteredBarChart",
                "Average seconds (right-click a package to drill through)",
                {
                    "Category": ["Step.PackageTitle"],
                    "Y": ["Package seconds"],
                    "Tooltips": ["Package successes", "Package longest seconds", "Package rows per second"],
                },
                "-Package seconds",
                top=_TOP_PACKAGES,
            )
        ],
    ],
)

TASK_CYCLES = Page(
    "Task cycles",
    [slicer("Step.PackageTitle"), _PERIOD],
    [
        [
            _lines(
                "Seconds per run of the longest tasks",
                "Date.Date",
                "Step.StepTitle",
                "Task seconds",
                ("Step.StepTitle", 10, "Task seconds"),
            )
        ],
        [
            _table(
                "Tasks",
                "Step.StepTitle",
                "Task seconds",
                "Task baseline seconds",
                "Task rows",
                "Task baseline rows",
                "Task rows per second",
                sort="-Task seconds",
            ),
            _table(
                "Components, where their times are logged",
                "Step.StepTitle",
                "Components.ComponentName",
                "Components.ComponentPhase",
                "Component seconds",
                sort="-Component seconds",
            ),
        ],
    ],
    drill="Step.PackageTitle",
)

GROWTH = Page(
    "Growth",
    [
        _PHASE,
        _SYSTEM,
        slicer("Step.RunLevel", chosen="Package"),
        slicer("Recent changes.LastRuns", chosen=10),
    ],
    [
        [
            _lines(
                "Average seconds by month",
                "Months.LoadMonth",
                "Step.StepTitle",
                "Monthly seconds",
                _TOP_STEPS,
            ),
            Visual(
                "scatterChart",
                "Duration against rows, one point per month",
                {
                    "Category": ["Months.LoadMonth"],
                    "Series": ["Step.StepTitle"],
                    "X": ["Monthly rows"],
                    "Y": ["Monthly seconds"],
                },
                top=_TOP_STEPS,
            ),
            _lines(
                "Rows per second", "Months.LoadMonth", "Step.StepTitle", "Monthly rows per second", _TOP_STEPS
            ),
        ],
        [
            _table(
                "Growth since the month before",
                "Step.StepTitle",
                "Months.LoadMonth",
                "Monthly seconds",
                "Growth percent",
                "Rows growth percent",
                sort="-Monthly seconds",
            ),
            _table(
                "The last runs against as many before",
                "Step.StepTitle",
                "Change seconds",
                "Change percent",
                sort="-Change seconds",
            ),
        ],
    ],
)

PHASES = Page(
    "Time by phase",
    [_PERIOD],
    [
        [
            _lines("Average minutes per batch", "Date.MonthNumberDesc", "Step.BatchName", "Batch minutes"),
            Visual(
                "clusteredBarChart",
                "Total minutes by task phase, which DAC logs",
                {
                    "Category": ["Step.TaskPhase"],
                    "Series": ["Step.Source"],
                    "Y": ["Total top-level package minutes"],
                },
            ),
        ],
        [
            _lines(
                "Average minutes from end to end", "Date.Date", "End to end.ChainName", "End to end minutes"
            )
        ],
    ],
)

VOLUMES = Page(
    "Volumes",
    [slicer("Step.PackageTitle"), _PERIOD],
    [
        [
            Visual(
                "lineChart",
                "Choose a package for its rows, against the usual",
                {"Category": ["Date.Date"], "Y": ["Package rows", "Package baseline rows"]},
                "Date.Date",
                objects={"lineStyles": [settings("Package baseline rows", lineStyle="dashed")]},
            )
        ],
        [
            _table(
                "Wrong volumes",
                "Findings.Datekey",
                "Findings.Severity",
                "Findings.Summary",
                sort="-Findings.Datekey",
                where={"Findings.Kind": "volume"},
            )
        ],
    ],
)

OUTLOOK = Page(
    "Outlook",
    [_PHASE, _SYSTEM],
    [
        [
            Visual(
                "lineChart",
                "Forecast minutes, against the deadline",
                {
                    "Category": ["Forecast.ForecastMonth"],
                    "Y": ["Typical night minutes", "Bad night minutes", "Allowed minutes"],
                    "Rows": ["Step.BatchName"],
                },
                "Forecast.ForecastMonth",
                objects={"lineStyles": [settings("Allowed minutes", lineStyle="dotted")]},
            )
        ],
        [
            _table(
                "What to tune",
                "Step.BatchName",
                "Tuning.Summary",
                "Most minutes saved",
                sort="-Most minutes saved",
            )
        ],
    ],
)

HEALTH = Page(
    "Warehouse health",
    [_PERIOD],
    [
        [
            _lines(
                "Megabytes of the tables that gained most rows",
                "Date.Date",
                "Table sizes.TableTitle",
                "Table megabytes",
                ("Table sizes.TableTitle", 10, "Rows added"),
            )
        ],
        [
            _table(
                "Indexes that no constraint needs, the least read first",
                "Index use.TableTitle",
                "Index use.IndexName",
                "Index reads",
                "Index writes",
                "Index megabytes",
                sort="Index reads",
                where={"Index use.IsRequired": 0},
            )
        ],
    ],
)

PAGES = (
    LAST_NIGHT,
    BATCH_CYCLES,
    ONE_BATCH,
    TOP_PACKAGES,
    TASK_CYCLES,
    VOLUMES,
    GROWTH,
    PHASES,
    OUTLOOK,
    HEALTH,
)
