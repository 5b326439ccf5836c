// Last night: whether anything needs doing, then each batch, its errors, what is new, and the sources.

const RECENT_DAYS = 30;
const NEW_DAYS = 7;

function stateBadge({ state, status, needsAttention, margin: spare, batch }) {
  if (state === "not started" && needsAttention) return badge("bad", "Not started");
  // Until its next start is overdue, a batch is as its last run left it.
  if (state === "not started")
    return batch?.margin < 0 ? badge("warn", "Was late") : statusBadge(batch?.status ?? "Not due yet");
  if (state === "failed") return badge(needsAttention ? "bad" : "plain", status);
  if (state === "running") return badge(needsAttention ? "warn" : "plain", "Running");
  if (spare < 0) return badge("bad", "Late");
  return needsAttention ? badge("warn", status) : statusBadge(status);
}

function sourceBadge({ isConfigured, outcome, isSilent, isIncomplete, isStale, isUnanalyzed }) {
  if (!isConfigured) return badge("plain", "Removed");
  if (!outcome) return badge("bad", "Never loaded");
  if (outcome === "Running") return badge("warn", "Load not ended");
  if (outcome !== "Succeeded") return badge("bad", `Load ${outcome.toLowerCase()}`);
  if (isStale) return badge("warn", "Stale");
  if (isUnanalyzed) return badge("warn", "Not analyzed");
  if (isIncomplete) return badge("warn", "Loaded in part");
  return isSilent ? badge("warn", "Silent") : badge("good", "Loaded");
}

const sourceText = (source) => `${source.name}: ${source.lines.join(" ")}`;
const lineText = (line) => `${line.name}${line.date ? `, ${line.date}` : ""}: ${line.summary}`;
const LINE_TITLES = { failed: "failed", running: "is still running", "not started": "has not started" };
const FINDING_TITLES = {
  failure: "had a failure",
  missing: "did not start",
  stuck: "is stuck",
  deadline: "was late",
  trend: "is heading for its deadline",
  volume: "loaded an unusual volume",
  empty: "loaded no rows",
  dropped: "did not run",
  spike: "was slow",
  step: "has become slower",
  creep: "is getting slower",
  shrank: "lost rows",
  stalled: "stopped growing",
};

// A title, the text that says most, and the texts that are folded beneath it.
function incidentWords({ sources, lines, findings, root, isAboutLoads }) {
  const [[source], [line], [lead]] = [sources, lines, findings];
  if (isAboutLoads && sources.length === 1)
    return [`Source ${source.name}`, capital(source.lines.join(" ")), lines.map(lineText)];
  if (isAboutLoads) {
    const names = distinct([...sources.map((each) => each.name), ...lines.map((each) => each.source)]);
    const text = `What has run since is unknown for ${names.join(", ")}. Run etl-audit load.`;
    return ["Logs have not been read lately", text, [...sources.map(sourceText), ...lines.map(lineText)]];
  }
  if (line && (line.state !== "finished" || !lead)) {
    const missed = line.state === "failed" && line.batch?.missedDeadline ? ", and missed its deadline" : "";
    const title = `${line.name} ${LINE_TITLES[line.state] ?? "had a bad night"}${missed}`;
    return [title, line.summary, lines.slice(1).map(lineText)];
  }
  const name = (isOfNight(lead) && lead.hasBatch ? root?.name : lead.package) || root?.name || lead.source;
  const kind = isTrend(lead) ? "trend" : lead.cause === "empty" ? "empty" : lead.kind;
  return [`${name} ${FINDING_TITLES[kind] ?? "has a finding"}`, lead.summary, lines.map(lineText)];
}

function findingDetails(finding, shownText) {
  const { id, summary, state, quietUntil, note } = finding;
  return [
    summary !== shownText && `${summary} `,
    state === "open"
      ? command("ack", id)
      : quiet(
          `${id} is acknowledged${quietUntil ? ` until ${isoDate(quietUntil)}` : ""}.`,
          note && ` ${note}`,
        ),
  ];
}

function incidentCell(incident) {
  const [title, text, more] = incidentWords(incident);
  const details = [...incident.findings.map((finding) => findingDetails(finding, text)), ...more];
  const others = incident.findings.filter((finding) => finding.summary !== text).length;
  const paragraphs = () => details.map((parts) => element("p", null, parts));
  const label = others ? `Details, with ${counted(others, "finding")}` : "Details";
  const beneath = incident.isAcknowledged ? paragraphs() : details.length > 0 && folded(label, paragraphs);
  return [element("b", null, title), element("p", null, text), beneath];
}

