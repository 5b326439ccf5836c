// One batch: why it took as long as it did, and what ran when.

const CAUSES = {
  rows: "More rows",
  throughput: "Slower rows",
  contention: "Contention",
  validation: "Validation",
  waiting: "Waiting",
  retry: "Failed attempt",
  new: "New work",
  unknown: "Unknown",
  rest: "Everything else",
};

const whyCommand = (batch) => code(`etl-audit why --date ${isoDate(batch.day)}`);

function delayPanel(batch) {
  const delays = rowsOf("delays", batch).map((row) => ({ ...row, series: estate.series[row.series] }));
  if (!delays.length) return null;
  const late = total(delays, (delay) => delay.lateStart);
  const lateRemark =
    late >= 60 &&
    remark(`It also started ${duration(late)} later than usual, which is no part of its duration.`);
  const sec = batch.nightSec ?? batch.sec;
  const aside =
    sec != null &&
    batch.usual != null &&
    remark(`${signedDuration(sec - batch.usual)} against the usual ${duration(batch.usual)}`);
  if (delays.every((delay) => delay.cause === "rest")) {
    return panel(
      "Delay by cause",
      aside,
      element("p", null, "No package or task stands out as a cause of delay."),
      lateRemark,
    );
  }
  const causeOf = (delay) => CAUSES[delay.cause] ?? delay.cause;
  const unit = timeUnit(largest(delays.map((delay) => Math.abs(delay.extra))));
  const bars = {
    type: "bar",
    orientation: "h",
    y: delays.map((_, row) => row),
    x: delays.map((delay) => unit.of(delay.extra)),
    width: 0.62,
    marker: { color: delays.map((delay) => (delay.cause === "rest" ? INK.faint : INK.warn)) },
    text: delays.map((delay) => signedDuration(delay.extra)),
    textposition: "auto",
    hovertext: delays.map((delay) => tip(causeOf(delay), delay.summary)),
    customdata: delays.map((delay) => delay.series && seriesHref(delay.series)),
  };
  return panel(
    "Delay by cause",
    aside,
    chart("Extra time by cause", [bars], {
      x: {
        title: { text: `Extra ${unit.name.toLowerCase()}`, standoff: 6, font: { size: 12 } },
        showgrid: true,
        zeroline: true,
      },
      y: rowAxis(
        delays.map((delay) => (delay.series ? `${causeOf(delay)}: ${delay.series.name}` : causeOf(delay))),
      ),
      showlegend: false,
      margin: { t: 4, b: 44, r: 12 },
      height: 56 + delays.length * 30,
    }),
    table(
      [
        ["Cause", causeOf, "short"],
        ["What happened", (delay) => delay.summary],
        ["Extra", (delay) => signedDuration(delay.extra), "number"],
        ["Open", (delay) => delay.series && seriesLink(delay.series, delay.series.level)],
      ],
      delays,
    ),
    lateRemark,
  );
}

function errorsPanel(batches, namesBatch = false) {
  const errors = batches.flatMap((batch) =>
    rowsOf("errors", batch).map((row) => ({ ...row, batch, series: estate.series[row.series] })),
  );
  const columnList = [
    namesBatch && ["Batch", (error) => link(batchHref(error.batch), error.batch.series.name)],
    ["Where", (error) => seriesLink(error.series, fullName(error.series))],
    ["Message", (error) => error.message, "message"],
  ];
  return errors.length > 0 && panel("Errors", null, table(columnList, errors, 5));
}

function runsTable(runs) {
  return table(
    [
      ["Package or task", (run) => seriesLink(run.series, fullName(run.series))],
      ["Status", (run) => statusBadge(run.status)],
      runs.some((run) => run.critical) && ["Critical path", (run) => (run.critical ? "Yes" : "No")],
      ["Started after", (run) => duration(Math.max(run.offset, 0)), "number"],
      ["Duration", (run) => duration(run.sec), "number"],
      ["Usual", (run) => duration(run.usual), "number"],
      ["Extra", (run) => signedDuration(minus(run.sec, run.usual)), "number"],
      ["Rows", (run) => count(run.rows), "number"],
    ],
    descending(runs, (run) => (run.sec ?? 0) + (wentWell(run) ? 0 : 1e9)),
    10,
  );
}

function timelinePanel(batch, runs) {
  const causes = new Set(
    rowsOf("delays", batch)
      .map((delay) => estate.series[delay.series])
      .flatMap((series) => [series, series?.parent]),
  );
  const packages = [
    ...new Set(runs.filter((run) => run.series.level === "Task").map((run) => run.series.parent)),
  ];
  const ofPackages = packages
    .map((each) => [each.key, `Tasks of ${each.name}`])
    .sort((one, other) => one[1].localeCompare(other[1]));
  const options = [["", "Longest, delayed and failed"], ["all", "All packages"], ...ofPackages];
  const opened = packages.find((each) => each.key === place.show);
  const listed = runs.filter((run) =>
    opened ? run.series.parent === opened : run.series.level === "Package",
  );
  return panel(
    "Timeline",
    choice("Show", options, place.show ?? "", (show) => changePlace({ batch: batch.key, show })),
    timelineChart(batch, runs, causes, place.show),
    facts.analyzed &&
      !runs.some((run) => run.critical) &&
      remark(
        "The critical path and the causes are stored for recent and slow batches. ",
        whyCommand(batch),
        " works them out for this one.",
      ),
    runsTable(listed),
  );
}

