// Findings, as every view lists them.

const KINDS = {
  failure: "Failure",
  missing: "Missing",
  stuck: "Stuck",
  deadline: "Deadline",
  volume: "Volume",
  dropped: "Dropped",
  spike: "Spike",
  step: "Step up",
  creep: "Creep",
  faster: "Faster",
  shrank: "Table shrank",
  stalled: "Table stalled",
};
const SEVERITIES = { critical: "bad", warning: "warn" };

const kindBadge = ({ kind, severity }) => badge(SEVERITIES[severity] ?? "plain", KINDS[kind] ?? kind);

const findingById = (id) => estate.findings.find((each) => each.id === id);
const findingState = ({ severity, state, id }) => [severity, state, id].filter(Boolean).join(" · ");

// A forecast that the deadline will be missed.
const isTrend = ({ kind, hasBatch }) => kind === "deadline" && !hasBatch;
const isLasting = (finding) => ["step", "creep", "faster"].includes(finding.kind) || isTrend(finding);
const planHref = (finding) =>
  isTrend(finding) && planOf(finding.series) && hrefTo("plan", { of: finding.series.key });

// Where a finding is best seen: a lasting change in its history, and anything else in its night.
function findingHref(finding) {
  const { source, series, batch, id } = finding;
  if (!series) return hrefTo("tables", { source, id });
  return `${planHref(finding) || (!isLasting(finding) && batchHref(batch)) || seriesHref(series)}&id=${id}`;
}

// The reader came for this one, and the view lists it far down, or not in the chosen period.
function linkedNotice(id) {
  const finding = findingById(id);
  if (!finding)
    return notice("warn", `Finding ${id} is not in this report, which may have been written before it.`);
  const tone = (finding.state === "open" && SEVERITIES[finding.severity]) || "plain";
  return notice(tone, element("b", null, `${findingState(finding)}: `), finding.summary);
}

function findingLinks(finding, openBatch) {
  const { source, series, batch } = finding;
  return joined([
    planHref(finding) ? link(planHref(finding), "Plan") : null,
    batch && batch !== openBatch && link(batchHref(batch), "Batch"),
    series
      ? seriesLink(series, series.parent ? series.level : "Cycles")
      : link(hrefTo("tables", { source }), "Tables"),
  ]);
}

function findingsTable(findings, firstRows, openBatch) {
  return table(
    [
      textColumn("Began", (finding) => isoDate(finding.day), "short"),
      textColumn("Kind", kindBadge, "short"),
      textColumn("What happened", (finding) => finding.summary, "prose"),
      textColumn("State", ({ severity, state }) => joined([severity, state], ", "), "short.quiet"),
      textColumn("Id", (finding) => finding.id, "short.quiet"),
      linksColumn((finding) => findingLinks(finding, openBatch)),
    ],
    descending(findings, (finding) => finding.day),
    firstRows,
  );
}

// Slowdowns and failures stand apart, because a year's failures would bury its few slowdowns.
function findingPanels(findings) {
  const kinds = grouped(inPeriod(findings), (finding) => finding.kind === "failure");
  return [
    ["Slowdowns, delays and volumes", kinds.get(false)],
    ["Failures", kinds.get(true)],
  ].map(
    ([title, found]) =>
      found && panel(title, remark(counted(found.length, "finding")), findingsTable(found, 8)),
  );
}
