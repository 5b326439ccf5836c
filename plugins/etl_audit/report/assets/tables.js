// Tables, and saving them as CSV. A column's `cell` is what the page shows, and its `value` the number behind that.

const PAGE_ROWS = 500;
// More leave no room for a name on A4.
const MOST_NARROW_COLUMNS = 8;

// The kind is a class of the style sheet: "short" never wraps, "prose" takes the room that is left.
const textColumn = (title, cell, kind = "") => ({ title, cell, kind });
const numberColumn = (title, value, spell, unit) => ({
  ...textColumn(title, (row) => spell(value(row), row), "number"),
  value,
  unit,
});
const countColumn = (title, value) => numberColumn(title, value, count);
const timeColumn = (title, value, spell = duration) => numberColumn(title, value, spell, "seconds");
const shareColumn = (title, value, spell = percent) => numberColumn(title, value, spell, "share");
// In a file, only the title can say what the sign means.
const marginColumn = (value, spell = margin) => ({
  ...timeColumn("Deadline", value, spell),
  fileTitle: "To spare",
});
// Links and pictures mean nothing in a file.
const pageOnly = (column) => ({ ...column, isPageOnly: true });
const linksColumn = (cell) => pageOnly(textColumn("Open", cell, "links"));
const fileOnly = (column) => ({ ...column, isFileOnly: true });
// Left out where no row has a value.
const optional = (column) => ({ ...column, isOptional: true });

// A spreadsheet runs text that starts with one of these as a formula, unless an apostrophe comes first.
const csvText = (text) => `"${text.replace(/^(?=\s*[=+\-@]|[\t\r])/, "'").replaceAll('"', '""')}"`;

function csvCell({ cell, value }, row) {
  if (value) return value(row) == null ? "" : Number(value(row).toFixed(3));
  return csvText(element("div", null, cell(row)).textContent);
}

function saveCsv(button, columnList, rows) {
  const saved = columnList.filter((column) => !column.isPageOnly);
  const lines = [
    saved.map(({ title, fileTitle = title, unit }) => csvText(unit ? `${fileTitle} (${unit})` : fileTitle)),
    ...rows.map((row) => saved.map((column) => csvCell(column, row))),
  ];
  const title = button.closest("section").querySelector("h2").textContent;
  // Without the byte order mark, Excel reads the file in the local code page.
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\r\n`)], { type: "text/csv" });
  download(
    file,
    `${
      title
        .replace(/[^\p{L}\p{N}]+/gu, " ")
        .trim()
        .slice(0, 80) || "table"
    }.csv`,
  );
}

// A long table grows a page at a time. The CSV always has all of it.
function table(columnList, rows, firstRows = 15) {
  const isFilled = ({ value, cell }) => rows.some((row) => (value ?? cell)(row) != null);
  const all = columnList.filter((column) => column && (!column.isOptional || isFilled(column)));
  const shown = all.filter((column) => !column.isFileOnly);
  const body = element("tbody");
  const more = element("button.more", { type: "button", onclick: () => grow(PAGE_ROWS).focus() });
  const save = element(
    "button.save",
    { type: "button", onclick: () => saveCsv(save, all, rows) },
    "Save as CSV",
  );

  function grow(by) {
    const cells = (row) =>
      shown.map(({ title, cell, kind }) => element(`td.${kind}`, { "data-title": title }, cell(row)));
    const added = rows
      .slice(body.rows.length, body.rows.length + by)
      .map((row) => element("tr", { tabindex: -1 }, cells(row)));
    body.append(...added);
    const left = rows.length - body.rows.length;
    more.textContent = left > PAGE_ROWS ? `Show ${PAGE_ROWS} of ${count(left)} more` : `Show ${left} more`;
    more.dataset.printed = `And ${count(left)} more, not printed.`;
    more.hidden = !left;
    return added[0];
  }

  grow(firstRows);
  const titles = shown.map(({ title, kind }) => element(`th.${kind}`, { scope: "col" }, title));
  const head = element("thead", null, element("tr", null, titles));
  const whole = element(shown.length > MOST_NARROW_COLUMNS ? "table.wide" : "table", null, head, body);
  whole.style.setProperty("--columns", shown.length - 1);
  return element("div.table", null, whole, element("div.actions", null, more, save));
}
