// SPDX-License-Identifier: MIT
// Puts the lanes of the timeline together, and lets the user zoom in on a time and choose it.

const LEAST_ZOOM_NS = 1000, LEAST_DRAG_PIXELS = 4, AXIS_PIXELS = 24, PIXELS_PER_TICK = 110;

// Scales the time in sight by `factor`, and moves it by the part `shift` of its length.
function moveZoom({ from, to }, factor, shift) {
  const length = Math.round(Math.min(Math.max((to - from) * factor, LEAST_ZOOM_NS), EXTENT.to - EXTENT.from));
  const wanted = Math.round((from + to - length) / 2 + shift * length);
  const start = Math.min(Math.max(wanted, EXTENT.from), EXTENT.to - length);
  changeView({ zoom: formatRange({ from: start, to: start + length }) }, { replaces: Boolean(shift) });
}

// The chosen time grows to whole steps. The timeline follows it, unless that would hide the detail.
function chooseAndZoom(range) {
  chooseTime(range, range.to - range.from < 2 * data.stepNs ? range : null);
}

function onTimelineKey({ zoom }) {
  const zoomIn = () => moveZoom(zoom, 0.5, 0);
  const action = {
    "+": zoomIn, "=": zoomIn, "-": () => moveZoom(zoom, 2, 0),
    ArrowLeft: () => moveZoom(zoom, 1, -0.25), ArrowRight: () => moveZoom(zoom, 1, 0.25),
    Enter: () => chooseAndZoom(zoom), Escape: () => chooseTime(null),
  }[d3.event.key];
  if (!action || d3.event.altKey || d3.event.ctrlKey || d3.event.metaKey) return;
  d3.event.preventDefault();
  action();
}

function addVeil(lanes, className) {
  return lanes.svg.append("rect").attr("class", className).attr("height", lanes.bottom);
}

function dragToChoose(lanes) {
  const band = addVeil(lanes, "band");
  const ends = () => d3.extent([d3.event.subject.x, d3.event.x], x => Math.min(Math.max(x, lanes.left), lanes.right));
  return d3.drag().container(lanes.svg.node()).clickDistance(LEAST_DRAG_PIXELS)
    .on("drag", () => {
      const [left, right] = ends();
      band.attr("x", left).attr("width", right - left);
    })
    .on("end", () => {
      const [left, right] = ends(), [from, to] = [left, right].map(x => Math.round(lanes.x.invert(x)));
      band.attr("width", 0);
      if (right - left >= LEAST_DRAG_PIXELS) chooseAndZoom({ from, to: Math.max(to, from + LEAST_ZOOM_NS) });
    });
}

function drawAxis(lanes, view) {
  if (view.time)
    for (const [left, right] of [[lanes.left, lanes.x(view.time.from)], [lanes.x(view.time.to), lanes.right]])
      addVeil(lanes, "veil").attr("x", left).attr("width", right - left);
  lanes.svg.attr("height", lanes.bottom + AXIS_PIXELS).append("g").attr("class", "axis")
    .attr("transform", `translate(0,${lanes.bottom})`)
    .call(d3.axisBottom(lanes.x).ticks((lanes.right - lanes.left) / PIXELS_PER_TICK)
      .tickFormat(ns => `${formatSeconds(ns)} s`));
}

function describeResolution(view, columnNs) {
  const { from, to } = view.zoom, isPart = from > EXTENT.from || to < EXTENT.to;
  const advice = data.stepNs === data.binNs ? "" : "; make the page with --time for finer ones";
  const isNarrowed = view.pid !== null || view.phase !== null || view.search;
  return [
    isPart && `In sight: ${formatDuration(to - from)} of ${formatDuration(EXTENT.to - EXTENT.from)}.`,
    columnNs && `A column is ${formatDuration(columnNs)}.`,
    `A time is chosen in steps of ${formatDuration(data.stepNs)}${advice}.`,
    isNarrowed && data.series.length && "Curves are of the whole GPU.",
  ].filter(Boolean).join(" ");
}

function setUpTimeline() {
  $("time-section").property("hidden", !EXTENT);
  $("rows").on("change", function () { changeView({ rows: this.value }); })
    .selectAll("option").data([...HEAT_ROWS]).join("option")
    .attr("value", ([name]) => name).text(([, rows]) => rows.text);
  $("all-time").on("click", () => chooseTime(null));
  setUpCurves();
}

function drawTimeline(view, sums) {
  if (!EXTENT) return;
  const svg = $("time").html(""), lanes = new Lanes(svg, view.zoom);
  const resolution = describeResolution(view, drawHeat(lanes, view, sums));

  drawCurves(lanes, view);
  drawSpans(lanes, view, sums);
  drawAxis(lanes, view);
  $("time-detail").text(resolution);
  svg.call(dragToChoose(lanes)).on("keydown", () => onTimelineKey(view))
    .on("mousemove", () => $("time-detail").text(lanes.readAt(...d3.mouse(svg.node())) || resolution))
    .on("mouseleave", () => $("time-detail").text(resolution));
  $("rows").property("value", heatRowsOf(view));
  $("zoom-in").on("click", () => moveZoom(view.zoom, 0.5, 0));
  $("zoom-out").on("click", () => moveZoom(view.zoom, 2, 0));
}
