// Sorting, filtering and folding of the tables that the page already holds.
import { makeButton } from "./dom.js";

const FOLDED_ROWS = 10;
const UNFOLDED_UP_TO = 16;
const FILTERED_FROM = 6;

/** @type {Record<string, number>} */
const CELL_SCALES = { ns: 1e-9, µs: 1e-6, ms: 1e-3, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
/** @type {Record<string, number>} */
const CELL_PREFIXES = { k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };

/**
 * A quantity in its base unit; of "3 → 4", the new one. NaN if the text has none.
 * @param {string} text
 */
function cellQuantity(text) {
  const last = text.slice(text.lastIndexOf("→") + 1).replaceAll(",", "");
  const match = /([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)\s*([a-zµ]*)/i.exec(last);
  if (!match) return NaN;
  const [, number, unit] = match;
  const prefix = /^.(B|Hz|FLOP)/.test(unit) ? CELL_PREFIXES[unit[0]] : undefined;
  return Number(number) * (prefix ?? (Object.hasOwn(CELL_SCALES, unit) ? CELL_SCALES[unit] : 1));
}

/**
 * Unknown values come last, whichever the direction.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} header
 * @param {number} direction 1 or -1
 */
function sortedRows(rows, header, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  const isNumeric = !header.classList.contains("w");
  return rows
    .map((row) => {
      const text = row.cells[header.cellIndex].textContent ?? "";
      return { row, text, value: isNumeric ? cellQuantity(text) : 0 };
    })
    .sort(
      (a, b) =>
        Number(isNaN(a.value)) - Number(isNaN(b.value)) ||
        direction * (isNumeric ? a.value - b.value || 0 : collator.compare(a.text, b.text)),
    )
    .map((keyed) => keyed.row);
}

/**
 * A click sorts, a second reverses, and a third restores the report's own order.
 * @param {HTMLTableElement} table
 * @param {() => void} onSorted
 */
function makeSortable(table, onSorted) {
  const rows = [...table.tBodies[0].rows];
  const headers = [...table.querySelectorAll("th")];
  for (const header of headers) {
    const orders = ["descending", "ascending"];
    if (header.classList.contains("w")) orders.reverse();
    const button = makeButton(header.textContent ?? "", () => {
      const order = orders.at(orders.indexOf(header.getAttribute("aria-sort") ?? "") + 1);
      for (const other of headers) other.removeAttribute("aria-sort");
      if (order) header.setAttribute("aria-sort", order);
      const sorted = order ? sortedRows(rows, header, order === "ascending" ? 1 : -1) : rows;
      for (const row of sorted) table.tBodies[0].append(row);
      onSorted();
    });
    header.replaceChildren(button);
  }
}

/** @param {HTMLTableElement} table */
function linkKernels(table) {
  if (!document.getElementById("timeline-root")) return;
  for (const name of table.querySelectorAll("code.kernel")) {
    const link = document.createElement("a");
    link.href = "#timeline";
    link.className = "locate";
    link.title = "Show on the timeline";
    link.setAttribute("aria-label", link.title);
    link.dataset.find = name.getAttribute("data-find") ?? name.textContent ?? "";
    name.removeAttribute("data-find");
    name.closest("td")?.prepend(link);
  }
}

/** @param {HTMLTableElement} table inside a `div.table` */
export function enhanceTable(table) {
  const count = table.tBodies[0].rows.length;
  const title = table.closest("section")?.querySelector("h2")?.textContent ?? "the table";
  const filter = document.createElement("input");
  const status = document.createElement("span");
  let isFolded = count > UNFOLDED_UP_TO;

  const refresh = () => {
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    let matches = 0;
    for (const row of table.tBodies[0].rows) {
      const text = words.length ? [...row.cells].map((cell) => cell.textContent).join(" ") : "";
      const isMatch = !row.hasAttribute("data-excluded") && words.every((word) => text.toLowerCase().includes(word));
      matches += Number(isMatch);
      row.hidden = !isMatch || (isFolded && matches > FOLDED_ROWS);
    }
    const shown = isFolded ? Math.min(matches, FOLDED_ROWS) : matches;
    status.textContent = !matches ? "No row matches" : shown < count ? `${shown} of ${count} rows` : "";
    fold.hidden = count <= UNFOLDED_UP_TO || matches <= FOLDED_ROWS;
    fold.textContent = isFolded ? `Show ${matches}` : "Show fewer";
  };
  const fold = makeButton("", () => {
    isFolded = !isFolded;
    refresh();
  });

  linkKernels(table);
  if (count > 1) makeSortable(table, refresh);
  if (count < FILTERED_FROM) return;
  const tools = document.createElement("div");
  tools.className = "tools";
  filter.type = "search";
  filter.placeholder = "Filter";
  filter.setAttribute("aria-label", `Filter ${title}`);
  filter.addEventListener("input", refresh);
  status.setAttribute("role", "status");
  tools.append(filter, status, fold);
  table.parentElement?.before(tools);
  refresh();
}
