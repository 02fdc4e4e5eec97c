// SPDX-License-Identifier: MIT
// The source of one kernel in one file. A line has what its row has in `report --by line`.

// Only the rows near those in sight are in the document, so that a long file stays fast.
const LINE_PIXELS = 20, SPARE_ROWS = 100, MIX_PIXELS = 80;
// A list of many thousands would take longer to fill than all the rest of the page.
const MOST_LISTINGS = 300;

// One listing for each kernel and file, the hottest first. `lines` leads from a number to its leaves.
function listListings(sums, leaves) {
  const listings = new Map();
  for (const leaf of leaves) {
    if (nodes.file[leaf] < 0) continue;
    const kernel = nodes.kernel[leaf], file = nodes.file[leaf], number = nodes.line[leaf];
    const key = kernel * data.files.length + file;
    if (!listings.has(key))
      listings.set(key, { key, kernel: data.kernels[kernel], file: data.files[file], total: 0, lines: new Map() });
    const listing = listings.get(key);
    if (!listing.lines.has(number)) listing.lines.set(number, { number, total: 0, leaves: [] });
    const line = listing.lines.get(number);
    line.leaves.push(leaf);
    line.total += sums.nodes[leaf];
    listing.total += sums.nodes[leaf];
    if (!listing.hottest || line.total > listing.hottest.total) listing.hottest = line;
  }
  return [...listings.values()].sort((a, b) => b.total - a.total);
}

// That of the view, or else the one with the hottest line that is not in doubt.
function chooseListing(view, listings) {
  const hottest = () => [...listings].sort((a, b) =>
    a.kernel.inDoubt - b.kernel.inDoubt || b.hottest.total - a.hottest.total)[0];
  return listings.find(listing => String(listing.key) === view.source) || hottest();
}

// Every line with samples, and those around it that the page has.
function listLineNumbers({ lines, file }) {
  const numbers = new Set(lines.keys());
  for (const number of lines.keys())
    for (let near = number - data.contextLines; near <= number + data.contextLines; near++)
      if (near in file.lines) numbers.add(near);
  return Float64Array.from(numbers).sort();
}

function drawLines(sums, listing, numbers, first, end) {
  const lineAt = i => listing.lines.get(numbers[i]);
  const row = $("source").html("")
    .style("margin", `${first * LINE_PIXELS}px 0 ${(numbers.length - end) * LINE_PIXELS}px`)
    .selectAll("tr").data(d3.range(first, end)).join("tr")
    .classed("apart", i => i && numbers[i - 1] !== numbers[i] - 1)
    .classed("hottest", i => lineAt(i) === listing.hottest);
  const mixOf = line => listReasons(tallyOf(sums, line.leaves), new Tally());
  const describe = ({ name, total }) => `${name}: ${formatCount(total)}`;

  row.append("td").attr("class", "share").text(i => lineAt(i) ? formatShare(lineAt(i).total, sums.total) : "")
    .attr("title", i => lineAt(i) && countOf(lineAt(i).total, "sample"));
  row.append("td").attr("class", "mix").selectAll("span").data(i => lineAt(i) ? mixOf(lineAt(i)) : []).join("span")
    .style("width", reason => `${MIX_PIXELS * reason.total / listing.hottest.total}px`)
    .style("background", reason => reason.color)
    .attr("title", reason => [reason, ...reason.causes].map(describe).join("\n"));
  row.append("td").attr("class", "number").text(i => numbers[i]);
  row.append("td").attr("class", "code").text(i => listing.file.lines[numbers[i]]);
}

// Opens at the hottest line, but keeps the user's place as long as that line stays the same.
function drawListing(sums, listing) {
  const box = $("listing"), element = box.node(), numbers = listLineNumbers(listing);
  const place = `${listing.key}:${listing.hottest.number}:${numbers.length}`;
  const rowAt = () => Math.floor(element.scrollTop / LINE_PIXELS);
  const hottestRow = numbers.indexOf(listing.hottest.number), isNew = box.attr("data-place") !== place;
  let middle;
  const drawAround = row => {
    middle = row;
    drawLines(sums, listing, numbers, Math.max(row - SPARE_ROWS, 0), Math.min(row + SPARE_ROWS, numbers.length));
  };
  const top = element.scrollTop;

  drawAround(isNew ? hottestRow : rowAt());
  element.scrollTop = isNew ? (hottestRow + 0.5) * LINE_PIXELS - element.clientHeight / 2 : top;
  box.attr("data-place", place).on("scroll", () => {
    if (Math.abs(rowAt() - middle) > SPARE_ROWS / 2) drawAround(rowAt());
  });
}

function explainLacks(sums, leaves) {
  const byCause = d3.nest().key(leaf => nodes.whyNoLine[leaf]).rollup(some => d3.sum(some, leaf => sums.nodes[leaf]))
    .entries(leaves.filter(leaf => nodes.whyNoLine[leaf] >= 0));
  return byCause.map(({ key, value }) => `${formatShare(value, sums.total)} of the samples are ${data.texts[key]}.`);
}

function setUpSource() {
  const isIncluded = file => Object.keys(file.lines).length, included = data.files.filter(isIncluded);
  $("files").property("hidden", !data.files.length).select("summary")
    .text(`This page holds lines of ${included.length} of ${countOf(data.files.length, "source file")}`);
  $("files").select("ul").selectAll("li").data(data.files).join("li")
    .text(file => isIncluded(file) ? `${file.path} is included` : file.problem || `${file.path} is empty`);
}

function drawSource(view, sums, top, leaves) {
  const all = listListings(sums, leaves), listing = chooseListing(view, all);
  const listings = all.filter((each, i) => i < MOST_LISTINGS || each === listing);
  const isWholeKernel = nodes.isKernel[top] && nodes.parent[top] === ROOT;
  const isPart = (top !== ROOT && !isWholeKernel) || zoomedOthers(view, sums, top).length;
  const notes = explainLacks(sums, leaves);

  if (listing)
    notes.unshift(`${countOf(listing.lines.size, "line")} with samples${isPart ? " in the zoomed frame" : ""}.`);
  if (listings.length < all.length)
    notes.push(`The list has the hottest of ${countOf(all.length, "listing")}; open a kernel for its own.`);
  $("source-note").text(notes.join(" "));
  $("problem").text(listing && listing.file.problem);
  $("file").property("hidden", !listing)
    .on("change", function () { changeView({ source: listings[this.selectedIndex].key }); })
    .selectAll("option").data(listings).join("option")
    .text(each => `${formatShare(each.total, sums.total)} ${each.kernel.labels[1]} in ${each.file.path}`);
  $("file").property("selectedIndex", listings.indexOf(listing));
  $("listing").property("hidden", !listing);
  if (listing) drawListing(sums, listing);
  else $("listing").attr("data-place", null).select("table").html("");
}
