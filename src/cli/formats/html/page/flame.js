// The flame graph: callers above what they called, each as wide as its bytes.
"use strict";

/** @typedef {"peak" | "growing" | "live" | "total"} Figure */
/** @typedef {"own" | "packages" | "all"} Depth */

/** These outlast a change of process. @type {{figure: Figure, depth: Depth, words: string}} */
const flameChoices = { figure: "peak", depth: "packages", words: "" };

/** @param {View} view */
function drawFlame(view) {
  const host = make("div", "graph");
  const found = make("span", "quiet found");
  /** @type {FlameChart | undefined} */
  let chart;
  const search = () => chart?.search((flameChoices.words = box.value.trim().toLowerCase()));
  const box = Object.assign(searchBox("Search frames", search), { value: flameChoices.words });

  function draw() {
    const root = flameTree(view, flameChoices.figure, flameChoices.depth);
    fill(found);
    fill(host, root.value === 0 && make("p", "quiet", "No bytes by this measure."));
    chart = root.value ? flameChart(root, host.clientWidth) : undefined;
    chart?.setSearchHandler(() => {
      const size = matchedBytes(root, flameChoices.words);
      fill(found, flameChoices.words && `${bytes(size)} (${share(size, root.value)}) matches`);
    });
    chart?.(d3.select(host).datum(root));
    if (box.value) search();
  }

  /** @type {[string, Figure][]} */
  const figures = [["At the peak", "peak"], ["Growing", "growing"], ["Live", "live"], ["Ever made", "total"]];
  /** @type {[string, Depth][]} */
  const depths = [["Your code", "own"], ["With packages", "packages"], ["All frames", "all"]];
  const keys = [["--flame-growing", "mostly growing"], ["--flame-own", "your code"], ["--flame-library", "libraries"]];
  const captions = make("div", "captions", ...keys.map(([colour, name]) => make("p", "quiet", swatch(colour), name)));
  captions.append(make("p", "quiet", "Click a frame to zoom"), button("link", () => chart?.resetZoom(), "Reset zoom"));
  fill(
    byId("flame"),
    heading(
      "Flame graph",
      choice(figures, flameChoices.figure, (figure) => ((flameChoices.figure = figure), draw())),
      choice(depths, flameChoices.depth, (depth) => ((flameChoices.depth = depth), draw())),
      found,
      box,
    ),
    make("div", "card padded", host, captions),
  );
  draw();
}

/** @param {View} view @param {Figure} figure @param {Depth} depth */
function flameTree(view, figure, depth) {
  /** @param {string} name @param {Frame | null} frame @returns {Flame} */
  const node = (name, frame) => ({ name, frame, value: 0, growing: 0, children: [] });
  const root = node("all", null);
  /** @type {Map<Flame, Map<number | string, Flame>>} */
  const callees = new Map();
  const grown = (/** @type {Site} */ site) =>
    site.verdict === "growing" ? Math.max(site.live[1], ...site.history.map(([, size]) => size)) : 0;
  const weight = figure === "growing" ? grown : (/** @type {Site} */ site) => site[figure][1];
  for (const site of view.sites.filter((one) => one.holds && weight(one) > 0)) {
    const size = weight(site);
    const isShown = (/** @type {number} */ index) => {
      const { own, native } = view.frames[index];
      return depth === "all" || own || index === site.place || (depth === "packages" && !native);
    };
    let at = root;
    const path = [root];
    for (const step of [...stackOf(view, site).filter(isShown).reverse(), `${site.noun} (${site.api})`]) {
      const known = callees.get(at) ?? new Map();
      callees.set(at, known);
      if (!known.has(step)) {
        known.set(step, typeof step === "string" ? node(step, null) : node(view.frames[step].label, view.frames[step]));
        at.children.push(known.get(step));
      }
      path.push((at = known.get(step)));
    }
    for (const one of path) {
      one.value += size;
      if (site.verdict === "growing") one.growing += size;
    }
  }
  return root;
}

/** @param {Flame} flame @param {string} words In lower case. */
function flameMatches({ name, frame }, words) {
  return words !== "" && `${frame?.name ?? name}\n${frame?.source ?? ""}`.toLowerCase().includes(words);
}

/** Counts each byte once, whatever the zoom. @param {Flame} flame @param {string} words @returns {number} */
function matchedBytes(flame, words) {
  return flameMatches(flame, words) ? flame.value : sum(flame.children, (child) => matchedBytes(child, words));
}

/** @param {Flame} root @param {number} width */
function flameChart(root, width) {
  /** @param {MouseEvent} event @param {FlameNode} node */
  function show(event, { data: { name, frame, value, growing } }) {
    const size = `${bytes(value)} (${share(value, root.value)})${growing ? `, of which ${bytes(growing)} is growing` : ""}`;
    const source = frame?.source ? make("code", "", frame.source.trim()) : null;
    showTip(event.clientX, event.clientY, make("b", "", frame?.name ?? name), source, make("div", "", size));
  }
  /** @param {FlameNode} node */
  function colour({ highlight, data: { frame, value, growing } }) {
    const kind = highlight ? "found" : growing > value / 2 ? "growing" : frame?.own ? "own" : "library";
    return `var(--flame-${kind})`;
  }
  return flamegraph
    .default()
    .width(width)
    .cellHeight(20)
    .minFrameSize(4)
    .transitionDuration(0)
    .inverted(true)
    .resetHeightOnZoom(true)
    .sort((one, other) => other.data.value - one.data.value)
    .tooltip(Object.assign(() => {}, { show, hide: hideTip }))
    .setColorMapper(colour)
    .setSearchMatch((node, words) => flameMatches(node.data, words));
}
