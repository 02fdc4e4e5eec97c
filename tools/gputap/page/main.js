// SPDX-License-Identifier: MIT
// Draws the page anew whenever its view changes. Names and source reach the document only as text.

function draw() {
  const focusedId = document.activeElement.id, view = readView(), sums = sumUp(view);
  const top = zoomedNode(view, sums), others = zoomedOthers(view, sums, top);
  const leaves = leavesBelow(sums, others.length ? others : [top]);

  drawFilters(view, sums);
  drawTimeline(view, sums);
  drawKernels(view, sums);
  drawFlame(view, sums, top);
  $("code-section").property("hidden", !leaves.length);
  drawReasons(sums, leaves, others.length ? countOf(others.length, "other") : labelOf(view, top));
  drawSource(view, sums, top, leaves);

  // An element that was drawn anew takes over the focus of the one that it replaces.
  const focused = document.getElementById(focusedId);
  if (focused && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

drawHeader();
setUpFilters();
setUpTimeline();
setUpSource();
for (const event of ["viewchange", "popstate", "resize"]) window.addEventListener(event, draw);
draw();
