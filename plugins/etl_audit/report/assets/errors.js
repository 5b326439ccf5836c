// Error messages, as every view lists them.

// Oldest first. `batch` is the outermost that can be opened, and `inner` the run's own.
function allErrors() {
  return (estate.errors ??= allRows("errors").map((row) => ({
    ...row,
    series: estate.series[row.series],
    batch: estate.batches[row.top ?? row.batch],
    inner: estate.batches[row.batch],
  })));
}

function errorsTable(errors, nameOf) {
  return table(
    [
      textColumn("Run started", (error) => link(batchHref(error.batch), startedAt(error)), "short"),
      textColumn("Where", ({ series }) => seriesLink(series, nameOf(series))),
      textColumn("Message", (error) => error.message, "prose.message"),
    ],
    errors,
    5,
  );
}

const errorsPanel = (errors, nameOf = withBatchName) =>
  errors.length > 0 &&
  panel("Errors", remark(counted(errors.length, "message")), errorsTable(errors, nameOf));
