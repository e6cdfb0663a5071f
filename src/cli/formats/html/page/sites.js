// The table of sites, each with its source line, and its stacks under a click.
"use strict";

const STACKS_SHOWN = 3;

/** Returns a way to narrow the table to some sites. @param {View} view */
function drawSites(view) {
  let grouped = true;
  /** @type {Site[] | null} */
  let chosen = null;
  const table = sortableTable(siteColumns(view), (row, line) => toggleStacks(view, row, line));
  const count = make("span", "quiet found");
  const box = searchBox("Filter by frame, source or kind", update);
  const everything = button("link", () => ((chosen = null), update()), "Show all");

  function update() {
    const words = box.value.trim().toLowerCase();
    const has = (/** @type {string} */ text) => text.toLowerCase().includes(words);
    const hits = words ? view.frames.map((frame) => has(`${frame.name}\n${frame.source ?? ""}`)) : [];
    const matches = (/** @type {Site} */ site) =>
      has([site.kind, site.noun, site.api, site.verdict].join("\n")) || stackOf(view, site).some((frame) => hits[frame]);
    const sites = (chosen ?? view.sites).filter((site) => !words || matches(site));
    const rows = grouped ? byPlace(view, sites) : sites.map((site) => group(view, [site]));
    const rank = (/** @type {Group} */ row) => (row.sites[0].segment ? 2 : row.verdict === "growing" ? 0 : 1);
    table.show(rows.sort((one, other) => rank(one) - rank(other) || other.peak[1] - one.peak[1]));
    const part = sites.length < view.sites.length ? `${number(sites.length)} of ` : "";
    fill(count, part + counted(view.sites.length, "site"));
    everything.hidden = chosen === null;
  }

  const grouping = choice([["By line", true], ["By stack", false]], grouped, (value) => ((grouped = !!value), update()));
  fill(byId("sites"), heading("Sites", grouping, count, everything, box), table.element);
  update();
  return (/** @type {Site[]} */ sites) => {
    [chosen, box.value] = [sites, ""];
    update();
    table.element.querySelector("tr.row")?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    byId("sites").scrollIntoView();
  };
}

/** @param {View} view @returns {Column<Group>[]} */
function siteColumns(view) {
  /** @param {string} title @param {"peak" | "live" | "total"} figure @returns {Column<Group>} */
  const amount = (title, figure) => ({
    title,
    figure: true,
    // The count settles it between things that have no bytes.
    key: ({ [figure]: [count, size] }) => size + count / (count + 1),
    cell: ({ [figure]: [count, size] }) => (count || size ? twoLines(bytes(size), `× ${number(count)}`) : "–"),
  });
  const place = (/** @type {Group} */ { place: { name, label, source } }) =>
    make("div", "place", Object.assign(make("div", "", label), { title: name }), source && make("code", "", source.trim()));
  const what = (/** @type {Group} */ { sites: [{ noun, api, gpu }] }) => twoLines(noun, gpu === null ? api : `${api}, GPU ${gpu}`);
  const failed = new Set(view.failures.map((failure) => failure.site));
  const verdict = (/** @type {Group} */ row) => {
    const word = row.total[0] === 0 && row.sites.some((site) => failed.has(site.id)) ? "failed" : row.verdict;
    return row.total[0] || word === "failed" ? make("span", `badge ${/growing|failed/.test(word) ? "error" : ""}`, word) : "–";
  };
  return [
    { title: "Place", cell: place, key: (row) => row.place.label },
    { title: "What", cell: what, key: (row) => row.sites[0].noun },
    { title: "Verdict", cell: verdict, key: (row) => -VERDICTS.indexOf(row.verdict) },
    { title: "Over the run", cell: (row) => sparkline(historyOf(view, row.sites), row.verdict) },
    amount("At the peak", "peak"),
    amount("Live", "live"),
    amount("Ever made", "total"),
    { title: "Stacks", figure: true, cell: (row) => number(row.sites.length), key: (row) => row.sites.length },
  ];
}

/** @param {string} first @param {string} second */
function twoLines(first, second) {
  return make("div", "", make("div", "", first), make("div", "quiet", second));
}

/** @param {number[]} history @param {string} verdict */
function sparkline(history, verdict) {
  const ticks = history.length > 1 ? history : [history[0] ?? 0, history[0] ?? 0];
  const most = Math.max(1, ...ticks);
  const points = ticks.map((size, tick) => `${(100 * tick) / (ticks.length - 1)}% ${96 - (96 * size) / most}%`);
  const element = make("div", `sparkline ${verdict}`);
  element.style.clipPath = `polygon(0 100%, ${points.join()}, 100% 100%)`;
  return element;
}

/** @param {View} view @param {Group} row @param {HTMLTableRowElement} line */
function toggleStacks(view, row, line) {
  const wasOpen = !line.classList.toggle("open");
  if (wasOpen) return line.nextElementSibling?.remove();
  const sites = row.sites.toSorted((one, other) => other.peak[1] - one.peak[1] || other.total[1] - one.total[1]);
  const cell = Object.assign(make("td", ""), { colSpan: line.cells.length });
  const add = () => {
    const shown = cell.childElementCount - 1;
    more.before(...sites.slice(shown, shown + STACKS_SHOWN).map((site) => stackList(view, site)));
    more.hidden = shown + STACKS_SHOWN >= sites.length;
  };
  const more = cell.appendChild(button("link", add, "Show more stacks"));
  add();
  line.after(make("tr", "stacks", cell));
}

/** Innermost first, with each run of library frames folded. @param {View} view @param {Site} site */
function stackList(view, site) {
  const size = `${bytes(site.peak[1])} at the peak, ${bytes(site.live[1])} live, ${counted(site.total[0], site.noun)} made`;
  const list = make("div", "stack", make("b", "", size), site.holder && make("div", "", `held by ${site.holder}`));
  /** @type {HTMLElement | null} */
  let fold = null;
  for (const index of stackOf(view, site)) {
    const { name, source, own } = view.frames[index];
    const frame = make("div", "frame", make("span", "", name), source && make("code", "", source.trim()));
    fold = own || index === site.place ? null : (fold ?? list.appendChild(make("details", "", make("summary", ""))));
    (fold ?? list).append(frame);
    fold?.firstElementChild?.replaceChildren(counted(fold.childElementCount - 1, "library frame"));
  }
  if (site.cut) list.append(make("div", "quiet", "The stack is cut; CULEAK_DEPTH keeps more of it."));
  return list;
}
