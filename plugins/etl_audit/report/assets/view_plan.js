// Plan: the forecast against the deadline, and what to tune. `analyze` has worked out both.

const PAST_DAYS = 270;

const planOf = (root) => facts.plans.find((plan) => plan.series === root.key);
const workName = ({ package: name, item, task }) =>
  (item ? `${name}[${item}]` : name) + (task && task !== name ? ` › ${task}` : "");

function workLink(root, work) {
  const series = seriesNamed(root, work);
  return link(series && seriesHref(series), workName(work));
}

function forecastChart(root, plan) {
  const { months } = plan;
  const past = rowsOf("batch_days", root).filter((point) => point.day > plan.day - PAST_DAYS && point.timed);
  const allowed = (month) => (month.spare == null ? null : month.typical + month.spare);
  const top = largest(months.flatMap((month) => [month.bad * 1.2, allowed(month)])) * 1.1;
  const unit = timeUnit(top);
  const x = months.map((month) => isoDate(month.day + 14));
  const line = (name, valueOf, style) => ({
    name,
    mode: "lines",
    x,
    y: months.map((month) => unit.of(valueOf(month))),
    hovertext: months.map((month) =>
      tip(
        `Forecast for ${isoMonth(month.day)}`,
        `Typical night: ${duration(month.typical)}`,
        `Bad night: ${duration(month.bad)}`,
        month.onTime != null && `On time: ${percent(month.onTime)}`,
      ),
    ),
    ...style,
  });
  const nights = (name, marker, points) =>
    marks(name, marker, points, (point) => ({
      x: isoDate(point.day),
      y: unit.of(Math.min(point.average, top)),
      hovertext: pointTip(root, point),
      customdata: pointHref(root, point),
    }));
  const [from, to] = [past[0]?.day ?? plan.day, months.at(-1).day + 14];
  const deadline = line("Time until the deadline", allowed, {
    line: { color: INK.bad, width: 1.4, dash: "dash" },
  });
  const traces = [
    nights(
      "Past nights",
      { symbol: "circle", size: 4, color: INK.usual },
      past.filter((point) => point.average <= top),
    ),
    nights(
      "Above the chart",
      { symbol: "triangle-up", size: 8, color: INK.usual },
      past.filter((point) => point.average > top),
    ),
    line("Typical night", (month) => month.typical, { line: { color: INK.main, width: 2.5 } }),
    line("Up to a bad night, 1 in 10", (month) => month.bad, {
      fill: "tonexty",
      fillcolor: `${INK.main}33`,
      line: { color: `${INK.main}77`, width: 1 },
    }),
    months[0].spare != null && {
      ...deadline,
      x: [isoDate(from), ...x],
      y: [deadline.y[0], ...deadline.y],
      hoverinfo: "skip",
    },
  ];
  const layout = { x: dateAxis(from, to), y: { range: [0, unit.of(top)] }, yTitle: unit.name, height: 300 };
  return chart(`Forecast duration of ${root.name}`, traces, layout);
}

function forecastPanel(root, plan) {
  const columnList = [
    textColumn("Month", (month) => isoMonth(month.day), "short"),
    timeColumn("Typical night", (month) => month.typical),
    timeColumn("Bad night", (month) => month.bad),
    optional(timeColumn("Month end", (month) => month.monthEnd)),
    optional(marginColumn((month) => month.spare)),
    optional(shareColumn("On time", (month) => month.onTime)),
  ];
  return panel(
    "Forecast",
    null,
    figures([
      ["Usual now", duration(plan.usual)],
      plan.spare != null && ["Deadline now", margin(plan.spare)],
      plan.growth != null && ["Growth a month", signedDuration(plan.growth)],
      plan.lateFrom && ["Late from", isoDate(plan.lateFrom)],
    ]),
    element("p", null, plan.summary, plan.drivers && ` Most of the growth is in ${plan.drivers}.`),
    plan.months.length > 0 && [forecastChart(root, plan), asTable(() => table(columnList, plan.months))],
    remark("The same as text: ", commandFor("forecast", root, "--months", plan.months.length)),
  );
}

function tuningPanels(root, plan) {
  const kinds = grouped(plan.advice, (advice) => advice.kind === "shorten");
  const [candidates = [], remedies] = [kinds.get(true), kinds.get(false)];
  const saving = (advice) => advice.saving;
  const candidateColumns = [
    textColumn("Work", (advice) => workLink(root, advice)),
    timeColumn("Usually takes", (advice) => advice.usual),
    shareColumn("Nights on the critical path", (advice) => advice.criticalShare),
    timeColumn("Saves at most", saving),
    barsColumn(candidates, saving, "main"),
  ];
  const remedyColumns = [
    textColumn("Change", (advice) => advice.summary, "prose"),
    timeColumn("Saves", saving),
  ];
  return [
    panel(
      "What to tune",
      remark("What the batch would gain if that work took no time, before another lane takes over"),
      candidates.length ? table(candidateColumns, candidates, 10) : element("p", null, "Nothing stands out."),
      remark("For the smallest plan that saves an hour: ", commandFor("tune", root, "--save", "60m")),
    ),
    remedies && panel("Without making anything faster", null, table(remedyColumns, remedies)),
  ];
}

async function planView() {
  await need("batch_days");
  const planned = byWeight(estate.roots.filter(planOf));
  const root = place.of ? planned.find((each) => each.key === place.of) : planned.find(isChosen);
  if (place.of && !root) return notInFile("plan", { of: null });
  if (!root) {
    const [other] = byWeight(chosenRoots());
    return [
      heading("Plan", "The forecast against the deadline, and what to tune."),
      notice(
        "plain",
        "Plans are stored for each batch with a deadline, or else the longest, once it has a week of good nights. ",
        other && ["For another, run ", commandFor("tune", other), " or ", commandFor("forecast", other), "."],
      ),
    ];
  }
  const plan = planOf(root);
  const options = planned
    .filter((each) => each === root || isChosen(each))
    .map((each) => [each.key, each.name]);
  return [
    heading(
      `Plan for ${root.name}`,
      `From its nights up to ${isoDate(plan.day)}.`,
      options.length > 1 && choice("Batch", options, root.key, (key) => changePlace({ of: key, id: null })),
    ),
    outsideFilters(root, { of: null }),
    forecastPanel(root, plan),
    tuningPanels(root, plan),
  ];
}
