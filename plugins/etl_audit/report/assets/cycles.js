// A series over time, and the chart that batches, packages and tasks share.

// The points taken together. Each average is weighted by the succeeded runs behind it.
function summed(points) {
  const weighted = (name) =>
    ratio(
      total(points, (point) => point[name] * point.timed),
      total(points, (point) => (point[name] == null ? 0 : point.timed)),
    );
  return {
    runs: total(points, (point) => point.runs),
    failed: total(points, (point) => point.failed),
    average: weighted("average"),
    averageRows: weighted("averageRows"),
  };
}

const asMonth = (row) => Object.assign(row, { lastDay: monthStart(row.day + 31) - 1 });
const monthsOf = (series) => rowsOf("months", series).map(asMonth);
const daysTable = (level) => `${level.toLowerCase()}_days`;

// In the period: a point per load date, and before those a point per month that the file holds only as an average.
function pointsOf(series) {
  const days = rowsOf(daysTable(series.level), series);
  const months = inPeriod(monthsOf(series)).filter((month) => !days.length || month.lastDay < days[0].day);
  return [...months, ...inPeriod(days)];
}

// What a date took, also where nothing succeeded.
function lengthOn(series, point) {
  const running = series.running.find((run) => run.day === point.day);
  return point.average ?? running?.sec ?? point.failedSec;
}

const isMonth = (point) => point.lastDay != null;
const pointName = (point) => (isMonth(point) ? `${isoMonth(point.day)}, whole month` : shortDate(point.day));
const pointHref = (series, point) => (isMonth(point) ? null : batchHref(batchOn(series, point.day)));

function pointDate(point) {
  if (!isMonth(point)) return isoDate(point.day);
  const { from, to } = period();
  return isoDate(Math.min(Math.max(point.day + 14, from), to));
}

// The period, from where these points begin.
function pointsAxis(points) {
  const { from, to } = period();
  return dateAxis(
    Math.max(
      from,
      points.reduce((first, point) => Math.min(first, point.day), to),
    ),
    to,
  );
}

function pointTip(series, point) {
  return tip(
    fullName(series),
    pointName(point),
    `${duration(point.average)}${point.timed > 1 ? ` on average over ${count(point.timed)} runs` : ""}`,
    point.usual != null && `Usual: ${duration(point.usual)}`,
    point.averageRows != null && `Rows: ${count(point.averageRows)}`,
    point.usualRows != null && `Usual rows: ${count(point.usualRows)}`,
  );
}

function monthsRemark(points) {
  const last = largest(points.filter(isMonth).map((point) => point.lastDay));
  return (
    last > 0 &&
    remark(
      `Up to ${isoDate(last)} this file holds only monthly averages, which count in full where the period begins inside one.`,
    )
  );
}

function pointValues(series, points, unit, hrefOf = (point) => pointHref(series, point)) {
  return {
    x: points.map(pointDate),
    y: points.map((point) => unit.of(point.average)),
    hovertext: points.map((point) => pointTip(series, point)),
    customdata: points.map(hrefOf),
  };
}

// The top of a chart of several lines. It ignores each line's rare spikes, which would press all lines flat.
function usualTop(lines) {
  const peaks = (share) =>
    largest(
      lines.map(
        ({ points }) =>
          descending(points, (point) => point.average)[Math.floor(points.length * share)]?.average,
      ),
    );
  return (peaks(0) > peaks(0.02) * 2.5 ? peaks(0.02) * 1.25 : peaks(0) * 1.08) || 1;
}