function incidentLinks({ lines: [line], findings: [lead], root, isAboutLoads }) {
  if (isAboutLoads) return null;
  if (lead && line?.state !== "not started")
    return findingLinks({ ...lead, batch: line?.batch ?? lead.batch });
  const ran = line.state !== "not started" && line.batch;
  return ran ? link(batchHref(ran), "Batch") : root && seriesLink(root, "Cycles");
}

function incidentsTable(incidents) {
  const columnList = [
    textColumn("Severity", ({ severity }) => badge(SEVERITIES[severity], capital(severity)), "short"),
    pageOnly(textColumn("Incident", incidentCell, "prose")),
    fileOnly(
      textColumn(
        "Load date",
        ({ lines: [line], findings: [lead] }) => line?.date ?? (lead && isoDate(lead.day)),
      ),
    ),
    fileOnly(textColumn("Incident", (incident) => incidentWords(incident)[0])),
    fileOnly(textColumn("What happened", (incident) => incidentWords(incident)[1])),
    textColumn("Cost", costOf, "cost"),
    fileOnly(textColumn("Findings", ({ findings }) => findings.map((finding) => finding.id).join(" "))),
    linksColumn(incidentLinks),
  ];
  return table(columnList, incidents, 25);
}

// Green only where `status` marks nothing at all, whatever the filters leave.
function verdict(all, open) {
  const unacknowledged = all.filter((incident) => !incident.isAcknowledged);
  const elsewhere = unacknowledged.length - open.length;
  const everything = link(hrefWith({ phase: null, system: null }), "Clear the filters");
  if (elsewhere)
    return notice(
      "warn",
      `Outside these filters, ${counted(elsewhere, "incident needs", "incidents need")} attention. `,
      everything,
    );
  if (open.length) return null;
  if (all.some((incident) => incident.lines.length))
    return notice("warn", "Nothing new needs attention. An acknowledged incident still marks its batch.");
  if (isOldReport()) return notice("plain", "Nothing needed attention when this report was written.");
  return notice("good.verdict", "Nothing needs attention.");
}

function attentionPanels() {
  const all = allIncidents();
  const isShown = ({ root, lines: [line], isAboutLoads }) =>
    !isFiltered() || isAboutLoads || (root ? isChosen(root) : line && passesFilters(line));
  const shown = grouped(all.filter(isShown), (incident) => incident.isAcknowledged);
  const [open = [], acknowledged = []] = [shown.get(false), shown.get(true)];
  const tally = [...grouped(open, (incident) => incident.severity)].map(
    ([severity, own]) => `${own.length} ${severity}`,
  );
  return [
    verdict(all, open),
    open.length > 0 && panel("Needs attention", remark(tally.join(", ")), incidentsTable(open)),
    acknowledged.length > 0 &&
      foldedPanel("Acknowledged", counted(acknowledged.length, "incident"), () =>
        incidentsTable(acknowledged),
      ),
  ];
}

// A bar for each of the last load dates. The batch's cycles have the same for the keyboard.
function recentBars({ root, batch }) {
  const days = grouped(rowsOf("batch_days", root), (point) => point.day);
  const points = Array.from(
    { length: RECENT_DAYS },
    (_, at) => days.get(batch.day - RECENT_DAYS + 1 + at)?.[0],
  );
  const length = (point) => point && lengthOn(root, point);
  const longest = largest(points.map(length));
  const bar = (point) => {
    const title = point && `${shortDate(point.day)}: ${duration(length(point))}`;
    const node = element(point?.failed ? "a.failed" : "a", {
      title,
      href: point && pointHref(root, point),
      tabindex: -1,
    });
    node.style.height = point ? percent(Math.max(ratio(length(point), longest), 0.08)) : 0;
    return node;
  };
  return element("span.recent", { "aria-hidden": "true" }, points.map(bar));
}

