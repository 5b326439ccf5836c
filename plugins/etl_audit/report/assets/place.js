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

// The control that changed last. A date field reports a change while its focus is between two of its parts.
let changed = null;
// Typing changes the place with each key. Back undoes it in one step.
let typedInto = null;
for (const name of ["input", "change"]) addEventListener(name, ({ target }) => (changed = target), true);
for (const name of ["focusin", "pointerdown"]) addEventListener(name, () => (typedInto = null));

// For controls: the one in use stays as it is while the rest is drawn again.
function moveTo(href) {
  history[changed && changed === typedInto ? "replaceState" : "pushState"](null, "", href);
  typedInto = changed;
  return show(true);
}

const hrefWith = (values) => address({ ...place, ...values });
const changePlace = (values) => moveTo(hrefWith(values));

// A list that sets one value in the address. Its first option is the default.
const placeChoice = (label, name, options) =>
  choice(label, options, place[name] ?? options[0][0], (value) => changePlace({ [name]: value }));

const batchHref = (batch) => batch && hrefTo("batch", { batch: batch.key });

function seriesHref(series) {
  if (series.level === "Batch") return hrefTo("batches", { phase: series.phase, system: series.system });
  const [ofPackage, task] = series.level === "Task" ? [series.parent, series] : [series];
  return hrefTo("tasks", { package: ofPackage.key, task: task?.key });
}

const seriesLink = (series, text = series.name) => link(seriesHref(series), text);

// The night in which a series ran on a load date. Of several batches, the longest.
function batchOn(series, day) {
  const own = distinct([outermost(series), series.root]).map((root) =>
    root.batches.filter((batch) => batch.day === day),
  );
  return descending(
    own.find((batches) => batches.length) ?? [],
    (batch) => batch.endsNight,
    (batch) => batch.sec,
  )[0];
}

// Periods count back from the newest load date, so that an old file still shows something.
function period() {
  const name = PERIODS.some(([value]) => value === place.period) ? place.period : DEFAULT_PERIOD;
  const [first, last] = [facts.firstDay, facts.lastDay];
  if (name === "dates") {
    const [from, to] = [dayOrElse(place.from, first), dayOrElse(place.to, last)];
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
const isFiltered = () => Boolean(place.phase || place.system);
const passesFilters = ({ phase, system }) =>
  (!place.phase || phase === place.phase) && (!place.system || system === place.system);
const isInsideChosen = (root) => root.top && passesFilters(root.top);
const chosenRoots = () => estate.roots.filter((root) => passesFilters(root) && !isInsideChosen(root));
const isChosen = (series) => passesFilters(series.root) || isInsideChosen(series.root);
const chosenFindings = () => distinct(chosenRoots().flatMap((root) => root.findings));
const chosenPackages = () => estate.roots.filter(isChosen).flatMap((root) => root.children);

// A package that is in two logs counts once: by its main record, if the filters leave that and it can stand in.
function distinctPackages(standsIn = () => true) {
  const all = new Set(chosenPackages());
  return [...all].filter(({ main }) => !(all.has(main) && standsIn(main)));
}

const distinctTasks = () =>
  distinctPackages((main) => main.children.length > 0).flatMap((each) => each.children);

// Without the masters, job steps and containers whose time is that of the work inside them.
const withoutWrappers = (seriesList) => preferred(seriesList, (each) => !each.runsOthers);
// Without housekeeping, jobs that run all day and reruns by hand.
const mainWork = (seriesList) => preferred(seriesList, (each) => !outermost(each).minor);

// For rankings, in which the reader can have the other jobs too.
const chosenWork = (seriesList) => (place.others === "yes" ? seriesList : mainWork(seriesList));
const INCLUSIONS = [
  ["no", "Left out"],
  ["yes", "Included"],
];
const othersChoice = (seriesList) =>
  mainWork(seriesList).length < seriesList.length && placeChoice("Other jobs", "others", INCLUSIONS);

// Names need their batch's only where there are several.
const namingOf = (seriesList) => (distinct(seriesList.map(outermost)).length > 1 ? withBatchName : fullName);
