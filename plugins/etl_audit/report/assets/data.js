// The embedded tables. include/sql/report/tables.sql says what each column means.

const facts = JSON.parse(document.getElementById("facts").textContent);
const unpacked = new Map();

async function unpack(name) {
  const text = atob(document.getElementById(`table-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Makes tables ready for rowsOf() and allRows().
async function need(...names) {
  const missing = names.filter((name) => !unpacked.has(name));
  await Promise.all(missing.map(async (name) => unpacked.set(name, await unpack(name))));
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

// The rows about one series or batch. Large tables are sorted by their first column, which holds its number.
function rowsOf(name, owner) {
  const lists = unpacked.get(name);
  const [owners] = Object.values(lists);
  return rowsBetween(lists, firstAtLeast(owners, owner.number), firstAtLeast(owners, owner.number + 1));
}

// What every view needs. A series is one batch, package or task over time; a batch is one run of a batch series.
const estate = {};

const batchName = ({ source, phase, system }) => JSON.stringify([source, phase, system]).toLowerCase();

async function readEstate() {
  await need("series", "batches", "findings");
  const [series, batches, findings] = ["series", "batches", "findings"].map(allRows);
  for (const each of series) Object.assign(each, { children: [], batches: [], findings: [] });
  for (const each of series) {
    each.parent = series[each.parent];
    each.top = series[each.top];
    each.main = series[each.main];
    each.parent?.children.push(each);
  }
  for (const each of series) each.root = each.parent?.parent ?? each.parent ?? each;
  for (const batch of batches) {
    batch.series = series[batch.series];
    batch.series.batches.push(batch);
    if (batch.isLatest) batch.series.latest = batch;
  }
  const roots = series.filter((each) => each.level === "Batch");
  // A batch inside another is told as a part of that one, unless `status` has a line for it.
  const inStatus = new Set(facts.morning.map(batchName));
  for (const root of roots) if (inStatus.has(batchName(root))) root.top = undefined;
  for (const finding of findings) {
    finding.series = series[finding.series];
    const [batch, { top }] = [batches[finding.batch], finding.series.root];
    finding.batch = (top && batches[batch?.top]) || batch;
    top?.findings.push(finding);
    for (let around = finding.series; around; around = around.parent) around.findings.push(finding);
  }
  for (const namesakes of grouped(roots, (root) => `${root.phase} · ${root.system}`).values()) {
    for (const root of namesakes) {
      root.name = `${root.phase} · ${root.system}${namesakes.length > 1 ? ` (${root.source})` : ""}`;
    }
  }
  const byKey = (items) => new Map(items.map((item) => [item.key, item]));
  Object.assign(estate, {
    series,
    roots,
    batches,
    findings,
    seriesByKey: byKey(series),
    batchByKey: byKey(batches),
  });
}

const fullName = (series) =>
  series.level === "Task" ? `${series.parent.name} › ${series.name}` : series.name;
const withBatchName = (series) => `${fullName(series)} (${series.root.name})`;
