// SPDX-License-Identifier: MIT
// Numbers and names as text, in the words of the command's tables.

// Of the monospace font in the charts.
const CHARACTER_PIXELS = 7.3;

const formatCount = d3.format(",");

function countOf(count, noun, plural = `${noun}s`) {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

function formatShare(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  if (part && percent < 0.05) return "<0.1%";
  // The command's printf() rounds an exact half to the even digit, and toFixed() rounds it up.
  return `${(percent % 1 === 0.25 ? percent - 0.05 : percent).toFixed(1)}%`;
}

// Three significant digits, and never an exponent.
const formatRounded = d3.format(",.3~r");

function formatDuration(ns) {
  const units = [["h", 3600e9], ["min", 60e9], ["s", 1e9], ["ms", 1e6], ["µs", 1e3]];
  const [unit, scale] = units.find(([, scale]) => ns >= scale) || ["ns", 1];
  return `${formatRounded(ns / scale)} ${unit}`;
}

// Exact, and as --time takes it.
function formatSeconds(ns) {
  return (ns / 1e9).toFixed(9).replace(/\.?0+$/, "");
}

// For each unit of a metric that takes a prefix: the plain unit, and its size in that.
const PREFIXED_UNITS = new Map([
  ["hz", ["Hz", 1]], ["MHz", ["Hz", 1e6]], ["bytes", ["B", 1]], ["B/s", ["B/s", 1]], ["GB/s", ["B/s", 1e9]],
]);
const TIME_UNITS = new Map([["ns", 1], ["us", 1e3]]);

function formatMetric(value, unit) {
  if (unit === "%" || unit === "percent") return `${formatRounded(value)}%`;
  if (TIME_UNITS.has(unit)) return formatDuration(value * TIME_UNITS.get(unit));
  if (!PREFIXED_UNITS.has(unit)) {
    const number = value < 1000 ? formatRounded(value) : formatCount(Math.round(value));
    return unit === "1/s" ? `${number}/s` : `${number} ${unit}`.trim();
  }
  const [plain, scale] = PREFIXED_UNITS.get(unit);
  const prefixes = [["T", 1e12], ["G", 1e9], ["M", 1e6], ["k", 1e3]];
  const [prefix, size] = prefixes.find(([, size]) => value * scale >= size) || ["", 1];
  return `${formatRounded(value * scale / size)} ${prefix}${plain}`;
}

function columnsIn(pixels) {
  return Math.floor((pixels - 6) / CHARACTER_PIXELS);
}

// Cuts the middle, as names and "file:line" often differ only at their ends.
function fit(text, pixels) {
  const columns = columnsIn(pixels), tail = Math.floor(columns / 2);
  if (text.length <= columns) return text;
  return columns < 5 ? "" : `${text.slice(0, columns - tail - 1)}…${text.slice(-tail)}`;
}

// The command has shortened the names so that they still differ. Any further cut could make two alike.
function fitKernel(kernel, pixels) {
  return kernel.labels.find(label => label.length <= columnsIn(pixels)) || "";
}

// The first few, and the number of the rest.
function formatList(texts, most = 6) {
  const rest = texts.length > most ? ` and ${formatCount(texts.length - most)} more` : "";
  return texts.slice(0, most).join(", ") + rest;
}
