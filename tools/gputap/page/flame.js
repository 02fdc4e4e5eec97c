// SPDX-License-Identifier: MIT
// The flame graph, from the CPU callers through kernels, functions and lines to reasons and causes.

const FRAME_PIXELS = 20, LEAST_FRAME_PIXELS = 3;
// Below a narrower frame, nothing could be read until the user zooms in.
const LEAST_PARENT_PIXELS = 12;

// A frame has an `id` that lasts from one drawing to the next, and the view that a click on it asks for.
function frameOfNode(view, sums, node) {
  return {
    id: `frame-${node}`, node, name: labelOf(view, node), total: sums.nodes[node], inDoubt: isInDoubt(node),
    kind: nodes.kernel[node] < 0 ? "caller" : "code", goal: { frame: node === ROOT ? null : node, below: null },
  };
}

function framesOfReasons(parent, reasons) {
  return reasons.map((reason, i) => ({
    ...reason, id: `${parent.id}-${i}`, kind: "reason", inDoubt: parent.inDoubt, goal: parent.goal,
  }));
}

function frameOfRest(sums, parent, children, suffix) {
  return {
    id: `${parent.id}-${suffix}`, name: countOf(children.length, "other"), kind: "rest", inDoubt: parent.inDoubt,
    total: d3.sum(children, node => sums.nodes[node]),
    goal: { frame: parent.goal.frame, below: d3.max(children, node => sums.nodes[node]) + 1 },
  };
}

// The children of a node. Those with fewer than `least` samples become one frame, which can be zoomed in on.
function framesOfChildren(view, sums, parent, least) {
  const children = childrenOf(parent.node).filter(node => sums.nodes[node] && sums.nodes[node] < parent.limit);
  const narrow = children.filter(node => sums.nodes[node] < least);
  const frames = (narrow.length > 1 ? children.filter(node => sums.nodes[node] >= least) : children)
    .map(node => frameOfNode(view, sums, node)).sort((a, b) => b.total - a.total);
  return narrow.length > 1 ? [...frames, frameOfRest(sums, parent, narrow, "rest")] : frames;
}

function framesBelow(view, sums, frame, least) {
  if (frame.causes) return framesOfReasons(frame, frame.causes);
  if (frame.node === undefined) return [];
  if (!cellsOf(frame.node).length) return framesOfChildren(view, sums, { limit: Infinity, ...frame }, least);
  const tally = tallyOf(sums, [frame.node]);
  return framesOfReasons(frame, listReasons(tally, frame.inDoubt ? new Tally() : tally));
}

// The frames from the root to the zoomed one, which all have the full width.
function framesAbove(view, sums, top) {
  const frames = [frameOfNode(view, sums, top)];
  for (let node = top; node !== ROOT;) frames.unshift(frameOfNode(view, sums, node = nodes.parent[node]));
  const rest = zoomedOthers(view, sums, top);
  if (rest.length)
    frames.push({ ...frameOfRest(sums, frames[frames.length - 1], rest, "zoomed"), node: top, limit: view.below });
  return frames;
}

// Returns all frames with their places, parents first, and the zoomed one.
function layOutFlame(view, sums, top, width) {
  const frames = framesAbove(view, sums, top), zoomed = frames[frames.length - 1];
  const pixelsPerSample = width / zoomed.total;

  frames.forEach((frame, depth) => Object.assign(frame, { depth, left: 0, width, parent: frames[depth - 1] }));
  for (let i = frames.length - 1; i < frames.length; i++) {
    const parent = frames[i];
    let left = parent.left;
    if (parent.width < LEAST_PARENT_PIXELS) continue;
    for (const frame of framesBelow(view, sums, parent, LEAST_FRAME_PIXELS / pixelsPerSample)) {
      Object.assign(frame, { parent, depth: parent.depth + 1, left, width: frame.total * pixelsPerSample });
      frames.push(frame);
      left += frame.width;
    }
  }
  return { frames, zoomed };
}

function describeFrame(frame, sums) {
  const advice = frame.isSure ? ` It ${frame.advice}.` : "";
  return `${frame.name}: ${countOf(frame.total, "sample")}, ${formatShare(frame.total, sums.total)}.${advice}`;
}

function frameLabel({ node, name, width, kind }) {
  if (kind !== "code" || !nodes.isKernel[node] || name.length <= columnsIn(width)) return fit(name, width);
  const kernel = data.kernels[nodes.kernel[node]];
  // A frame can have a mark that its kernel lacks, as its share is an estimate.
  return name.startsWith("[estimate] ") ? `~${fitKernel(kernel, width - CHARACTER_PIXELS)}` : fitKernel(kernel, width);
}

// Gives the focus to the frame `id` if it is drawn, or else to the zoomed one.
function focusFrame(id) {
  const element = document.getElementById(id) || $("flame").select("[tabindex='0']").node();
  if (element) element.focus();
}

function zoomTo(frame, focusedId = frame.id) {
  changeView({ ...frame.goal, source: null });
  focusFrame(focusedId);
}

function onFrameKey(frame, frames, zoomed) {
  const level = frames.filter(other => other.depth === frame.depth), key = d3.event.key;
  const goal = {
    ArrowLeft: level[level.indexOf(frame) - 1], ArrowRight: level[level.indexOf(frame) + 1],
    ArrowUp: frame.parent, ArrowDown: frames.find(other => other.parent === frame),
  };
  if (d3.event.altKey || d3.event.ctrlKey || d3.event.metaKey) return;
  if (key === "Enter" || key === " ") zoomTo(frame);
  else if (key === "Escape") zoomTo(zoomed.parent || zoomed, frame.id);
  else if (!(key in goal)) return;
  else if (goal[key]) focusFrame(goal[key].id);
  d3.event.preventDefault();
}

function drawFlame(view, sums, top) {
  $("flame-section").property("hidden", !sums.total);
  $("close-kernel").property("hidden", view.kernel === null).on("click", () => {
    openKernel(null);
    focusFrame(null);
  });
  const flame = $("flame").html("");
  if (!sums.nodes[top]) {
    flame.style("height", 0);
    $("detail").text(view.kernel === null ? "" : `No ${labelOf(view, ROOT)} pass these filters.`);
    return;
  }
  const { frames, zoomed } = layOutFlame(view, sums, top, flame.node().clientWidth);
  const showDetail = frame => $("detail").text(describeFrame(frame, sums));

  flame.style("height", `${(frames[frames.length - 1].depth + 1) * FRAME_PIXELS}px`)
    .selectAll("div").data(frames).join("div").attr("id", frame => frame.id).attr("role", "button")
    .attr("class", frame => `frame ${frame.kind}${frame.inDoubt ? " doubt" : ""}`)
    .attr("style", frame => `left:${frame.left}px;top:${frame.depth * FRAME_PIXELS}px;width:${frame.width}px`)
    .style("background-color", frame => frame.color)
    .attr("tabindex", frame => frame === zoomed ? 0 : -1).attr("aria-label", frame => describeFrame(frame, sums))
    .text(frameLabel).on("click", frame => zoomTo(frame)).on("keydown", frame => onFrameKey(frame, frames, zoomed))
    .on("mousemove focus", showDetail);
  flame.on("mouseleave focusout", () => showDetail(zoomed));
  showDetail(zoomed);
}
