// Where the reader is: the view, the filters and what is open. All of it lives in the address, after the #.

const FILTERS = ["phase", "system", "period", "from", "to"];
const PERIODS = [
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["365", "Last 12 months"],
  ["all", "All history"],
  ["dates", "Dates…"],
];
const DEFAULT_PERIOD = "365";

let place = {};

function readPlace() {
  const [view, query] = location.hash.slice(1).split("?");
  place = { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function address({ view, ...values }) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query}`;
}

// Another view, with the same filters.
const hrefTo = (view, values) =>
  address({ ...Object.fromEntries(FILTERS.map((name) => [name, place[name]])), view, ...values });
const go = (href) => href && location.assign(href);
const changePlace = (values) => go(address({ ...place, ...values }));

const batchHref = (batch) => batch && hrefTo("batch", { batch: batch.key });

function seriesHref(series) {
  if (series.level === "Batch") return hrefTo("batches", { phase: series.phase, system: series.system });
  const [ofPackage, task] = series.level === "Task" ? [series.parent, series] : [series];
  return hrefTo("tasks", { package: ofPackage.key, task: task?.key });
}

const seriesLink = (series, text = series.name) => link(seriesHref(series), text);

// Of a date with several batches, the longest.
const batchOn = (series, day) =>
  descending(
    series.root.batches.filter((batch) => batch.day === day),
    (batch) => (batch.endsNight ? (batch.sec ?? 0) : -1),
  )[0];

// Periods count back from the newest load date, so that an old file still shows something.
function period() {
  const given = (text, otherwise) =>
    /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(dayOf(text)) ? dayOf(text) : otherwise;
  const name = PERIODS.some(([value]) => value === place.period) ? place.period : DEFAULT_PERIOD;
  const [first, last] = [facts.firstDay, facts.lastDay];
  if (name === "dates") {
    const [from, to] = [given(place.from, first), given(place.to, last)];
    return { name, from: Math.min(from, to), to: Math.max(from, to) };
  }
  return { name, from: name === "all" ? first : Math.max(first, last - Number(name) + 1), to: last };
}

function inPeriod(rows) {
  const { name, from, to } = period();
  // A batch that is missing has a finding later than the newest run.
  return rows.filter((row) => (name !== "dates" || row.day <= to) && (row.lastDay ?? row.day) >= from);
}

const periodText = () => `${isoDate(period().from)} to ${isoDate(period().to)}`;
const passesFilters = ({ phase, system }) =>
  (!place.phase || phase === place.phase) && (!place.system || system === place.system);
const isInsideChosen = (root) => root.top && passesFilters(root.top);
const chosenRoots = () => estate.roots.filter((root) => passesFilters(root) && !isInsideChosen(root));
const chosenFindings = () => [...new Set(chosenRoots().flatMap((root) => root.findings))];
const chosenPackages = () =>
  estate.roots.filter((root) => passesFilters(root) || isInsideChosen(root)).flatMap((root) => root.children);

// A package that is in two logs counts once: by its main record, if the filters leave that and it can stand in.
function distinctPackages(standsIn = () => true) {
  const all = new Set(chosenPackages());
  return [...all].filter(({ main }) => !(all.has(main) && standsIn(main)));
}

const distinctTasks = () =>
  distinctPackages((main) => main.children.length > 0).flatMap((each) => each.children);

const nothingChosen = () =>
  notice("plain", "Nothing ran in this phase, system and period. Widen the filters above.");

// In Airflow the page sits in a frame, and the address that people copy or reload is the outer page's.
function outerWindow() {
  try {
    return parent !== window && parent.location.origin === location.origin ? parent : null;
  } catch {
    return null; // another site's frame
  }
}

function takePlaceFromOuterPage() {
  const hash = outerWindow()?.location.hash;
  if (hash && !location.hash) history.replaceState(null, "", hash);
}

function showPlaceInOuterPage() {
  const outer = outerWindow();
  outer?.history.replaceState(
    outer.history.state,
    "",
    outer.location.pathname + outer.location.search + location.hash,
  );
}
