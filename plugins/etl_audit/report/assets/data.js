// The embedded tables. include/sql/report/tables.sql says what each column means.

const facts = JSON.parse(document.getElementById("facts").textContent);
const unpacked = new Map();

// The content of an element that holds it gzipped, in base64.
function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

// Makes tables ready for rowsOf() and allRows().
async function need(...names) {
  const missing = names.filter((name) => !unpacked.has(name));
  await Promise.all(missing.map(async (name) => unpacked.set(name, await unpack(`table-${name}`).json())));
}

function rowsBetween(lists, first, end) {
  const names = Object.keys(lists);
  const rows = [];
  for (let index = first; index < end; index++) {
    const row = {};
    for (const name of names) row[name] = lists[name][index];
    rows.push(row);
  }
  return rows;
}

const allRows = (name) => rowsBetween(unpacked.get(name), 0, Object.values(unpacked.get(name))[0].length);

function firstAtLeast(sorted, wanted) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Large tables are sorted by their first column. These are the rows in which that is at least `from`, and below `to`.
function rowsWithin(name, from, to) {
  const lists = unpacked.get(name);
  const [sorted] = Object.values(lists);
  return rowsBetween(lists, firstAtLeast(sorted, from), firstAtLeast(sorted, to));
}

// The rows about one series or batch.
const rowsOf = (name, owner) => rowsWithin(name, owner.number, owner.number + 1);

// What every view needs. A series is one batch, package or task over time; a batch is one run of a batch series,
// which is also called a root.
const estate = {};

const batchName = ({ source, phase, system }) => JSON.stringify([source, phase, system]).toLowerCase();

function linkSeries(series) {
  for (const each of series) Object.assign(each, { children: [], batches: [], findings: [], running: [] });
  for (const each of series) {
    each.parent = series[each.parent];
    each.top = series[each.top];
    each.main = series[each.main];
    each.parent?.children.push(each);
  }
  for (const each of series) each.root = each.parent?.parent ?? each.parent ?? each;
}

// With fewer, and no line in `status`, it was run by hand now and then.
const FEW_BATCHES = 10;

function describeRoots(roots) {
  const lines = new Map(facts.morning.map((line) => [batchName(line), line]));
  for (const root of roots) {
    root.line = lines.get(batchName(root));
    const isRare = !root.line && !root.top && root.batches.length < FEW_BATCHES;
    root.minor = facts.minorWork[root.key] ?? (isRare ? "Seldom runs" : undefined);
    // A batch inside another is told as a part of that one, its `top`, unless `status` has a line for it.
    root.around = root.top;
    if (root.line) root.top = undefined;
  }
  for (const [name, namesakes] of grouped(roots, (root) => `${root.phase} · ${root.system}`)) {
    for (const root of namesakes) root.name = namesakes.length > 1 ? `${name} (${root.source})` : name;
  }
}

function linkFinding(finding, series, batches) {
  finding.series = series[finding.series];
  const [batch, top] = [batches[finding.batch], finding.series?.root.top];
  finding.batch = (top && batches[batch?.top]) || batch;
  finding.root = finding.batch?.series ?? finding.series?.root;
  // A lasting change is stored with a later night that shows it well.
  if (finding.batch && isLasting(finding)) finding.batch = batchOn(finding.root, finding.day);
  const own = finding.series;
  const holders = [own, own?.parent, own?.root, own?.root.around, finding.root];
  for (const each of distinct(holders)) each?.findings.push(finding);
}

async function readEstate() {
  await need("series", "batches", "findings", "running");
  const [series, batches, findings] = ["series", "batches", "findings"].map(allRows);
  linkSeries(series);
  for (const batch of batches) {
    batch.series = series[batch.series];
    batch.series.batches.push(batch);
    if (batch.isLatest) batch.series.latest = batch;
  }
  for (const run of allRows("running")) series[run.series].running.push({ ...run, batch: batches[run.batch] });
  const roots = series.filter((each) => each.level === "Batch");
  describeRoots(roots);
  for (const finding of findings) linkFinding(finding, series, batches);
  const byKey = (items) => new Map(items.map((item) => [item.key, item]));
  Object.assign(estate, { series, roots, batches, findings });
  Object.assign(estate, { seriesByKey: byKey(series), batchByKey: byKey(batches) });
}

// A row of another table, with the series and the status that its numbers stand for.
const resolved = (row) => ({
  ...row,
  series: estate.series[row.series],
  status: facts.statuses[row.status],
});

// The batches as which a series is told.
const outermost = (series) => series.root.top ?? series.root;
const fullName = (series) =>
  series.level === "Task" ? `${series.parent.name} › ${series.name}` : series.name;
const withBatchName = (series) =>
  series.parent ? `${fullName(series)} (${outermost(series).name})` : series.name;

// Backups and the like come last, and so does retired work. Then a deadline decides, and then the length.
const byWeight = (items, rootOf = (root) => root) =>
  descending(
    items,
    (item) => !rootOf(item).minor,
    (item) => Boolean(rootOf(item).line),
    (item) => rootOf(item).latest?.allowed != null,
    (item) => rootOf(item).latest?.usual ?? rootOf(item).latest?.sec,
  );

// The package or task that `tune` or `compare` names, in or under a batch.
function seriesNamed(root, { package: name, item, task }) {
  const wanted = item ? `${name}[${item}]` : name;
  const namesakes = estate.series.filter(
    (each) => each.level === "Package" && each.name === wanted && outermost(each) === outermost(root),
  );
  const found = namesakes.find((each) => !each.main) ?? namesakes[0];
  return found?.children.find((each) => each.name === task) ?? found;
}
