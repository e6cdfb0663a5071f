// One memory at a time: its timeline, beside what it held at its peak. The two share their colours.
"use strict";

const WARM = ["--warm-1", "--warm-2", "--warm-3"];
const COOL = ["--cool-1", "--cool-2", "--cool-3", "--cool-4", "--cool-5", "--cool-6"];
const COARSE_SECONDS = 0.02;

/** @type {uPlot | undefined} */
let timeline;

/** @param {View} view @param {(sites: Site[]) => void} showSites */
function drawMemory(view, showSites) {
  const failed = new Set(view.failures.map((failure) => failure.site));
  const used = view.sites.filter((site) => (site.holds && site.total[1] > 0) || failed.has(site.id));
  const gpus = [...new Set(used.map((site) => site.gpu))];
  const first = (used.find((site) => failed.has(site.id)) ?? used[0])?.gpu ?? null;
  const name = (/** @type {number | null} */ gpu) => (gpu === null ? "Pinned and managed" : `GPU ${gpu}`);
  const options = gpus.sort((one, other) => (one ?? Infinity) - (other ?? Infinity));
  const card = make("div", "card memory");
  let [gpu, growingOnly] = [first, false];
  const draw = () => drawOneMemory(card, view, gpu, growingOnly, showSites);
  const chooser = gpus.length > 0 && choice(options.map((one) => [name(one), one]), gpu, (one) => ((gpu = one), draw()));
  // A slow leak is a thin line on top of everything else.
  const scope = choice([["Everything", false], ["Growing only", true]], false, (one) => ((growingOnly = one), draw()));
  scope.hidden = !used.some((site) => site.verdict === "growing");
  const hint = make("span", "quiet", "Drag to zoom, double-click to go back");
  fill(byId("memory"), heading("Memory over time", chooser, scope, hint), card);
  if (chooser) draw();
  else fill(card, make("p", "quiet", "No memory was recorded."));
}

/**
 * @param {HTMLElement} card @param {View} view @param {number | null} gpu @param {boolean} growingOnly
 * @param {(sites: Site[]) => void} showSites
 */
function drawOneMemory(card, view, gpu, growingOnly, showSites) {
  const device = view.devices.find((one) => one.gpu === gpu);
  const here = view.sites.filter((site) => site.gpu === gpu);
  const bands = bandsOf(view, here, device);
  const failures = view.failures.flatMap((failure) => {
    const site = here.find((one) => one.id === failure.site);
    return site ? [{ ...failure, place: group(view, [site]).place.brief }] : [];
  });
  const marks = failures.flatMap(({ first, last }) =>
    [...new Set([first, last])].map((seconds) => ({ seconds, label: "out of memory", colour: "--error" })),
  );
  if (device) marks.push({ seconds: peakMark(view, here, device), label: "peak", colour: "--text" });
  const captions = failures.slice(0, 3).map(({ first, count, bytes: size, place }) => {
    const asked = `${size === null ? "" : ` for ${bytes(size)}`}${count > 1 ? `, ${counted(count, "time")}` : ""}`;
    return make("p", "failure", `Out of memory at ${duration(first)}: ${place} asked${asked}`);
  });
  const isInChart = (/** @type {number[]} */ [seconds]) => seconds >= view.ticks[0] && seconds <= (view.ticks.at(-1) ?? 0);
  const samples = growingOnly ? [] : (device?.samples.filter(isInChart) ?? []);
  const key = samples.length > 0 && make("p", "quiet", make("i", "dot"), "The driver's total, where sampled");
  const host = make("div", "timeline");
  fill(card, make("div", "", host, make("div", "captions", ...captions, key)), peakPanel(bands, device, showSites));
  const drawn = growingOnly ? bandsOf(view, here.filter((site) => site.holds && site.verdict === "growing")) : bands;
  timeline?.destroy();
  timeline = drawTimeline(host, view, drawn.filter((band) => band.history.length), marks, samples);
}

/**
 * The peak's time is from a coarse clock, so where ticks lie that close, the mark goes to the highest.
 * @param {View} view @param {Site[]} sites @param {Device} device
 */
function peakMark(view, sites, { peakSeconds }) {
  const inUse = historyOf(view, sites.filter((site) => site.holds));
  const ticks = view.ticks.map((seconds, tick) => ({ seconds, size: inUse[tick] }));
  const near = ticks.filter(({ seconds }) => seconds >= peakSeconds && seconds < peakSeconds + COARSE_SECONDS);
  return near.sort((one, other) => other.size - one.size)[0]?.seconds ?? peakSeconds;
}

