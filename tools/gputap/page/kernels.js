// SPDX-License-Identifier: MIT
// The table of kernels: their samples, launches, times, leading stall, properties and shapes.

const FIRST_KERNELS = 10;

const indexOfMost = counts => counts.indexOf(Math.max(...counts));

// As in the command's table, a stall wins over `active`, the first reason, if they are equal.
function leadingReason({ reasons }) {
  const stall = 1 + indexOfMost(reasons.slice(1));
  return reasons[0] > reasons[stall] ? 0 : stall;
}

function describeLeader({ tally, kernel }) {
  if (!tally.total || !kernel) return "";
  const reason = leadingReason(tally);
  return `${data.reasons[reason].name} ${formatShare(tally.reasons[reason], tally.total)}`;
}

function describeCause({ tally, kernel }) {
  return kernel && !kernel.inDoubt && tally.reasons[SBID] ? data.causes[indexOfMost(tally.causes)].name : "";
}

function propertyColumn(title, name, format) {
  return { title, text: ({ kernel }) => kernel && name in kernel ? format(kernel[name]) : "" };
}

// Of the shape that most launches have.
function shapeColumn(title, name) {
  const commonest = shapes => [...shapes.values()].reduce((a, b) => b.count > a.count ? b : a);
  return { title, text: ({ kernel, shapes }) => kernel && shapes.size ? commonest(shapes)[name] : "" };
}

const formatBytes = bytes => bytes ? `${formatCount(bytes)} B` : "none";

// A column with a `key` can order the table. One that is empty in every row is left out.
const KERNEL_COLUMNS = [
  { title: "Share", text: ({ tally }, sums) => tally.total ? formatShare(tally.total, sums.total) : "" },
  { title: "Samples", key: "samples", value: row => row.tally.total, format: formatCount },
  { title: "Launches", key: "launches", value: row => row.launches, format: formatCount },
  { title: "GPU time", key: "time", value: row => row.gpuNs, format: formatDuration, unit: "ns" },
  { title: "Timed", value: row => row.timed, format: formatCount },
  { title: "Mean", value: row => row.timed && Math.round(row.gpuNs / row.timed), format: formatDuration, unit: "ns" },
  { title: "Leading stall", text: describeLeader },
  { title: "Waits for", text: describeCause },
  propertyColumn("SIMD", "simdWidth", String),
  propertyColumn("Registers", "registers", String),
  { ...propertyColumn("Spills", "spillBytes", formatBytes), warns: ({ kernel }) => kernel && kernel.spillBytes },
  propertyColumn("Local memory", "localMemoryBytes", formatBytes),
  shapeColumn("Items", "items"),
  shapeColumn("Group", "groupItems"),
];

function cellText(column, row, sums) {
  if (column.text) return column.text(row, sums);
  return column.value(row) ? column.format(column.value(row)) : "";
}

function cellTitle(column, row) {
  return column.unit && column.value(row) ? `${formatCount(column.value(row))} ${column.unit}` : null;
}

function sumOfRest(rows) {
  const sum = value => d3.sum(rows, value);
  return {
    name: countOf(rows.length, "other kernel"), tally: { total: sum(row => row.tally.total) },
    launches: sum(row => row.launches), timed: sum(row => row.timed), gpuNs: sum(row => row.gpuNs),
  };
}

function listKernels(sums, order) {
  return sums.kernels.filter(row => row.tally.total || row.launches || row.timed)
    .map(row => ({ ...row, kernel: data.kernels[row.index] }))
    .sort((a, b) => order.value(b) - order.value(a) || b.gpuNs - a.gpuNs || b.launches - a.launches);
}

function openKernel(name) {
  changeView({ kernel: name, frame: null, below: null, source: null });
}

function drawKernelHeads(columns, order) {
  const head = $("kernels").select("thead tr").html("").selectAll("th")
    .data([{ title: "Kernel" }, ...columns]).join("th").attr("scope", "col")
    .attr("aria-sort", column => column === order ? "descending" : null);
  head.filter(column => !column.key).text(column => column.title);
  head.filter(column => column.key).append("button").attr("class", "link").attr("id", column => `sort-${column.key}`)
    .text(column => column.title).on("click", column => changeView({ sort: column.key }));
}

function drawKernelNames(row, view) {
  const name = row.append("th").attr("scope", "row"), pixels = $("kernel-section").node().clientWidth * 0.4;
  const label = ({ kernel }) => fitKernel(kernel, pixels) || kernel.labels[kernel.labels.length - 1];
  name.filter(({ kernel }) => !kernel).text(rest => rest.name);
  name.filter(({ kernel, tally }) => kernel && !tally.total).text(label).attr("title", ({ kernel }) => kernel.name);
  name.filter(({ kernel, tally }) => kernel && tally.total).append("button").attr("class", "link")
    .attr("id", ({ index }) => `kernel-${index}`).attr("aria-pressed", ({ index }) => index === view.kernel)
    .text(label).attr("title", ({ kernel }) => kernel.name)
    .on("click", ({ index, kernel }) => openKernel(index === view.kernel ? null : kernel.name));
}

function drawKernels(view, sums) {
  const sortable = KERNEL_COLUMNS.filter(column => column.key);
  const order = sortable.find(column => column.key === view.sort) || sortable[0];
  const all = listKernels(sums, order), isLong = all.length > FIRST_KERNELS + 1;
  const isCut = isLong && !view.allKernels;
  const rows = [
    ...(isCut ? [...all.slice(0, FIRST_KERNELS), sumOfRest(all.slice(FIRST_KERNELS))] : all),
    ...(sums.idle.timed ? [{ ...sums.idle, name: "[idle]" }] : []),
  ];
  const columns = KERNEL_COLUMNS.filter(column => rows.some(row => cellText(column, row, sums)));

  $("kernel-section").property("hidden", !all.length);
  $("all-kernels").property("hidden", !isLong).on("click", () => changeView({ all: view.allKernels ? null : "" }))
    .text(view.allKernels ? `Show the first ${FIRST_KERNELS}` : `Show all ${formatCount(all.length)}`);
  drawKernelHeads(columns, order);
  const row = $("kernels").select("tbody").html("").selectAll("tr").data(rows).join("tr")
    .classed("open", ({ index }) => index === view.kernel).classed("doubt", ({ kernel }) => kernel && kernel.inDoubt);
  drawKernelNames(row, view);
  for (const column of columns)
    row.append("td").text(row => cellText(column, row, sums)).classed("warning", column.warns || false)
      .attr("title", row => cellTitle(column, row));
}
