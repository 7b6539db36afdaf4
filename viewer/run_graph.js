// The execution graph: a span tree and a drawing, which unfold and select together.
import { makeButton } from "./dom.js";
import { GraphCanvas } from "./run_canvas.js";
import { placeNodes, tensorHosts } from "./run_layout.js";
import { bytesText, countText, makeDetails, makeElement, makeFilter, makeSelect, matchingNodes, moreText, showDetails, timeText } from "./run_model.js";

/** @typedef {import("./run_model.js").RunNode} RunNode */

const FIRST_NODES = 100;
const CHILDREN_AT_ONCE = 30;
const MOST_MATCHES = 150;
const ZOOM_STEP = 1.3;
const PAN_STEP = 80;

export class GraphView {
  /** @type {Set<RunNode>} with all their ancestors */
  shown = new Set();
  /** @type {Set<RunNode> | undefined} while there is a filter */
  matches;
  /** @type {Map<RunNode, HTMLElement>} */
  rows = new Map();
  canvas = new GraphCanvas();
  tree = makeElement("div", { class: "tree", role: "tree", "aria-label": "Spans and ops, with their total host time" });
  details = makeDetails("Selected node");
  status = makeElement("span", { role: "status" });
  scale = makeElement("span", { class: "scale" });
  filter = makeFilter("Filter the graph", () => this.start());
  colouring = makeSelect("Colour by", ["Colour by self time", "Colour by memory"], () => this.draw());
  tensors = makeElement("input", { type: "checkbox", checked: "" });

  /** @param {HTMLElement} root @param {RunNode[]} nodes at least one @param {number} edgesLeftOut */
  constructor(root, nodes, edgesLeftOut) {
    const { canvas } = this;
    this.nodes = nodes;
    this.selected = nodes.find((node) => node.kind !== "tensor") ?? nodes[0];
    this.colouring.options[1].disabled = !nodes.some((node) => node.allocated !== undefined);
    this.tensors.addEventListener("change", () => this.draw());
    const zoomButtons = [1 / ZOOM_STEP, ZOOM_STEP].map((factor) => {
      const button = makeButton(factor > 1 ? "+" : "−", () => canvas.zoom(factor));
      button.setAttribute("aria-label", factor > 1 ? "Zoom in" : "Zoom out");
      return button;
    });
    const help =
      "Plain lines lead to children, blue arrows carry data, and dashed ones are other calls. " +
      "Drag, scroll or WASD pans; Ctrl and scroll, + or − zooms; arrows move; Enter or a double click folds and unfolds." +
      (nodes.some((node) => node.leftOut) ? " A node marked … has children that the page leaves out." : "") +
      (edgesLeftOut ? ` ${countText(edgesLeftOut)} arrows are left out of the page.` : "");
    root.append(
      makeElement(
        "div",
        { class: "tools" },
        this.filter,
        this.colouring,
        makeElement("label", {}, this.tensors, " Tensors"),
        ...zoomButtons,
        makeButton("Fit", () => canvas.fit(true)),
        makeButton("Export SVG", () => canvas.save()),
        this.status,
        this.scale,
      ),
      makeElement("div", { class: "explorer" }, this.tree, canvas.svg, this.details),
      makeElement("p", { class: "note" }, help),
    );
    for (const part of [this.tree, canvas.svg]) {
      part.addEventListener("click", (event) => this.onClick(/** @type {MouseEvent} */ (event)));
      part.addEventListener("keydown", (event) => this.onKey(/** @type {KeyboardEvent} */ (event)));
    }
    this.start();
  }

  /** @param {RunNode} node */
  folded(node) {
    return node.children.filter((child) => !this.shown.has(child));
  }

  /** The longest first. @param {RunNode[]} candidates */
  showSome(candidates) {
    const some = candidates.sort((a, b) => (b.total ?? 0) - (a.total ?? 0)).slice(0, CHILDREN_AT_ONCE);
    for (const node of some) this.shown.add(node);
    return some;
  }

  /** @param {RunNode} node */
  fold(node) {
    for (let i = node.index + 1; this.nodes[i]?.depth > node.depth; i++) this.shown.delete(this.nodes[i]);
  }

  /** @param {RunNode} node */
  reveal(node) {
    /** @type {RunNode | undefined} */
    let at = node.kind === "tensor" ? tensorHosts(node)[0] : node;
    for (; at && !this.shown.has(at); at = at.parent) this.shown.add(at);
    this.shown.add(node);
  }

  /** Shows what the filter matches; without one, the top of the tree and its longest branches. */
  start() {
    const found = this.filter.value.trim() ? matchingNodes(this.nodes, this.filter.value) : undefined;
    this.matches = found && new Set(found.sort((a, b) => (b.self ?? 0) - (a.self ?? 0)));
    this.shown.clear();
    for (const node of found?.slice(0, MOST_MATCHES) ?? []) this.reveal(node);
    const queue = found ? [] : this.showSome(this.nodes.filter((node) => !node.parent && node.kind !== "tensor"));
    while (queue.length && this.shown.size < FIRST_NODES) {
      queue.sort((a, b) => (a.total ?? 0) - (b.total ?? 0));
      queue.push(...this.showSome(this.folded(/** @type {RunNode} */ (queue.pop()))));
    }
    this.selected = found?.[0] ?? this.selected;
    this.draw();
    this.canvas.fit(false);
    this.select(this.selected);
  }