/** From the bottom up: what changes least lies lowest. @param {View} view @param {Site[]} sites @param {Device} [device] */
function bandsOf(view, sites, device) {
  /** @param {string} name @param {string} note @param {string} colour @param {Site[]} parts @returns {Band} */
  const band = (name, note, colour, parts) => {
    const whole = group(view, parts);
    return { name, note, colour, peak: whole.peak[1], history: historyOf(view, parts), group: whole };
  };
  const holding = sites.filter((site) => site.holds && site.total[1] > 0);
  const isContext = (/** @type {Site} */ site) => site.kind === "context" && site.verdict !== "growing";
  const contexts = holding.filter(isContext);
  const sized = byPlace(view, holding.filter((site) => !isContext(site))).map((place) => ({
    place,
    size: Math.max(place.peak[1], ...historyOf(view, place.sites)),
  }));
  const places = sized.sort((one, other) => other.size - one.size).map((one) => one.place);
  const growing = places.filter((place) => place.verdict === "growing").slice(0, WARM.length);
  const level = places.filter((place) => place.verdict !== "growing").slice(0, COOL.length);
  const others = places.filter((place) => !growing.includes(place) && !level.includes(place));
  const note = (/** @type {Group} */ { sites: [{ kind, api, noun }], peak }) => (kind === "call" ? api : counted(peak[0], noun));
  const named = (/** @type {string[]} */ colours) => (/** @type {Group} */ place, /** @type {number} */ index) =>
    band(place.place.brief, note(place), colours[index], place.sites);
  const [steady, freed] = ["steady", "freed"].map((verdict) =>
    level.map(named(COOL)).filter((one) => one.group?.verdict === verdict),
  );
  return [
    ...(contexts.length ? [band("CUDA context", "", "--context", contexts)] : []),
    ...steady,
    ...growing.map(named(WARM)),
    ...freed,
    ...(others.length ? [band(counted(others.length, "other place"), "", "--others", others.flatMap((one) => one.sites))] : []),
    ...restOf(view, sites, device),
  ];
}

/** What no site holds. Only a pool's idle part has a history. @param {View} view @param {Site[]} sites @param {Device} [device] */
function restOf(view, sites, device) {
  const rest = device?.rest ?? [];
  const blocks = historyOf(view, sites.filter((site) => site.kind === "block"));
  const idle = historyOf(view, sites.filter((site) => site.segment)).map((size, tick) => Math.max(0, size - blocks[tick]));
  const pool = rest.find(([name]) => name.startsWith("idle in") && !name.includes("driver"));
  // Blocks that a filter hides would pass for idle.
  const history = idle.some(Boolean) && !rest.some(([name]) => name.startsWith("hidden")) ? idle : [];
  const pooled = { name: pool?.[0] ?? "idle in the pool", note: "", colour: "--idle", peak: pool?.[1] ?? 0, history };
  const unknown = rest.filter((part) => part !== pool).map(([name, peak]) => ({ name, note: "", colour: "--unknown", peak, history: [] }));
  return /** @type {Band[]} */ ([pooled, ...unknown].filter((one) => one.peak > 0 || one.history.length > 0));
}

/** @param {Band[]} bands @param {Device | undefined} device @param {(sites: Site[]) => void} showSites */
function peakPanel(bands, device, showSites) {
  const total = sum(bands, (band) => band.peak);
  const parts = bands.map((band) => {
    const part = swatch(band.colour);
    part.style.flexGrow = String(band.peak / (total || 1));
    return part;
  });
  const isGrowing = (/** @type {Band} */ band) => band.note !== "" && band.group?.verdict === "growing";
  const rank = (/** @type {Band} */ band) => (isGrowing(band) ? 0 : band.note ? 1 : 2);
  const rows = bands.toSorted((one, other) => rank(one) - rank(other) || other.peak - one.peak).map((band) => {
    const note = isGrowing(band) ? make("span", "badge error", "growing") : make("span", "quiet", band.peak ? band.note : "");
    const cells = [swatch(band.colour), make("span", "name", make("bdi", "", band.name)), note, make("b", "", bytes(band.peak))];
    const sites = band.group?.sites;
    const row = sites ? button("entry", () => showSites(sites), ...cells) : make("div", "entry", ...cells);
    return Object.assign(row, { title: (band.note && band.group?.place.source?.trim()) || band.name });
  });
  const when = device ? [device.name, `at ${duration(device.peakSeconds)}`].filter(Boolean).join(", ") : "";
  return make(
    "div",
    "peak",
    make("h3", "", `At the peak: ${bytes(total)}`),
    make("p", "quiet", when),
    make("div", "bar", ...parts),
    ...rows,
  );
}
