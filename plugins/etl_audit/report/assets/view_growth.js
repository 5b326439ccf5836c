// Growth, month by month.

const MOST_GROWTH_LINES = 10;
const MOST_TASK_PHASE_CHARTS = 4;
const MONTHS_IN_TABLE = 6;

const timedMonths = (series) => inPeriod(monthsOf(series)).filter((month) => month.timed);

const stepHref = (series) => address({ ...place, step: series.key });

function phasesPanel(lines) {
  const drawn = descending(lines, (line) => line.last.average).slice(0, MOST_GROWTH_LINES);
  const unit = timeUnit(largest(drawn.flatMap(({ months }) => months.map((month) => month.average))));
  const traces = drawn.map(({ series, months }, index) =>
    lineOf(
      index,
      series.name,
      monthValues(
        series.name,
        months,
        (month) => unit.of(month.average),
        (month) => duration(month.average),
        stepHref(series),
      ),
    ),
  );
  return panel(
    "Time by phase",
    remark(
      lines.length > drawn.length
        ? `Average duration of the longest ${drawn.length} batches`
        : "Average duration of a batch",
    ),
    chart("Average batch duration by month", traces, { x: monthAxis(), yTitle: unit.name }),
    asTable(() => growthTable(lines, "Batch")),
  );
}

// Only some logs, such as DAC's, sort their steps into task phases.
function taskPhasesPanel(root) {
  const rows = inPeriod(rowsOf("task_phases", root).map(asMonth));
  if (!rows.length) return null;
  const unit = timeUnit(largest(rows.map((month) => month.sec)));
  const traces = [...grouped(rows, (row) => row.name)].map(([name, months], index) =>
    barOf(
      index,
      name,
      monthValues(
        name,
        months,
        (month) => unit.of(month.sec),
        (month) => duration(month.sec),
      ),
    ),
  );
  return panel(
    `Task phases of ${root.name}`,
    remark("Total of the month; steps side by side each count in full"),
    chart("Total time by task phase and month", traces, {
      x: monthAxis(),
      yTitle: unit.name,
      barmode: "stack",
    }),
    asTable(() =>
      monthsTable(
        [
          ["Task phase", (month) => month.name],
          ["Total", (month) => duration(month.sec), "number"],
        ],
        rows,
      ),
    ),
  );
}

function endToEndPanel() {
  const chosen = inPeriod(allRows("end_to_end").map(asMonth)).filter(
    (row) => !place.system || row.system === place.system,
  );
  if (!chosen.length) return null;
  const chains = [...grouped(chosen, (row) => `${row.system}: ${row.phases}`)].slice(0, MOST_GROWTH_LINES);
  const unit = timeUnit(largest(chosen.map((month) => month.average)));
  const spell = (month) => `${duration(month.average)}, of which ${duration(month.waiting)} waiting`;
  const traces = chains.map(([name, months], index) =>
    lineOf(
      index,
      name,
      monthValues(name, months, (month) => unit.of(month.average), spell),
    ),
  );
  const columnList = [
    ["System", (month) => month.system],
    ["Phases", (month) => month.phases],
    ["End to end", (month) => duration(month.average), "number"],
    ["Waiting", (month) => duration(month.waiting), "number"],
  ];
  return panel(
    "End to end",
    remark("Average from the first phase's start to the last one's end"),
    chart("Average end-to-end time by month", traces, { x: monthAxis(), yTitle: unit.name }),
    asTable(() =>
      monthsTable(
        columnList,
        [...chosen].sort((one, other) => one.day - other.day),
      ),
    ),
  );
}

// The period's first month and its last few, with the change from each step's own first month to its last.
function growthTable(lines, title) {
  const days = [...new Set(lines.flatMap(({ months }) => months.map((month) => month.day)))].sort(
    (one, other) => one - other,
  );
  const monthColumn = (day) => [
    isoMonth(day),
    ({ months }) => duration(months.find((month) => month.day === day)?.average),
    "number",
  ];
  const changeOf =
    (name) =>
    ({ first, last }) =>
      first === last ? UNKNOWN : change(last[name], first[name]);
  const several = chosenRoots().length > 1;
  return table(
    [
      [
        title,
        ({ series }) =>
          link(stepHref(series), several && series.parent ? withBatchName(series) : fullName(series)),
      ],
      ...[...new Set([days[0], ...days.slice(1 - MONTHS_IN_TABLE)])].map(monthColumn),
      ["Growth", (line) => (line.first === line.last ? UNKNOWN : signedDuration(line.growth)), "number"],
      ["In time", changeOf("average"), "number"],
      ["In rows", changeOf("averageRows"), "number"],
    ],
    lines,
    10,
  );
}

function growthOf(seriesList) {
  const lines = seriesList
    .map((series) => ({ series, months: timedMonths(series) }))
    .filter(({ months }) => months.length);
  for (const line of lines) {
    // A few days, often a month's heavy first ones, say little about a month.
    const whole = line.months.filter(
      (month) => facts.firstDay <= month.day && month.lastDay <= facts.lastDay,
    );
    const compared = whole.length > 1 ? whole : line.months;
    Object.assign(line, {
      first: compared[0],
      last: compared.at(-1),
      growth: compared.at(-1).average - compared[0].average,
    });
  }
  return lines.sort((one, other) => other.growth - one.growth);
}

async function growthView() {
  await need("months", "end_to_end", "task_phases");
  const ofTasks = place.level === "tasks";
  const steps = growthOf(ofTasks ? distinctTasks() : distinctPackages());
  const batches = growthOf(chosenRoots());
  const taskPhases = present(chosenRoots().map(taskPhasesPanel)).slice(0, MOST_TASK_PHASE_CHARTS);
  const named = estate.seriesByKey.get(place.step);
  const opened = growthOf(named ? [named] : [])[0];
  const step =
    opened ??
    steps.find(({ series }) => !(ofTasks ? series.parent : series).runsOthers) ??
    steps[0] ??
    batches[0];
  const top = heading(
    "Growth",
    `Monthly averages, ${isoMonth(period().from)} to ${isoMonth(period().to)}. Select a step to set its duration against its rows.`,
  );
  if (!step) return [top, nothingChosen()];
  const levels = choice(
    "Steps",
    [
      ["", "Packages"],
      ["tasks", "Tasks"],
    ],
    place.level ?? "",
    (level) => changePlace({ level, step: null }),
  );
  const overall = [
    columns(batches.length > 0 && phasesPanel(batches), endToEndPanel(), taskPhases),
    panel(
      "What grew most",
      levels,
      steps.length ? growthTable(steps, ofTasks ? "Task" : "Package") : remark("No such runs are logged."),
      remark(
        "Growth is from a step's first month in the period to its last. Partly loaded months count only where there are not two whole ones.",
      ),
    ),
  ];
  return [top, opened ? [stepPanels(step), overall] : [overall, stepPanels(step)]];
}
