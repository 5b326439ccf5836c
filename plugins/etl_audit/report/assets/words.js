// How figures are spelled. A day is a count of days since 1970, and a moment a count of seconds.

const DAY_SEC = 86400;
const UNKNOWN = "–";

const isoDate = (day) => new Date(day * DAY_SEC * 1000).toISOString().slice(0, 10);
const dayOf = (iso) => Date.parse(iso) / 1000 / DAY_SEC;
const dayOrElse = (text, otherwise) => (/^\d{4}-\d\d-\d\d$/.test(text) && dayOf(text)) || otherwise;
const isoMonth = (day) => isoDate(day).slice(0, 7);
const monthStart = (day) => day + 1 - new Date(day * DAY_SEC * 1000).getUTCDate();
const isoMoment = (moment) => new Date(moment * 1000).toISOString().slice(0, 19).replace("T", " ");
const clock = (moment) => (moment == null ? UNKNOWN : isoMoment(moment).slice(11, 16));
// A batch that starts in the evening has the next day's load date, so the date must be the start's own.
const startedAt = ({ day, start }) =>
  start == null ? shortDate(day) : `${shortDate(Math.floor(start / DAY_SEC))} ${clock(start)}`;

const WEEKDAYS = ["Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"];
const weekday = (day) => WEEKDAYS[((day % 7) + 7) % 7];
const longDate = (day) => `${weekday(day)} ${isoDate(day)}`;
const shortDate = (day) => `${weekday(day).slice(0, 3)} ${isoDate(day)}`;

// As Python rounds, so that a figure reads the same here as in a finding's sentence.
const roundHalfEven = (value) => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

function duration(seconds) {
  if (seconds == null) return UNKNOWN;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))} s`;
  const whole = roundHalfEven(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 600 && whole % 60) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = roundHalfEven(whole / 60);
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h ${String(minutes % 60).padStart(2, "0")} min`;
}

function signedDuration(seconds) {
  if (seconds == null) return UNKNOWN;
  return Math.abs(seconds) < 0.05 ? "0 s" : (seconds < 0 ? "−" : "+") + duration(Math.abs(seconds));
}

function margin(seconds) {
  if (seconds == null) return UNKNOWN;
  return seconds < 0 ? `${duration(-seconds)} late` : `${duration(seconds)} to spare`;
}

const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const count = (number) => (number == null ? UNKNOWN : COUNT_FORMAT.format(number));
const counted = (number, noun, plural = `${noun}s`) => `${count(number)} ${number === 1 ? noun : plural}`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const percent = (share) => (share == null ? UNKNOWN : `${Math.round(share * 100)}%`);

// A share of 0.25 is "+25%", and one of 1.5 is "2.5×".
function signedPercent(share) {
  if (share == null) return UNKNOWN;
  const hundredths = Math.round(share * 100);
  const sign = ["−", "", "+"][Math.sign(hundredths) + 1];
  return hundredths >= 100 ? `${(share + 1).toFixed(1)}×` : `${sign}${Math.abs(hundredths)}%`;
}

// Arithmetic in which an unknown operand gives an unknown result.
const minus = (one, other) => (one == null || other == null ? null : one - other);
const ratio = (one, other) => (one == null || !other ? null : one / other);
const change = (now, before) => minus(ratio(now, before), 1);
const total = (items, value) => items.reduce((sum, item) => sum + (value(item) ?? 0), 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value ?? 0), 0);
const LEAST = Number.MIN_SAFE_INTEGER;

// By the first value, then by the next. Unknown values come last.
function descending(items, ...values) {
  const keyed = items.map((item) => ({ item, keys: values.map((value) => value(item) ?? LEAST) }));
  keyed.sort((one, other) => one.keys.reduce((order, key, at) => order || other.keys[at] - key, 0));
  return keyed.map(({ item }) => item);
}

// The items that pass the test, or all of them if none does.
const preferred = (items, test) => (items.some(test) ? items.filter(test) : items);
const distinct = (items) => [...new Set(items)];

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
