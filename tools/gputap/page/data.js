// SPDX-License-Identifier: MIT
// Reads what output/page/ wrote. The profile has attributed and binned the samples; the page only adds them.

const $ = id => d3.select(`#${id}`);
const data = JSON.parse(document.getElementById("data").textContent);

const distinct = values => [...new Set(values)];

// Turns rows of integers into an array for each column.
function readTable(text, columns) {
  const numbers = JSON.parse(`[${text}]`), table = { length: numbers.length / columns.length };
  columns.forEach((name, column) => {
    const values = table[name] = new Float64Array(table.length);
    for (let row = 0; row < table.length; row++) values[row] = numbers[row * columns.length + column];
  });
  return table;
}

// Chains the rows that have the same key, and returns a function that lists those of a key.
function indexBy(keys, keyCount) {
  const first = new Int32Array(keyCount).fill(-1), next = new Int32Array(keys.length);
  for (let row = keys.length; row--;) {
    next[row] = first[keys[row]];
    first[keys[row]] = row;
  }
  return key => {
    const rows = [];
    for (let row = first[key]; row >= 0; row = next[row]) rows.push(row);
    return rows;
  };
}

const REASONS = data.reasons.length;
const SBID = data.reasons.findIndex(reason => reason.name === "sbid");

// A node comes after its parent. ROOT stands above those that have none.
const nodes = readTable(data.nodes, ["parent", "label", "kernel", "file", "line", "whyNoLine"]);
const ROOT = nodes.length;
nodes.isKernel = nodes.kernel.map(kernel => kernel >= 0);
for (let node = 0; node < nodes.length; node++) {
  if (nodes.parent[node] < 0) nodes.parent[node] = ROOT;
  else if (!nodes.isKernel[node]) nodes.kernel[node] = nodes.kernel[nodes.parent[node]];
}
const childrenOf = indexBy(nodes.parent, ROOT + 1);

// The samples of each leaf in steps of data.stepNs, and of each kernel in bins of data.binNs.
const cells = readTable(data.cells, ["bin", "node", "scope", "cause", ...d3.range(REASONS)]);
const kernelCells = readTable(data.kernelCells, ["bin", "node", "scope", "samples"]);
cells.samples = new Float64Array(cells.length);
const cellCounts = d3.range(REASONS).map(reason => cells[reason]);
for (const counts of cellCounts) counts.forEach((count, cell) => { cells.samples[cell] += count; });
const cellsOf = indexBy(cells.node, ROOT + 1);
const ALL_SAMPLES = d3.sum(cells.samples);

const tasks = readTable(data.tasks, ["kernel", "scope", "queue"]);
const launchCounts = readTable(data.launchCounts, ["task", "count", "items", "groupItems"]);
// A launch that ends a pause of its GPU has the distance back to the launch that began it.
const launches = readTable(data.launches, ["task", "from", "duration", "idleDistance"]);
for (let i = 1; i < launches.length; i++) launches.from[i] += launches.from[i - 1];

// The time that the page covers, in ns since the first capture began.
function findExtent() {
  const times = data.madeForTimes, toBins = ns => Math.ceil(ns / data.binNs) * data.binNs;
  let to = Math.max(data.bins * data.binNs, data.durationNs);
  for (let i = 0; i < launches.length; i++) to = Math.max(to, launches.from[i] + launches.duration[i]);
  if (times.length && times.every(range => range[1])) to = Math.min(to, d3.max(times, range => range[1]));
  const from = Math.floor((d3.min(times, range => range[0]) || 0) / data.binNs) * data.binNs;
  return { from, to: Math.max(toBins(to), from + data.binNs) };
}
const EXTENT = data.binNs ? findExtent() : null;

const HOSTS = distinct([...data.streams, ...data.scopes, ...data.series].map(owner => owner.host)).filter(Boolean);

function placeName({ host, device }) {
  return (device || "unknown GPU") + (HOSTS.length > 1 && host ? ` on ${host}` : "");
}

function processName({ host, process }) {
  return (process || "no single process") + (HOSTS.length > 1 && host ? ` on ${host}` : "");
}
