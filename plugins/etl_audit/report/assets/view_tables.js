// Tables: what `health` says of each database, with every table's size and every index's use.

const MONTH_DAYS = 30.4;
const FORECAST_DAYS = 183;
const SIZE_UNITS = ["bytes", "kB", "MB", "GB", "TB"];

function sizeUnit(bytes) {
  const power = Math.min(Math.max(Math.ceil(Math.log(bytes / 999.5) / Math.log(1024)), 0), 4);
  return { name: SIZE_UNITS[power], of: (value) => ratio(value, 1024 ** power) };
}

function size(bytes) {
  if (bytes == null) return UNKNOWN;
  const unit = sizeUnit(Math.abs(bytes));
  return `${Number(unit.of(bytes).toPrecision(3))} ${unit.name}`;
}

const sizeColumn = (title, value) => numberColumn(title, value, size, "bytes");
const tableLink = (source, name) => link(hrefTo("tables", { source, table: name }), name);
const needTables = () => facts.databases.length && need("db_tables", "db_indexes", "db_sizes");
const databaseRows = (name) => (facts.databases.length ? allRows(name) : []);

function sizesChart(health, growth) {
  const sizes = grouped(
    allRows("db_sizes").filter((row) => row.source === health.source),
    (row) => row.name,
  );
  const unit = sizeUnit(largest(growth.map((each) => each.bytes_in_six_months)));
  const today = dayOf(health.load_date);
  const dateOf = (row) => String(row.datekey).replace(/(\d{4})(\d\d)/, "$1-$2-");
  const traces = growth.flatMap((each, index) => {
    const rows = sizes.get(each.table) ?? [];
    const past = lineOf(index, each.table, {
      x: rows.map(dateOf),
      y: rows.map((row) => unit.of(row.bytes)),
      hovertext: rows.map((row) => tip(each.table, dateOf(row), size(row.bytes))),
    });
    const forecast = {
      mode: "lines",
      line: { ...past.line, dash: "dot" },
      x: [today, today + FORECAST_DAYS].map(isoDate),
      y: [each.bytes, each.bytes_in_six_months].map(unit.of),
      hovertext: ["", tip(each.table, `Forecast: ${size(each.bytes_in_six_months)}`)],
    };
    return [past, forecast];
  });
  return chart("Size of the tables that grow fastest", traces, { x: { type: "date" }, yTitle: unit.name });
}

function tablesTable(tables) {
  return table(
    [
      textColumn("Table", (each) => tableLink(each.source, each.name)),
      countColumn("Rows", (each) => each.total),
      countColumn("Added since the snapshot before", (each) => each.added),
      sizeColumn("Data", (each) => each.data),
      sizeColumn("Indexes", (each) => each.indexes),
    ],
    tables,
    10,
  );
}

function indexesTable(indexes) {
  const isUnused = (index) =>
    facts.databases
      .find((each) => each.source === index.source)
      .unused_indexes.some((each) => each.table === index.owner && each.index_name === index.name);
  const verdict = (index) =>
    isUnused(index)
      ? badge("warn", "Written, never read")
      : index.required
        ? quiet("Unique or clustered")
        : null;
  return table(
    [
      textColumn("Index", (index) => index.name),
      textColumn("Table", (index) => tableLink(index.source, index.owner)),
      sizeColumn("Size", (index) => index.bytes),
      countColumn("Reads", (index) => index.reads),
      countColumn("Writes", (index) => index.writes),
      optional(textColumn("Remark", verdict, "short")),
    ],
    descending(indexes, isUnused),
    10,
  );
}

function statementsTable(statements) {
  const columnList = [
    textColumn("Since", (each) => each.since, "short"),
    textColumn("Statement", (each) => each.statement, "prose.message"),
    timeColumn("Before", (each) => each.before_sec),
    timeColumn("Now", (each) => each.after_sec),
    textColumn("Plan", (each) => (each.has_new_plan ? "Another" : "The same, or unknown"), "short"),
  ];
  return table(columnList, statements, 5);
}

// `isShown` takes a table's name.
function healthPanels(health, isShown) {
  const { source } = health;
  const tableColumn = textColumn("Table", (each) => tableLink(source, each.table));
  const growthColumns = [
    tableColumn,
    countColumn("Rows", (each) => each.rows),
    sizeColumn("Size", (each) => each.bytes),
    sizeColumn("Gains a month", (each) => Math.round(each.bytes_per_day * MONTH_DAYS)),
    sizeColumn("In six months", (each) => each.bytes_in_six_months),
  ];
  const staleColumns = [
    tableColumn,
    textColumn("Statistics of", (each) => each.statistics_utc?.slice(0, 10) ?? "Never made", "short"),
    countColumn("Changes since", (each) => each.rows_changed),
    countColumn("Rows", (each) => each.rows),
  ];
  const [growth, stale] = [health.growth, health.stale_statistics].map((list) =>
    list.filter((each) => isShown(each.table)),
  );
  const statements = place.table ? [] : health.slower_statements;
  const tables = allRows("db_tables").filter((each) => each.source === source && isShown(each.name));
  const indexes = allRows("db_indexes").filter((each) => each.source === source && isShown(each.owner));
  return [
    growth.length > 0 &&
      panel(
        "Table growth",
        remark("The fastest, with data and indexes. Dotted lines are forecasts"),
        sizesChart(health, growth),
        table(growthColumns, growth),
      ),
    indexes.length > 0 &&
      panel(
        "Index use",
        remark(`In the last ${health.windowDays} days. Reads on a replica are not seen`),
        indexesTable(indexes),
      ),
    stale.length > 0 && panel("Stale statistics", null, table(staleColumns, stale, 10)),
    statements.length > 0 &&
      panel("Statements that got slower", remark("Time per run"), statementsTable(statements)),
    panel("Size", remark(counted(tables.length, "table")), tablesTable(tables)),
  ];
}

async function tablesView() {
  await needTables();
  if (!facts.databases.length) {
    const text = [
      "There are no snapshots of a database. A source of ",
      code("kind: tables"),
      " takes one at each load.",
    ];
    return [heading("Tables", "Table growth and index use."), notice("plain", text)];
  }
  const health = place.source
    ? facts.databases.find((each) => each.source === place.source)
    : facts.databases[0];
  const isShown = (name) => !place.table || name === place.table;
  const exists = (each) => each.source === health.source && isShown(each.name);
  if (!health || (place.table && !allRows("db_tables").some(exists)))
    return notInFile("table", { source: null, table: null });
  const options = facts.databases.map((each) => [each.source, each.source]);
  const findings = estate.findings.filter(
    (each) => !each.series && each.source === health.source && each.summary.includes(place.table ?? ""),
  );
  return [
    heading(
      place.table ?? `Tables of ${health.source}`,
      joined([
        place.table && link(hrefWith({ table: null }), "All tables"),
        `As of ${health.load_date}, from ${counted(health.snapshots, "snapshot")}`,
      ]),
      options.length > 1 &&
        choice("Database", options, health.source, (source) => changePlace({ source, table: null })),
    ),
    health.isYoung && notice("plain", "Growth and disuse are judged once there is over a week of snapshots."),
    health.notes.map((note) => notice("warn", note)),
    findings.length > 0 && panel("Findings", null, findingsTable(findings, 5)),
    healthPanels(health, isShown),
  ];
}
