// The drawing of the execution graph: its boxes and arrows, pan and zoom, and its export.
import { BOX_HEIGHT, BOX_WIDTH, edgePath } from "./run_layout.js";
import { bytesText, makeElement, moreText, timeText } from "./run_model.js";

/** @typedef {import("./run_model.js").RunNode} RunNode */

const BOX_LETTERS = 17;
const CANVAS_MARGIN = 16;
const READABLE_ZOOM = 0.7;
const DRAG_FROM_PX = 4;
const EXPORTED_STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size", "font-weight", "text-anchor", "opacity"];

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} content */
function makeShape(tag, attributes, ...content) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, `${value}`);
  shape.append(...content);
  return shape;
}

/** A path keeps its end, which tells it from its siblings. @param {string} name */
function boxLabel(name) {
  const letters = [...name];
  if (letters.length <= BOX_LETTERS) return name;
  return `${letters.slice(0, 6).join("")}…${letters.slice(7 - BOX_LETTERS).join("")}`;
}

/**
 * @param {RunNode} node
 * @param {{heat: number, byMemory: boolean, folded: number, isMatch: boolean}} look
 */
function makeBox(node, { heat, byMemory, folded, isMatch }) {
  const size = { width: BOX_WIDTH, height: BOX_HEIGHT, rx: node.kind === "tensor" ? 14 : 5 };
  const figure =
    node.kind === "tensor"
      ? boxLabel(node.shape ? `${node.dtype} ${node.shape}` : "tensor")
      : byMemory
        ? bytesText(node.allocated)
        : `self ${timeText(node.self)}`;
  const label = `${node.name}, ${node.kind}, ${figure}`;
  return makeShape(
    "g",
    { class: `node${isMatch ? " match" : ""}`, role: "button", "aria-label": label, "data-index": node.index },
    makeShape("title", {}, label),
    makeShape("rect", { ...size, class: "box" }),
    makeShape("rect", { ...size, class: "heat", "fill-opacity": (0.6 * heat).toFixed(3) }),
    makeShape("text", { x: 8, y: 15, class: "name" }, boxLabel(node.name)),
    makeShape("text", { x: 8, y: 29 }, figure),
    makeShape("text", { x: BOX_WIDTH - 6, y: 29, class: "more" }, moreText(node, folded)),
  );
}

export class GraphCanvas {
  scene = makeShape("g", {});
  svg = makeShape("svg", { role: "group", "aria-label": "Nodes of the execution graph" }, this.scene);
  /** @type {import("./run_layout.js").Places} */
  places = new Map();
  /** @type {Map<RunNode, SVGElement>} */
  boxes = new Map();
  /** @type {[RunNode, RunNode, SVGElement][]} */
  arrows = [];
  view = { x: CANVAS_MARGIN, y: CANVAS_MARGIN, zoom: 1 };

