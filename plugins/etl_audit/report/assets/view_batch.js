// One batch: why it took as long as it did, and what ran when.

const sameDate = (batch) => batch.series.batches.filter((each) => each.day === batch.day);

// The last attempt stands for its whole night. Seconds count from the first attempt's start.
function nightOf(batch) {
  const isRestarted = batch.endsNight && batch.attempt > 1;
  const attempts = isRestarted ? sameDate(batch).filter((each) => each.attempt) : [batch];
  const [{ utc, start, allowed }] = attempts;
  const sec = batch.nightSec ?? (batch.sec == null ? null : batch.utc - utc + batch.sec);
  const hasEvenClock = start != null && (batch.end == null || Math.abs(batch.end - start - sec) < 600);
  // Both figures are in whole seconds, so their sum can fall just short of the minute.
  const deadline = allowed != null && hasEvenClock ? clock(start + allowed + 1) : null;
  return {
    attempts,
    utc,
    start,
    sec,
    allowed,
    deadline,
    hasEvenClock,
    isRunning: batch.status === "Running",
  };
}

function runsOf(night, findings) {
  // A failure shows in the status.
  const marked = findings.filter((finding) => finding.severity !== "info" && finding.kind !== "failure");
  return night.attempts.flatMap((attempt) =>
    rowsOf("runs", attempt).map((run) => ({
      ...resolved(run),
      parent: estate.series[run.parent],
      finding: marked.find(({ series }) => [series, series.main].includes(estate.series[run.series])),
      offset: run.offset + attempt.utc - night.utc,
    })),
  );
}

// Other work that overlapped the night. Until a running job's step is logged, the runs in it pass for other batches.
function neighboursOf(batch, night, runs) {
  const [from, to] = [night.utc, night.utc + (night.sec ?? 0)];
  const ownRoots = new Set(night.isRunning ? runs.map((run) => run.series.root) : []);
  const tops = new Set(night.attempts.map((attempt) => attempt.top));
  const batches = estate.batches.filter(
    (each) => each.utc <= to && each.top === each.number && !tops.has(each.top) && !ownRoots.has(each.series),
  );
  const others = rowsWithin("neighbours", from - DAY_SEC, to).map(resolved);
  return [...batches.filter(overlaps).map((each) => ({ ...each, batch: each })), ...others.filter(overlaps)]
    .filter(
      ({ series }) => series !== batch.series && !(night.isRunning && outermost(series) === batch.series),
    )
    .map((run) => ({ ...run, offset: run.utc - from, sec: run.sec ?? 0, isNeighbour: true }));

  function overlaps(run) {
    return run.utc < to && run.utc + (run.sec ?? 0) > from;
  }
}

function runsTable(runs, firstRows) {
  return table(
    [
      textColumn("Name", (run) => seriesLink(run.series, fullName(run.series))),
      textColumn("Status", (run) => statusBadge(run.status), "short"),
      optional(textColumn("Finding", (run) => run.finding && kindBadge(run.finding), "short")),
      runs.some((run) => run.critical) &&
        textColumn("Critical path", (run) => (run.critical ? "Yes" : "No"), "short"),
      timeColumn("Started after", (run) => Math.max(run.offset, 0)),
      timeColumn("Duration", (run) => run.sec),
      optional(timeColumn("Usual", (run) => run.usual)),
      optional(timeColumn("Extra", (run) => minus(run.sec, run.usual), signedDuration)),
      optional(countColumn("Rows", (run) => run.rows)),
      optional(countColumn("Usual rows", (run) => run.usualRows)),
    ],
    runs,
    firstRows,
  );
}

function whatRanPanel(runs) {
  const levels = [
    ["", "Packages"],
    ["tasks", "Tasks"],
  ];
  const hasTasks = runs.some((run) => run.series.level === "Task");
  const level = hasTasks && place.level === "tasks" ? "Task" : "Package";
  const listed = runs.filter((run) => run.series.level === level);
  return panel(
    "What ran",
    hasTasks && placeChoice("List", "level", levels),
    runsTable(
      descending(
        listed,
        (run) => !wentWell(run),
        (run) => Boolean(run.finding),
        (run) => run.sec,
      ),
      10,
    ),
  );
}

function timelinePanel(batch, night, runs, delays) {
  const causes = new Set(delays.flatMap(({ series }) => [series, series?.parent]));
  const sources = distinct(runs.map((run) => run.series.root.source));
  return panel(
    "Timeline",
    remark(`From ${sources.join(", ")}`),
    timeline(night, runs, neighboursOf(batch, night, runs), causes),
    night.attempts.some((each) => each.lacksTasks) &&
      remark(
        "This night's tasks were left out to keep the file small. Select a package for its tasks over time.",
      ),
  );
}

const LENGTH_TITLES = { Running: "Running for", Abandoned: "Stopped logging after" };

