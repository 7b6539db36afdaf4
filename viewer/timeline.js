// The timeline: its controls, what is in view, and what is selected.
import { tlButton, tlDetails, tlElement, tlLegend, tlNotes, tlSort } from "./timeline_details.js";
import { TL_LANE, TL_RULER, tlBox, tlDraw, tlDrawOverview, tlLayOut, tlReadTheme } from "./timeline_draw.js";
import { tlListen } from "./timeline_input.js";
import { tlCount, tlFilter, tlLinked, tlShortName, tlTime, tlUnpack, tlWholeWindow } from "./timeline_model.js";

/**
 * @typedef {import("./timeline_model.js").TlEvent} TlPicked
 * @typedef {import("./timeline_model.js").TlTrack} TlPickedTrack
 */

const TL_NARROWEST_NS = 50;
const TL_HELP =
  "Click an event for its details. Drag to pan. Once the timeline has the focus, the wheel or W and S " +
  "zoom, A and D pan, the arrow keys select, Enter goes between a call and its kernel, and F fits the selection.";

export class Timeline {
  /** @param {HTMLElement} root @param {import("./timeline_model.js").TlData} data */
  constructor(root, data) {
    this.root = root;
    /** @type {import("./timeline_draw.js").TlScene} */
    this.scene = {
      model: tlUnpack(data),
      theme: tlReadTheme(root, data.tags),
      from: 0,
      to: 1,
      width: 0,
      height: 0,
      gutter: 0,
      scroll: 0,
      unfolded: new Set(),
      selected: null,
      linked: [],
      marked: null,
      matches: null,
      showsPath: false,
    };
    /** @type {TlPicked[]} */
    this.found = [];
    this.foundAt = -1;
    this.pointerX = 0;
    this.isDue = false;
    this.canvas = tlElement("canvas", {
      class: "tl-canvas",
      tabindex: "0",
      role: "application",
      "aria-label": `Timeline. ${TL_HELP}`,
    });
    this.sheet = tlElement("div", {}, this.canvas);
    this.scroller = tlElement("div", { class: "tl-scroller", tabindex: "-1" }, this.sheet);
    this.overview = tlElement("canvas", { "aria-hidden": "true", title: "The GPU's whole span. Click to go there." });
    this.lens = tlElement("div", { class: "tl-lens" });
    this.tip = tlElement("div", { class: "tl-tip", hidden: "", "aria-hidden": "true" });
    this.search = tlElement("input", { type: "search", placeholder: "Find a kernel, call or range", "aria-label": "Search the timeline" });
    this.tally = tlElement("span", { class: "tl-tally", role: "status" });
    this.stretch = tlElement("span", { class: "tl-stretch" });
    this.details = tlElement("div", { class: "tl-details", role: "region", "aria-label": "Selected event", "aria-live": "polite" });
    this.advice = tlElement("span", {});
    this.command = tlElement("code", {});
    this.copy = tlButton("Copy", () => this.copyCommand());
    this.assemble();
  }

  assemble() {
    const { model } = this.scene;
    const strip = tlElement("div", { class: "tl-overview" }, this.overview, this.lens);
    this.root.classList.add("tl");
    this.root.replaceChildren(
      ...tlNotes(model.data),
      this.toolbar(),
      tlElement("div", { class: "tl-frame" }, strip, tlElement("div", { class: "tl-stage" }, this.scroller, this.tip)),
      tlElement("div", { class: "tl-under" }, tlLegend(model, (tag) => this.findCause(tag)), this.stretch),
      model.data.summary ? tlElement("p", { class: "tl-window" }, this.advice, this.command, this.copy) : "",
      this.details,
    );
    this.scroller.addEventListener("scroll", () => this.redraw());
    window.addEventListener("themechange", () => {
      this.scene.theme = tlReadTheme(this.root, model.data.tags);
      this.resize();
    });
    tlListen(this);
    this.select(null);
    this.frame(...model.data.opening);
    this.resize();
    new ResizeObserver(() => requestAnimationFrame(() => this.resize())).observe(this.scroller);
  }

