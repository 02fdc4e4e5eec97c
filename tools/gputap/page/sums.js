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

// As in the command, a launch has the time at which it ends, and one that was only counted has none.
function sumLaunches(view, sums) {
  const from = view.time && view.time.from ? view.time.from : -1, to = view.time ? view.time.to : Infinity;

  for (let i = 0; i < launches.length; i++) {
    const end = launches.from[i] + launches.duration[i];
    if (!sums.taskPasses[launches.task[i]] || end <= from || end > to) continue;
    const kernel = sums.kernels[tasks.kernel[launches.task[i]]];
    kernel.timed++;
    kernel.gpuNs += launches.duration[i];
  }
  for (let i = 0; i < launchCounts.length && !view.time; i++)
    if (sums.taskPasses[launchCounts.task[i]])
      sums.kernels[tasks.kernel[launchCounts.task[i]]].launches += launchCounts.count[i];
}

function sumUp(view) {
  const search = view.search.toLowerCase(), matches = text => text.toLowerCase().includes(search);
  const kernelMatches = data.kernels.map(kernel => matches(kernel.name));
  const scopePasses = data.scopes.map(scope =>
    passesPlace(view, scope) && passesProcess(view, scope) && passesPhase(view, scope));
  const sums = {
    total: 0,
    kernels: data.kernels.map((_, index) => ({ index, tally: new Tally(), launches: 0, timed: 0, gpuNs: 0 })),
    // These two have only the kernel that is open, if one is.
    nodes: new Float64Array(ROOT + 1),
    isOpen: new Uint8Array(cells.length),
    // Samples that the filter by time, or by process, leaves out because it cannot tell.
    withoutTime: 0,
    withoutProcess: 0,
    // What passes all filters but that by time.
    isFound: searchNodes(matches),
    scopePasses,
    taskPasses: Uint8Array.from(tasks.kernel, (kernel, task) => kernelMatches[kernel] && scopePasses[tasks.scope[task]]),
  };
  sums.hasMatch = sums.isFound.includes(1) || kernelMatches.includes(true);
  sumSamples(view, sums);
  sumLaunches(view, sums);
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

// Those at or below `top` that have samples.
function leavesBelow(sums, top) {
  const isBelow = new Uint8Array(ROOT + 1), isLeaf = node => nodes.line[node] >= 0 || nodes.whyNoLine[node] >= 0;
  const leaves = [];
  isBelow[top] = 1;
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