  constructor() {
    const head = makeShape("path", { d: "M0 0L8 4L0 8z", class: "head" });
    const box = { refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
    this.svg.prepend(makeShape("marker", { id: "arrow-head", orient: "auto", ...box }, head));
    this.svg.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.svg.addEventListener("pointerdown", (event) => this.drag(event));
  }

  /** @param {import("./run_layout.js").Places} places @param {(node: RunNode) => Parameters<typeof makeBox>[1]} lookOf */
  draw(places, lookOf) {
    this.places = places;
    this.boxes.clear();
    this.arrows = [];
    for (const [node, at] of places) {
      const box = makeBox(node, lookOf(node));
      box.setAttribute("transform", `translate(${at.x} ${at.y})`);
      this.boxes.set(node, box);
      for (const [kind, others] of Object.entries({ child: node.children, call: node.calls, data: node.targets })) {
        for (const other of others) {
          const end = places.get(other);
          if (!end) continue;
          const path = makeShape("path", { d: edgePath(at, end, kind === "child"), class: `edge ${kind}` });
          if (kind !== "child") path.setAttribute("marker-end", "url(#arrow-head)");
          this.arrows.push([node, other, path]);
        }
      }
    }
    this.scene.replaceChildren(...this.arrows.map((arrow) => arrow[2]), ...this.boxes.values());
  }

  /** @param {RunNode} selected */
  mark(selected) {
    for (const [node, box] of this.boxes) {
      box.setAttribute("aria-pressed", `${node === selected}`);
      box.tabIndex = node === selected ? 0 : -1;
    }
    for (const [from, to, path] of this.arrows) path.classList.toggle("near", from === selected || to === selected);
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    this.view.x += dx;
    this.view.y += dy;
    this.scene.setAttribute("transform", `translate(${this.view.x} ${this.view.y}) scale(${this.view.zoom})`);
  }

  /** About a point, which stays where it is. @param {number} factor */
  zoom(factor, x = this.svg.clientWidth / 2, y = this.svg.clientHeight / 2) {
    const zoom = Math.min(Math.max(this.view.zoom * factor, 0.002), 4);
    const shift = 1 - zoom / this.view.zoom;
    this.view.zoom = zoom;
    this.pan((x - this.view.x) * shift, (y - this.view.y) * shift);
  }

  extent() {
    const all = [...this.places.values()];
    return {
      width: Math.max(0, ...all.map((at) => at.x)) + BOX_WIDTH + 4 * CANVAS_MARGIN,
      height: Math.max(0, ...all.map((at) => at.y)) + BOX_HEIGHT + 2 * CANVAS_MARGIN,
    };
  }

  /** @param {boolean} isWhole else it stays large enough to read */
  fit(isWhole) {
    const { width, height } = this.extent();
    const across = Math.min(1, this.svg.clientWidth / width);
    const zoom = isWhole ? Math.min(across, this.svg.clientHeight / height) : Math.max(across, READABLE_ZOOM);
    this.view = { x: CANVAS_MARGIN * zoom, y: CANVAS_MARGIN * zoom, zoom };
    this.pan(0, 0);
  }

  /** Pans no further than it must. @param {RunNode} node */
  bringIntoView(node) {
    const at = this.places.get(node);
    if (!at || !this.svg.clientWidth) return;
    const { x, y, zoom } = this.view;
    /** @param {number} from @param {number} size @param {number} room */
    const shift = (from, size, room) =>
      from < 0 ? CANVAS_MARGIN - from : from + size > room ? room - CANVAS_MARGIN - from - size : 0;
    this.pan(
      shift(x + at.x * zoom, BOX_WIDTH * zoom, this.svg.clientWidth),
      shift(y + at.y * zoom, BOX_HEIGHT * zoom, this.svg.clientHeight),
    );
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    const frame = this.svg.getBoundingClientRect();
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-event.deltaY / 300), event.clientX - frame.left, event.clientY - frame.top);
    } else {
      this.pan(-event.deltaX, -event.deltaY);
    }
  }

  /** @param {PointerEvent} start */
  drag(start) {
    const stop = new AbortController();
    let last = start;
    if (start.button || !start.isPrimary) return;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!event.isPrimary || (last === start && Math.hypot(dx, dy) < DRAG_FROM_PX)) return;
      this.svg.setPointerCapture(event.pointerId); // so that the drag ends in no click on a node
      this.pan(dx, dy);
      last = event;
    };
    addEventListener("pointermove", move, { signal: stop.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => stop.abort(), { signal: stop.signal });
  }

  /** Saves all that is drawn, in view or not, as a file that needs no style sheet. */
  save() {
    const { width, height } = this.extent();
    const copy = /** @type {SVGElement} */ (this.svg.cloneNode(true));
    const copies = copy.querySelectorAll("rect, text, path");
    this.svg.querySelectorAll("rect, text, path").forEach((shape, i) => {
      const style = getComputedStyle(shape);
      for (const name of EXPORTED_STYLES) copies[i].setAttribute(name, style.getPropertyValue(name));
    });
    copy.setAttribute("width", `${width}`);
    copy.setAttribute("height", `${height}`);
    copy.lastElementChild?.setAttribute("transform", `translate(${CANVAS_MARGIN} ${CANVAS_MARGIN})`);
    copy.prepend(makeShape("rect", { width, height, fill: getComputedStyle(this.svg).backgroundColor }));
    const text = new XMLSerializer().serializeToString(copy).replace(/[\ufffe\uffff]/g, "\ufffd");
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    makeElement("a", { href, download: "execution-graph.svg" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}