// Several series in one chart. A click opens the series.
function linesChart(description, lines, nameOf) {
  const top = usualTop(lines);
  const unit = timeUnit(top);
  const spikes = lines.flatMap(({ series, points }) =>
    points.filter((point) => point.average > top).map((point) => ({ ...point, series })),
  );
  const days = [
    ...grouped(
      descending(spikes, (spike) => spike.average),
      pointDate,
    ),
  ];
  const above = marks(
    "Above the chart",
    { symbol: "triangle-up", size: 11, color: INK.usual },
    days,
    ([date, own]) => ({
      x: date,
      y: unit.of(top),
      hovertext: tip(date, ...own.map((spike) => `${nameOf(spike.series)}: ${duration(spike.average)}`)),
      customdata: pointHref(own[0].series, own[0]),
    }),
  );
  const traces = lines.map(({ series, points }, index) => {
    const href = seriesHref(series);
    return lineOf(index, nameOf(series), {
      ...pointValues(series, points, unit, () => href),
      connectgaps: true,
    });
  });
  return chart(description, [...traces, above], {
    x: pointsAxis(lines.flatMap((line) => line.points)),
    y: { range: [0, unit.of(top)] },
    yTitle: unit.name,
    height: lines.length > 5 ? 360 : 250,
  });
}

function usualLine(points, valueOf) {
  const known = points.filter((point) => valueOf(point) != null);
  const values = { x: known.map(pointDate), y: known.map(valueOf) };
  return { name: "Usual", mode: "lines", line: { color: INK.band, width: 5 }, hoverinfo: "skip", ...values };
}

function mainLine(name, color, points, values) {
  const isShort = points.length < 100;
  const size = points.map((point) => (isMonth(point) || isShort ? 5 : 2.5));
  const marker = { size, line: { width: 0 }, opacity: 1 };
  return { name, mode: "lines+markers", line: { color, width: 1.6 }, marker, ...values };
}

function findingMarks(findings, points, valueOf) {
  const began = inPeriod(findings).filter((finding) => finding.day >= period().from);
  const pointOn = (day) => points.find((point) => point.day <= day && day <= (point.lastDay ?? point.day));
  const days = [...grouped(began, (finding) => finding.day)];
  return marks("Finding", { symbol: "diamond", size: 10, color: INK.warn }, days, ([day, found]) => ({
    x: isoDate(day),
    y: valueOf(pointOn(day) ?? {}, found) ?? 0,
    hovertext: tip(shortDate(day), found[0].summary, found[1] && `And ${count(found.length - 1)} more.`),
    customdata: batchHref(found[0].batch),
  }));
}

// At the length of the longest run that failed.
function failureMarks(series, points, unit) {
  const marker = { symbol: "x-thin", size: 8, color: INK.bad, line: { color: INK.bad, width: 2 } };
  const failed = points.filter((point) => point.failed && !isMonth(point));
  const culprit = (day) => series.batches.find((batch) => batch.day === day && hasFailed(batch));
  return marks("Did not succeed", marker, failed, (point) => ({
    x: pointDate(point),
    y: unit.of(point.failedSec ?? 0),
    hovertext: tip(
      pointName(point),
      `${point.failed} of ${counted(point.runs, "run")} did not succeed`,
      point.failedSec == null ? "No end is logged" : `After ${duration(point.failedSec)}`,
    ),
    customdata: batchHref(culprit(point.day) ?? batchOn(series, point.day)),
  }));
}

function runningMarks(running, unit) {
  const marker = { symbol: "circle-open", size: 10, color: INK.warn, line: { width: 2 } };
  return marks("Still running", marker, running, ({ day, sec, batch }) => ({
    x: isoDate(day),
    y: unit.of(sec),
    hovertext: tip(shortDate(day), `Running for ${duration(sec)}`),
    customdata: batchHref(batch),
  }));
}

// How long a batch could take from its first start of the day, and still be on time.
function deadlineLine(series, unit) {
  const days = grouped(
    inPeriod(series.batches).filter((batch) => batch.allowed > 0),
    (batch) => batch.day,
  );
  const batches = [...days.values()].map(([first]) => first);
  return {
    name: "Time until the deadline",
    mode: "lines",
    line: { color: INK.bad, width: 1.2, dash: "dash", shape: "hvh" },
    x: batches.map((batch) => isoDate(batch.day)),
    y: batches.map((batch) => unit.of(batch.allowed)),
    hovertext: batches.map((batch) =>
      tip(shortDate(batch.day), `${duration(batch.allowed)} from the start to the deadline`),
    ),
  };
}

