// Search: every name and error message in the file, whatever the filters.

const searchBox = document.getElementById("search");

// Every word that was typed is somewhere in the text.
function matcher(query) {
  const wanted = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => wanted.every((word) => text.toLowerCase().includes(word));
}

const resultsPanel = (title, found, tableOf) =>
  found.length > 0 && panel(title, remark(`${count(found.length)} found`), tableOf(found));

function namesPanel(title, found) {
  const columnList = [
    textColumn("Name", (series) => seriesLink(series, fullName(series))),
    optional(textColumn("Batch", (series) => series.parent && outermost(series).name)),
    textColumn("Source", (series) => series.root.source),
    countColumn("Runs", (series) => total(monthsOf(series), (month) => month.runs)),
    textColumn(
      "Latest month",
      (series) =>
        monthsOf(series)
          .slice(-1)
          .map((month) => isoMonth(month.day)),
      "short",
    ),
  ];
  return resultsPanel(title, found, (rows) => table(columnList, rows, 10));
}

// A task is found by its package's name too, once a word is in its own.
function namedSeries(query) {
  const [matches, words] = [matcher(query), query.toLowerCase().split(/\s+/)];
  const isNamed = (series) => words.some((word) => series.name.toLowerCase().includes(word));
  const isSecondRecord = (series) => series.main?.name === series.name;
  return descending(
    estate.series.filter(
      (series) => isNamed(series) && !isSecondRecord(series) && matches(withBatchName(series)),
    ),
    (series) => series.name.toLowerCase() === query.toLowerCase(),
    (series) => !(series.main ?? series.parent?.main),
    (series) => !outermost(series).minor && !series.top,
    (series) => -series.name.length,
  );
}

async function searchView() {
  await Promise.all([need("months", "errors"), needTables()]);
  const query = (place.q ?? "").trim();
  const top = heading(
    "Search",
    "Any part of the name of a batch, package, item, task, table or index, or of an error. The filters do not apply.",
  );
  if (!query) return top;
  const matches = matcher(query);
  const levels = grouped(namedSeries(query), (series) => series.level);
  const findings = estate.findings.filter((finding) => matches(`${finding.id} ${finding.summary}`));
  const tables = databaseRows("db_tables").filter((each) => matches(each.name));
  const indexes = databaseRows("db_indexes").filter((each) => matches(each.name));
  const statements = facts.databases
    .flatMap((each) => each.slower_statements)
    .filter((each) => matches(each.statement));
  const results = present([
    namesPanel("Packages and items", levels.get("Package") ?? []),
    namesPanel("Tasks", levels.get("Task") ?? []),
    resultsPanel("Tables", tables, tablesTable),
    resultsPanel("Indexes", indexes, indexesTable),
    resultsPanel("Statements that got slower", statements, statementsTable),
    namesPanel("Batches", levels.get("Batch") ?? []),
    errorsPanel(
      allErrors()
        .filter((error) => matches(error.message))
        .reverse(),
    ),
    resultsPanel("Findings", findings, (rows) => findingsTable(rows, 5)),
  ]);
  return [top, results.length ? results : notice("plain", `No name, error or finding has “${query}”.`)];
}

function startSearch() {
  const search = () => moveTo(hrefTo("search", { q: searchBox.value }));
  searchBox.addEventListener("input", search);
  searchBox.addEventListener("keydown", async (event) => {
    if (!["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    await search();
    const first = document.querySelector("main td a");
    first?.focus();
    if (event.key === "Enter") first?.click();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  });
}
