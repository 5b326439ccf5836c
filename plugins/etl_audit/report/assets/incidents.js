// Sorts what `status` marks, and the findings that are not resolved, into incidents.
// An incident has sources, lines of `status` and findings. Everything that is marked lies in exactly one.

const RANKS = { critical: 2, warning: 1 };
// What goes wrong with a batch's night, the most telling first. Other kinds are incidents of their own.
const NIGHT_KINDS = ["failure", "stuck", "missing", "deadline", "spike"];
// The findings that can be the reason for a marked line in each state.
const KINDS_OF_STATE = {
  failed: ["failure"],
  running: ["stuck", "deadline", "failure"],
  "not started": ["missing", "deadline", "failure"],
  finished: ["failure", "deadline", "spike"],
};

// What `status` says of each phase and system, with its series and its latest batch where it has run.
function statusLines() {
  return facts.morning.map((line) => {
    const root = estate.roots.find((each) => each.line === line);
    return { ...line, root, name: root?.name ?? `${line.phase} · ${line.system}`, batch: root?.latest };
  });
}

const isOfNight = (finding) => NIGHT_KINDS.includes(finding.kind) && !isLasting(finding);

function explainsLine(finding, line) {
  // A package that runs outside any batch has a line under its own name.
  const isAbout = line.root
    ? finding.root === line.root && (finding.hasBatch || !finding.series.parent)
    : finding.source === line.source && finding.package === line.phase;
  const night = line.batch?.day ?? -Infinity;
  return isAbout && isOfNight(finding) && finding.lastDay >= night;
}

// More rows, and the time that they took, are one incident.
const isVolumeOf = (finding, other) =>
  finding.kind === "volume" && finding.package === other.package && other.kind === "spike";

function areOneIncident(one, other) {
  if (!one.root || one.root !== other.root || one.lastDay !== other.lastDay) return false;
  if (!(one.hasBatch && other.hasBatch) && one.series !== other.series) return false;
  return (isOfNight(one) && isOfNight(other)) || isVolumeOf(one, other) || isVolumeOf(other, one);
}

// A job and a batch inside it that are in the same trouble are one incident, with the job's line first.
function lineIncidents(lines) {
  const isAround = (outer, line) =>
    outer.root && outer.root === line.root?.around && outer.state === line.state && outer.date === line.date;
  const leadOf = (line) => lines.find((outer) => isAround(outer, line)) ?? line;
  return [...grouped(lines, leadOf)].map(([lead, own]) => ({
    sources: [],
    lines: distinct([lead, ...own]),
    findings: [],
  }));
}

// A source that was not read leaves each of its batches marked too.
function sourceIncidents(sources, unreadLines) {
  const isOnlyStale = (source) => source.outcome === "Succeeded" && source.isStale && !source.isIncomplete;
  const groups = grouped(sources, (source) => (isOnlyStale(source) ? null : source.name));
  for (const line of unreadLines) if (!groups.has(line.source) && !groups.has(null)) groups.set(null, []);
  return [...groups].map(([name, own]) => ({
    sources: own,
    lines: unreadLines.filter((line) => name === (groups.has(line.source) ? line.source : null)),
    findings: [],
    isAboutLoads: true,
  }));
}

function severityOf({ sources, lines, findings, isAboutLoads }) {
  const isDown = (line) => line.state === "failed" || line.state === "not started" || line.margin < 0;
  const isCritical = isAboutLoads
    ? sources.some((source) => !source.outcome || source.outcome === "Failed")
    : lines.some(isDown) || findings.some((finding) => finding.severity === "critical");
  return isCritical ? "critical" : "warning";
}

// `ack` leaves a bad night marked in `status`. Its line is quiet only if a finding about that very trouble is.
function isAcknowledged({ lines, findings }) {
  const isCovered = (line) => findings.some((finding) => KINDS_OF_STATE[line.state].includes(finding.kind));
  return (
    findings.length > 0 && findings.every((each) => each.state === "acknowledged") && lines.every(isCovered)
  );
}

function allIncidents() {
  const findings = descending(
    estate.findings.filter(({ id, state }) => facts.attention.includes(id) || state === "acknowledged"),
    (finding) => finding.state === "open",
    (finding) => RANKS[finding.severity],
    (finding) => (isOfNight(finding) ? -NIGHT_KINDS.indexOf(finding.kind) : null),
    (finding) => finding.extra,
  );
  const marked = statusLines().filter((line) => line.needsAttention);
  const isOnlyUnread = (line) =>
    line.isUnread &&
    line.state !== "failed" &&
    !(line.margin < 0) &&
    !findings.some((each) => explainsLine(each, line));
  const incidents = lineIncidents(marked.filter((line) => !isOnlyUnread(line)));
  for (const finding of findings) {
    const home = incidents.find(
      (incident) =>
        incident.lines.some((line) => explainsLine(finding, line)) ||
        incident.findings.some((other) => areOneIncident(finding, other)),
    );
    if (home) home.findings.push(finding);
    else incidents.push({ sources: [], lines: [], findings: [finding] });
  }
  const sources = facts.sources.filter((source) => source.needsAttention);
  const all = [...sourceIncidents(sources, marked.filter(isOnlyUnread)), ...incidents].map((incident) => ({
    ...incident,
    root: incident.isAboutLoads ? undefined : (incident.lines[0]?.root ?? incident.findings[0]?.root),
    severity: severityOf(incident),
    isAcknowledged: isAcknowledged(incident),
  }));
  return descending(
    all,
    (incident) => RANKS[incident.severity],
    (incident) => !incident.root?.minor,
    (incident) => incident.sources.length > 0 || incident.lines.length > 0,
    (incident) => largest(incident.findings.map((finding) => finding.extra)),
  );
}

const LOSSES = {
  empty: "No rows",
  fewer: "Too few rows",
  more: "Too many rows",
  rejected: "Rows rejected",
  brief: "May have done nothing",
};

// In a few words: lateness, else time, else what is lacking.
function costOf({ lines: [line], findings, isAboutLoads }) {
  if (isAboutLoads) return "Runs not seen";
  const [lead] = findings;
  const spare = line ? line.margin : lead.kind === "deadline" ? lead.batch?.margin : null;
  const hasEnded = !line || line.state === "finished";
  if (spare < 0) return `${hasEnded ? "" : "Will be "}${margin(spare)}`;
  if (line?.batch?.missedDeadline || (!line && lead.batch?.missedDeadline && isOfNight(lead)))
    return "Deadline missed";
  if (line?.state === "failed") return "Not loaded";
  if (line?.state === "not started" || lead?.kind === "missing") return "Not started";
  const extra = line ? minus(line.sec, line.usual) : largest(findings.map((finding) => finding.extra));
  if (extra >= 60) return signedDuration(extra) + (lead && isLasting(lead) ? " a night" : "");
  if (lead?.kind === "deadline") return isTrend(lead) || !hasEnded ? "Deadline at risk" : "Deadline missed";
  const lacking = { failure: "Not loaded", dropped: "Not run", shrank: "Rows lost", stalled: "No new rows" };
  return (lead?.kind === "volume" ? LOSSES[lead.cause] : lacking[lead?.kind]) ?? UNKNOWN;
}
