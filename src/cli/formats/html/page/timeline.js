// Memory over time: the bands stacked, with the driver's total, the peak and the failures drawn over them.
"use strict";

const CHART_HEIGHT = 320;
/** With fewer, each tick is one allocation, and steps are the exact picture. */
const FEW_TICKS = 33;
const BYTE_STEPS = Array.from({ length: 60 }, (_, power) => 2 ** power);

/** @typedef {{seconds: number, label: string, colour: string}} Mark */

/** @param {string} colour A variable of the style sheet; a canvas needs its value. */
function paint(colour) {
  return getComputedStyle(document.body).getPropertyValue(colour);
}

/**
 * @param {HTMLElement} host @param {View} view @param {Band[]} bands From the bottom up.
 * @param {Mark[]} marks @param {Device["samples"]} samples
 */
function drawTimeline(host, view, bands, marks, samples) {
  // The last tick's level is drawn a little past the last mark, which would otherwise lie on the edge.
  const end = Math.max(view.ticks.at(-1) ?? 0, ...marks.map((mark) => mark.seconds));
  const times = [...view.ticks, end + ((end - (view.ticks[0] ?? 0)) / 40 || 0.001)];
  const sizes = bands.map(({ history }) => [...history, history.at(-1) ?? 0]);
  let below = times.map(() => 0);
  const stacked = sizes.map((own) => (below = own.map((size, index) => size + below[index])));
  const highest = Math.max(...below, ...samples.map(([, size]) => size));
  const axis = { stroke: paint("--quiet"), grid: { stroke: paint("--line"), width: 1 }, ticks: { show: false } };
  const paths = view.ticks.length < FEW_TICKS ? uPlot.paths.stepped?.({ align: -1 }) : uPlot.paths.linear?.();
  const layer = (/** @type {Band} */ band) => ({ fill: paint(band.colour), width: 0, paths, points: { show: false } });

  /** @param {uPlot} chart */
  function explain({ cursor: { idx, left = 0, top = 0 }, over }) {
    if (idx === null || idx === undefined) return hideTip();
    const row = (/** @type {Child} */ key, /** @type {string} */ name, /** @type {number} */ size) =>
      make("div", "entry", key, make("span", "name", make("bdi", "", name)), make("b", "", bytes(size)));
    const rows = bands.map((band, index) => sizes[index][idx] > 0 && row(swatch(band.colour), band.name, sizes[index][idx]));
    const box = over.getBoundingClientRect();
    const title = row(null, `At ${duration(times[idx])}`, below[idx]);
    showTip(box.left + left, box.top + top, title, ...rows.reverse());
  }

  /** @type {uPlot.Options} */
  const options = {
    width: host.clientWidth,
    height: CHART_HEIGHT,
    padding: [22, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false } },
    scales: { x: { time: false }, y: { range: [0, 1.05 * highest || 1] } },
    axes: [
      { ...axis, size: 32, space: 80, grid: { show: false }, values: (_, values) => values.map(duration) },
      { ...axis, size: 84, incrs: BYTE_STEPS, values: (_, values) => values.map(bytes) },
    ],
    // Each layer reaches down to zero, so the lower ones are painted last.
    series: [{}, ...bands.map(layer).reverse()],
    hooks: { setCursor: [explain], draw: [(chart) => drawSamples(chart, samples), (chart) => drawMarks(chart, marks)] },
  };
  return new uPlot(options, [times, ...stacked.reverse()], host);
}

/** Dots, since the total may have been anything between two of them. @param {uPlot} chart @param {Device["samples"]} samples */
function drawSamples(chart, samples) {
  const { ctx, bbox } = chart;
  ctx.save();
  ctx.fillStyle = paint("--text");
  for (const [seconds, size] of samples) {
    const x = chart.valToPos(seconds, "x", true);
    ctx.beginPath();
    ctx.arc(x, chart.valToPos(size, "y", true), 2.5 * devicePixelRatio, 0, 2 * Math.PI);
    if (x >= bbox.left && x <= bbox.left + bbox.width) ctx.fill();
  }
  ctx.restore();
}

/** The first marks get their labels first. @param {uPlot} chart @param {Mark[]} marks */
function drawMarks(chart, marks) {
  const { ctx, bbox } = chart;
  const scale = devicePixelRatio;
  /** @type {[number, number][]} */
  const taken = [];
  ctx.save();
  Object.assign(ctx, { font: `600 ${12 * scale}px system-ui, sans-serif`, textAlign: "left", textBaseline: "bottom" });
  for (const { seconds, label, colour } of marks) {
    const x = Math.round(chart.valToPos(seconds, "x", true));
    if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) continue;
    const width = ctx.measureText(label).width + 8 * scale;
    const isFree = (/** @type {number} */ left) =>
      left >= 0 && left + width <= ctx.canvas.width && taken.every(([from, to]) => left + width <= from || left >= to);
    const left = [x - width / 2, x - width, x, ...taken.map(([from]) => from - width)].find(isFree);
    ctx.fillStyle = paint(colour);
    ctx.fillRect(x - scale / 2, bbox.top - 3 * scale, (colour === "--error" ? 2 : 1) * scale, bbox.height + 3 * scale);
    if (left === undefined) continue;
    ctx.fillText(label, left + 4 * scale, bbox.top - 5 * scale);
    taken.push([left, left + width]);
  }
  ctx.restore();
}
