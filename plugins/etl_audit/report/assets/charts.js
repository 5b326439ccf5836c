// The one place that talks to the chart library.

// Each reads well on a light and on a dark page. The style sheet colours the axes.
const INK = {
  main: "#3580d4",
  usual: "#8795a8",
  band: "#8795a866",
  bad: "#e0483e",
  warn: "#d98a0b",
  rows: "#14a085",
};
const PALETTE = [
  ...["#3580d4", "#e06c1f", "#14a085", "#c85fa8", "#b39410"],
  ...["#2ba9cc", "#8795a8", "#8d6fdb", "#b5725c", "#69a331"],
];
const SYMBOLS = ["circle", "square", "diamond", "triangle-down", "cross"];
// What stands for each marker in a legend.
const SIGNS = {
  circle: "●",
  square: "■",
  diamond: "◆",
  "triangle-down": "▼",
  cross: "✚",
  "triangle-up": "▲",
  "circle-open": "○",
  "x-thin": "✕",
};
const PATTERNS = ["", "/", ".", "x", "\\", "-", "+"];
const PRINT_WIDTH = 660;

// The library reads tags in every label, so each name passes through here.
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// A tooltip: a bold first line, then the others, wrapped to fit a phone.
function tip(first, ...others) {
  const wrapped = (line) => (line.match(/\S.{0,43}(?=\s|$)|\S{44}/g) ?? []).map(plain).join("<br>");
  return [`<b>${wrapped(first)}</b>`, ...others.filter(Boolean).map(wrapped)].join("<br>");
}

// The unit in which durations up to this many seconds read best.
function timeUnit(seconds) {
  const [size, name] =
    seconds > 4 * 3600 ? [3600, "Hours"] : seconds > 180 ? [60, "Minutes"] : [1, "Seconds"];
  return { name, of: (value) => ratio(value, size) };
}

// One of several lines, told apart by its markers as well as by colour.
function lineOf(index, name, values) {
  const color = PALETTE[index % PALETTE.length];
  return {
    name,
    mode: "lines+markers",
    line: { color, width: 1.6, dash: index < PALETTE.length ? "solid" : "dot" },
    marker: {
      color,
      size: 7,
      symbol: SYMBOLS[index % SYMBOLS.length],
      maxdisplayed: values.x.length > 14 ? 10 : 0,
    },
    ...values,
  };
}

// One of several kinds of bar, told apart by its pattern as well as by colour.
function barOf(index, name, values, color = PALETTE[index % PALETTE.length]) {
  const pattern = {
    shape: PATTERNS[index % PATTERNS.length],
    bgcolor: color,
    fgcolor: "#fff",
    size: 6,
    solidity: 0.2,
  };
  return { type: "bar", name, marker: { color, pattern }, ...values };
}

function dateAxis(from, to) {
  const everyDay = to - from < 8 ? { dtick: DAY_SEC * 1000 * (to - from < 4 ? 1 : 2) } : {};
  const range = [from - 0.6, to + 0.6].map((day) => isoMoment(day * DAY_SEC));
  return {
    type: "date",
    range,
    tickformat: to - from > 200 ? "%b<br>%Y" : "%e %b",
    tickangle: 0,
    ...everyDay,
  };
}

// Marks on single dates. `markOf` gives each item's x, y, hovertext and customdata.
function marks(name, marker, items, markOf) {
  const all = items.map(markOf);
  const lists = ["x", "y", "hovertext", "customdata"].map((key) => [key, all.map((mark) => mark[key])]);
  return { name, mode: "markers", cliponaxis: false, marker, ...Object.fromEntries(lists) };
}

// The library's own legend cuts long names. Selecting an entry hides or shows its line.
function legendEntry(node, { name, marker, line, fill }, index) {
  const sign = element(
    "span",
    { "aria-hidden": "true" },
    SIGNS[marker?.symbol] ?? (line && !fill ? (line.dash ? "╍" : "━") : "■"),
  );
  sign.style.color = line?.color ?? marker.color;
  const onclick = () => {
    const visible = entry.ariaPressed !== "true";
    entry.ariaPressed = visible;
    Plotly.restyle(node, { visible }, [index]);
  };
  const entry = element("button", { type: "button", "aria-pressed": "true", onclick }, sign, name);
  return name && entry;
}

const undrawn = new Map();

// A trace's customdata holds the address that a click on each point opens.
function chart(description, traces, { x = {}, y = {}, yTitle, height = 250, ...layout }) {
  const node = element("div.chart", { role: "img", "aria-label": description });
  node.style.height = `${height}px`;
  const drawn = traces.filter((trace) => trace && trace.x.length);
  const axis = { fixedrange: true, automargin: true, zeroline: false, ticklabelstandoff: 4 };
  undrawn.set(node, {
    data: drawn.map((trace) => ({ hoverinfo: "text", ...trace, name: "" })),
    layout: {
      height,
      margin: { l: 48, r: 14, t: 10, b: 28 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
      paper_bgcolor: "#0000",
      plot_bgcolor: "#0000",
      showlegend: false,
      hovermode: "closest",
      hoverlabel: { align: "left", bgcolor: "#16263c", bordercolor: INK.usual, font: { color: "#fff" } },
      xaxis: { ...axis, showgrid: false, showline: true, ...x },
      yaxis: { ...axis, rangemode: "tozero", title: { text: yTitle, standoff: 8, font: { size: 12 } }, ...y },
      ...layout,
    },
    config: { displayModeBar: false, responsive: true },
  });
  const entries = drawn.map((trace, index) => legendEntry(node, trace, index));
  return element("figure", null, element("div.legend", null, entries), node);
}

let library;

// The library takes a moment to start, so it does that only once the first view's text is on the screen.
function startLibrary() {
  const run = (text) => document.head.append(element("script", null, text));
  return (library ??= unpack("chart-library").text().then(run));
}

const drawnCharts = () => [...document.querySelectorAll(".js-plotly-plot")];
const discardCharts = () => drawnCharts().forEach((node) => Plotly.purge(node));

async function drawCharts() {
  if (undrawn.size) await startLibrary();
  for (const [node, figure] of undrawn) {
    undrawn.delete(node);
    await new Promise((resolve) => setTimeout(resolve)); // lets the browser paint, and take input, between charts
    if (!node.isConnected) continue;
    await Plotly.newPlot(node, figure);
    const cursor = (shape) => (node.querySelector(".nsewdrag").style.cursor = shape);
    node.on?.("plotly_click", ({ points }) => go(points[0].customdata));
    node.on?.("plotly_hover", ({ points }) => cursor(points[0].customdata ? "pointer" : "default"));
    node.on?.("plotly_unhover", () => cursor("default"));
  }
}

addEventListener("beforeprint", () =>
  drawnCharts().forEach((node) => Plotly.relayout(node, { width: PRINT_WIDTH })),
);
addEventListener("afterprint", () =>
  drawnCharts().forEach((node) => Plotly.relayout(node, { width: null, autosize: true })),
);
