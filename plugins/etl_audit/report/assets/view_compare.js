// Before and after: did a fix, release or new server help? The file holds `compare` for the main lasting changes.

const COMPARED_DAYS = 28;
const CHANGE_LISTS = {
  changes: "What changed by more than noise can explain",
  by_rows: "What changed only as far as its rows did",
  unconfirmed: "What looks different, on too few nights to be sure",
};

function aroundChart(root, day, comparison) {
  const [from, to] = [day - COMPARED_DAYS, day + COMPARED_DAYS - 1];
  const points = rowsOf("batch_days", root).filter(
    (point) => from <= point.day && point.day <= to && point.timed,
  );
  if (!points.length) return remark("This file has no nights of it in the four weeks either side.");
  const unit = timeUnit(largest(points.map((point) => point.average)));
  const side = (name, index, own) =>
    barOf(index, name, pointValues(root, own, unit), [INK.usual, INK.main][index]);
  const medians = comparison && {
    name: "Median of the nights without a failure",
    mode: "lines",
    line: { color: INK.warn, width: 2.5 },
    x: [from, day - 1, day - 1, day, Math.min(to, facts.lastDay)].map(isoDate),
    y: [comparison.before_sec, comparison.before_sec, null, comparison.after_sec, comparison.after_sec].map(
      unit.of,
    ),
    hoverinfo: "skip",
  };
  const traces = [
    side(
      "Before",
      0,
      points.filter((point) => point.day < day),
    ),
    {
      ...side(
        "After",
        1,
        points.filter((point) => point.day >= day),
      ),
      marker: { color: INK.main },
    },
    medians,
  ];
  return [
    chart(`Duration of ${root.name} around ${isoDate(day)}`, traces, {
      x: dateAxis(from, to),
      yTitle: unit.name,
      barmode: "overlay",
    }),
    asTable(() => pointsTable(root, points)),
  ];
}

function changesPanel(root, title, changes) {
  const columnList = [
    textColumn("Work", (work) => workLink(root, work)),
    timeColumn("Before", (work) => work.before_sec),
    timeColumn("After", (work) => work.after_sec),
    timeColumn("Change", (work) => work.after_sec - work.before_sec, signedDuration),
    optional(shareColumn("In rows", (work) => work.rows_change_share, signedPercent)),
    shareColumn("Allowing for rows", (work) => work.change_share, signedPercent),
  ];
  return changes.length > 0 && panel(title, null, table(columnList, changes, 10));
}

function comparisonPanels(root, day, comparison) {
  const asText = commandFor("compare", root, "--around", isoDate(day));
  if (!comparison) {
    const text = "This file holds no comparison for this date. To tell change from chance, task by task: ";
    return panel("The nights either side", null, aroundChart(root, day), element("p", null, text, asText));
  }
  const { before_sec: before, after_sec: after, change_share: share, is_sure: isSure } = comparison;
  const verdict = isSure
    ? share < 0
      ? badge("good", "Faster")
      : badge("warn", "Slower")
    : badge("plain", "Within chance");
  return [
    panel(
      "The whole batch",
      verdict,
      figures([
        ["Before", duration(before)],
        ["After", duration(after)],
        ["Allowing for rows", signedPercent(share)],
      ]),
      element("p", null, comparison.summary),
      aroundChart(root, day, comparison),
      remark("The same as text: ", asText),
    ),
    Object.entries(CHANGE_LISTS).map(([name, title]) => changesPanel(root, title, comparison[name])),
  ];
}

function comparisonsPanel(comparisons) {
  const rootOf = (each) => estate.seriesByKey.get(each.series);
  const columnList = [
    textColumn(
      "Around",
      (each) => link(hrefWith({ of: each.series, around: each.date }), each.date),
      "short",
    ),
    textColumn("Batch", (each) => rootOf(each).name),
    timeColumn("Before", (each) => each.before_sec),
    timeColumn("After", (each) => each.after_sec),
    textColumn("Largest change", ({ changes, by_rows: byRows }) =>
      [...changes, ...byRows].slice(0, 1).map(workName),
    ),
  ];
  return comparisons.length > 0 && panel("Lasting changes", null, table(columnList, comparisons));
}

async function compareView() {
  await need("batch_days");
  const held = facts.comparisons.filter((each) => isChosen(estate.seriesByKey.get(each.series)));
  const roots = byWeight(chosenRoots());
  const root = estate.seriesByKey.get(place.of ?? held[0]?.series ?? roots[0]?.key);
  if (place.of && root?.level !== "Batch") return notInFile("batch", { of: null });
  if (!root) return [heading("Before and after", null), nothingChosen()];
  const own = facts.comparisons.filter((each) => each.series === root.key);
  const day = dayOrElse(place.around ?? own[0]?.date, facts.lastDay - 6);
  const options = distinct([root, ...roots]).map((each) => [each.key, each.name]);
  return [
    heading(
      `${root.name}, before and after ${isoDate(day)}`,
      "Did a fix, release or new server help? The date is that of the first night after the change.",
      options.length > 1 && choice("Batch", options, root.key, (key) => changePlace({ of: key })),
      dateField("Date", isoDate(day), (around) => changePlace({ of: root.key, around })),
    ),
    outsideFilters(root, { of: null, around: null }),
    comparisonPanels(
      root,
      day,
      own.find((each) => each.date === isoDate(day)),
    ),
    comparisonsPanel(held),
  ];
}