  toolbar() {
    const { data } = this.scene.model;
    const path = tlButton("Critical path", () => {
      this.scene.showsPath = !this.scene.showsPath;
      path.setAttribute("aria-pressed", String(this.scene.showsPath));
      this.redraw();
    }, { "aria-pressed": "false", title: "Underline the GPU operations that the run's end waited for" });
    this.search.addEventListener("input", () => this.findText(this.search.value));
    this.search.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.nextFound(event.shiftKey ? -1 : 1);
    });
    const finder = tlElement(
      "div",
      { role: "search", "aria-label": "Timeline" },
      this.search,
      tlButton("‹", () => this.nextFound(-1), { "aria-label": "Previous match" }),
      tlButton("›", () => this.nextFound(1), { "aria-label": "Next match" }),
      this.tally,
    );
    const movers = tlElement(
      "div",
      {},
      path,
      tlButton(data.opening_title, () => this.frame(...data.opening)),
      tlButton("Whole run", () => this.frame(...data.extent)),
      tlButton("−", () => this.zoom(2, this.pivot()), { "aria-label": "Zoom out" }),
      tlButton("+", () => this.zoom(0.5, this.pivot()), { "aria-label": "Zoom in" }),
    );
    return tlElement("div", { class: "tl-tools" }, finder, movers);
  }

  resize() {
    const { scene } = this;
    const wasHidden = !scene.width;
    this.sheet.style.height = `${tlLayOut(scene)}px`;
    scene.width = this.scroller.clientWidth;
    scene.height = this.scroller.clientHeight;
    scene.gutter = scene.width < 560 ? 76 : 136;
    this.canvas.style.height = `${scene.height}px`;
    if (scene.width <= scene.gutter) return;
    if (wasHidden && !scene.selected) this.scrollToJudged();
    tlDrawOverview(this.overview, scene);
    this.redraw();
  }

  scrollToJudged() {
    const top = this.scene.model.tracks.find((track) => track.is_judged)?.top ?? 0;
    if (top > this.scene.height / 2) this.scroller.scrollTop = top - TL_RULER - 3 * TL_LANE;
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.scene.scroll = this.scroller.scrollTop;
      if (this.scene.width > this.scene.gutter) tlDraw(this.canvas, this.scene);
    });
  }

  /** Shows `from` to `to`, as nearly as the run's extent allows.
   * @param {number} from @param {number} to */
  show(from, to) {
    const { scene } = this;
    const [first, last] = scene.model.data.extent;
    const length = Math.max(TL_NARROWEST_NS, Math.min(to - from, (last - first) * 1.06));
    const margin = Math.min(length / 6, Math.max((last - first) * 0.03, TL_NARROWEST_NS));
    scene.from = Math.max(first - margin, Math.min((from + to - length) / 2, last + margin - length));
    scene.to = scene.from + length;
    const [start, end] = scene.model.data.gpu_span;
    const [left, right] = [scene.from, scene.to].map((time) =>
      Math.max(0, Math.min((100 * (time - start)) / (end - start || 1), 100)),
    );
    this.lens.style.left = `min(${left}%, 100% - 4px)`;
    this.lens.style.width = `${right - left}%`;
    this.root.dataset.viewFrom = String(Math.round(scene.from));
    this.root.dataset.viewTo = String(Math.round(scene.to));
    this.stretch.textContent = `${tlTime(length)} in view; time counts from the first GPU operation`;
    this.tip.hidden = true;
    this.adviseWindow();
    this.redraw();
  }

  adviseWindow() {
    const { model, from, to } = this.scene;
    const command = model.data.summary?.command;
    const isSummarised = model.summarised.some(([start, end]) => start < to && end > from);
    const whole = isSummarised && command ? tlWholeWindow(model, from, to) : null;
    let advice = "Every event of this stretch is shown.";
    if (whole) advice = `Summarised here. To see ${whole.isCut ? `the first ${tlTime(whole.length)}` : "this stretch"} whole:`;
    else if (isSummarised) advice = "Summarised here. --window counts from the first GPU operation, so it cannot show this stretch.";
    this.advice.textContent = advice;
    this.command.textContent = whole ? `${command} --window ${whole.text} --output window.html` : "";
    this.command.hidden = this.copy.hidden = !whole;
    this.copy.textContent = "Copy";
  }

  async copyCommand() {
    try {
      await navigator.clipboard.writeText(this.command.textContent ?? "");
      this.copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(this.command);
      this.copy.textContent = "Selected";
    }
  }

  /** @param {number} from @param {number} to @param {number} [margin] A share of their distance. */
  frame(from, to, margin = 0.03) {
    this.show(from - (to - from) * margin, to + (to - from) * margin);
  }

  frameSelection() {
    const { selected } = this.scene;
    if (selected) this.frame(selected.track.start[selected.row], selected.track.end[selected.row], 0.15);
  }

  /** @param {number} ns */
  pan(ns) {
    this.show(this.scene.from + ns, this.scene.to + ns);
  }

  /** @param {number} factor Below 1 zooms in. @param {number} time That stays where it is. */
  zoom(factor, time) {
    const { from, to } = this.scene;
    factor = Math.max(factor, TL_NARROWEST_NS / (to - from));
    this.show(time - (time - from) * factor, time + (to - time) * factor);
  }

  /** What a key or a button zooms on: the pointer, else the selection, else the middle. */
  pivot() {
    const { from, to, width, gutter, selected } = this.scene;
    if (this.pointerX > gutter) return from + ((this.pointerX - gutter) / (width - gutter)) * (to - from);
    const middle = selected ? (selected.track.start[selected.row] + selected.track.end[selected.row]) / 2 : NaN;
    return middle > from && middle < to ? middle : (from + to) / 2;
  }

  /** @param {TlPickedTrack} track */
  fold(track) {
    if (!this.scene.unfolded.delete(track)) this.scene.unfolded.add(track);
    this.resize();
  }

  /** @param {TlPicked | null} event @param {number} x @param {number} y */
  hover(event, x, y) {
    this.tip.hidden = !event;
    this.canvas.style.cursor = event ? "pointer" : "";
    if (!event) return;
    const { model, width, height } = this.scene;
    const { track, row } = event;
    const about = `${tlSort(model, event)} · ${tlTime(track.end[row] - track.start[row])}`;
    this.tip.replaceChildren(tlElement("strong", {}, tlShortName(model.data, track, row)), about);
    this.tip.style.left = `${Math.max(0, Math.min(x + 12, width - this.tip.offsetWidth))}px`;
    this.tip.style.top = `${y > height - 70 ? y - 54 : y + 18}px`;
  }

  /** @param {TlPicked | null} event */
  select(event) {
    const { scene } = this;
    scene.selected = event;
    scene.marked = null;
    scene.linked = event ? tlLinked(scene.model, event) : [];
    /** @param {TlPicked} to */
    const follow = (to) => {
      this.visit(to);
      this.canvas.focus({ preventScroll: true });
    };
    if (event) this.details.replaceChildren(...tlDetails(scene.model, event, scene.linked, follow));
    else this.details.replaceChildren(tlElement("p", { class: "tl-note" }, TL_HELP));
    this.redraw();
  }

  /** Selects an event, and pans and scrolls only as far as it takes to see it.
   * @param {TlPicked} event */
  reveal(event) {
    const { scene } = this;
    const { track, row } = event;
    if (track.lane[row] >= track.shownLanes) this.fold(track);
    if (track.end[row] < scene.from || track.start[row] > scene.to)
      this.pan(track.start[row] - (scene.from + scene.to) / 2);
    scene.scroll = this.scroller.scrollTop;
    const { y } = tlBox(scene, event);
    if (y < TL_RULER || y + TL_LANE > scene.height) this.scroller.scrollTop += y - scene.height / 2;
    this.select(event);
  }

  /** The same, but zooms too if the event is hard to see. @param {TlPicked} event */
  visit(event) {
    const [start, end] = [event.track.start[event.row], event.track.end[event.row]];
    const share = (end - start) / (this.scene.to - this.scene.from);
    if (share < 0.005) this.frame(start, Math.max(end, start + 100), 10);
    else if (share > 0.9) this.frame(start, end, 0.5);
    else if (start < this.scene.from || end > this.scene.to)
      this.pan((start + end - this.scene.from - this.scene.to) / 2);
    this.reveal(event);
  }

  /** @param {import("./timeline_draw.js").TlScene["matches"]} matches */
  setMatches(matches) {
    this.scene.matches = matches;
    this.found = matches ? tlFilter(this.scene.model, matches) : [];
    this.foundAt = -1;
    this.tally.textContent = matches ? `${tlCount(this.found.length)} found` : "";
    this.redraw();
  }

  /** @param {string} text */
  findText(text) {
    const { names, short_names: short } = this.scene.model.data;
    const wanted = text.trim().toLowerCase();
    const hits = names.map((name, i) => `${name}\n${short[i]}`.toLowerCase().includes(wanted));
    this.setMatches(wanted ? (track, row) => hits[track.name[row]] : null);
  }

  /** The first match is the first from the left edge of the view. @param {number} step */
  nextFound(step) {
    const { found } = this;
    if (!found.length) return;
    const ahead = Math.max(found.findIndex(({ track, row }) => track.start[row] >= this.scene.from), 0);
    const at = this.foundAt < 0 ? ahead + Math.min(step, 0) : this.foundAt + step;
    this.goToFound((at + found.length) % found.length);
  }

  /** @param {number} at */
  goToFound(at) {
    this.foundAt = at;
    this.tally.textContent = `${tlCount(at + 1)} of ${tlCount(this.found.length)}`;
    this.visit(this.found[at]);
  }

  /** Searches, and goes to the longest match.
   * @param {string} text For the search box. @param {(track: TlPickedTrack, row: number) => boolean} matches */
  findLongest(text, matches) {
    this.search.value = text;
    this.setMatches(matches);
    const lengths = this.found.map(({ track, row }) => track.end[row] - track.start[row]);
    if (lengths.length) this.goToFound(lengths.reduce((best, ns, i) => (ns > lengths[best] ? i : best), 0));
    else this.select(null);
  }

  /** @param {number} tag */
  findCause(tag) {
    this.findLongest(this.scene.model.data.cause_labels[tag], (track, row) => track.tag[row] === tag);
  }

  /** Follows a link from the report. @param {DOMStringMap} link */
  follow({ from, to, find = "" }) {
    const { names, short_names: short, tags, cause_labels: causes } = this.scene.model.data;
    const [tag, name] = [tags.slice(0, causes.length).indexOf(find), names.indexOf(find)];
    if (from !== undefined && to !== undefined) {
      this.search.value = "";
      this.setMatches(null);
      this.select(null);
      this.scene.marked = [Number(from), Number(to)];
      this.frame(Number(from), Number(to), 0.25);
    } else if (tag >= 0 && !short[name]) this.findCause(tag);
    else this.findLongest(short[name] || find, (track, row) => track.name[row] === name);
    this.root.scrollIntoView({ block: "start" });
    this.canvas.focus({ preventScroll: true });
  }
}

/** Fills `root` with the timeline, and makes links of the page's elements that have `data-from`
 * and `data-to`, or `data-find`.
 * @param {HTMLElement} root @param {import("./timeline_model.js").TlData} data */
export function mountTimeline(root, data) {
  const timeline = new Timeline(root, data);
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("[data-from][data-to], [data-find]");
    if (!(link instanceof HTMLElement || link instanceof SVGElement)) return;
    event.preventDefault();
    timeline.follow(link.dataset);
  });
}
