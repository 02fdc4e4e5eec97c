// SPDX-License-Identifier: MIT
// Adds up the cells and launches that pass the filters of a view. Every number on the page comes from here.

function passesPlace(view, { host, device }) {
  return (view.host === null || host === view.host) && (view.gpu === null || device === view.gpu);
}

function passesProcess(view, { pid }) {
  return view.pid === null || String(pid) === view.pid;
}

function passesPhase(view, { phases }) {
  return view.phase === null || phases.includes(view.phase);
}

function hasFilter(view) {
  return Boolean(view.search) || ["time", "host", "gpu", "pid", "phase"].some(name => view[name] !== null);
}

// Samples for each stall reason, and the scoreboard stalls among them for each cause.
class Tally {
  constructor() {
    this.total = 0;
    this.reasons = new Float64Array(REASONS);
    this.causes = new Float64Array(data.causes.length);
  }

  addCell(cell) {
    this.total += cells.samples[cell];
    for (let reason = 0; reason < REASONS; reason++) this.reasons[reason] += cellCounts[reason][cell];
    this.causes[cells.cause[cell]] += cellCounts[SBID][cell];
  }
}

// Marks each node whose stack, from the root down to it, has the text in a label.
function searchNodes(matches) {
  const textMatches = data.texts.map(matches), found = new Uint8Array(ROOT + 1);
  for (let node = 0; node < ROOT; node++)
    found[node] = found[nodes.parent[node]] || textMatches[nodes.label[node]];
  return found;
}

function sumSamples(view, sums) {
  const firstBin = view.time ? view.time.from / data.stepNs : 0;
  const endBin = view.time ? view.time.to / data.stepNs : Infinity;
  const passesButForPid = data.scopes.map(scope => passesPlace(view, scope) && passesPhase(view, scope));

  for (let cell = 0; cell < cells.length; cell++) {
    const node = cells.node[cell], scope = data.scopes[cells.scope[cell]], samples = cells.samples[cell];
    if (!sums.isFound[node] || !passesButForPid[cells.scope[cell]]) continue;
    if (view.time && !scope.hasTimes) {
      sums.withoutTime += samples;
    } else if (cells.bin[cell] < firstBin || cells.bin[cell] >= endBin) {
      continue;
    } else if (sums.scopePasses[cells.scope[cell]]) {
      sums.total += samples;
      sums.kernels[nodes.kernel[node]].tally.addCell(cell);
      if (view.kernel !== null && nodes.kernel[node] !== view.kernel) continue;
      sums.isOpen[cell] = 1;
      sums.nodes[node] += samples;
    } else if (!scope.process) {
      sums.withoutProcess += samples;
    }
  }
  for (let node = ROOT; node--;) sums.nodes[nodes.parent[node]] += sums.nodes[node];
}

// As in the command, a launch has the time at which it ends, and a pause counts if the launches on both
// sides of it pass. No kernel or process owns a pause.
function sumTimedLaunches(view, sums) {
  const from = view.time && view.time.from ? view.time.from : -Infinity, to = view.time ? view.time.to : Infinity;
  const hasIdle = !view.search && view.pid === null;
  const endOf = i => launches.from[i] + launches.duration[i];
  const passes = i => sums.taskPasses[launches.task[i]] && endOf(i) > from && endOf(i) <= to;

  for (let i = 0; i < launches.length; i++) {
    if (!passes(i)) continue;
    const kernel = sums.kernels[tasks.kernel[launches.task[i]]], before = i - launches.idleDistance[i];
    kernel.timed++;
    kernel.gpuNs += launches.duration[i];
    if (!hasIdle || before === i || !passes(before)) continue;
    sums.idle.timed++;
    sums.idle.gpuNs += launches.from[i] - endOf(before);
  }
}

