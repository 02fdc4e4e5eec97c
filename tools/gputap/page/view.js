// SPDX-License-Identifier: MIT
// What the page shows is all in the fragment of its URL, so a reload, the history and a link restore it.
// A link can hold anything: a value that makes no sense counts as absent.

function parseRange(text) {
  const match = /^([\d.]*)-([\d.]*)$/.exec(text || "");
  if (!match || !EXTENT) return null;
  const from = Math.round(match[1] * 1e9), to = match[2] ? Math.round(match[2] * 1e9) : Infinity;
  return from < to && from < Number.MAX_SAFE_INTEGER ? { from, to } : null;
}

function formatRange({ from, to }) {
  return `${formatSeconds(from)}-${to === Infinity ? "" : formatSeconds(to)}`;
}

// Samples are known only for whole steps, so a chosen time grows to those.
function toSteps(range) {
  if (!range) return null;
  const from = Math.floor(range.from / data.stepNs) * data.stepNs;
  const to = Math.ceil(range.to / data.stepNs) * data.stepNs;
  if (to < EXTENT.to || from >= EXTENT.to) return { from, to };
  return from > EXTENT.from ? { from, to: Infinity } : null;
}

function withinExtent(range) {
  if (!range) return null;
  const from = Math.max(range.from, EXTENT.from), to = Math.min(range.to, EXTENT.to);
  return from < to ? { from, to } : null;
}

function parseIndex(text, count) {
  return /^\d+$/.test(text) && +text < count ? +text : null;
}

// A member is null where the URL has no value.
function readView() {
  const url = new URLSearchParams(location.hash.slice(1));
  const time = toSteps(parseRange(url.get("time")));
  const filter = name => data.summed.includes(name) ? null : url.get(name);
  const kernel = data.kernels.findIndex(({ name }) => name === url.get("kernel"));
  const curves = url.has("curves") ?
    url.get("curves").split(",").map(text => parseIndex(text, data.series.length)) : null;
  return {
    // The filters, which narrow every number.
    time, search: url.get("search") || "",
    host: filter("host"), gpu: filter("gpu"), pid: filter("pid"), phase: filter("phase"),
    // The rest only chooses what is drawn.
    zoom: withinExtent(parseRange(url.get("zoom"))) || withinExtent(time) || EXTENT,
    rows: url.get("rows"),
    curves: curves && distinct(curves).filter(index => index !== null),
    sort: url.get("sort"), allKernels: url.has("all"),
    kernel: kernel < 0 ? null : kernel,
    frame: parseIndex(url.get("frame"), nodes.length), below: parseIndex(url.get("below"), Infinity),
    source: url.get("source"),
  };
}

// Sets members of the URL, or with null removes them. `replaces` leaves no entry in the history.
function changeView(changes, { replaces = false } = {}) {
  const url = new URLSearchParams(location.hash.slice(1)), before = String(url);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) url.delete(name);
    else url.set(name, value);
  }
  if (String(url) !== before) history[replaces ? "replaceState" : "pushState"](null, "", `#${url}`);
  window.dispatchEvent(new Event("viewchange"));
}

function resetView() {
  const names = [...new URLSearchParams(location.hash.slice(1)).keys()];
  changeView(Object.fromEntries(names.map(name => [name, null])));
}

// `range` may be null for all time. The timeline shows `zoom`, or else the chosen time.
function chooseTime(range, zoom = null) {
  const steps = toSteps(range);
  changeView({ time: steps && formatRange(steps), zoom: zoom && formatRange(zoom) });
}
