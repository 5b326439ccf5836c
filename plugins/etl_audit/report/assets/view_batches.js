// Batch cycles: daily duration by phase and system.

const MOST_BATCH_CHARTS = 6;

async function batchesView() {
  await need("months", "batch_days");
  const all = chosenRoots()
    .map((series) => ({ series, points: pointsOf(series) }))
    .filter(({ points }) => points.length);
  const lines = descending(
    all.map((line) => ({ ...line, ...summed(line.points) })),
    (line) => line.average,
  );
  const overview = [
    ["Batch", (line) => seriesLink(line.series)],
    ["Source", (line) => line.series.source],
    ["Runs", (line) => count(line.runs), "number"],
    ["Did not succeed", (line) => count(line.failed), "number"],
    ["Average", (line) => duration(line.average), "number"],
    ["Findings", (line) => count(inPeriod(line.series.findings).length), "number"],
  ];
  return [
    heading(
      "Batch cycles",
      `Each night from its first start to its first success, ${periodText()}. Select a date to open its batch.`,
    ),
    !lines.length && nothingChosen(),
    lines.length > MOST_BATCH_CHARTS &&
      panel(
        "All batches",
        remark(`The longest ${MOST_BATCH_CHARTS} are drawn below. Select any other to draw it.`),
        table(overview, lines, 10),
      ),
    lines.slice(0, MOST_BATCH_CHARTS).map(({ series, points }) => cyclePanel(series.name, series, points)),
    findingPanels(chosenFindings()),
  ];
}
