// Puts the sections together, and redraws them for the chosen process.
"use strict";

async function main() {
  /** @type {Run} */
  const run = JSON.parse(byId("run").textContent ?? "");
  const stacks = unpack("stacks");
  const chooser = /** @type {HTMLSelectElement} */ (byId("process"));
  /** @type {{view: View, showSites: (sites: Site[]) => void} | undefined} */
  let shown;
  let wanted = 0;

  function drawCharts() {
    if (!shown) return;
    drawMemory(shown.view, shown.showSites);
    drawFlame(shown.view);
  }

  /** @param {number} index */
  async function choose(index) {
    chooser.selectedIndex = wanted = index;
    document.body.ariaBusy = "true";
    /** @type {View} */
    const view = { ...(await unpack(`process-${index}`)), frames: run.frames, stacks: await stacks };
    if (wanted !== index) return;
    byId("headline").textContent = byId("headline").title = run.processes[index].headline;
    document.title = `culeak: ${run.processes[index].headline}`;
    shown = { view, showSites: drawSites(view) };
    drawCharts();
    document.body.ariaBusy = "false";
  }

  drawFindings(run, async (finding) => {
    await choose(finding.process ?? 0);
    const ids = new Set(finding.sites);
    shown?.showSites(shown.view.sites.filter((site) => ids.has(site.id)));
  });
  if (run.processes.length > 1) offerProcesses(run, chooser, choose);
  byId("footer").textContent = `culeak ${run.version}, with charts by uPlot and d3-flame-graph`;
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
  let width = innerWidth;
  addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), drawCharts()));
  if (run.processes.length) await choose(run.findings.find((finding) => finding.process !== null)?.process ?? 0);
}

/** @param {Run} run @param {HTMLSelectElement} chooser @param {(index: number) => Promise<void>} choose */
function offerProcesses(run, chooser, choose) {
  for (const one of run.processes) chooser.add(new Option(one.errors ? `${one.name} (${counted(one.errors, "error")})` : one.name));
  chooser.hidden = false;
  chooser.onchange = () => choose(chooser.selectedIndex);
  /** @param {string} title @param {"name" | "host" | "state"} field @returns {Column<Summary>} */
  const text = (title, field) => ({ title, cell: (one) => one[field], key: (one) => one[field] });
  /** @param {string} title @param {"errors" | "peak" | "live"} field @param {(value: number) => string} word @returns {Column<Summary>} */
  const figure = (title, field, word) => ({ title, figure: true, cell: (one) => word(one[field]), key: (one) => one[field] });
  const columns = [
    text("Process", "name"),
    text("Host", "host"),
    text("State", "state"),
    figure("Errors", "errors", number),
    figure("Peak in use", "peak", bytes),
    figure("Live", "live", bytes),
  ];
  const open = (/** @type {Summary} */ one) => choose(run.processes.indexOf(one)).then(() => byId("memory").scrollIntoView());
  const table = sortableTable(columns, open, 8);
  table.show(run.processes.toSorted((one, other) => other.errors - one.errors));
  const hint = make("span", "quiet", "The sections below show the one that you choose");
  fill(byId("processes"), heading(counted(run.processes.length, "process"), hint), table.element).hidden = false;
}

main();
