// SPDX-License-Identifier: MIT
// What holds for the whole page: the origin of the profile, the command's warnings, and what it lacks.

const FIRST_NOTES = 12;

function describePeriod({ periodCycles, clockHz }) {
  const time = clockHz ? ` (${formatDuration(periodCycles * 1e9 / clockHz)})` : "";
  return `${countOf(periodCycles, "cycle")}${time}`;
}

function listFacts() {
  const gpus = distinct([...data.streams, ...data.series, ...data.scopes]
    .filter(owner => owner.device && (owner.host || !HOSTS.length)).map(placeName));
  const periods = distinct(data.streams.filter(stream => stream.periodCycles).map(describePeriod));
  return [
    [HOSTS.length > 1 ? "Hosts" : "Host", formatList(HOSTS)],
    [gpus.length > 1 ? "GPUs" : "GPU", formatList(gpus)],
    ["Date", data.startMs && d3.utcFormat("%Y-%m-%d %H:%M:%S UTC")(new Date(data.startMs))],
    ["Duration", data.durationNs && formatDuration(data.durationNs)],
    ["Period", formatList(periods)],
    ["Records", formatCount(data.records)],
    ["Recorded by", data.release && `gputap ${data.release}`],
  ];
}

function listLacks() {
  const lacksTimes = !EXTENT || data.scopes.some(scope => !scope.hasTimes);
  return [
    lacksTimes && "times of samples (imported records have none)",
    !data.hasProcesses && "processes (names go by address alone)",
    !data.hasTiming && "times of kernels (record --timing)",
    !data.hasCallers && "callers (record -g)",
    data.lacksDisassembler && "causes of sbid stalls (install iga64)",
  ].filter(Boolean);
}

function describeMaking() {
  const nouns = { host: "hosts", gpu: "GPUs", pid: "processes", phase: "phases" };
  const part = `This page has only a part of the recording. It was made with ${data.madeWith.join(" ")}.`;
  const sum = `It sums over ${data.summed.map(name => nouns[name]).join(" and ")}, so they cannot be chosen here.`;
  return [data.madeWith.length && part, data.summed.length && sum].filter(Boolean).join(" ");
}

function drawNotes() {
  const rest = data.notes.slice(FIRST_NOTES);
  const fill = (list, notes) => list.selectAll("li").data(notes).join("li").text(note => note);
  fill($("notes"), data.notes.slice(0, FIRST_NOTES));
  fill($("more-notes").select("ul"), rest);
  $("more-notes").property("hidden", !rest.length).select("summary").text(countOf(rest.length, "further note"));
}

function drawHeader() {
  const lacks = listLacks(), making = describeMaking();
  if (data.command) document.title = `${data.command} – gputap report`;
  $("command").text(data.command);
  const fact = $("facts").selectAll("div").data(listFacts()).join("div");
  fact.append("dt").text(([name]) => name);
  fact.append("dd").text(([, value]) => value || "unknown");
  $("made-with").property("hidden", !making).text(making);
  $("lacks").property("hidden", !lacks.length).text(`This profile lacks: ${lacks.join("; ")}.`);
  drawNotes();
}
