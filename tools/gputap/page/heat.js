// SPDX-License-Identifier: MIT
// The heat map: the samples of each kernel, GPU, process or phase over time.

const HEAT_LANES = 10;

function phaseName({ phases }) {
  return phases.length > 1 ? "[several]" : phases[0] || "(outside any phase)";
}

// What a lane can stand for. All but the first go by the scope of a cell.
const HEAT_ROWS = new Map([
  ["kernel", { text: "kernels", noun: "kernel" }],
  ["gpu", { text: "GPUs", noun: "GPU", nameOf: placeName }],
  ["pid", { text: "processes", noun: "process", nameOf: processName }],
  ["phase", { text: "phases", noun: "phase", nameOf: phaseName }],
].filter(([name]) => !data.summed.includes(name)));

function heatRowsOf(view) {
  return HEAT_ROWS.has(view.rows) ? view.rows : "kernel";
}

// Returns the names of the groups, and a function that gives the group of a cell.
function groupCells(rows, table) {
  if (!rows.nameOf)
    return {
      names: data.kernels.map(kernel => ({ label: fitKernel(kernel, LABEL_PIXELS), title: kernel.name })),
      groupOf: cell => nodes.kernel[table.node[cell]],
    };
  const texts = data.scopes.map(rows.nameOf), indexes = new Map(distinct(texts).map((text, i) => [text, i]));
  const groups = texts.map(text => indexes.get(text));
  return {
    names: [...indexes.keys()].map(text => ({ label: text, title: text })),
    groupOf: cell => groups[table.scope[cell]],
  };
}

// The cells of kernels have the narrower bins, but cannot serve a search that finds a part of a kernel.
function chooseCells(sums) {
  for (let node = 0; node < ROOT; node++)
    if (sums.isFound[node] && !sums.isFound[nodes.parent[node]] && nodes.kernel[node] >= 0 && !nodes.isKernel[node])
      return { table: cells, binNs: data.stepNs };
  return { table: kernelCells, binNs: data.binNs };
}

// The groups with the most samples in sight get a lane each, and the last lane has the rest.
function sumHeat(rows, sums, table, columns) {
  const { names, groupOf } = groupCells(rows, table), totals = new Float64Array(names.length), visible = [];
  const columnOf = cell => Math.floor(table.bin[cell] / columns.binsEach) - columns.first;

  for (let cell = 0; cell < table.length; cell++) {
    const scope = table.scope[cell], column = columnOf(cell);
    if (column < 0 || column >= columns.count || !sums.isFound[table.node[cell]] ||
        !sums.scopePasses[scope] || !data.scopes[scope].hasTimes) continue;
    visible.push(cell);
    totals[groupOf(cell)] += table.samples[cell];
  }
  const order = d3.range(names.length).filter(group => totals[group]).sort((a, b) => totals[b] - totals[a]);
  const own = order.length > HEAT_LANES ? order.slice(0, HEAT_LANES - 1) : order;
  const heat = own.map(group => ({ ...names[group] })), laneOf = new Int32Array(names.length).fill(own.length);

  own.forEach((group, lane) => { laneOf[group] = lane; });
  if (own.length < order.length) {
    const label = countOf(order.length - own.length, `other ${rows.noun}`, `other ${rows.text}`);
    heat.push({ label, title: label, isRest: true });
  }
  for (const lane of heat) lane.values = new Float64Array(columns.count);
  for (const cell of visible) heat[laneOf[groupOf(cell)]].values[columnOf(cell)] += table.samples[cell];
  return heat;
}

// Returns the time that a column stands for, or 0 if there are no samples in sight.
function drawHeat(lanes, view, sums) {
  const { table, binNs } = chooseCells(sums), columns = lanes.columns(binNs, 2);
  const heat = sumHeat(HEAT_ROWS.get(heatRowsOf(view)), sums, table, columns);
  // The sum of the rest does not set the scale, as it could make all other lanes pale.
  const mostOfOne = d3.max(heat.filter(lane => !lane.isRest), ({ values }) => d3.max(values));

  for (const { label, title, values } of heat) {
    const most = Math.max(mostOfOne, d3.max(values));
    const readout = ns => {
      const index = Math.floor(ns / columns.ns), samples = values[index - columns.first] || 0;
      return `${title}: ${countOf(samples, "sample")} from ${formatSeconds(index * columns.ns)} s ` +
             `to ${formatSeconds((index + 1) * columns.ns)} s`;
    };
    const lane = lanes.add("heat", { label, title: `${title}: ${countOf(d3.sum(values), "sample")}`, readout });
    drawShades(lane, values.map(value => value / most), columns.start);
  }
  return heat.length ? columns.ns : 0;
}
