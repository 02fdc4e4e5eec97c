// SPDX-License-Identifier: MIT
// The lanes of things that have a start and an end: launches, phases, idle times, gaps and loss.

const MOST_LANES_OF_KIND = 4, LEAST_SPAN_PIXELS = 4;

// One lane. A span that reaches far enough past the last box gets its own. The rest shade the pixels, by
// how much they cover.
class SpanLane {
  constructor(lanes, label) {
    this.lanes = lanes;
    this.label = label;
    this.pixelsPerNs = (lanes.right - lanes.left) / (lanes.zoom.to - lanes.zoom.from);
    this.cover = new Float64Array(Math.ceil(lanes.right - lanes.left));
    this.boxes = [];
    this.boxesEnd = 0;
    this.count = 0;
  }

  // `item` is for the `describe` of draw(). Spans should come by rising start.
  add(from, to, item) {
    const zoom = this.lanes.zoom;
    if (to < zoom.from || from > zoom.to) return;
    const left = (Math.max(from, zoom.from) - zoom.from) * this.pixelsPerNs;
    const right = (Math.min(to, zoom.to) - zoom.from) * this.pixelsPerNs;
    this.count++;
    if (right - Math.max(left, this.boxesEnd) >= LEAST_SPAN_PIXELS) {
      this.boxes.push({ left, right, item });
      this.boxesEnd = right;
      return;
    }
    const end = Math.min(right, this.cover.length);
    const first = Math.min(Math.floor(left), this.cover.length - 1);
    for (let pixel = first; pixel === first || pixel < end; pixel++)
      this.cover[pixel] += Math.max(Math.min(end, pixel + 1) - Math.max(left, pixel), Number.MIN_VALUE);
  }

  // `describe` gives the title of an item's box, and what else it has: a label, a colour and a click.
  draw(kind, noun, describe) {
    if (!this.count) return;
    const { lanes, label } = this, title = `${label}: ${countOf(this.count, ...noun)} in sight`;
    const lane = lanes.add(kind, { label, title, readout: () => title });
    const boxes = this.boxes.map(box => ({ ...box, ...describe(box.item, box.right - box.left) }));

    // A loss must catch the eye however short it is.
    drawShades(lane, kind === "loss" ? this.cover.map(Math.sign) : this.cover, pixel => lanes.left + pixel);
    const box = lane.selectAll(".box").data(boxes).join("g").attr("class", "box")
      .classed("choice", box => box.onClick).on("click", box => box.onClick && box.onClick());
    box.append("title").text(box => box.title);
    box.append("rect").attr("x", box => lanes.left + box.left).attr("width", box => box.right - box.left)
      .attr("height", LANE_PIXELS - 1).style("fill", box => box.color);
    box.filter(box => box.label).append("text").attr("x", box => lanes.left + box.left + 3).attr("y", 14)
      .text(box => box.label);
  }
}

// Returns a lane for each of `names`. Equal names share one, and so do those beyond the first few.
function lanesByName(lanes, names, restLabel) {
  const all = distinct(names.filter(Boolean));
  const own = all.length > MOST_LANES_OF_KIND ? all.slice(0, MOST_LANES_OF_KIND - 1) : all;
  const byName = new Map(own.map(name => [name, new SpanLane(lanes, name)]));
  const rest = new SpanLane(lanes, restLabel(all.length - own.length));
  return { all: [...byName.values(), rest], each: names.map(name => name && (byName.get(name) || rest)) };
}

function describeTimes(from, to) {
  return `${formatDuration(to - from)} from ${formatSeconds(from)} s`;
}

// A lane for each queue, named by the process. Its GPU is named only if that tells two apart.
function nameQueues(sums) {
  const hasPlaces = distinct(data.scopes.map(placeName)).length > 1;
  return Array.from(tasks.queue, (queue, task) => {
    const scope = data.scopes[tasks.scope[task]];
    if (!queue || !sums.taskPasses[task]) return null;
    const name = hasPlaces ? `q${queue} ${placeName(scope)}` : `queue ${queue}`;
    return scope.pid ? `PID ${scope.pid} ${name}` : name;
  });
}

function drawLaunches(lanes, sums) {
  const { all, each } = lanesByName(lanes, nameQueues(sums), count => `${count} other queues`);

  for (let i = 0; i < launches.length; i++) {
    const lane = each[launches.task[i]];
    if (lane) lane.add(launches.from[i], launches.from[i] + launches.duration[i], i);
  }
  for (const lane of all)
    lane.draw("launches", ["launch", "launches"], (i, pixels) => {
      const index = tasks.kernel[launches.task[i]], kernel = data.kernels[index];
      return {
        title: `${kernel.name}: ${describeTimes(launches.from[i], launches.from[i] + launches.duration[i])}`,
        label: fitKernel(kernel, pixels),
        color: d3.schemePastel1[index % d3.schemePastel1.length],
      };
    });
}

function drawPhases(lanes, view) {
  const spans = data.phases.filter(span =>
    passesProcess(view, span) && (view.host === null || span.host === view.host));
  const names = spans.map(span => span.process ? `Phases of ${processName(span)}` : "Phases");
  const { all, each } = lanesByName(lanes, names, count => `Phases of ${count} others`);

  spans.forEach((span, i) => each[i].add(span.from, span.to, span));
  for (const lane of all)
    lane.draw("phases", ["phase"], (span, pixels) => ({
      title: `${span.text}: ${describeTimes(span.from, span.to)}`,
      label: fit(span.text, pixels),
      onClick: canChoose("phase") && (() => changeView({ phase: span.text })),
    }));
}

// One that stands for more than can be shown has no place, and may be of any.
function drawAnnotations(lanes, view, kind, label, spans) {
  const lane = new SpanLane(lanes, label);
  for (const span of spans) if (!span.host || passesPlace(view, span)) lane.add(span.from, span.to, span);
  lane.draw(kind, ["time"], span => ({
    title: `${span.host ? `${placeName(span)}: ` : ""}${span.text} (${describeTimes(span.from, span.to)})`,
  }));
}

function drawSpans(lanes, view, sums) {
  drawLaunches(lanes, sums);
  drawPhases(lanes, view);
  drawAnnotations(lanes, view, "idle", "Idle", data.idle);
  drawAnnotations(lanes, view, "gap", "Not sampled", data.gaps);
  drawAnnotations(lanes, view, "loss", "Loss", data.losses);
}

for (const spans of [data.phases, data.idle, data.gaps, data.losses]) spans.sort((a, b) => a.from - b.from);
