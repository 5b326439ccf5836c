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
};
// A night that is over its usual time by less was a normal one.
const NOTABLE_SHARE = 0.1;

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

// For a night whose causes are not stored: the packages that were furthest over their usual time.
function overUsualTable(runs) {
  const extra = (run) => minus(run.sec, run.usual);
  const over = runs.filter(
    (run) => run.series.level === "Package" && !run.series.runsOthers && extra(run) > 0,
  );
  return [
    element(
      "p",
      null,
      over.length ? "These ran furthest over their usual time." : "No package ran over its usual time.",
    ),
    over.length > 0 && runsTable(descending(over, extra), 5),
  ];
}

function delayPanel(batch, night, delays, runs) {
  const extra = minus(night.sec, batch.usual);
  const isSlow = extra > batch.usual * NOTABLE_SHARE;
  const late = total(delays, (delay) => delay.lateStart);
  const content = () => {
    if (delays.some((delay) => delay.cause !== "rest")) return causesTable(delays);
    if (isSlow && !delays.length) return overUsualTable(runs);
    return element(
      "p",
      null,
      isSlow ? "No package or task stands out as a cause." : "It took no longer than is normal.",
    );
  };
  const isJudged = extra != null && (isSlow || batch.status === "Succeeded" || delays.length > 1);
  if (!isJudged) return remark("For more: ", whyCommand(batch));
  return panel(
    "Delay by cause",
    remark(`${signedDuration(extra)} against the usual ${duration(batch.usual)}`),
    content(),
    late >= 60 &&
      remark(`It also started ${duration(late)} later than usual, which is no part of its duration.`),
    remark(
      delays.length ? "The same as text: " : "For the causes along its critical path: ",
      whyCommand(batch),
    ),
  );
}
