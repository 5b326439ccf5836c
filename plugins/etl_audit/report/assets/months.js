// Charts and tables by month, and the growth of one step.

function monthAxis() {
  const [from, to] = [monthStart(period().from), monthStart(period().to)];
  const range = [isoDate(from - 16), isoDate(to + 16)];
  return {
    type: "date",
    range,
    tickformat: "%b<br>%Y",
    tickangle: 0,
    dtick: `M${Math.ceil((to - from + 1) / (innerWidth < 640 ? 150 : 250))}`,
  };
}

function monthValues(name, months, valueOf, spell, href) {
  return {
    x: months.map((month) => isoDate(month.day)),
    y: months.map(valueOf),
    hovertext: months.map((month) => tip(name, isoMonth(month.day), spell(month))),
    customdata: months.map(() => href),
  };
}

function monthsTable(columnList, months) {
  return table(
    [textColumn("Month", (month) => isoMonth(month.day), "short"), ...columnList],
    [...months].reverse(),
    12,
  );
}

function againstRowsChart(name, months, unit) {
  const trace = {
    mode: "markers+text",
    marker: { color: INK.main, size: 8 },
    x: months.map((month) => month.averageRows),
    y: months.map((month) => unit.of(month.average)),
    text: months.map((month, index) => (index % (months.length - 1) ? "" : isoMonth(month.day))),
    textposition: "top left",
    cliponaxis: false,
    hovertext: months.map((month) =>
      tip(isoMonth(month.day), duration(month.average), `${count(month.averageRows)} rows`),
    ),
  };
  return chart(`Duration of ${name} against its rows`, [trace], {
    x: { title: { text: "Rows", standoff: 4, font: { size: 12 } }, rangemode: "tozero", showgrid: true },
    yTitle: unit.name,
    height: 220,
    margin: { l: 48, r: 24, t: 16, b: 40 },
  });
}

function stepPanel(series, months) {
  const name = fullName(series);
  const unit = timeUnit(largest(months.map((month) => month.average)));
  const withRows = months.filter((month) => month.averageRows != null);
  const part = (title, content) => element("div", null, remark(title), content);
  const monthly = (title, yTitle, color, key, spell = count, scale = (value) => value) => {
    const values = monthValues(
      name,
      months,
      (month) => scale(month[key]),
      (month) => spell(month[key]),
    );
    const layout = { x: monthAxis(), yTitle, height: 220 };
    return part(title, chart(`${title} of ${name} by month`, [barOf(0, null, values, color)], layout));
  };
  const columnList = [
    countColumn("Succeeded runs", (month) => month.timed),
    timeColumn("Average duration", (month) => month.average),
    optional(countColumn("Average rows", (month) => month.averageRows)),
    optional(countColumn("Rows per second", (month) => month.rowsPerSec)),
  ];
  return panel(
    withBatchName(series),
    seriesLink(series, "Day by day"),
    columns(
      monthly("Average duration", unit.name, INK.main, "average", duration, unit.of),
      withRows.length > 0 && [
        monthly("Average rows", "Rows", INK.rows, "averageRows"),
        monthly("Rows per second", "Rows per second", INK.usual, "rowsPerSec"),
        part(
          "Duration against rows: on one line through zero, rows explain the growth",
          againstRowsChart(name, withRows, unit),
        ),
      ],
    ),
    !withRows.length && remark("No row counts are logged for it, so its growth cannot be set against rows."),
    asTable(() => monthsTable(columnList, months)),
  );
}
