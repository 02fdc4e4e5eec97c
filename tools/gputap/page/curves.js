// SPDX-License-Identifier: MIT
// The curves of OA metrics and counters, and the controls that add and remove them.

const CURVE_PIXELS = 50, CAPTION_PIXELS = 18, MOST_DEFAULT_CURVES = 4;

const curveName = series => `${series.name} on ${series.place}`;

// Unless the view names its curves: the first two metrics in each place, with shares and clocks first.
function curvesOf(view) {
  if (view.curves) return view.curves;
  const indexes = d3.range(data.series.length).filter(index => passesPlace(view, data.series[index]));
  const telling = indexes.filter(index => /^(%|percent|m?hz)$/i.test(data.series[index].unit));
  const names = distinct([...telling, ...indexes].map(index => data.series[index].name)).slice(0, 2);
  return names.flatMap(name => indexes.filter(index => data.series[index].name === name))
    .slice(0, MOST_DEFAULT_CURVES);
}

// The values in each column, without those of bins that were not measured.
function valuesByColumn(series, columns) {
  return d3.range(columns.first, columns.first + columns.count).map(column =>
    series.values.slice(column * columns.binsEach, (column + 1) * columns.binsEach).filter(value => value !== null));
}

// A reading counts in the bin in which it ends, so one that comes a little late leaves a bin empty.
// Only a longer lack of values, or an idle GPU, breaks the curve.
function joinsEarlier(series, byColumn, columns, column) {
  const hasValues = back => column >= back && byColumn[column - back].length;
  const ns = (columns.first + column - 0.5) * columns.ns;
  const isIdle = span => span.host === series.host && span.device === series.device && span.from < ns && ns < span.to;
  return hasValues(1) || (hasValues(2) && !data.idle.some(isIdle));
}

// A column of several bins runs from their least value to their greatest, so that no peak is lost.
function tracePath(series, byColumn, columns, y) {
  return byColumn.map((values, column) => {
    if (!values.length) return "";
    const joins = joinsEarlier(series, byColumn, columns, column), [least, most] = d3.extent(values);
    return `${joins ? "L" : "M"}${columns.start(column)},${y(least)}V${y(most)}H${columns.start(column + 1)}`;
  }).join("");
}

function drawCurve(lanes, series) {
  const columns = lanes.columns(data.binNs, 1), byColumn = valuesByColumn(series, columns);
  const most = d3.max(byColumn, values => d3.max(values));
  const y = d3.scaleLinear([0, most || 1], [CURVE_PIXELS - 3, CAPTION_PIXELS]);
  const absence = series.state === "measured" ? "not measured" : series.state;
  const format = value => typeof value === "number" ? formatMetric(value, series.unit) : absence;
  const readout = ns => `${curveName(series)}: ${format(series.values[Math.floor(ns / data.binNs)])}`;
  const lane = lanes.add("curve", { label: series.name, title: curveName(series), height: CURVE_PIXELS, readout });

  lane.append("text").attr("class", "caption").attr("x", lanes.left + 3).attr("y", 13)
    .text(`${series.place}: ${most === undefined ? absence : `up to ${format(most)}`}`);
  lane.append("path").attr("class", "trace").attr("d", tracePath(series, byColumn, columns, y));
}

function setUpCurves() {
  $("curve-bar").property("hidden", !data.series.length);
  $("series").selectAll("option").data(data.series).join("option").text(curveName);
}

// A curve of a GPU that the filters leave out would not appear, so it cannot be chosen.
function drawSeriesList(view) {
  const list = $("series").node(), passes = data.series.map(series => passesPlace(view, series));
  $("series").selectAll("option").property("disabled", (_, index) => !passes[index]);
  if (!passes[list.selectedIndex]) list.selectedIndex = passes.indexOf(true);
  $("add-curve").property("disabled", list.selectedIndex < 0);
}

function drawCurves(lanes, view) {
  const curves = curvesOf(view), shown = curves.filter(index => passesPlace(view, data.series[index]));

  for (const index of shown) drawCurve(lanes, data.series[index]);
  drawSeriesList(view);
  $("add-curve").on("click", () =>
    changeView({ curves: distinct([...curves, $("series").property("selectedIndex")]).join() }));
  $("curves").selectAll("button").data(shown).join("button")
    .text(index => `× ${curveName(data.series[index])}`)
    .attr("aria-label", index => `Remove ${curveName(data.series[index])}`)
    .on("click", index => {
      $("add-curve").node().focus();
      changeView({ curves: curves.filter(other => other !== index).join() });
    });
}
