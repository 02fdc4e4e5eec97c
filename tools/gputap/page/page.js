// SPDX-License-Identifier: MIT
// Draws the page from its data. Names and source reach the document only as text nodes.
"use strict";
(() => {
  const data = JSON.parse(document.getElementById("data").textContent);
  const cells = JSON.parse(`[${data.cells}]`);
  const REASONS = data.reasons.length, STRIDE = 2 + REASONS;
  const ROW = 20, LABELS = 170, HEAT_ROWS = 10, CURVE = 48, MAX_LINES = 2000;
  const COLORS = ["#7bc67e", "#d4b5e6", "#bab0ac", "#f6d365", "#8ecae6",
                  "#f4a261", "#a5b4fc", "#f28b82", "#76d0c4", "#e6c79c"];
  const binSeconds = data.binNs / 1e9;
  const count = d3.format(","), share = d3.format(".1%");
  const $ = id => d3.select(`#${id}`);

  const top = { label: "all samples", children: [], depth: 0 };
  const nodes = data.nodes.map(([, label, file, line, why]) =>
    ({ label, file, line, whyNoLine: data.whyNoLine[why], children: [] }));
  nodes.forEach((node, i) => {
    node.parent = nodes[data.nodes[i][0]] || top;
    node.parent.children.push(node);
    node.depth = node.parent.depth + 1;
    node.kernel = node.parent.kernel || node;
  });
  data.inDoubt.forEach(i => { nodes[i].inDoubt = true; });
  data.waits.forEach(([i, advice]) => { nodes[i].sbidAdvice = advice; });
  const state = { from: 0, to: data.bins, search: "", zoom: top, file: null,
                  series: data.series.slice(0, 2) };

  // Sums each node's samples in the chosen time. A leaf counts if a frame of its stack matches the search.
  function sumNodes() {
    for (const node of [top, ...nodes]) {
      node.total = 0;
      node.counts = node.children.length ? null : new Array(REASONS).fill(0);
      node.wanted = !state.search ||
        (node !== top && (node.parent.wanted || node.label.toLowerCase().includes(state.search)));
    }
    for (let at = 0; at < cells.length; at += STRIDE) {
      const node = nodes[cells[at + 1]];
      if (cells[at] < state.from || cells[at] >= state.to || !node.wanted) continue;
      for (let reason = 0; reason < REASONS; reason++) {
        node.counts[reason] += cells[at + 2 + reason];
        node.total += cells[at + 2 + reason];
      }
    }
    for (let i = nodes.length; i--;) nodes[i].parent.total += nodes[i].total;
    while (!state.zoom.total && state.zoom.parent) state.zoom = state.zoom.parent;
  }

  function fit(text, pixels) {
    const room = Math.floor((pixels - 8) / 7);
    return room < 3 ? "" : text.length > room ? `${text.slice(0, room - 1)}…` : text;
  }

  function heatRows() {
    const rows = new Map(top.children.map(kernel =>
      [kernel, { label: kernel.label, values: new Array(data.bins).fill(0) }]));
    for (let at = 0; at < cells.length; at += STRIDE)
      for (let reason = 0; reason < REASONS; reason++)
        rows.get(nodes[cells[at + 1]].kernel).values[cells[at]] += cells[at + 2 + reason];
    const sorted = [...rows.values()].sort((a, b) => d3.sum(b.values) - d3.sum(a.values));
    const rest = sorted.splice(sorted.length > HEAT_ROWS ? HEAT_ROWS - 1 : HEAT_ROWS);
    if (rest.length)
      sorted.push({ label: `${rest.length} other kernels`,
                    values: d3.range(data.bins).map(bin => d3.sum(rest, row => row.values[bin])) });
    return sorted;
  }
  const heat = heatRows();

  function addLabel(svg, y, text) {
    svg.append("text").attr("y", y + 14).text(fit(text, LABELS)).append("title").text(text);
  }

  function drawHeat(svg, x) {
    const most = d3.max(heat, row => d3.max(row.values));
    heat.forEach((row, i) => {
      addLabel(svg, i * ROW, row.label);
      svg.append("g").selectAll("rect").data(row.values).join("rect").attr("class", "heat")
        .attr("x", (_, bin) => x(bin)).attr("y", i * ROW)
        .attr("width", Math.max(x(1) - x(0) - 1, 1)).attr("height", ROW - 1)
        .attr("opacity", value => value ? 0.12 + 0.88 * value / most : 0.03);
    });
    return heat.length * ROW;
  }

  function drawCurve(svg, x, y, series) {
    const most = d3.max(series.values);
    const scale = d3.scaleLinear([0, most || 1], [y + CURVE - 4, y + 6]);
    const steps = series.values.flatMap((value, bin) => [[bin, value], [bin + 1, value]]);
    addLabel(svg, y + 4, series.name);
    addLabel(svg, y + 20, most === undefined ? series.state :
                          `up to ${d3.format(".3~s")(most)} ${series.unit}`);
    svg.append("path").datum(steps).attr("class", "curve").attr("d",
      d3.line().defined(step => step[1] !== null).x(step => x(step[0])).y(step => scale(step[1])));
    return y + CURVE;
  }

  // A row with a bar for each span of time, if there is any. Returns the y below it.
  function drawSpans(svg, at, y, label, spans) {
    if (!spans.length) return y;
    addLabel(svg, y, label);
    svg.append("g").selectAll("rect").data(spans).join("rect").attr("class", label.toLowerCase())
      .attr("x", span => at(span.from)).attr("y", y + 3).attr("height", ROW - 6)
      .attr("width", span => Math.max(at(span.to) - at(span.from), 3))
      .append("title").text(span => span.text);
    return y + ROW;
  }

  function drawAnnotations(svg, x, y) {
    const at = ns => x(ns / data.binNs), phases = data.phases.sort((a, b) => a.from - b.from);
    y = drawSpans(svg, at, y, "Idle", data.idle);
    y = drawSpans(svg, at, y, "Loss", data.losses);
    if (!phases.length) return y;
    addLabel(svg, y, "Phases");
    phases.forEach((phase, i) => {
      const from = at(phase.from), to = phases[i + 1] ? at(phases[i + 1].from) : x(data.bins);
      svg.append("line").attr("class", "phase").attr("x1", from).attr("x2", from).attr("y2", y + ROW);
      svg.append("text").attr("x", from + 4).attr("y", y + 14).text(fit(phase.text, to - from));
    });
    return y + ROW;
  }

  function drawTime() {
    const svg = $("time").html(""), width = svg.node().clientWidth - 20;
    const x = d3.scaleLinear([0, data.bins], [LABELS, width]);
    const bottom = state.series.reduce((y, series) => drawCurve(svg, x, y, series), drawHeat(svg, x));
    const y = drawAnnotations(svg, x, bottom);
    const brush = d3.brushX().extent([[LABELS, 0], [width, bottom]]).on("end", () => {
      if (!d3.event.sourceEvent || d3.event.sourceEvent.type === "end") return;
      const [from, to] = (d3.event.selection || x.range()).map(x.invert);
      chooseTime(Math.floor(from + 1e-6), Math.ceil(to - 1e-6));
    });
    svg.attr("height", y + 24).append("g").attr("transform", `translate(0,${y + 2})`)
      .call(d3.axisBottom(d3.scaleLinear([0, data.bins * binSeconds], x.range()))
        .tickFormat(seconds => `${seconds} s`));
    const layer = svg.append("g").call(brush);
    if (state.to - state.from < data.bins) layer.call(brush.move, [x(state.from), x(state.to)]);
    $("from").property("value", +(state.from * binSeconds).toFixed(6));
    $("to").property("value", +(state.to * binSeconds).toFixed(6));
  }

  function chooseTime(from, to) {
    state.from = Math.min(Math.max(from, 0), data.bins - 1);
    state.to = Math.min(Math.max(to, state.from + 1), data.bins);
    update();
  }

  // The frames that are wide enough to see: those above the zoomed one, and its own tree.
  function frames(width) {
    const least = state.zoom.total / width * 2;
    const below = node => node.children.length ? node.children : (node.counts || []).map(
      (total, reason) => ({ label: data.reasons[reason][0], reason, total, parent: node,
                            depth: node.depth + 1, children: [] }));
    const tree = d3.hierarchy(state.zoom, node => below(node).filter(child => child.total > least))
      .each(frame => { frame.value = frame.data.total; }).sort((a, b) => b.value - a.value);
    const above = [];
    for (let node = state.zoom.parent; node; node = node.parent)
      above.unshift({ data: node, x0: 0, x1: width });
    return above.concat(d3.partition().size([width, 1])(tree).descendants());
  }

  // For a scoreboard stall, the advice follows the cause that has the most samples in those leaves.
  function adviceFor(reason, leaves) {
    const [name, general] = data.reasons[reason];
    if (name !== "sbid") return general;
    const sums = d3.nest().key(leaf => leaf.sbidAdvice || general)
      .rollup(some => d3.sum(some, leaf => leaf.counts[reason])).entries(leaves);
    return sums.sort((a, b) => b.value - a.value)[0].key;
  }

  function describe(node) {
    const advice = node.reason === undefined || node.parent.kernel.inDoubt ? "" :
                   ` It ${adviceFor(node.reason, [node.parent])}.`;
    return `${node.label}: ${count(node.total)} samples, ${share(node.total / top.total)}.${advice}`;
  }

  function zoom(node) {
    state.zoom = node.reason === undefined ? node : node.parent;
    state.file = null;
    drawFlame();
    drawTables();
    $("flame").selectAll(".frame").filter(frame => frame.data === state.zoom).node().focus();
  }

  function onKey(frame, index, elements) {
    const all = d3.selectAll(elements).data(), key = d3.event.key;
    const goal = { ArrowRight: index + 1, ArrowLeft: index - 1,
                   ArrowUp: all.findIndex(other => other.data === frame.data.parent),
                   ArrowDown: all.findIndex(other => other.data.parent === frame.data) }[key];
    if (key === "Enter" || key === " ") zoom(frame.data);
    else if (key === "Escape") zoom(state.zoom.parent || top);
    else if (elements[goal]) elements[goal].focus();
    else return;
    d3.event.preventDefault();
  }

  function drawFlame() {
    const svg = $("flame").html(""), shown = top.total ? frames(svg.node().clientWidth) : [];
    svg.attr("height", (d3.max(shown, frame => frame.data.depth + 1) || 0) * ROW);
    const frame = svg.selectAll("g").data(shown).join("g").attr("class", "frame")
      .classed("reason", f => f.data.reason !== undefined).attr("role", "button")
      .attr("tabindex", f => f.data === state.zoom ? 0 : -1).attr("aria-label", f => describe(f.data))
      .attr("transform", f => `translate(${f.x0},${f.data.depth * ROW})`)
      .on("click", f => zoom(f.data)).on("keydown", onKey)
      .on("mouseover focus", f => $("detail").text(describe(f.data)));
    frame.append("rect").attr("width", f => f.x1 - f.x0).attr("height", ROW)
      .style("fill", f => COLORS[f.data.reason]);
    frame.append("text").attr("x", 4).attr("y", 14).text(f => fit(f.data.label, f.x1 - f.x0));
  }

  function zoomedLeaves() {
    const leaves = [], stack = [state.zoom];
    while (stack.length) {
      const node = stack.pop();
      if (node.total && node.counts) leaves.push(node);
      for (const child of node.children) if (child.total) stack.push(child);
    }
    return leaves;
  }

  function sumCounts(leaves) {
    return d3.range(REASONS).map(reason => d3.sum(leaves, leaf => leaf.counts[reason]));
  }

  function drawSource(leaves) {
    const byFile = d3.nest().key(leaf => leaf.file).entries(leaves.filter(leaf => leaf.line))
      .map(({ key, values }) => ({ file: data.files[key], values, total: d3.sum(values, v => v.total) }))
      .sort((a, b) => b.total - a.total);
    const chosen = byFile.find(entry => entry.file === state.file) || byFile[0];
    $("file").property("hidden", !chosen).on("change", function () {
      state.file = byFile[this.selectedIndex].file;
      drawTables();
    }).selectAll("option").data(byFile).join("option").property("selected", entry => entry === chosen)
      .text(entry => `${share(entry.total / top.total)} ${entry.file.path}`);
    const whyNoLine = [...new Set(leaves.map(leaf => leaf.whyNoLine))].filter(Boolean);
    $("problem").text(chosen ? chosen.file.problem : whyNoLine.map(why => `Samples are ${why}.`).join(" "));
    const table = $("source").html("");
    if (!chosen) return;

    const sums = d3.nest().key(leaf => leaf.line).rollup(sumCounts).object(chosen.values);
    const most = d3.max(Object.values(sums), counts => d3.sum(counts));
    const hottest = Object.keys(sums).sort((a, b) => d3.sum(sums[b]) - d3.sum(sums[a]));
    const near = hottest.slice(0, MAX_LINES / 7).flatMap(line => d3.range(+line - 3, +line + 4));
    const lines = [...new Set(near)].filter(line => line in sums || line in chosen.file.lines)
      .sort(d3.ascending);
    const row = table.selectAll("tr").data(lines).join("tr")
      .classed("apart", (line, i) => i && lines[i - 1] !== line - 1);
    row.append("td").attr("class", "share")
      .text(line => sums[line] ? share(d3.sum(sums[line]) / top.total) : "");
    row.append("td").attr("class", "mix").selectAll("span").data(line => sums[line] || []).join("span")
      .style("width", value => `${100 * value / most}px`).style("background", (_, i) => COLORS[i])
      .attr("title", (value, i) => `${data.reasons[i][0]}: ${count(value)}`);
    row.append("td").attr("class", "number").text(line => line);
    row.append("td").attr("class", "code").text(line => chosen.file.lines[line]);
  }

  // Samples that are in doubt show here only where there are no others, and then with no advice.
  function drawTables() {
    const all = zoomedLeaves(), sure = all.filter(leaf => !leaf.kernel.inDoubt);
    const leaves = sure.length ? sure : all, counts = sumCounts(leaves);
    const row = $("reasons").html("").selectAll("tr")
      .data(d3.range(REASONS).filter(i => counts[i]).sort((a, b) => counts[b] - counts[a])).join("tr");
    row.append("td").attr("class", "share").text(i => share(counts[i] / d3.sum(counts)));
    const name = row.append("td").attr("class", "name");
    name.append("span").attr("class", "swatch").style("background", i => COLORS[i]);
    name.append("span").text(i => data.reasons[i][0]);
    row.append("td").text(i => sure.length ? adviceFor(i, leaves) : "may be another program's");
    drawSource(leaves);
  }

  function update() {
    sumNodes();
    const whole = !state.search && state.to - state.from === data.bins;
    $("summary").text(`${count(top.total)} samples ` +
                      (whole ? `in ${count(data.records)} records` : "chosen"));
    if (data.binNs) drawTime();
    drawFlame();
    drawTables();
  }

  $("notes").selectAll("li").data([
    data.lost && `${count(data.lost)} records were lost.`,
    data.overflows && `The hardware dropped records ${count(data.overflows)} times.`,
    data.truncated && "A capture is cut or damaged, so this is only what is intact.",
    !cells.length && "There are no stall samples.",
    ...data.notes,
  ].filter(note => note)).join("li").text(note => note);
  const isIncluded = file => Object.keys(file.lines).length;
  $("files").property("hidden", !data.files.length).select("summary")
    .text(`This page holds lines of ${data.files.filter(isIncluded).length} of ${data.files.length} source files`);
  $("files").select("ul").selectAll("li").data(data.files).join("li")
    .text(file => isIncluded(file) ? `${file.path} is included` : file.problem || `${file.path} is empty`);
  $("time-section").property("hidden", !data.binNs);
  $("series-label").property("hidden", !data.series.length);
  $("series").on("change", function () {
    const series = data.series[this.selectedIndex - 1];
    if (series) state.series = [...state.series.filter(other => other !== series).slice(-3), series];
    drawTime();
  }).selectAll("option").data([null, ...data.series]).join("option")
    .text(series => series ? `${series.name} on ${series.place}` : "");
  d3.selectAll("#from, #to").attr("step", binSeconds).on("change", () => chooseTime(
    ...["from", "to"].map(id => Math.round($(id).property("value") / binSeconds))));
  $("all-time").on("click", () => chooseTime(0, data.bins));
  $("search").on("input", function () {
    state.search = this.value.toLowerCase();
    update();
  });
  window.addEventListener("resize", update);
  update();
})();