function batchesTable(lines) {
  const next = ({ state, usualStart, expectedEnd }) =>
    state === "not started"
      ? `Due at ${usualStart}`
      : state === "running" && expectedEnd
        ? `Should end at ${expectedEnd}`
        : null;
  const now = (line, name, last) => (line.state === "not started" ? last : line[name]);
  return table(
    [
      textColumn("Batch", ({ batch, name, root }) => [
        link(batchHref(batch), name),
        root.minor && remark(` ${root.minor}`),
      ]),
      textColumn("State", stateBadge, "short"),
      textColumn("Latest run", ({ batch }) => startedAt({ ...batch, start: batch.nightStart }), "short"),
      timeColumn("Duration", (line) => now(line, "sec", line.batch.nightSec ?? line.batch.sec)),
      timeColumn("Usual", ({ batch }) => batch.usual),
      lines.some((line) => line.batch.allowed != null) &&
        marginColumn(
          (line) => now(line, "margin", line.batch.margin),
          (spare, line) => (line.batch.missedDeadline ? "Missed" : margin(spare)),
        ),
      optional(textColumn("Next", next, "short")),
      pageOnly(textColumn(`Last ${RECENT_DAYS} days`, recentBars, "picture")),
    ],
    lines,
    25,
  );
}

function batchPanels(lines) {
  const ran = descending(
    byWeight(
      lines.filter((line) => line.batch),
      (line) => line.root,
    ),
    (line) => line.needsAttention,
  );
  const main = ran.filter((line) => !line.root.minor);
  const minor = ran.filter((line) => line.root.minor);
  if (!main.length) return ran.length > 0 && panel("Batches", null, batchesTable(ran));
  const about = `${counted(minor.length, "job")}: housekeeping, those that run all day, and those with no timetable`;
  return [
    panel("Batches", null, batchesTable(main)),
    minor.length > 0 && foldedPanel("Other jobs", about, () => batchesTable(minor)),
  ];
}

function sourcesTable(sources) {
  const remarks = ({ isSilent, lines }) =>
    [...(isSilent ? ["Nothing that was due has started."] : []), ...lines.slice(1)].join(" ") || null;
  return table(
    [
      textColumn("Source", (source) => source.name),
      textColumn("State", sourceBadge, "short"),
      textColumn("Last load (UTC)", (source) => source.lastLoad ?? UNKNOWN, "short"),
      textColumn("Newest row (UTC)", (source) => source.newestRow ?? UNKNOWN, "short"),
      optional(textColumn("Remarks", remarks, "prose")),
    ],
    sources,
    50,
  );
}

// Those of each batch's latest night, and of whatever else has run since the last load date of a main batch.
function latestErrors(lines, night) {
  const latestDays = new Map(lines.map((line) => [line.root, line.batch?.day]));
  const isLatest = ({ day, batch }) => day >= night || (batch && batch.day === latestDays.get(batch.series));
  const errors = allErrors().filter((error) => isChosen(error.series) && isLatest(error));
  return descending(
    errors,
    (error) => !outermost(error.series).minor,
    (error) => error.start,
  );
}

async function nightView() {
  await need("batch_days", "errors");
  const lines = statusLines().filter((line) => passesFilters(line.root ?? line));
  const sources = facts.sources.filter(
    (source) => !isFiltered() || lines.some((line) => line.source === source.name),
  );
  // By the evening, a job that runs all day has begun the next load date.
  const night = largest(lines.map((line) => !line.root?.minor && line.batch?.day)) || facts.lastDay;
  const since = night - NEW_DAYS + 1;
  const fresh = (isFiltered() ? chosenFindings() : estate.findings).filter((finding) => finding.day >= since);
  const age = dayOf(facts.written.slice(0, 10)) - night;
  return [
    heading(
      "Last night",
      `The newest runs are of ${longDate(night)}${age > 1 ? `, ${age} days before this report was written` : ""}.`,
    ),
    attentionPanels(),
    isFiltered() && !chosenRoots().length && !lines.length && nothingChosen(),
    batchPanels(lines),
    errorsPanel(latestErrors(lines, night)),
    fresh.length > 0 &&
      foldedPanel(
        "Findings of the last week",
        `${counted(fresh.length, "finding")}, resolved and minor ones too`,
        () => findingsTable(fresh, 15),
      ),
    sources.length > 0 &&
      foldedPanel("Sources", `${counted(sources.length, "source")}, and when each was read`, () =>
        sourcesTable(sources),
      ),
  ];
}
