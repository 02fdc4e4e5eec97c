// SPDX-License-Identifier: MIT
// The timeline is a stack of lanes, each with a label on its left. This file places them.

const LANE_PIXELS = 20, LABEL_PIXELS = 200, RIGHT_PIXELS = 24, SHADES = 12;

class Lanes {
  constructor(svg, zoom) {
    this.svg = svg;
    this.zoom = zoom;
    this.left = LABEL_PIXELS;
    this.right = Math.max(svg.node().clientWidth - RIGHT_PIXELS, this.left + 1);
    this.x = d3.scaleLinear([zoom.from, zoom.to], [this.left, this.right]).clamp(true);
    this.bottom = 0;
    this.readouts = [];
  }

  // Returns the group to draw in. `readout` words what the lane has at a time, for the pointer.
  add(kind, { label, title = label, height = LANE_PIXELS, readout }) {
    const lane = this.svg.append("g").attr("class", `lane ${kind}`).attr("transform", `translate(0,${this.bottom})`);
    lane.append("title").text(title);
    lane.append("text").attr("class", "label").attr("y", 14).text(fit(label, LABEL_PIXELS));
    lane.append("rect").attr("class", "ground").attr("x", this.left)
      .attr("width", this.right - this.left).attr("height", height - 1);
    this.bottom += height;
    this.readouts.push({ bottom: this.bottom, readout });
    return lane;
  }

  readAt(x, y) {
    const lane = this.readouts.find(({ bottom }) => y < bottom);
    return lane && lane.readout && x >= this.left && x <= this.right ? lane.readout(this.x.invert(x)) : "";
  }

  // Joins the visible bins of `binNs` into columns that are at least `pixels` wide.
  columns(binNs, pixels) {
    const binsEach = Math.ceil(pixels * (this.zoom.to - this.zoom.from) / (this.right - this.left) / binNs);
    const ns = binsEach * binNs, first = Math.floor(this.zoom.from / ns);
    return {
      ns, binsEach, first,
      count: Math.ceil(this.zoom.to / ns) - first,
      start: column => this.x((first + column) * ns),
    };
  }
}

// Fills each column as darkly as its value says, from 0 to 1. One path for each shade keeps it fast.
function drawShades(lane, values, start) {
  const paths = new Array(SHADES).fill("");
  values.forEach((value, column) => {
    if (!value) return;
    const shade = Math.ceil(Math.min(value, 1) * SHADES) - 1;
    paths[shade] += `M${start(column)},0H${start(column + 1)}v${LANE_PIXELS - 1}H${start(column)}z`;
  });
  paths.forEach((path, shade) => {
    if (path) lane.append("path").attr("class", "shade").attr("d", path)
      .attr("opacity", 0.15 + 0.85 * shade / (SHADES - 1));
  });
}
