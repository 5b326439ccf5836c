// Findings, as every view lists them.

const KINDS = {
  failure: "Failure",
  missing: "Missing",
  stuck: "Stuck",
  deadline: "Deadline",
  volume: "Volume",
  dropped: "Dropped",
  shrank: "Table shrank",
  stalled: "Table stalled",
  spike: "Spike",
  step: "Step up",
  creep: "Creep",
  faster: "Faster",
};
const SEVERITIES = { critical: "bad", warning: "warn" };

const kindBadge = ({ kind, severity }) => badge(SEVERITIES[severity] ?? "plain", KINDS[kind] ?? kind);

const findingById = (id) => estate.findings.find((each) => each.id === id);
const findingState = ({ severity, state, id }) => [severity, state, id].filter(Boolean).join(" · ");

// Where an alert's link leads: a lasting change to its history, and anything else to its night.
function findingHref(id) {
  const finding = findingById(id);
  if (!finding) return undefined;
  const isLasting = ["step", "creep", "faster"].includes(finding.kind);
  return `${(!isLasting && batchHref(finding.batch)) || seriesHref(finding.series)}&id=${id}`;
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
  const { series, batch } = finding;
  const links = [
    batch && batch !== openBatch && link(batchHref(batch), "Batch"),
    seriesLink(series, series.parent ? series.level : "Cycles"),
  ];
  return links.filter(Boolean).flatMap((each, index) => (index ? [" · ", each] : [each]));
}

function findingsTable(findings, firstRows, openBatch) {
  return table(
    [
      ["Began", (finding) => isoDate(finding.day), "short"],
      ["Kind", kindBadge],
      ["What happened", (finding) => finding.summary],
      ["State", findingState, "short"],
      ["Open", (finding) => findingLinks(finding, openBatch), "short"],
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
