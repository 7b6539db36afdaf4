// The page of a run trace. The graph and the timings are built when their tabs first open.
import { readPayload, startShell } from "./shell.js";
import { GraphView } from "./run_graph.js";
import { linkNodes, makeElement, makeSelect } from "./run_model.js";
import { mountTimings } from "./run_timings.js";

const CHOICE_COLUMNS = ["State", "Category", "At the peak", "Severity"];

/** A menu that keeps the rows with one value, for each such column. @param {HTMLTableElement} table */
function addChoices(table) {
  const rows = [...table.tBodies[0].rows];
  const before = table.parentElement?.previousElementSibling;
  const tools = before?.className === "tools" ? before : makeElement("div", { class: "tools" });
  const filter = tools.querySelector("input");
  /** @type {{column: number, select: HTMLSelectElement}[]} */
  const menus = [];
  const apply = () => {
    for (const row of rows) {
      row.hidden = menus.some(({ column, select }) => select.selectedIndex && row.cells[column].textContent?.trim() !== select.value);
      row.toggleAttribute("data-excluded", row.hidden);
    }
    filter?.dispatchEvent(new Event("input"));
  };
  for (const { textContent: title, cellIndex: column } of table.querySelectorAll("th")) {
    if (!title || !CHOICE_COLUMNS.includes(title)) continue;
    const values = new Set(rows.map((row) => row.cells[column].textContent?.trim() ?? ""));
    if (values.size > 1) menus.push({ column, select: makeSelect(title, [`${title}: any`, ...values], apply) });
  }
  if (!menus.length) return;
  if (filter) filter.after(...menus.map((menu) => menu.select));
  else tools.append(...menus.map((menu) => menu.select));
  table.parentElement?.before(tools);
}

/** @param {import("./run_model.js").StoredGraph} graph */
function startGraphViews(graph) {
  const nodes = linkNodes(graph);
  const [graphRoot, timingsRoot] = ["graph-root", "timings-root"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
  /** @type {GraphView | undefined} */
  let view;
  const mount = () => {
    if (!graphRoot.closest("[hidden]")) view ??= new GraphView(graphRoot, nodes, graph.edgesLeftOut);
    if (!timingsRoot.closest("[hidden]") && !timingsRoot.querySelector(".timings")) mountTimings(timingsRoot, nodes);
  };
  const followNode = () => {
    const node = nodes[Number(/^#node-(\d+)$/.exec(location.hash)?.[1])];
    if (!node) return;
    document.getElementById("tab-graph")?.click();
    view?.open(node, view.canvas.svg);
    scrollTo(0, 0);
  };
  graphRoot.classList.add("live");
  addEventListener("tabshown", mount);
  addEventListener("hashchange", followNode);
  mount();
  followNode();
}

const runGraph = readPayload().graph;
startShell();
/** @type {NodeListOf<HTMLTableElement>} */ (document.querySelectorAll(".table > table")).forEach(addChoices);
if (runGraph?.nodes.length) startGraphViews(runGraph);
// A table of contents could not tell where it was while its panel was hidden.
addEventListener("tabshown", () => dispatchEvent(new Event("scroll")));
addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details.fold")) fold.setAttribute("open", "");
});
