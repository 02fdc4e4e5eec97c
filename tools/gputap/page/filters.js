// SPDX-License-Identifier: MIT
// The controls that narrow the whole page, and the line that says what passes them.

// For each filter that is a list: a map from its values in the URL to their texts.
function listChoices() {
  const places = [...data.scopes, ...data.series], processes = new Map();
  const plain = values => new Map(distinct(values).filter(Boolean).sort().map(value => [value, value]));
  const phases = distinct(data.scopes.flatMap(scope => scope.phases));

  // As for --pid, a number stands for its processes on all hosts.
  for (const scope of data.scopes.filter(scope => scope.pid))
    processes.set(scope.pid, (processes.get(scope.pid) || new Set()).add(processName(scope)));
  return {
    host: plain(places.map(place => place.host)),
    gpu: plain(places.map(place => place.device)),
    pid: new Map([...processes].sort((a, b) => a[0] - b[0])
      .map(([pid, names]) => [String(pid), formatList([...names], 2)])),
    phase: new Map(phases.map(phase => [phase, phase || "(outside any phase)"])),
  };
}
const CHOICES = listChoices();

function canChoose(name) {
  const choices = CHOICES[name];
  if (data.summed.includes(name)) return false;
  // A single choice still narrows the page if some samples are of none.
  if (choices.size === 1 && name === "pid") return data.scopes.some(scope => !scope.pid);
  return choices.size > 1;
}

function setUpList(name) {
  const select = $(name).on("change", function () {
    changeView({ [name]: d3.select(this.selectedOptions[0]).datum()[0] });
  });
  select.selectAll("option").data([[null, "all"], ...CHOICES[name]]).join("option").text(([, text]) => text);
}

// A link can name what this page does not have. That is shown too, as it explains why nothing passes.
function drawList(name, value) {
  const select = $(name), isForeign = value !== null && !CHOICES[name].has(value);
  select.selectAll(".foreign").data(isForeign ? [[value]] : []).join("option").attr("class", "foreign")
    .text(`${value} (not in this profile)`);
  select.property("selectedIndex", select.selectAll("option").data().findIndex(([each]) => each === value));
  select.node().parentNode.hidden = value === null && !canChoose(name);
}

// An empty field is no limit. If the two cross, the one that was not edited gives way.
function onTimeChange() {
  const read = (id, absent) => {
    const seconds = $(id).property("valueAsNumber");
    return Number.isNaN(seconds) ? absent : Math.max(Math.round(seconds * 1e9), 0);
  };
  const range = { from: read("from", 0), to: read("to", Infinity) || Infinity };
  if (range.from >= range.to) Object.assign(range, this.id === "from" ? { to: Infinity } : { from: 0 });
  chooseTime(range);
}

function setUpFilters() {
  let isTyping = false;

  Object.keys(CHOICES).forEach(setUpList);
  $("filters").on("submit", () => d3.event.preventDefault());
  // The letters of one search make one entry in the history.
  $("search").on("input", function () {
    changeView({ search: this.value || null }, { replaces: isTyping });
    isTyping = true;
  }).on("change blur", () => { isTyping = false; });
  window.addEventListener("popstate", () => { isTyping = false; });
  $("reset").on("click", resetView);
  $("times").property("hidden", !EXTENT);
  if (!EXTENT) return;
  $("from").attr("placeholder", formatSeconds(EXTENT.from));
  $("to").attr("placeholder", formatSeconds(EXTENT.to));
  d3.selectAll("#from, #to").attr("step", formatSeconds(data.stepNs)).on("change", onTimeChange);
}

function explainSums(view, sums) {
  const inDoubt = d3.sum(sums.kernels, ({ index, tally }) => data.kernels[index].inDoubt ? tally.total : 0);
  if (view.search && !sums.hasMatch) return [`No caller, kernel, function or line has “${view.search}” in its name.`];
  return [
    !sums.total && (ALL_SAMPLES ? "No samples pass all of these filters." : "This profile has no stall samples."),
    inDoubt && `In doubt: ${formatShare(inDoubt, sums.total)}, marked [contended] or [other].`,
    sums.withoutProcess && `Left out: ${countOf(sums.withoutProcess, "sample")} of no single process.`,
    sums.withoutTime && `Left out: ${countOf(sums.withoutTime, "imported sample")} with no time.`,
    sums.hasCountsWithoutTime && "Left out: the counts and shapes of launches, which have no times.",
  ].filter(Boolean);
}

function drawFilters(view, sums) {
  const { from, to } = view.time || { from: 0, to: Infinity };
  const part = hasFilter(view) ? `, ${formatShare(sums.total, ALL_SAMPLES)} of ${formatCount(ALL_SAMPLES)}` : "";

  for (const name of Object.keys(CHOICES)) drawList(name, view[name]);
  if ($("search").property("value") !== view.search) $("search").property("value", view.search);
  $("from").property("value", from ? formatSeconds(from) : "");
  $("to").property("value", to === Infinity ? "" : formatSeconds(to));
  $("summary").text(`${countOf(sums.total, "sample")}${part}.`);
  $("left-out").text(explainSums(view, sums).join(" "));
}