// For a batch whose runs are not in the file: its packages' figures for that load date.
async function packagesOfDatePanel(batch) {
  await need("package_days");
  const lines = batch.series.children.flatMap((series) =>
    rowsOf("package_days", series)
      .filter((row) => row.day === batch.day)
      .map((row) => ({ series, ...row })),
  );
  const columnList = [
    ["Package", (line) => seriesLink(line.series)],
    ["Runs", (line) => count(line.runs), "number"],
    ["Did not succeed", (line) => count(line.failed), "number"],
    ["Duration", (line) => duration(line.average), "number"],
    ["Usual", (line) => duration(line.usual), "number"],
    ["Rows", (line) => count(line.averageRows), "number"],
  ];
  return panel(
    `Packages on ${isoDate(batch.day)}`,
    null,
    notice(
      "plain",
      "This batch's timeline was left out to keep the file small. ",
      whyCommand(batch),
      " explains it.",
    ),
    lines.length > 0 &&
      table(
        columnList,
        descending(lines, (line) => line.average),
      ),
  );
}

function batchFigures(batch, ...more) {
  const isRestarted = batch.attempt > 1 && batch.nightSec != null;
  return figures([
    ["Started", clock(isRestarted ? batch.nightStart : batch.start)],
    isRestarted && ["Restarted", clock(batch.start)],
    ["Ended", clock(batch.end)],
    ["Duration", duration(batch.nightSec ?? batch.sec)],
    isRestarted && ["Attempts", count(batch.attempt)],
    batch.usual != null && ["Usual", duration(batch.usual)],
    batch.margin != null && ["Deadline", margin(batch.margin)],
    batch.failedRuns > 0 && ["Failed runs", count(batch.failedRuns)],
    ...more,
  ]);
}

function batchChoices(batch) {
  const own = batch.series.batches;
  const at = own.indexOf(batch);
  const roots = [...new Set([batch.series, ...chosenRoots()])].filter((root) => root.batches.length);
  const nearby = own.slice(Math.max(at - 400, 0), at + 400).reverse();
  const name = (each) =>
    `${shortDate(each.day)}, from ${clock(each.start)}, ${each.status === "Succeeded" ? duration(each.sec) : each.status}`;
  const switchTo = (root) => go(batchHref(batchOn(root, batch.day) ?? root.latest ?? root.batches.at(-1)));
  return [
    roots.length > 1 &&
      choice(
        "Batch",
        estate.roots.filter((root) => roots.includes(root)).map((root) => [root.key, root.name]),
        batch.series.key,
        (key) => switchTo(estate.seriesByKey.get(key)),
      ),
    choice(
      "Load date",
      nearby.map((each) => [each.key, name(each)]),
      batch.key,
      (key) => go(batchHref(estate.batchByKey.get(key))),
    ),
  ];
}

// As `why` chooses: the latest slow batch, else the latest.
function defaultBatch() {
  const batches = descending(
    inPeriod(chosenRoots().flatMap((root) => root.batches)),
    (batch) => batch.number,
  );
  return batches.find((batch) => batch.slow) ?? batches.find((batch) => batch.endsNight) ?? batches[0];
}

async function batchView() {
  await need("runs", "delays", "errors");
  const named = estate.batchByKey.get(place.batch);
  const batch = named ?? defaultBatch();
  if (!batch) return [heading("One batch", periodText()), nothingChosen()];
  const runs = rowsOf("runs", batch).map((run) => ({
    ...run,
    series: estate.series[run.series],
    status: facts.statuses[run.status],
  }));
  const findings = batch.series.findings.filter((finding) => finding.batch === batch);
  const rows = batch.rows != null && ["Rows", count(batch.rows)];
  return [
    place.batch && !named && notice("warn", "The batch in this link is not in this file. Another is shown."),
    heading(
      `${batch.series.name}, ${longDate(batch.day)}`,
      [seriesLink(batch.series, "All cycles of this batch"), ` · source ${batch.series.source}`],
      batchChoices(batch),
    ),
    element(
      "section.panel",
      null,
      element("header", null, batchFigures(batch, rows), statusBadge(batch.status)),
    ),
    errorsPanel([batch]),
    delayPanel(batch),
    runs.length ? timelinePanel(batch, runs) : await packagesOfDatePanel(batch),
    findings.length > 0 && panel("Findings that began here", null, findingsTable(findings, 8, batch)),
  ];
}
