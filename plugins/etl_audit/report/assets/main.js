// Draws the view that the address names.

const VIEWS = {
  night: ["Last night", nightView],
  batches: ["Batch cycles", batchesView],
  top: ["Top packages", topView],
  tasks: ["Task cycles", tasksView],
  batch: ["One batch", batchView],
  growth: ["Growth", growthView],
};
const STALE_AFTER_HOURS = 36;

function filterControls() {
  // What was open may lie outside the new phase or system.
  const closed = { batch: null, package: null, task: null, step: null, show: null };
  const list = (label, name) => {
    const values = [...new Set([...estate.roots.map((root) => root[name]), place[name]])]
      .filter(Boolean)
      .sort();
    const options = [["", "All"], ...values.map((value) => [value, value])];
    return choice(label, options, place[name] ?? "", (value) => changePlace({ ...closed, [name]: value }));
  };
  const { name, from, to } = period();
  const date = (label, key, day) => {
    const onchange = ({ target }) => changePlace({ [key]: target.value });
    return element(
      "label",
      null,
      label,
      element("input", { type: "date", id: `choose-${key}`, value: isoDate(day), onchange }),
    );
  };
  const choosePeriod = (value) =>
    changePlace({
      period: value,
      from: value === "dates" && isoDate(from),
      to: value === "dates" && isoDate(to),
    });
  return [
    list("Phase", "phase"),
    list("System", "system"),
    place.view !== "night" && [
      choice("Period", PERIODS, name, choosePeriod),
      name === "dates" && [date("From", "from", from), date("To", "to", to)],
    ],
  ];
}

function notices() {
  const hours = (Date.now() - Date.parse(`${facts.written}Z`)) / 3600e3;
  return [
    hours > STALE_AFTER_HOURS &&
      notice(
        "warn",
        `This report was written ${counted(Math.round(hours / 24), "day")} ago, and knows nothing since.`,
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

let latestRequest = 0;

async function show() {
  const request = ++latestRequest;
  const main = document.getElementById("view");
  const fill = (id, parts) => document.getElementById(id).replaceChildren(...present(parts));
  main.setAttribute("aria-busy", "true");
  readPlace();
  const linked = place.view === "finding" && findingHref(place.id);
  if (linked) return location.replace(linked);
  if (!Object.hasOwn(VIEWS, place.view)) place.view = "night";
  const [title, build] = VIEWS[place.view];
  const content = await build();
  if (request !== latestRequest) return;

  const focused = document.activeElement;
  const isControl = focused.id.startsWith("choose-");
  document.title = `${title} · ETL audit`;
  fill(
    "views",
    Object.entries(VIEWS).map(([view, [name]]) =>
      element(
        "a",
        { id: `view-${view}`, href: hrefTo(view), "aria-current": view === place.view && "page" },
        name,
      ),
    ),
  );
  // Drawing a date field again would lose the digits being typed into it.
  if (focused.type !== "date") fill("filters", filterControls());
  discardCharts();
  fill("view", [notices(), content]);
  if (request > 1) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  if (!isControl) scrollTo(0, 0);
  showPlaceInOuterPage();
  await drawCharts();
  if (request === latestRequest) main.setAttribute("aria-busy", "false");
}

takePlaceFromOuterPage();
readEstate().then(() => {
  addEventListener("hashchange", show);
  return show();
});
