// Last night: what needs attention first, then each batch, what is new, and the sources.

const MOST_CARDS = 4;
const CARD_DAYS = 30;
const NEW_DAYS = 7;

function stateBadge({ state, status, needsAttention, margin: spare }) {
  if (status === "Skipped" && !needsAttention && state !== "not started") return badge("plain", status);
  if (state === "failed") return badge(needsAttention ? "bad" : "plain", status);
  if (state === "not started")
    return needsAttention ? badge("bad", "Not started") : badge("plain", "Not due yet");
  if (state === "running") return badge(needsAttention ? "warn" : "plain", "Running");
  return spare < 0 ? badge("bad", "Late") : badge(needsAttention ? "warn" : "good", "Finished");
}

function sourceBadge({ isConfigured, outcome, isSilent, isIncomplete, isStale }) {
  if (!isConfigured) return badge("plain", "Removed");
  if (!outcome) return badge("bad", "Never loaded");
  if (outcome === "Running") return badge("warn", "Load not ended");
  if (outcome !== "Succeeded") return badge("bad", `Load ${outcome.toLowerCase()}`);
  if (isStale) return badge("warn", "Stale");
  if (isIncomplete) return badge("warn", "Loaded in part");
  return isSilent ? badge("warn", "Silent") : badge("good", "Loaded");
}

// What `status` says of each phase and system, with its series and its latest batch where it has run.
function morningEntries() {
  const roots = new Map(estate.roots.map((root) => [batchName(root), root]));
  const entries = facts.morning.map((entry) => {
    const root = roots.get(batchName(entry));
    return {
      ...entry,
      root,
      name: root?.name ?? `${entry.phase} · ${entry.system}`,
      batch: root?.latest,
    };
  });
  return descending(
    entries.filter((entry) => passesFilters(entry.root ?? entry)),
    (entry) => Number(entry.needsAttention),
  );
}

// A batch that is missing, stuck or failed needs no finding here if its own line says so.
function needsItem({ id, kind, series }, entries) {
  const state = { missing: "not started", stuck: "running", failure: "failed" }[kind];
  const saysSo = (entry) => entry.needsAttention && entry.root === series.root && entry.state === state;
  return facts.attention.includes(id) && !entries.some(saysSo);
}

function attentionPanel(entries, sources, ongoing) {
  const unread = sources.filter((source) => source.needsAttention);
  const items = [
    ...unread.map((source) => [
      sourceBadge(source),
      [element("b", null, `Source ${source.name}: `), source.lines.join(" ")],
    ]),
    ...entries
      .filter((entry) => entry.needsAttention)
      .map((entry) => [
        stateBadge(entry),
        [element("b", null, entry.name, entry.date && `, ${entry.date}`, ". "), entry.summary],
        entry.batch && link(batchHref(entry.batch), "Latest batch"),
      ]),
    ...ongoing.map((finding) => [kindBadge(finding), finding.summary, findingLinks(finding)]),
  ];
  if (!items.length) return notice("good", "✓ Nothing needs attention.");
  const list = table(
    [
      ["State", (item) => item[0]],
      ["What", (item) => item[1]],
      ["Open", (item) => item[2], "short"],
    ],
    items,
    10,
  );
  list.classList.add("headless");
  return panel("Needs attention", remark(counted(items.length, "item")), list);
}

function recentChart({ root, batch }) {
  const from = batch.day - CARD_DAYS + 1;
  const points = rowsOf("batch_days", root).filter((point) => point.day >= from);
  const unit = timeUnit(largest(points.map((point) => point.average)));
  const color = points.map((point) => (point.day === batch.day ? INK.main : INK.faint));
  const traces = [
    { type: "bar", name: "Duration", marker: { color }, ...pointValues(root, points, unit) },
    usualLine(points, unit, { color: INK.usual, width: 1.4, dash: "dot" }),
    failureMarks(root, points),
  ];
  return chart(`Recent durations of ${root.name}`, traces, {
    x: dateAxis(from, batch.day),
    yTitle: unit.name,
    height: 170,
  });
}

function batchCard(entry) {
  const { batch } = entry;
  return panel(
    [link(batchHref(batch), entry.name), element("span.quiet", null, ` latest run, ${shortDate(batch.day)}`)],
    statusBadge(batch.status),
    batchFigures(batch),
    entry.state === "running" && remark(entry.summary),
    recentChart(entry),
  );
}

function batchesTable(entries) {
  return table(
    [
      ["Batch", ({ batch, name }) => link(batchHref(batch), name)],
      ["Now", stateBadge],
      ["Latest run", ({ batch }) => startedAt(batch), "short"],
      ["Status", ({ batch }) => batch.status],
      ["Duration", ({ batch }) => duration(batch.sec), "number"],
      ["Usual", ({ batch }) => duration(batch.usual), "number"],
      ["Deadline", ({ batch }) => margin(batch.margin), "number"],
    ],
    entries,
    25,
  );
}

function sourcesTable(sources) {
  return table(
    [
      ["Source", (source) => source.name],
      ["State", sourceBadge],
      ["Last load (UTC)", (source) => source.lastLoad ?? UNKNOWN, "short"],
      ["Newest row (UTC)", (source) => source.newestRow ?? UNKNOWN, "short"],
      [
        "Remarks",
        ({ isSilent, lines }) =>
          [isSilent ? "Nothing that was due has started." : "", ...lines.slice(1)].join(" "),
      ],
    ],
    sources,
    50,
  );
}

async function nightView() {
  await need("batch_days", "errors");
  const entries = morningEntries();
  const ran = entries.filter((entry) => entry.batch);
  const isFiltered = place.phase || place.system;
  const sources = facts.sources.filter(
    (source) => !isFiltered || entries.some((entry) => entry.source === source.name),
  );
  const findings = chosenFindings();
  const ongoing = findings.filter((finding) => needsItem(finding, entries));
  const fresh = findings.filter((finding) => finding.day > facts.lastDay - NEW_DAYS);
  const age = dayOf(facts.written.slice(0, 10)) - facts.lastDay;
  const ofThatNight = ({ root, batch }) => root.batches.filter((each) => each.day === batch.day);
  return [
    heading(
      "Last night",
      `The newest runs are of ${longDate(facts.lastDay)}${age > 1 ? `, ${age} days before this report was written` : ""}.`,
    ),
    isFiltered && !entries.length
      ? nothingChosen()
      : attentionPanel(
          entries,
          sources,
          descending(ongoing, (finding) => -facts.attention.indexOf(finding.id)),
        ),
    ran.length > MOST_CARDS ? panel("Batches", null, batchesTable(ran)) : columns(ran.map(batchCard)),
    errorsPanel(ran.flatMap(ofThatNight), true),
    facts.analyzed &&
      panel(
        "New findings",
        remark(`Since ${isoDate(facts.lastDay - NEW_DAYS + 1)} · `, link(hrefTo("batches"), "All findings")),
        fresh.length ? findingsTable(fresh, 8) : element("p", null, "None."),
      ),
    sources.length > 0 && panel("Sources", null, sourcesTable(sources)),
  ];
}