function batchFigures(batch, night) {
  const { attempts, isRunning } = night;
  const line = batch.isLatest && isRunning ? batch.series.line : null;
  const spare = line ? line.margin : batch.margin;
  const deadline = line?.deadline ?? night.deadline;
  return figures([
    ["Started", clock(night.start)],
    attempts.length > 1 && ["Restarted", clock(batch.start)],
    !isRunning && ["Ended", clock(batch.end)],
    [LENGTH_TITLES[batch.status] ?? "Duration", duration(night.sec)],
    attempts.length > 1 && ["Attempts", count(attempts.length)],
    batch.usual != null && ["Usual", duration(batch.usual)],
    line?.expectedEnd && ["Expected end", line.expectedEnd],
    (deadline || spare != null) && [
      "Deadline",
      joined([deadline, spare != null && margin(spare), batch.missedDeadline && "missed"], ", "),
    ],
    batch.failedRuns > 0 && ["Failed runs", count(batch.failedRuns)],
    batch.rows != null && ["Rows", count(batch.rows)],
  ]);
}

// How a batch that is not its night's last attempt relates to that night.
function attemptNotice(batch) {
  const last = !batch.endsNight && sameDate(batch).find((each) => each.endsNight);
  const text = batch.attempt
    ? `This is attempt ${batch.attempt} of its night. `
    : "This is a rerun after the night had succeeded, so it is not judged for speed. ";
  return (
    last &&
    notice("plain", text, link(batchHref(last), "Open the whole night"), ", or run ", whyCommand(last))
  );
}

function batchChoices(batch) {
  const roots = byWeight(distinct([batch.series, ...chosenRoots()])).filter((root) => root.batches.length);
  const name = ({ day, start, attempt, status, sec, nightSec }) =>
    [
      `${isoDate(day)} ${weekday(day).slice(0, 3)}`,
      `${attempt > 1 ? "restarted" : "from"} ${clock(start)}`,
      status === "Succeeded" ? duration(nightSec ?? sec) : status,
    ].join(", ");
  const open = (key) => changePlace({ batch: key, id: null });
  const switchTo = (root) => {
    const { day } = estate.batchByKey.get(place.batch) ?? batch;
    open((batchOn(root, day) ?? root.latest ?? root.batches.at(-1)).key);
  };
  const rootOptions = roots.map((root) => [root.key, root.name]);
  const dateOptions = batch.series.batches.map((each) => [each.key, name(each)]).reverse();
  return [
    roots.length > 1 &&
      choice("Batch", rootOptions, batch.series.key, (key) => switchTo(estate.seriesByKey.get(key))),
    choice("Load date", dateOptions, batch.key, open),
  ];
}

// One that runs or has failed now, else the latest slow one, else the latest. Backups and the like come last.
function defaultBatch() {
  const roots = byWeight(
    distinct(chosenRoots().map((root) => (root.batches.length ? root : outermost(root)))),
  );
  const nights = inPeriod(roots.flatMap((root) => root.batches)).filter((batch) => batch.endsNight);
  return descending(
    nights,
    (batch) => !batch.series.minor,
    (batch) => batch.isLatest && !wentWell(batch) && Boolean(batch.series.line),
    (batch) => batch.slow,
    (batch) => batch.day,
  )[0];
}

async function batchView() {
  await need("runs", "neighbours", "delays", "errors");
  const batch = place.batch ? estate.batchByKey.get(place.batch) : defaultBatch();
  if (place.batch && !batch) return notInFile("batch", { batch: null });
  if (!batch) return [heading("One batch", periodText()), nothingChosen()];
  const night = nightOf(batch);
  const isOwn = (each) => night.attempts.includes(each) || night.attempts.includes(estate.batches[each?.top]);
  const findings = batch.series.findings.filter((finding) => isOwn(finding.batch));
  const runs = runsOf(night, findings);
  const causes = delaysOfNight(batch, night, runs);
  const about = [
    seriesLink(batch.series, "All cycles of this batch"),
    batch.top != null &&
      batch.top !== batch.number &&
      link(batchHref(estate.batches[batch.top]), "The job around it"),
    !place.batch && "The most pressing within the filters",
  ];
  return [
    heading(`${batch.series.name}, ${longDate(batch.day)}`, joined(about), batchChoices(batch)),
    place.batch && outsideFilters(batch.series, { batch: null }),
    attemptNotice(batch),
    element(
      "section.panel",
      null,
      element(
        "header",
        null,
        batchFigures(batch, night),
        element(
          "span",
          null,
          (batch.margin < 0 || batch.missedDeadline) && [badge("bad", "Late"), " "],
          statusBadge(batch.status),
        ),
      ),
      night.isRunning &&
        batch.isLatest &&
        batch.series.line &&
        remark(`When its log was last read: ${batch.series.line.summary}`),
    ),
    errorsPanel(
      allErrors().filter((error) => isOwn(error.batch) || isOwn(error.inner)),
      fullName,
    ),
    Boolean(batch.endsNight) && delayPanel(batch, night, causes),
    runs.length
      ? [timelinePanel(batch, night, runs, causes.delays), whatRanPanel(runs)]
      : remark("Its log names no step or package."),
    findings.length > 0 && panel("Findings that began here", null, findingsTable(findings, 8, batch)),
  ];
}