  /** @param {RunNode} node */
  makeRow(node) {
    const folded = this.folded(node).length;
    const isOpen = folded < node.children.length;
    const row = makeElement(
      "div",
      { role: "treeitem", "aria-level": `${node.depth + 1}`, "data-index": `${node.index}`, title: node.name },
      makeElement("span", { class: "twist", "aria-hidden": "true" }, isOpen ? "▾" : folded ? "▸" : ""),
      makeElement("code", this.matches?.has(node) ? { class: "match" } : {}, node.name),
      makeElement("span", { class: "more" }, moreText(node, folded)),
      makeElement("span", {}, timeText(node.total)),
    );
    if (node.children.length) row.setAttribute("aria-expanded", `${isOpen}`);
    row.style.paddingLeft = `${10 * Math.min(node.depth, 10)}px`;
    return row;
  }

  draw() {
    const byMemory = this.colouring.selectedIndex === 1;
    const figure = (/** @type {RunNode} */ node) => (byMemory ? node.allocated : node.self) ?? 0;
    const most = Math.max(...this.nodes.map(figure));
    const places = placeNodes(this.nodes, this.shown, this.tensors.checked);
    const found = this.matches?.size;
    this.canvas.draw(places, (node) => ({
      heat: most ? figure(node) / most : 0,
      byMemory,
      folded: this.folded(node).length,
      isMatch: this.matches?.has(node) ?? false,
    }));
    const calls = [...places.keys()].filter((node) => node.kind !== "tensor");
    this.rows = new Map(calls.map((node) => [node, this.makeRow(node)]));
    this.tree.replaceChildren(...this.rows.values());
    this.scale.replaceChildren("0", makeElement("i", {}), byMemory ? `${bytesText(most)} allocated` : timeText(most));
    this.status.textContent =
      found === undefined
        ? `${countText(places.size)} of ${countText(this.nodes.length)} nodes drawn`
        : found > MOST_MATCHES
          ? `${countText(found)} match; the ${MOST_MATCHES} with the most self time are drawn`
          : `${found || "None"} of ${countText(this.nodes.length)} nodes match`;
    if (!places.has(this.selected)) this.selected = [...places.keys()][0] ?? this.selected;
    this.mark();
  }

  mark() {
    const stop = this.rows.has(this.selected) ? this.selected : [...this.rows.keys()][0];
    for (const [node, row] of this.rows) {
      row.setAttribute("aria-selected", `${node === this.selected}`);
      row.tabIndex = node === stop ? 0 : -1;
    }
    this.canvas.mark(this.selected);
    showDetails(this.details, this.selected, (node) => this.open(node));
  }

  /** @param {RunNode} node @param {EventTarget | null} [part] the tree or the drawing, to take the focus */
  select(node, part) {
    const row = this.rows.get(node);
    this.selected = node;
    this.mark();
    this.canvas.bringIntoView(node);
    if (row) {
      const lowest = row.offsetTop + row.offsetHeight - this.tree.clientHeight;
      this.tree.scrollTop = Math.min(Math.max(this.tree.scrollTop, lowest), row.offsetTop);
    }
    if (part) (part === this.tree ? row : this.canvas.boxes.get(node))?.focus({ preventScroll: true });
  }

  /** Selects a node that need not be drawn yet. @param {RunNode} node @param {EventTarget} [part] */
  open(node, part) {
    this.reveal(node);
    this.draw();
    this.select(node, part);
  }

  /** @param {RunNode} node @param {boolean} opens */
  toggle(node, opens) {
    if (opens) this.showSome(this.folded(node));
    else this.fold(node);
    this.draw();
  }

  /** @param {Event} event */
  nodeOf(event) {
    const index = /** @type {Element} */ (event.target).closest("[data-index]")?.getAttribute("data-index");
    return index ? this.nodes[Number(index)] : undefined;
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const node = this.nodeOf(event);
    const { classList } = /** @type {Element} */ (event.target);
    if (!node) return;
    const folded = this.folded(node).length;
    if (classList.contains("twist")) this.toggle(node, folded === node.children.length);
    else if (classList.contains("more") || event.detail === 2) this.toggle(node, folded > 0);
    this.select(node, event.currentTarget);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const node = this.nodeOf(event);
    if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
    const { canvas } = this;
    const inTree = event.currentTarget === this.tree;
    const order = [...(inTree ? this.rows : canvas.boxes).keys()];
    const child = node.children.find((one) => this.shown.has(one));
    const go = (/** @type {RunNode | undefined} */ to) =>
      this.select(to && order.includes(to) ? to : node, event.currentTarget);
    const toggle = (/** @type {boolean} */ opens) => {
      this.toggle(node, opens);
      go(node);
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => go(order[order.indexOf(node) + 1]),
      ArrowUp: () => go(order[order.indexOf(node) - 1]),
      Home: () => go(order[0]),
      End: () => go(order.at(-1)),
      ArrowRight: () => (node.children.length && !child ? toggle(true) : go(child ?? node.targets[0])),
      ArrowLeft: () => (child && inTree ? toggle(false) : go(node.kind === "tensor" ? tensorHosts(node)[0] : node.parent)),
      Enter: () => toggle(this.folded(node).length > 0),
      " ": () => toggle(this.folded(node).length > 0),
      "+": () => canvas.zoom(ZOOM_STEP),
      "=": () => canvas.zoom(ZOOM_STEP),
      "-": () => canvas.zoom(1 / ZOOM_STEP),
      0: () => canvas.fit(true),
      w: () => canvas.pan(0, PAN_STEP),
      a: () => canvas.pan(PAN_STEP, 0),
      s: () => canvas.pan(0, -PAN_STEP),
      d: () => canvas.pan(-PAN_STEP, 0),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
