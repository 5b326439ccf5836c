// One night as a tree on a time axis: a row per step, package and task in any log, and its neighbours beneath.
// It is plain markup, so that names wrap and every row is a link.

// Of the rows directly inside one other. The rest share a row until that is opened.
const MOST_ROWS = 10;
// Shares of the night: from the first on a row starts open, and below the second it shares a row.
const [LARGE_SHARE, SMALL_SHARE] = [0.15, 0.005];
const TICKS_SEC = [
  1,
  2,
  5,
  10,
  15,
  30,
  60,
  120,
  300,
  600,
  900,
  1800,
  3600,
  7200,
  10800,
  21600,
  43200,
  DAY_SEC,
];
const BAR_KINDS = {
  critical: "On the critical path",
  done: "Succeeded",
  failed: "Did not succeed",
  running: "Still running",
  neighbour: "Other work",
};

// A row is one series with all its runs, which are several in a loop or after a retry.
function seriesRows(runs, causes = new Set()) {
  const rows = [...grouped(runs, (run) => run.series)].map(([series, own]) => ({
    series,
    runs: own,
    inside: [],
    start: own.reduce((first, run) => Math.min(first, run.offset), Infinity),
    sec: total(own, (run) => run.sec),
    matters: causes.has(series) || own.some((run) => !wentWell(run) || run.finding),
  }));
  return rows.sort((one, other) => one.start - other.start);
}

// A container or calling task only repeats the work inside it.
const isWrapperTask = ({ series }) => series.level === "Task" && series.runsOthers;

// Returns the outermost rows.
function runTree(runs, causes) {
  const failedWork = runs.some((run) => hasFailed(run) && !run.series.runsOthers);
  const rows = seriesRows(runs, causes).filter((row) => !isWrapperTask(row) || (row.matters && !failedWork));
  const bySeries = new Map(rows.map((row) => [row.series, row]));
  const around = (row) => (row.parent ? [row.parent, ...around(row.parent)] : []);
  for (const row of rows) {
    const parent = bySeries.get(row.runs[0].parent);
    // Packages can call each other.
    if (parent && ![parent, ...around(parent)].includes(row)) row.parent = parent;
    row.parent?.inside.push(row);
  }
  for (const row of rows.filter((each) => each.matters)) for (const each of around(row)) each.matters = true;
  return rows.filter((row) => !row.parent);
}

// Seconds count from the night's first start. On a night when the clocks changed, so do the labels.
function timeAxis(night, runs) {
  const from = runs.reduce((first, run) => Math.min(first, run.offset), 0);
  const end = Math.max(night.sec ?? 0, largest(runs.map((run) => run.offset + (run.sec ?? 0))), 1);
  const showsDeadline = night.allowed > 0 && night.allowed < end * (night.isRunning ? 3 : 1.5);
  const to = (showsDeadline ? Math.max(end, night.allowed) : end) * 1.01;
  const mostTicks = innerWidth < 900 ? 5 : 8;
  const step =
    TICKS_SEC.find((each) => (to - from) / each <= mostTicks) ??
    DAY_SEC * Math.ceil(to / DAY_SEC / mostTicks);
  const origin = night.hasEvenClock ? night.start : 0;
  const label = (offset) =>
    night.hasEvenClock ? isoMoment(origin + offset).slice(11, step < 60 ? 19 : 16) : signedDuration(offset);
  const ticks = [];
  for (let at = Math.ceil((origin + from) / step) * step - origin; at <= to; at += step) ticks.push(at);
  const share = (offset) => Math.min(Math.max((offset - from) / (to - from), 0), 1);
  return { end, ticks, label, share, deadline: showsDeadline && night.allowed };
}

function placed(node, axis, from, to = from) {
  node.style.left = `${axis.share(from) * 100}%`;
  if (to > from) node.style.width = `${(axis.share(to) - axis.share(from)) * 100}%`;
  return node;
}

function barKind(run) {
  if (hasFailed(run)) return "failed";
  if (run.status === "Running") return "running";
  return run.isNeighbour ? "neighbour" : run.critical ? "critical" : "done";
}

function runBar(run, axis) {
  const title = present([
    fullName(run.series),
    `${run.status}${run.critical ? ", on the critical path" : ""}`,
    run.sec == null ? "No end is logged" : duration(run.sec),
    run.usual != null && `Usual: ${duration(run.usual)}`,
    run.rows != null && `Rows: ${count(run.rows)}`,
    run.usualRows != null && `Usual rows: ${count(run.usualRows)}`,
  ]).join("\n");
  const bar = element(`a.run.${barKind(run)}`, {
    title,
    href: runHref(run),
    tabindex: -1,
    "aria-hidden": "true",
  });
  return placed(bar, axis, run.offset, run.sec == null ? axis.end : run.offset + run.sec);
}

