// Draws the view that the address names.

const VIEWS = {
  night: ["Last night", nightView],
  batches: ["Batch cycles", batchesView],
  top: ["Top packages", topView],
  tasks: ["Task cycles", tasksView],
  batch: ["One batch", batchView],
  growth: ["Growth", growthView],
  plan: ["Plan", planView],
  compare: ["Before and after", compareView],
  tables: ["Tables", tablesView],
  search: ["Search", searchView],
};
const STALE_AFTER_HOURS = 36;

const hoursOld = () => (Date.now() - Date.parse(`${facts.written}Z`)) / 3600e3;
const isOldReport = () => hoursOld() > STALE_AFTER_HOURS;

function notices() {
  return [
    isOldReport() &&
      notice(
        "warn",
        `This report was written ${counted(Math.round(hoursOld() / 24), "day")} ago, and knows nothing since.`,
      ),
    place.id && linkedNotice(place.id),
    !facts.analyzed &&
      notice(
        "plain",
        "No baselines are stored yet. ",
        code("etl-audit analyze"),
        " adds them, with findings, causes of delay and critical paths, once a batch has enough history.",
      ),
  ];
}

function viewLinks() {
  const viewLink = ([view, [name]]) =>
    element(
      "a",
      { id: `view-${view}`, href: hrefTo(view), "aria-current": view === place.view && "page" },
      name,
    );
  return Object.entries(VIEWS)
    .filter(([view]) => view !== "search")
    .map(viewLink);
}

let latestRequest = 0;

// After a control has changed the place, the reader's focus, typing and scrolling stay as they are.
async function show(byControl) {
  const request = ++latestRequest;
  const main = document.getElementById("view");
  main.setAttribute("aria-busy", "true");
  readPlace();
  const linked = place.view === "finding" && findingById(place.id);
  if (linked) return location.replace(findingHref(linked));
  if (!Object.hasOwn(VIEWS, place.view)) place.view = "night";
  const [title, build] = VIEWS[place.view];
  const content = await build();
  if (request !== latestRequest) return;

  const focused = document.activeElement;
  const kept = byControl && (focused.matches("input, select") ? focused : changed);
  const fill = (id, parts) => refill(document.getElementById(id), present(parts), kept);
  document.title = `${title} · ETL audit`;
  discardCharts();
  fill("views", viewLinks());
  fill("filters", filterControls());
  fill("view", [notices(), content]);
  if (!byControl) {
    searchBox.value = place.q ?? "";
    typedInto = null;
    if (request > 1) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  showPlaceInOuterPage();
  await drawCharts();
  if (request === latestRequest) main.setAttribute("aria-busy", "false");
}

if (outer) followOuterPage();
readEstate().then(() => {
  addEventListener("hashchange", () => show(false));
  startSearch();
  return show(false);
});
