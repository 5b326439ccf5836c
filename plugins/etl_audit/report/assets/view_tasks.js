// Task cycles: one package, its tasks, and the components of one of them.

const MOST_TASK_LINES = 10;
const MOST_COMPONENTS = 7;

function componentPanel(task) {
  const rows = inPeriod(rowsOf("components", task));
  if (!rows.length) {
    return remark(
      `This file has no component times for ${task.name} in this period. `,
      "An SSIS data flow logs them with the PipelineComponentTime event, or at the catalog's Performance level.",
    );
  }
  const days = new Set(rows.map((row) => row.day));
  const components = [...grouped(rows, (row) => row.name)].map(([name, own]) => ({ name, own }));
  const ordered = descending(components, ({ own }) => total(own, (row) => row.sec));
  const lines = ordered.slice(0, MOST_COMPONENTS).map(({ name, own }) => ({
    name,
    points: [...grouped(own, (row) => row.day)].map(([day, phases]) => ({
      day,
      sec: total(phases, (row) => row.sec),
    })),
  }));
  const unit = timeUnit(largest(lines.flatMap(({ points }) => points.map((point) => point.sec))));
  const traces = lines.map(({ name, points }, index) =>
    lineOf(index, name, {
      x: points.map((point) => isoDate(point.day)),
      y: points.map((point) => unit.of(point.sec)),
      hovertext: points.map((point) => tip(name, shortDate(point.day), duration(point.sec))),
    }),
  );
  const average = (own) => (own.length ? total(own, (row) => row.sec) / days.size : null);
  const phases = ["Validate", "PreExecute", "ProcessInput", "PrimeOutput", "PostExecute"].map((phase) =>
    timeColumn(phase, ({ own }) => average(own.filter((row) => row.phase === phase))),
  );
  return panel(
    `Components of ${task.name}`,
    remark(`Averages over ${counted(days.size, "load date")}`),
    chart(`Component times of ${task.name}`, traces, {
      x: pointsAxis(rows),
      yTitle: unit.name,
    }),
    table(
      [
        textColumn("Component", ({ name }) => name),
        ...phases,
        timeColumn("All phases", ({ own }) => average(own)),
      ],
      ordered,
    ),
    remark(
      ordered.length > lines.length && `The longest ${lines.length} are drawn. `,
      "Components work side by side, so their times do not add up to the task's.",
    ),
  );
}

function packageChoice(chosen) {
  const options = distinct([chosen, ...distinctPackages()])
    .map((each) => [each.key, withBatchName(each)])
    .sort((one, other) => one[1].localeCompare(other[1]));
  return choice("Package", options, chosen.key, (key) => changePlace({ package: key, task: null }));
}

function tasksPanel(shown, tasks) {
  if (!tasks.length) return remark("No task runs of this package are logged in this period.");
  const drawn = tasks.slice(0, MOST_TASK_LINES);
  return panel(
    `Tasks of ${shown.name}`,
    tasks.length > drawn.length && remark(`The longest ${drawn.length} of ${count(tasks.length)} are drawn`),
    linesChart(`Duration of the tasks of ${shown.name}`, drawn, (series) => series.name),
    monthsRemark(tasks[0].points),
    rankingTable(
      tasks,
      MOST_TASK_LINES,
      textColumn("Task", (line) => seriesLink(line.series)),
    ),
  );
}

function longestPackage() {
  const candidates = ranked(mainWork(withoutWrappers(distinctPackages()))).map((line) => line.series);
  return candidates.find((each) => each.children.length) ?? candidates[0];
}

async function tasksView() {
  await need("months", "package_days", "task_days", "components", "errors");
  const closed = { package: null, task: null };
  const shown = place.package ? estate.seriesByKey.get(place.package) : longestPackage();
  if (place.package && shown?.level !== "Package") return notInFile("package", closed);
  if (!shown) return [heading("Task cycles", periodText()), nothingChosen()];
  const opened = shown.children.find((each) => each.key === place.task);
  if (place.task && !opened) return notInFile("task", closed);

  const subject = opened ?? shown;
  const trail = joined([seriesLink(outermost(shown)), opened && seriesLink(shown), subject.name], " › ");
  const growth = link(hrefTo("growth", { step: subject.key }), "Month by month");
  const top = [
    heading(subject.name, [trail, ` · ${periodText()} · `, growth], packageChoice(shown)),
    place.package
      ? outsideFilters(subject, closed)
      : remark("This is the longest package within the filters."),
  ];
  const points = pointsOf(subject);
  if (!points.length) return [top, noRunsInPeriod(subject)];

  const tasks = ranked(shown.children);
  const task = opened ?? tasks.find((line) => !line.series.runsOthers)?.series;
  const [taskList, components] = [tasksPanel(shown, tasks), task && componentPanel(task)];
  const errors = allErrors().filter(({ series }) => series === subject || series.parent === subject);
  return [
    top,
    cyclePanel(`${subject.level} duration`, subject, points),
    rowsPanel(subject, points),
    opened ? [components, taskList] : [taskList, components],
    findingPanels(subject.findings),
    errorsPanel(inPeriod(errors).reverse(), fullName),
  ];
}
