// Growth, month by month.

const MOST_GROWTH_LINES = 10;

const timedMonths = (series) => inPeriod(monthsOf(series)).filter((month) => month.timed);

const stepHref = (series) => hrefWith({ step: series.key });

function phasesPanel(lines, compared) {
  const drawn = byWeight(lines, (line) => line.series).slice(0, MOST_GROWTH_LINES);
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
        ? `Average duration of the main ${drawn.length} of ${lines.length} batches`
        : "Average duration of a batch",
    ),
    chart("Average batch duration by month", traces, { x: monthAxis(), yTitle: unit.name }),
    asTable(() => growthTable(lines, "Batch", compared)),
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
        [textColumn("Task phase", (month) => month.name), timeColumn("Total", (month) => month.sec)],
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
  const chains = [...grouped(chosen, (row) => `${row.system}: ${row.phases}`)];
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
    textColumn("System", (month) => month.system),
    textColumn("Phases", (month) => month.phases),
    timeColumn("End to end", (month) => month.average),
    timeColumn("Waiting", (month) => month.waiting),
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

// The two months to compare: by default the period's first and last whole one, as a few days say little of a month.
function comparedMonths(lines) {
  const days = distinct(lines.flatMap(({ months }) => months.map((month) => month.day)));
  days.sort((one, other) => one - other);
  const whole = days.filter((day) => facts.firstDay <= day && monthStart(day + 31) - 1 <= facts.lastDay);
  const usable = whole.length > 1 ? whole : days;
  const named = (text) => days.find((day) => isoMonth(day) === text);
  return { days, first: named(place.first) ?? usable[0], last: named(place.last) ?? usable.at(-1) };
}

// By the rule of `why --month`: more than the scatter of the nights would explain.
function isBeyondNoise(first, last) {
  if (first?.error == null || last?.error == null) return false;
  const { seconds, share, errors } = facts.lastingChange;
  const least = Math.max(seconds, first.average * share, errors * Math.hypot(first.error, last.error));
  return Math.abs(last.average - first.average) >= least;
}

function growthBetween({ series, months }, compared) {
  const [first, last] = [compared.first, compared.last].map((day) =>
    months.find((month) => month.day === day),
  );
  const growth = minus(last?.average, first?.average);
  return { series, first, last, growth, isSure: isBeyondNoise(first, last) };
}

function growthVerdict({ first, last, growth, isSure }) {
  if (!first || !last) return quiet("Did not run in both");
  if (!isSure) return quiet("No lasting change");
  return growth > 0 ? badge("warn", "Slower") : badge("good", "Faster");
}

const byGrowth = (lines, compared) =>
  descending(
    lines.map((line) => growthBetween(line, compared)),
    (line) => line.isSure && line.growth > 0,
    (line) => line.growth,
  );

function growthTable(lines, title, compared) {
  const nameOf = namingOf(lines.map((line) => line.series));
  return table(
    [
      textColumn(title, ({ series }) => link(stepHref(series), nameOf(series))),
      timeColumn(isoMonth(compared.first), (line) => line.first?.average),
      timeColumn(isoMonth(compared.last), (line) => line.last?.average),
      timeColumn("Growth", (line) => line.growth, signedDuration),
      shareColumn("In time", ({ first, last }) => change(last?.average, first?.average), signedPercent),
      shareColumn(
        "In rows",
        ({ first, last }) => change(last?.averageRows, first?.averageRows),
        signedPercent,
      ),
      textColumn("Verdict", growthVerdict, "short"),
    ],
    byGrowth(lines, compared),
    10,
  );
}

function growthPanel(steps, compared) {
  const months = compared.days.map((day) => [isoMonth(day), isoMonth(day)]);
  const monthChoice = (label, name) =>
    choice(label, months, isoMonth(compared[name]), (month) => changePlace({ [name]: month }));
  const levels = [
    ["", "Packages"],
    ["tasks", "Tasks"],
  ];
  const content = () => {
    if (!steps.length) return remark("No such runs are logged.");
    if (compared.first === compared.last) return remark("Growth takes two different months.");
    return growthTable(steps, place.level === "tasks" ? "Task" : "Package", compared);
  };
  return panel(
    "What grew most",
    element(
      "div.controls",
      null,
      placeChoice("Steps", "level", levels),
      monthChoice("First month", "first"),
      monthChoice("Last month", "last"),
    ),
    content(),
    remark(
      "A month's average leaves out its longest and shortest tenth. A change is lasting where it is more than the scatter of the nights would explain. Work that only runs other work is left out.",
    ),
  );
}

const withMonths = (seriesList) =>
  seriesList.map((series) => ({ series, months: timedMonths(series) })).filter(({ months }) => months.length);

async function growthView() {
  await need("months", "end_to_end", "task_phases");
  const steps = withMonths(
    chosenWork(withoutWrappers(place.level === "tasks" ? distinctTasks() : distinctPackages())),
  );
  const batches = withMonths(chosenWork(chosenRoots()));
  const top = heading(
    "Growth",
    `Monthly averages, ${isoMonth(period().from)} to ${isoMonth(period().to)}. Select a step to set its duration against its rows.`,
    othersChoice(chosenRoots()),
  );
  const named = estate.seriesByKey.get(place.step);
  if (place.step && !named) return notInFile("step", { step: null });
  const [opened] = withMonths(named ? [named] : []);
  const openedPart = named && [
    outsideFilters(named, { step: null }),
    opened ? stepPanel(named, opened.months) : noRunsInPeriod(named),
  ];
  if (!steps.length && !batches.length) return [top, openedPart || nothingChosen()];
  const compared = comparedMonths([...steps, ...batches]);
  const foremost = byGrowth(steps.length ? steps : batches, compared)[0].series;
  return [
    top,
    openedPart,
    growthPanel(steps, compared),
    !named && stepPanel(foremost, timedMonths(foremost)),
    columns(
      batches.length > 0 && phasesPanel(batches, compared),
      endToEndPanel(),
      chosenRoots().map(taskPhasesPanel),
    ),
  ];
}
