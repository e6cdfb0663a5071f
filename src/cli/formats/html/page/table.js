// A table that sorts by any column, and builds only the rows that are asked for.
"use strict";

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(row: Row, line: HTMLTableRowElement) => void} open Called for a click on a row.
 */
function sortableTable(columns, open, firstRows = FIRST_ROWS) {
  /** @type {Row[]} */
  let rows = [];
  /** @type {Column<Row> | undefined} */
  let sortedBy;
  let [reversed, shown] = [false, firstRows];
  const body = make("tbody", "");
  const more = button("more", () => ((shown += MORE_ROWS), draw()));
  const titles = columns.map((column) => {
    const sort = () => ((reversed = sortedBy === column && !reversed), (sortedBy = column), show(rows));
    return make("th", column.figure ? "figure" : "", column.key ? button("", sort, column.title) : column.title);
  });

  /** @param {Row} row */
  function line(row) {
    const element = make("tr", "row", ...columns.map((one) => make("td", one.figure ? "figure" : "", one.cell(row))));
    element.tabIndex = 0;
    element.onclick = () => getSelection()?.type === "Range" || open(row, element);
    element.onkeydown = (event) => void (event.key === "Enter" && open(row, element));
    return element;
  }

  function draw() {
    fill(body, ...rows.slice(0, shown).map(line));
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${number(shown)} of ${number(rows.length)} shown)`;
  }

  /** @param {Row[]} all */
  function show(all) {
    const key = sortedBy?.key ?? (() => 0);
    const keyed = all.map((row) => ({ row, key: key(row) }));
    const isText = typeof keyed[0]?.key === "string";
    const text = new Intl.Collator("en", { numeric: true }).compare;
    const sign = reversed ? -1 : 1;
    keyed.sort((one, other) => sign * (isText ? text(`${one.key}`, `${other.key}`) : +other.key - +one.key));
    const order = isText === reversed ? "descending" : "ascending";
    titles.forEach((title, index) => (title.ariaSort = columns[index] === sortedBy ? order : null));
    [rows, shown] = [keyed.map((one) => one.row), firstRows];
    draw();
  }

  const table = make("table", "", make("thead", "", make("tr", "", ...titles)), body);
  return { element: make("div", "card scrolls", table, more), show };
}
