// Draws the charts that charts.py describes, as SVG.
"use strict";

const COLOURS = {{ colours | tojson }};
const DASHES = ["none", "7 3", "2 3"];
const MARGIN = { axis: 50, right: 14, top: 8, bottom: 36 };
const CROWD = 100; // More dots than this are drawn small, with no outline.
const LOG_FROM_RATIO = {{ log_from_ratio }};

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const themed = (colour) => `light-dark(${colour}, color-mix(in oklab, ${colour}, white 25%))`;
const colourOf = (pen) => themed(COLOURS[pen % COLOURS.length]);

function add(parent, tag, attributes = {}, text = "") {
  const drawn = tag === "svg" || parent instanceof SVGElement;
  const child = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

// Returns a function from values to the pixels `start`..`end`, with round values about `gap` apart as `ticks`.
function scale(values, log, start, end, gap) {
  let [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  log = log && low > 0 && high / low > LOG_FROM_RATIO;
  const warp = log ? Math.log10 : Number;
  const slack = 0.05 * (warp(high) - warp(low)) || 0.1 * Math.abs(high) || 1;
  [low, high] = [warp(low) - slack, warp(high) + slack];
  const rough = (high - low) / Math.max(2, Math.abs(end - start) / gap);
  const ticks = [];
  if (log) {
    for (let power = Math.floor(low); power <= high; power += Math.ceil(rough)) {
      ticks.push(...(rough > 0.5 ? [1] : [1, 2, 5]).map((digit) => digit * 10 ** power));
    }
  } else {
    const decade = 10 ** Math.floor(Math.log10(rough));
    const unit = decade * [1, 2, 5, 10].find((digit) => digit * decade >= rough / 1.3);
    ticks.push(...Array.from({ length: (high - low) / unit + 1 }, (_, n) => (Math.ceil(low / unit) + n) * unit));
  }
  const place = (value) => start + ((warp(value) - low) / (high - low)) * (end - start);
  place.ticks = ticks.filter((tick) => low <= warp(tick) && warp(tick) <= high).map((tick) => +tick.toPrecision(7));
  return place;
}

function unbroken(line) {
  const runs = [[]];
  for (const pair of line) Number.isFinite(pair[1]) ? runs.at(-1).push(pair) : runs.push([]);
  return runs.filter((run) => run.length);
}

// Beyond what charts.py gives, `chart.cursor` marks an x, and `chart.floor` is a y that is always in view.
// A series may be `dashed`.
function drawChart(figure, chart) {
  figure.replaceChildren();
  add(figure, "figcaption", {}, chart.y);
  const svg = add(figure, "svg", { role: "img", "aria-label": `${chart.y} against ${chart.x}` });
  const { width, height } = svg.getBoundingClientRect();
  const second = chart.series.find((series) => series.right);
  const [left, right, top, bottom] = [MARGIN.axis, width - (second ? MARGIN.axis : MARGIN.right), MARGIN.top, height - MARGIN.bottom];
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);

  const xs = chart.series.flatMap(({ line = [], points = [] }) => [...line.map((pair) => pair[0]), ...points.map((point) => point.x)]);
  const x = scale(xs, chart.log === "x", left, right, 70);
  const heights = ({ line = [], points = [], level }) => [chart.floor, level, ...line.map((pair) => pair[1]), ...points.flatMap((point) => [point.y, ...(point.interval ?? [])])];
  const axis = (members) => scale(members.flatMap(heights).filter(Number.isFinite), chart.log === "y", bottom, top, 40);
  const leftY = axis(chart.series.filter((series) => series !== second)), rightY = second && axis([second]);
  const across = (value) => ({ x1: left, x2: right, y1: leftY(value), y2: leftY(value) });
  const upright = (value, y1, y2) => ({ x1: x(value), x2: x(value), y1, y2 });

  for (const tick of leftY.ticks) {
    add(svg, "line", { ...across(tick), stroke: "var(--rule)" });
    add(svg, "text", { x: left - 6, y: leftY(tick) + 4, "text-anchor": "end" }, tick);
  }
  for (const tick of rightY?.ticks ?? []) add(svg, "text", { x: right + 6, y: rightY(tick) + 4, class: "second" }, tick);
  add(svg, "line", { x1: left, x2: right, y1: bottom, y2: bottom, stroke: "var(--faint)" });
  for (const tick of x.ticks) {
    add(svg, "line", { ...upright(tick, bottom, bottom + 4), stroke: "var(--faint)" });
    add(svg, "text", { x: x(tick), y: bottom + 16, "text-anchor": "middle" }, tick);
  }
  add(svg, "text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, chart.x);
  if ("cursor" in chart) add(svg, "line", { ...upright(chart.cursor, top, bottom), stroke: "var(--faint)" });

  const legend = add(figure, "div", { class: "legend" });
  chart.series.forEach((series, place) => {
    const index = series.pen ?? place;
    const stroke = colourOf(index), y = series === second ? rightY : leftY;
    const pen = { stroke, "stroke-dasharray": series.dashed ? "4 3" : DASHES[Math.floor(index / COLOURS.length) % DASHES.length] };
    if ("level" in series) add(add(svg, "line", { ...across(series.level), stroke, "stroke-dasharray": "5 4" }), "title", {}, series.name);
    for (const run of unbroken(series.line ?? [])) {
      if (run.length === 1) add(svg, "circle", { cx: x(run[0][0]), cy: y(run[0][1]), r: 2.5, fill: stroke });
      const path = run.map(([a, b]) => `${x(a).toFixed(1)},${y(b).toFixed(1)}`).join(" ");
      const line = add(svg, "polyline", { points: path, ...pen, fill: "none", "stroke-width": 1.8, "stroke-linejoin": "round" });
      add(line, "title", {}, series.name);
    }
    for (const point of series.points ?? []) {
      if (point.interval) add(svg, "line", { ...upright(point.x, ...point.interval.map(y)), stroke, opacity: 0.6, "stroke-width": 2 });
      const dot = add(svg, "circle", { cx: x(point.x), cy: y(point.y), fill: point.colour ?? stroke, ...(series.points.length > CROWD ? { r: 4 } : { r: 5, stroke: "#8888" }) });
      add(dot, "title", {}, point.tip);
      if (point.label) add(svg, "text", { x: x(point.x) + 8, y: y(point.y) - 6 }, point.label);
    }
    if (chart.series.length > 1) {
      const entry = add(legend, "span");
      add(entry, "span", { class: "swatch", style: series.dashed || "level" in series ? `border: 2px dashed ${stroke}` : `background: ${stroke}` });
      entry.append(series.name);
    }
  });
}

function drawCharts() {
  for (const figure of all("[data-chart]")) drawChart(figure, JSON.parse(figure.dataset.chart));
}

drawCharts();
addEventListener("resize", drawCharts);
addEventListener("toggle", (event) => event.target.querySelector(".chart") && drawCharts(), true);