function addShape(shapes, row) {
  const items = data.sizes[launchCounts.items[row]], groupItems = data.sizes[launchCounts.groupItems[row]];
  const key = `${items} ${groupItems}`;
  if (!items && !groupItems) return;
  if (!shapes.has(key)) shapes.set(key, { items, groupItems, count: 0 });
  shapes.get(key).count += launchCounts.count[row];
}

function sumCountedLaunches(view, sums) {
  for (let row = 0; row < launchCounts.length; row++) {
    const task = launchCounts.task[row], kernel = sums.kernels[tasks.kernel[task]];
    if (!sums.taskPasses[task]) continue;
    if (view.time) {
      sums.hasCountsWithoutTime = true;
    } else {
      kernel.launches += launchCounts.count[row];
      addShape(kernel.shapes, row);
    }
  }
}

function emptyKernelSums(index) {
  return { index, tally: new Tally(), launches: 0, shapes: new Map(), timed: 0, gpuNs: 0 };
}

function sumUp(view) {
  const search = view.search.toLowerCase(), matches = text => text.toLowerCase().includes(search);
  const kernelMatches = data.kernels.map(kernel => matches(kernel.name));
  const scopePasses = data.scopes.map(scope =>
    passesPlace(view, scope) && passesProcess(view, scope) && passesPhase(view, scope));
  const sums = {
    total: 0,
    kernels: data.kernels.map((_, index) => emptyKernelSums(index)),
    idle: emptyKernelSums(),
    // These two have only the kernel that is open, if one is.
    nodes: new Float64Array(ROOT + 1),
    isOpen: new Uint8Array(cells.length),
    // What the filter by time, or by process, leaves out because it cannot tell.
    withoutTime: 0,
    withoutProcess: 0,
    hasCountsWithoutTime: false,
    // What passes all filters but that by time.
    isFound: searchNodes(matches),
    scopePasses,
    taskPasses: Uint8Array.from(tasks.kernel, (kernel, task) =>
      kernelMatches[kernel] && scopePasses[tasks.scope[task]]),
  };
  sums.hasMatch = sums.isFound.includes(1) || kernelMatches.includes(true);
  sumSamples(view, sums);
  sumTimedLaunches(view, sums);
  sumCountedLaunches(view, sums);
  return sums;
}

function tallyOf(sums, leaves) {
  const tally = new Tally();
  for (const leaf of leaves)
    for (const cell of cellsOf(leaf)) if (sums.isOpen[cell]) tally.addCell(cell);
  return tally;
}

// The node at the top of the flame graph: that of the view, or its nearest ancestor with samples.
function zoomedNode(view, sums) {
  let node = view.frame === null ? ROOT : view.frame;
  while (node !== ROOT && !sums.nodes[node]) node = nodes.parent[node];
  return node;
}

// The children of `top` that are zoomed in on as "others"; none if the view has all of them.
function zoomedOthers(view, sums, top) {
  if (view.below === null || top !== (view.frame === null ? ROOT : view.frame)) return [];
  return childrenOf(top).filter(node => sums.nodes[node] && sums.nodes[node] < view.below);
}

// Those at or below one of `tops` that have samples.
function leavesBelow(sums, tops) {
  const isBelow = new Uint8Array(ROOT + 1), isLeaf = node => nodes.line[node] >= 0 || nodes.whyNoLine[node] >= 0;
  const leaves = [];
  for (const top of tops) isBelow[top] = 1;
  for (let node = 0; node < ROOT; node++) {
    isBelow[node] |= isBelow[nodes.parent[node]];
    if (isBelow[node] && sums.nodes[node] && isLeaf(node)) leaves.push(node);
  }
  return leaves;
}

function labelOf(view, node) {
  if (node !== ROOT) return data.texts[nodes.label[node]];
  return view.kernel === null ? "all samples" : `samples of ${data.kernels[view.kernel].name}`;
}

// Such samples may be another program's, so no advice is drawn from them.
function isInDoubt(node) {
  return nodes.kernel[node] >= 0 && data.kernels[nodes.kernel[node]].inDoubt;
}
