// The page's building blocks. Text only ever enters the page as text nodes, never as markup.

function element(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(key, value);
  }
  for (const child of present(children)) node.append(child);
  return node;
}

const present = (parts) => parts.flat(Infinity).filter((part) => part != null && part !== false);
const link = (href, text) => (href ? element("a", { href }, text) : text);
const code = (text) => element("code", null, text);
const quiet = (...text) => element("span.quiet", null, text);
const remark = (...text) => element("p.quiet.small", null, text);
const notice = (tone, ...text) => element(`p.notice.${tone}`, null, text);
const joined = (parts, separator = " · ") =>
  present(parts).flatMap((part, at) => (at ? [separator, part] : part));
const columns = (...panels) => element("div.columns", null, panels);

function heading(title, subtitle, ...controls) {
  const words = element("div", null, element("h1", null, title), element("p.quiet", null, subtitle));
  return element("div.heading", null, words, element("div.controls", null, controls));
}

function panel(title, aside, ...content) {
  return element("section.panel", null, element("header", null, element("h2", null, title), aside), content);
}

function figures(pairs) {
  const pair = ([name, value]) => element("div", null, element("dt", null, name), element("dd", null, value));
  return element("dl.figures", null, pairs.filter(Boolean).map(pair));
}

const STATUS_TONES = { Succeeded: "good", Failed: "bad", Abandoned: "bad", Cancelled: "warn" };
// Work that was skipped was meant not to run.
const wentWell = (run) => ["Succeeded", "Skipped"].includes(run.status);

const hasFailed = (run) => !wentWell(run) && run.status !== "Running";
const badge = (tone, text) => element(`span.badge.${tone}`, null, text);
const statusBadge = (status) => badge(STATUS_TONES[status] ?? "plain", status);

const controlId = (label) => `choose-${label.toLowerCase().replaceAll(" ", "-")}`;

// A drop-down list of [value, text]. It stays on the page while it has the focus, and so does its first `onChoice`.
function choice(label, options, chosen, onChoice) {
  const select = element(
    "select",
    { id: controlId(label), onchange: () => onChoice(select.value) },
    options.map(([value, text]) => element("option", { value, selected: value === chosen }, text)),
  );
  return element("label", null, label, select);
}

// A date field reports each digit as it is typed, so the year 2026 first comes as 0002.
function dateField(label, value, onDate) {
  const onchange = () => field.value && field.validity.valid && onDate(field.value);
  const limits = { min: "1970-01-01", max: "2999-12-31" };
  const field = element("input", { type: "date", id: controlId(label), value, onchange, ...limits });
  return element("label", null, label, field);
}

// What `build` gives is made when the reader first opens it.
function folded(title, build) {
  const details = element("details", null, element("summary", null, title));
  details.addEventListener("toggle", () => details.append(...present([build()])), { once: true });
  return details;
}

const foldedPanel = (title, aside, build) =>
  element("section.panel.folded", null, folded([element("h2", null, title), " ", quiet(aside)], build));

// A chart's figures and links, for the keyboard and for screen readers.
const asTable = (build) => folded("Show as a table", build);

// Replaces what a node holds, but for the control `kept`. Its twin among the new parts is passed over, because a
// control that leaves the page for a moment forgets what was being typed into it.
function refill(node, parts, kept) {
  const old = kept && [...node.children].find((child) => child.contains(kept));
  const twin = old && parts.find((part) => part.id === kept.id || part.querySelector?.(`#${kept.id}`));
  if (!twin) return node.replaceChildren(...parts);
  for (const child of [...node.childNodes]) if (child !== old) child.remove();
  old.before(...parts.slice(0, parts.indexOf(twin)));
  old.after(...parts.slice(parts.indexOf(twin) + 1));
  if (old !== kept) refill(old, [...twin.childNodes], kept);
}
