// The graph of a run trace as the page holds it, and how its nodes read.
import { makeButton } from "./dom.js";

/**
 * Times are nanoseconds and sizes bytes. What is absent is unknown.
 * @typedef {object} StoredNode
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {number} [up] the parent's index, which is lower
 * @property {string} [lostParent] the id of a parent that the page does not hold
 * @property {number} [leftOut] children that it does not hold
 * @property {number} [start]
 * @property {number} [self]
 * @property {number} [total]
 * @property {{device: string, clock: string, busy: number}[]} [clocks]
 * @property {number} [clockCount]
 * @property {string} [shape]
 * @property {string} [dtype]
 * @property {string} [device]
 * @property {number} [allocated]
 * @property {number} [peak]
 * @property {number} [residual]
 * @property {number} [dense]
 *
 * @typedef {StoredNode & {index: number, depth: number, parent: RunNode | undefined,
 *   children: RunNode[], sources: RunNode[], targets: RunNode[], calls: RunNode[]}} RunNode
 *   Children are never tensors. Data comes from sources; `calls` are those outside the tree.
 * @typedef {{nodes: StoredNode[], edges: [number, number, string][], edgesLeftOut: number}} StoredGraph
 */

const MOST_NEIGHBOURS = 12;

/** @param {StoredGraph} graph @returns {RunNode[]} depth first */
export function linkNodes(graph) {
  /** @type {RunNode[]} */
  const nodes = [];
  for (const stored of graph.nodes) {
    const parent = stored.up === undefined ? undefined : nodes[stored.up];
    const place = { index: nodes.length, parent, depth: parent ? parent.depth + 1 : 0 };
    const node = { ...stored, ...place, children: [], sources: [], targets: [], calls: [] };
    if (node.kind !== "tensor") parent?.children.push(node);
    nodes.push(node);
  }
  for (const [from, to, kind] of graph.edges) {
    nodes[from][kind === "call" ? "calls" : "targets"].push(nodes[to]);
    if (kind !== "call") nodes[to].sources.push(nodes[from]);
  }
  return nodes;
}

/** As src/base/units.c does. @param {number | undefined} value @param {string[]} units */
function inThousands(value, units) {
  if (value === undefined) return "-";
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return `${value.toFixed(unit ? Number(value < 99.95) + Number(value < 9.995) : 0)} ${units[unit]}`;
}

/** @param {number | undefined} ns */
export const timeText = (ns) => (ns === 0 ? "0" : inThousands(ns, ["ns", "µs", "ms", "s"]));
/** @param {number | undefined} bytes */
export const bytesText = (bytes) => inThousands(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);
/** @param {number} count */
export const countText = (count) => count.toLocaleString("en");

/** How many children are folded, and a mark if the page lacks some. @param {RunNode} node @param {number} folded */
export const moreText = (node, folded) => (folded ? `+${countText(folded)}` : "") + (node.leftOut ? "…" : "");

/** Nodes that have every word in their name or id. @param {RunNode[]} nodes @param {string} text */
export function matchingNodes(nodes, text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return nodes.filter((node) => words.every((word) => `${node.name} ${node.id}`.toLowerCase().includes(word)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} content
 */
export function makeElement(tag, attributes, ...content) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...content);
  return element;
}

/** @param {string} label @param {string[]} choices @param {() => void} onChange */
export function makeSelect(label, choices, onChange) {
  const select = makeElement("select", { "aria-label": label });
  for (const choice of choices) select.append(new Option(choice));
  select.addEventListener("change", onChange);
  return select;
}

/** @param {string} label @param {() => void} onInput */
export function makeFilter(label, onInput) {
  const input = makeElement("input", { type: "search", placeholder: "Filter", "aria-label": label });
  input.addEventListener("input", onInput);
  return input;
}

/** @param {RunNode} node @returns {[string, string | undefined][]} */
function nodeFacts(node) {
  /** @param {number | undefined} value @param {(value: number) => string} text @param {string} unit */
  const exact = (value, text, unit) => {
    if (value === undefined) return undefined;
    const isExact = value >= 1000 && Number.isSafeInteger(value);
    return isExact ? `${text(value)} (${countText(value)} ${unit})` : text(value);
  };
  const clocks = node.clocks ?? [];
  const moreClocks = (node.clockCount ?? 0) - clocks.length;
  return [
    ["Type", node.kind],
    ["Id", node.id],
    ["Host start", exact(node.start, timeText, "ns")],
    ["Host self", exact(node.self, timeText, "ns")],
    ["Host total", exact(node.total, timeText, "ns")],
    ...clocks.map(
      (one) => /** @type {[string, string]} */ (["Device busy", `${timeText(one.busy)} on ${one.device}, clock ${one.clock}`]),
    ),
    ["Clocks left out", moreClocks ? countText(moreClocks) : undefined],
    ["Shape", node.shape && `${node.dtype} ${node.shape}`],
    ["Device", node.device],
    ["Dense size", exact(node.dense, bytesText, "B")],
    ["Allocated here", exact(node.allocated, bytesText, "B")],
    ["Peak, with children", exact(node.peak, bytesText, "B")],
    ["Live at its end", exact(node.residual, bytesText, "B")],
    ["Parent", node.lostParent && `${node.lostParent}, left out of the page`],
    ["Children left out", node.leftOut ? countText(node.leftOut) : undefined],
  ];
}

/** @param {HTMLElement} panel @param {RunNode} node @param {(node: RunNode) => void} onChoose */
export function showDetails(panel, node, onChoose) {
  const list = makeElement("dl", {});
  /** @param {string} label @param {(Node | string)[]} content */
  const add = (label, ...content) => list.append(makeElement("dt", {}, label), makeElement("dd", {}, ...content));
  const neighbours = {
    [node.kind === "tensor" ? "Recorded in" : "Parent"]: node.parent ? [node.parent] : [],
    "Data from": node.sources,
    "Data to": node.targets,
    "Also calls": node.calls,
  };
  for (const [label, value] of nodeFacts(node)) if (value) add(label, value);
  for (const [label, others] of Object.entries(neighbours)) {
    const buttons = others.slice(0, MOST_NEIGHBOURS).map((other) => makeButton(other.name, () => onChoose(other)));
    const rest = others.length - buttons.length;
    if (buttons.length) add(label, ...buttons, rest ? `and ${countText(rest)} more` : "");
  }
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(makeElement("h3", {}, node.name), list);
  if (hadFocus) panel.focus({ preventScroll: true });
}

/** @param {string} label */
export function makeDetails(label) {
  const hint = makeElement("p", { class: "note" }, "Select a node to see its figures.");
  return makeElement("aside", { class: "details", "aria-label": label, "aria-live": "polite", tabindex: "-1" }, hint);
}
