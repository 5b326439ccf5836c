// Top N packages by average duration.

const TOP_SIZES = ["5", "10", "20"];

// Series with their points and sums for the period, longest average first.
function ranked(seriesList) {
  const lines = seriesList.map((series) => {
    const points = pointsOf(series);
    return { series, points, ...summed(points) };
  });
  return descending(
    lines.filter((line) => line.runs),
    (line) => line.average,
  );
}

function rankingTable(lines, firstRows, ...naming) {
  const latest = (line) => line.points.findLast((point) => point.timed && !isMonth(point));
  return table(
    [
      ...naming,
      timeColumn("Average", (line) => line.average),
      timeColumn("Latest", (line) => latest(line)?.average),
      optional(timeColumn("Usual then", (line) => latest(line)?.usual)),
      optional(countColumn("Average rows", (line) => line.averageRows)),
      countColumn("Runs", (line) => line.runs),
      countColumn("Did not succeed", (line) => line.failed),
    ],
    lines,
    firstRows,
  );
}

function topPanels(lines, size) {
  const top = lines.slice(0, size);
  // The table has each one's batch, so the legend needs it only for namesakes.
  const namesakes = grouped(top, (line) => line.series.name);
  const nameOf = (series) => (namesakes.get(series.name).length > 1 ? withBatchName(series) : series.name);
  const naming = [
    textColumn("Package", (line) => seriesLink(line.series)),
    textColumn("Batch", (line) => outermost(line.series).name),
  ];
  return [
    panel("Ranking", remark(counted(lines.length, "package")), rankingTable(lines, size, ...naming)),
    panel(
      "Duration by load date",
      null,
      linesChart("Duration of the longest packages by load date", top, nameOf),
      monthsRemark(top.flatMap((line) => line.points)),
    ),
  ];
}

async function topView() {
  await need("months", "package_days");
  const size = TOP_SIZES.includes(place.top) ? place.top : "10";
  const all = distinctPackages();
  const work = withoutWrappers(all);
  const lines = ranked(chosenWork(place.masters === "yes" ? all : work));
  const sizes = TOP_SIZES.map((each) => [each, each]);
  return [
    heading(
      `Top ${size} packages`,
      `By average duration, ${periodText()}. Select a package to see its tasks.`,
      work.length < all.length && placeChoice("Packages that run others", "masters", INCLUSIONS),
      othersChoice(all),
      choice("Top", sizes, size, (value) => changePlace({ top: value })),
    ),
    lines.length ? topPanels(lines, Number(size)) : nothingChosen(),
  ];
}
