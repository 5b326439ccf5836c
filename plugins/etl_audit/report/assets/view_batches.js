// Batch cycles: daily duration by phase and system.

const MOST_BATCH_CHARTS = 4;

async function batchesView() {
  await need("months", "batch_days");
  const all = chosenRoots()
    .map((series) => ({ series, points: pointsOf(series) }))
    .filter(({ points }) => points.length);
  const lines = byWeight(
    all.map((line) => ({ ...line, ...summed(line.points) })),
    (line) => line.series,
  );
  const overview = [
    textColumn("Batch", ({ series }) => [seriesLink(series), series.minor && quiet(` · ${series.minor}`)]),
    textColumn("Source", (line) => line.series.source),
    countColumn("Runs", (line) => line.runs),
    countColumn("Did not succeed", (line) => line.failed),
    timeColumn("Average", (line) => line.average),
    countColumn("Findings", (line) => inPeriod(line.series.findings).length),
  ];
  const drawn = preferred(lines, (line) => !line.series.minor).slice(0, MOST_BATCH_CHARTS);
  return [
    heading(
      "Batch cycles",
      `Each night from its first start to its first success, ${periodText()}. Select a date to open its batch.`,
    ),
    !lines.length && nothingChosen(),
    drawn.map(({ series, points }) => cyclePanel(series.name, series, points)),
    lines.length === 1 && rowsPanel(lines[0].series, lines[0].points),
    lines.length > drawn.length &&
      panel(
        "All batches",
        remark(`${drawn.length} of ${lines.length} drawn above. Select any other to draw it.`),
        table(overview, lines),
      ),
    findingPanels(chosenFindings()),
  ];
}
