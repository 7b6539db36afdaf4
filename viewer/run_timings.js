// Every node that the page holds, in a table that sorts by exact values.
import { makeButton } from "./dom.js";
import { bytesText, countText, makeDetails, makeElement, makeFilter, makeSelect, matchingNodes, showDetails, timeText } from "./run_model.js";

/** @typedef {import("./run_model.js").RunNode} RunNode */
/**
 * @typedef {object} TimingColumn
 * @property {string} title
 * @property {(node: RunNode) => string | number | undefined} value
 * @property {(value: number | undefined) => string} [text] of a number
 */

const ROWS_AT_ONCE = 100;
const MOST_CLOCK_COLUMNS = 4;

/** Each device clock has a column of its own. @param {RunNode[]} nodes @returns {TimingColumn[]} */
function timingColumns(nodes) {
  const keyOf = (/** @type {{device: string, clock: string}} */ one) => JSON.stringify([one.device, one.clock]);
  const clocks = new Map(nodes.flatMap((node) => node.clocks ?? []).map((one) => [keyOf(one), one]));
  /** @type {TimingColumn[]} */
  const columns = [
    { title: "Name", value: (node) => node.name },
    { title: "Type", value: (node) => node.kind },
    { title: "Host self", value: (node) => node.self, text: timeText },
    { title: "Host total", value: (node) => node.total, text: timeText },
    { title: "Host start", value: (node) => node.start, text: timeText },
    ...[...clocks].slice(0, MOST_CLOCK_COLUMNS).map(([key, one]) => ({
      title: clocks.size > 1 ? `Busy on ${one.device}, ${one.clock}` : "Device busy",
      value: (/** @type {RunNode} */ node) => node.clocks?.find((other) => keyOf(other) === key)?.busy,
      text: timeText,
    })),
    { title: "Allocated", value: (node) => node.allocated, text: bytesText },
    { title: "Peak", value: (node) => node.peak, text: bytesText },
    { title: "Dense size", value: (node) => node.dense, text: bytesText },
  ];
  return columns.filter((column, i) => i < 3 || nodes.some((node) => column.value(node) !== undefined));
}

/** Unknown values come last. @param {RunNode[]} nodes @param {TimingColumn} column @param {number} direction */
function sortNodes(nodes, column, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = (/** @type {any} */ a, /** @type {any} */ b) =>
    Number(a === undefined) - Number(b === undefined) || direction * (column.text ? a - b || 0 : collator.compare(a, b));
  return nodes
    .map((node) => ({ node, value: column.value(node) }))
    .sort((a, b) => compare(a.value, b.value))
    .map((keyed) => keyed.node);
}

/** @param {HTMLElement} root @param {RunNode[]} nodes */
export function mountTimings(root, nodes) {
  const columns = timingColumns(nodes);
  const body = makeElement("tbody", {});
  const details = makeDetails("Selected row");
  const status = makeElement("span", { role: "status" });
  let [sortedBy, direction, limit] = [columns[2], -1, ROWS_AT_ONCE];
  /** @type {RunNode | undefined} */
  let selected;

  /** @param {RunNode} node */
  const select = (node) => {
    selected = node;
    for (const row of body.rows) row.setAttribute("aria-current", `${row.dataset.index === `${node.index}`}`);
    showDetails(details, node, select);
    details.append(makeElement("a", { href: `#node-${node.index}` }, "Show in the graph"));
  };
  /** @param {RunNode} node */
  const makeRow = (node) => {
    const name = makeElement("button", { type: "button", title: node.name }, node.name);
    const figures = columns.slice(2).map((one) => makeElement("td", {}, one.text?.(/** @type {number} */ (one.value(node))) ?? ""));
    const row = makeElement(
      "tr",
      { "data-index": `${node.index}`, "aria-current": `${node === selected}` },
      makeElement("td", { class: "n" }, name),
      makeElement("td", { class: "w" }, node.kind),
      ...figures,
    );
    row.addEventListener("click", () => select(node));
    return row;
  };
  const refresh = (rows = ROWS_AT_ONCE) => {
    const found = matchingNodes(nodes, filter.value).filter((node) => !kind.selectedIndex || node.kind === kind.value);
    limit = rows;
    body.replaceChildren(...sortNodes(found, sortedBy, direction).slice(0, limit).map(makeRow));
    status.textContent = found.length ? `${countText(body.rows.length)} of ${countText(found.length)} rows` : "No row matches";
    more.hidden = found.length <= limit;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[columns.indexOf(sortedBy)].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  };
  const filter = makeFilter("Filter the timings", () => refresh());
  const kind = makeSelect("Type", ["All types", ...new Set(nodes.map((node) => node.kind).sort())], () => refresh());
  const more = makeButton("Show more", () => refresh(limit + ROWS_AT_ONCE));
  const headers = columns.map((column) => {
    const button = makeButton(column.title, () => {
      direction = column === sortedBy ? -direction : column.text ? -1 : 1;
      sortedBy = column;
      refresh();
    });
    return makeElement("th", { scope: "col", class: column.text ? "" : "w" }, button);
  });

  const table = makeElement("table", {}, makeElement("thead", {}, makeElement("tr", {}, ...headers)), body);
  root.replaceChildren(
    makeElement("div", { class: "tools" }, filter, kind, status),
    makeElement("div", { class: "timings" }, makeElement("div", { class: "table" }, table, more), details),
  );
  refresh();
}
