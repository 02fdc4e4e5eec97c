// SPDX-License-Identifier: MIT
// The stall reasons and causes of the zoomed frame, each with what usually helps.

// In the order of data.reasons.
const REASON_COLORS = ["#7bc67e", "#d4b5e6", "#bab0ac", "#f6d365", "#8ecae6",
                       "#f4a261", "#a5b4fc", "#f28b82", "#76d0c4", "#e6c79c"];
const CAUSE_COLOR = "#f8c4bf";

// The indexes of the counts that are not 0, the largest first.
function byFallingCount(counts) {
  return d3.range(counts.length).filter(index => counts[index]).sort((a, b) => counts[b] - counts[a]);
}

// The reasons of `tally`, with the known causes below `sbid`. Advice comes only from the tally `sure`.
function listReasons(tally, sure) {
  const entry = ({ name, advice }, total, isSure, color) =>
    ({ name, total, color, advice: isSure ? advice : "may be another program's", isSure, causes: [] });
  return byFallingCount(tally.reasons).map(index => {
    const reason = entry(data.reasons[index], tally.reasons[index], sure.reasons[index], REASON_COLORS[index]);
    if (index !== SBID) return reason;
    reason.causes = byFallingCount(tally.causes).filter(Boolean).map(cause =>
      entry(data.causes[cause], tally.causes[cause], sure.causes[cause], CAUSE_COLOR));
    if (reason.isSure && !sure.causes[0]) reason.advice = "waits for a slow instruction";
    return reason;
  });
}

function drawReasons(sums, leaves, frameName) {
  const tally = tallyOf(sums, leaves), sureLeaves = leaves.filter(leaf => !isInDoubt(leaf));
  const reasons = listReasons(tally, sureLeaves.length < leaves.length ? tallyOf(sums, sureLeaves) : tally);
  const rows = reasons.flatMap(reason => [reason, ...reason.causes.map(cause => ({ ...cause, isCause: true }))]);
  const row = $("reasons").html("").selectAll("tr").data(rows).join("tr").classed("cause", entry => entry.isCause);

  $("reasons-of").text(`of ${frameName}`);
  row.append("td").attr("class", "share").text(entry => formatShare(entry.total, tally.total))
    .attr("title", entry => countOf(entry.total, "sample"));
  const name = row.append("td").attr("class", "name");
  name.append("span").attr("class", "swatch").style("background", entry => entry.color);
  name.append("span").text(entry => entry.name);
  row.append("td").text(entry => entry.advice);
}
