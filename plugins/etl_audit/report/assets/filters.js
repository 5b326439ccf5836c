// The filters, and what a view says when they or a link leave nothing to show. They never close what is open.

const VIEWS_WITH_PERIOD = ["batches", "top", "tasks", "batch", "growth"];

function filterList(label, name) {
  const values = distinct([
    ...estate.roots.filter((root) => !root.top).map((root) => root[name]),
    place[name],
  ]).filter(Boolean);
  values.sort((one, other) => one.localeCompare(other));
  return placeChoice(label, name, [["", "All"], ...values.map((value) => [value, value])]);
}

function choosePeriod(name) {
  const { from, to } = period();
  const dates = name === "dates" ? { from: isoDate(from), to: isoDate(to) } : { from: null, to: null };
  changePlace({ period: name, ...dates });
}

function filterControls() {
  if (["search", "tables"].includes(place.view)) return [];
  const { name, from, to } = period();
  const date = (label, key, day) =>
    dateField(label, isoDate(dayOrElse(place[key], day)), (value) => changePlace({ [key]: value }));
  return [
    filterList("Phase", "phase"),
    filterList("System", "system"),
    VIEWS_WITH_PERIOD.includes(place.view) && [
      choice("Period", PERIODS, name, choosePeriod),
      name === "dates" && [date("From", "from", from), date("To", "to", to)],
    ],
  ];
}

const nothingChosen = () =>
  notice("plain", "Nothing ran in this phase, system and period. Widen the filters above.");

const noRunsInPeriod = (series) =>
  notice(
    "plain",
    `${fullName(series)} has no runs from ${periodText()}. `,
    link(hrefWith({ period: "all", from: null, to: null }), "Show all history"),
  );

// `closed` is what the address must lose to close it.
function outsideFilters(series, closed) {
  return (
    !isChosen(series) &&
    notice(
      "warn",
      `${withBatchName(series)} stays open, but lies outside the filters. `,
      joined([
        link(hrefWith({ ...closed, id: null }), "Show what is within them"),
        link(hrefWith({ phase: null, system: null }), "Clear the filters"),
      ]),
    )
  );
}

function notInFile(noun, closed) {
  return [
    heading(`No such ${noun}`, null),
    notice(
      "warn",
      `The ${noun} in this link is not in this file. It may be newer than the file, left out of it, or renamed. Use the search box, or `,
      link(hrefWith(closed), "show another"),
      ".",
    ),
  ];
}