const runHref = (run) => batchHref(run.isNeighbour && run.batch) || seriesHref(run.series);
const isVisiblyOver = (run, axis) =>
  !run.isNeighbour && run.usual != null && run.sec - run.usual > axis.end / 50;

function timelineRow(depth, label, runs, axis, time) {
  const over = runs.filter((run) => isVisiblyOver(run, axis));
  const track = element(
    "div.track",
    null,
    axis.ticks.map((at) => placed(element("i.tick"), axis, at)),
    axis.deadline && placed(element("i.deadline"), axis, axis.deadline),
    runs.map((run) => runBar(run, axis)),
    over.map((run) => placed(element("i.usual"), axis, run.offset + run.usual)),
  );
  const name = element("div.name", null, label);
  name.style.setProperty("--depth", depth);
  return element("div.row", null, name, element("div.time", null, time), track);
}

function branch(row, depth, axis) {
  const { series, runs, inside } = row;
  const content = element("div");
  const toggle =
    inside.length > 0 && element("button.toggle", { type: "button", "aria-label": `Inside ${series.name}` });
  const setOpen = (isOpen) => {
    toggle.ariaExpanded = isOpen;
    content.replaceChildren(...(isOpen ? branches(inside, depth + 1, axis) : []));
  };
  if (toggle) {
    toggle.addEventListener("click", () => setOpen(toggle.ariaExpanded !== "true"));
    const holdsPackages = inside.some((each) => each.series.level === "Package");
    setOpen(row.matters || (holdsPackages && row.sec > axis.end * LARGE_SHARE));
  }
  const href = runs.length === 1 ? runHref(runs[0]) : seriesHref(series);
  const name = runs[0].isNeighbour ? withBatchName(series) : series.name;
  const label = [
    toggle,
    element(
      "span",
      null,
      link(href, name),
      runs.length > 1 && quiet(` ×${count(runs.length)}`),
      runs[0].finding && [" ", kindBadge(runs[0].finding)],
    ),
  ];
  const isTimed = runs.some((run) => run.sec != null);
  const time = [
    isTimed ? duration(row.sec) : "No end",
    runs.some((run) => run.status === "Running") && " so far",
  ];
  return element(
    `div.${series.level.toLowerCase()}`,
    null,
    timelineRow(depth, label, runs, axis, time),
    content,
  );
}

function branches(rows, depth, axis) {
  const ordered = descending(
    rows,
    (row) => row.matters,
    (row) => row.sec,
  );
  const isMinor = (row, at) =>
    !row.matters && (at >= MOST_ROWS || (at > 0 && row.sec < axis.end * SMALL_SHARE));
  const others = ordered.filter(isMinor);
  const drawn = (some) => some.map((row) => branch(row, depth, axis));
  if (others.length < 3) return drawn(rows);
  const onclick = () => {
    const all = rest.parentElement;
    all.replaceChildren(...drawn(rows));
    all.querySelector("a").focus({ preventScroll: true });
  };
  const label = element("button.rest", { type: "button", onclick }, `${count(others.length)} shorter ones`);
  const time = duration(total(others, (row) => row.sec));
  const rest = timelineRow(
    depth,
    label,
    others.flatMap((row) => row.runs),
    axis,
    time,
  );
  return [...drawn(rows.filter((row) => !others.includes(row))), rest];
}

function timelineLegend(night, runs, axis) {
  const kinds = new Set(runs.map(barKind));
  const entry = (sample, text) => element("span", null, element(`i.${sample}`), text);
  const nameOf = (kind) =>
    kind === "done" && kinds.has("critical") ? "Off the critical path" : BAR_KINDS[kind];
  return element(
    "div.legend",
    null,
    Object.keys(BAR_KINDS).map((kind) => kinds.has(kind) && entry(`run.${kind}`, nameOf(kind))),
    runs.some((run) => isVisiblyOver(run, axis)) && entry("usual", "Would usually have ended"),
    axis.deadline && entry("deadline", joined(["Deadline", night.deadline], ", ")),
  );
}

// `causes` are the series that must not be folded away.
function timeline(night, runs, neighbours, causes) {
  const axis = timeAxis(night, runs);
  const labels = axis.ticks.map((at) => placed(element("span", null, axis.label(at)), axis, at));
  const hasPath = runs.some((run) => run.critical);
  return element(
    hasPath ? "div.timeline.has-path" : "div.timeline",
    null,
    timelineLegend(night, [...runs, ...neighbours], axis),
    element("div.row.axis", { "aria-hidden": "true" }, element("div.track", null, labels)),
    element("div.own", null, branches(runTree(runs, causes), 0, axis)),
    neighbours.length > 0 && [
      element("h3", null, "At the same time"),
      element("div.neighbours", null, branches(seriesRows(neighbours), 0, axis)),
    ],
  );
}
