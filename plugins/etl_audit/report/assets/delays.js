// Why a night took as long as it did.

const CAUSES = {
  rows: "More rows",
  throughput: "Slower rows",
  contention: "Contention",
  validation: "Validation",
  waiting: "Waiting",
  retry: "Failed attempt",
  new: "New work",
  unknown: "Unknown",
  rest: "Everything else",
  longer: "Took longer", // only in estimates
};
// As in `why`, a night that is over its usual time by less than either was a normal one.
const [NOTABLE_SHARE, NOTABLE_SEC] = [0.1, 10];

const isSlowNight = (batch, night) =>
  minus(night.sec, batch.usual) >= Math.max(batch.usual * NOTABLE_SHARE, NOTABLE_SEC);

// A column of bars, for the figures in another column.
function barsColumn(rows, valueOf, tone = "warn") {
  const most = largest(rows.map(valueOf));
  const bar = (row) => {
    const node = element(`span.share.${tone}`);
    node.style.width = percent(Math.max(ratio(valueOf(row), most), 0));
    return node;
  };
  return pageOnly(textColumn("", bar, "picture"));
}

function causesTable(delays) {
  return table(
    [
      textColumn("Cause", (delay) => CAUSES[delay.cause] ?? delay.cause, "short"),
      timeColumn("Extra", (delay) => delay.extra, signedDuration),
      barsColumn(delays, (delay) => delay.extra),
      textColumn("What happened", (delay) => delay.summary, "prose"),
      linksColumn((delay) => delay.series && seriesLink(delay.series, delay.series.level)),
    ],
    delays,
  );
}

// The stored causes, or else an estimate for a night that was slow.
function delaysOfNight(batch, night, runs) {
  const stored = rowsOf("delays", batch).map(resolved);
  const isEstimated = !stored.length && runs.length > 0 && isSlowNight(batch, night);
  return { isEstimated, delays: isEstimated ? estimatedDelays(runs, night.sec - batch.usual) : stored };
}

function delayPanel(batch, night, { delays, isEstimated }) {
  const extra = minus(night.sec, batch.usual);
  const isSlow = isSlowNight(batch, night);
  const late = total(delays, (delay) => delay.lateStart);
  const isJudged = extra != null && (isSlow || batch.status === "Succeeded" || delays.length > 1);
  if (!isJudged) return remark("For more: ", whyCommand(batch));
  const noCause = isSlow ? "No package or task stands out as a cause." : "It took no longer than is normal.";
  const offer = isEstimated
    ? "Estimated from the timeline. For the critical path, and other work that may have slowed it: "
    : "The same as text: ";
  return panel(
    "Delay by cause",
    remark(`${signedDuration(extra)} against the usual ${duration(batch.usual)}`),
    delays.some((delay) => delay.cause !== "rest") ? causesTable(delays) : element("p", null, noCause),
    late >= 60 &&
      remark(`It also started ${duration(late)} later than usual, which is no part of its duration.`),
    remark(offer, whyCommand(batch)),
  );
}