// Duration by load date, with baseline, deadline, findings and failures. A click opens that date's batch.
function cycleChart(series, points) {
  const running = inPeriod(series.running);
  const stuck = inPeriod(series.findings).filter((each) => each.kind === "stuck" && each.series === series);
  const lengths = points.flatMap((point) => [point.average, point.usual, point.failedSec]);
  const longest = largest([
    ...lengths,
    ...running.map((run) => run.sec),
    ...stuck.map((each) => each.observed),
  ]);
  const unit = timeUnit(longest);
  const deadline = deadlineLine(series, unit);
  // A distant deadline would press the durations flat.
  const near = deadline.y.filter((allowed) => allowed < unit.of(longest) * 3);
  const top = Math.max(unit.of(longest), largest(near)) * 1.08 || 1;
  const name = points.some((point) => point.timed > 1) ? "Average duration" : "Duration";
  // A batch has the findings of all its work, of which the harmless spikes would cover its line.
  const isMarked = (finding) => series.parent || finding.severity !== "info" || isLasting(finding);
  const found = series.findings.filter(
    (each) => !["failure", "volume"].includes(each.kind) && !isTrend(each) && isMarked(each),
  );
  const traces = [
    usualLine(points, (point) => unit.of(point.usual)),
    mainLine(name, INK.main, points, pointValues(series, points, unit)),
    near.length > 0 && deadline,
    findingMarks(found, points, (point, own) =>
      unit.of(lengthOn(series, point) ?? own.find((each) => stuck.includes(each))?.observed),
    ),
    failureMarks(series, points, unit),
    runningMarks(running, unit),
  ];
  const layout = { x: pointsAxis(points), y: { range: [0, top] }, yTitle: unit.name };
  return [
    chart(`Duration of ${fullName(series)} by load date`, traces, layout),
    deadline.y.length > 0 && !near.length && remark("The deadline lies far above this chart."),
  ];
}

function pointsTable(series, points) {
  return table(
    [
      textColumn("Load date", (point) => link(pointHref(series, point), pointName(point)), "short"),
      countColumn("Runs", (point) => point.runs),
      countColumn("Did not succeed", (point) => point.failed),
      timeColumn("Duration", (point) => point.average),
      timeColumn("Usual", (point) => point.usual),
      optional(timeColumn("Failed after", (point) => point.failedSec)),
      optional(countColumn("Rows", (point) => point.averageRows)),
      optional(countColumn("Usual rows", (point) => point.usualRows)),
    ],
    [...points].reverse(),
  );
}

function cyclePanel(title, series, points) {
  const sums = summed(points);
  const summary = `Average ${duration(sums.average)} · ${counted(sums.runs, "run")}, ${count(sums.failed)} did not succeed`;
  return panel(
    title,
    remark(summary),
    cycleChart(series, points),
    monthsRemark(points),
    asTable(() => pointsTable(series, points)),
  );
}

// Null where no rows are logged.
function rowsPanel(series, points) {
  const latest = points.findLast((point) => point.averageRows != null);
  if (!latest) return null;
  const rowsAt = (point) => point.averageRows;
  const values = { ...pointValues(series, points, timeUnit(0)), y: points.map(rowsAt) };
  const volumes = series.findings.filter((finding) => finding.kind === "volume");
  const traces = [
    usualLine(points, (point) => point.usualRows),
    mainLine("Rows", INK.rows, points, values),
    findingMarks(volumes, points, rowsAt),
  ];
  const usual = latest.usualRows == null ? "" : `, against the usual ${count(latest.usualRows)}`;
  const layout = { x: pointsAxis(points), yTitle: "Rows", height: 200 };
  return panel(
    usual ? "Rows against their usual" : "Rows",
    remark(`${counted(latest.averageRows, "row")} on ${pointName(latest)}${usual}`),
    chart(`Rows of ${fullName(series)} by load date`, traces, layout),
    asTable(() => pointsTable(series, points)),
  );
}
