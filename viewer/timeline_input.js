// Turns the mouse, touch and the keyboard into moves of the timeline.
import { TL_FOLDED_LANES, TL_LANE, TL_RULER } from "./timeline_draw.js";
import { tlNearest, tlSeek } from "./timeline_model.js";

/** @typedef {import("./timeline.js").Timeline} TlDriven */

/** @param {TlDriven} timeline @param {MouseEvent} event */
function tlPoint({ canvas, scene }, event) {
  const box = canvas.getBoundingClientRect();
  const [x, y] = [event.clientX - box.left, event.clientY - box.top];
  const down = y + scene.scroll;
  const track = scene.model.tracks.find(({ top, shownLanes }) => down >= top && down < top + shownLanes * TL_LANE);
  const perPixel = (scene.to - scene.from) / (scene.width - scene.gutter);
  const time = scene.from + (x - scene.gutter) * perPixel;
  const isOnTrack = track && x >= scene.gutter && y >= TL_RULER;
  const found = isOnTrack ? tlNearest(track, Math.floor((down - track.top) / TL_LANE), time, 3 * perPixel) : null;
  return { x, y, time, perPixel, track, found };
}

/** One pointer drags, two pinch, and one that stays put selects. @param {TlDriven} timeline */
function tlListenToPointers(timeline) {
  const { canvas, scene, scroller } = timeline;
  /** @type {Map<number, PointerEvent>} */
  const held = new Map();
  let travel = 0;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    travel = held.size ? Infinity : 0;
    held.set(event.pointerId, event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = held.get(event.pointerId);
    const point = tlPoint(timeline, event);
    timeline.pointerX = point.x;
    timeline.hover(before ? null : point.found, point.x, point.y);
    if (!before) return;
    held.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - before.clientX, event.clientY - before.clientY];
    const other = [...held.values()].find((pointer) => pointer !== event);
    travel += Math.abs(dx) + Math.abs(dy);
    if (other) {
      const [was, is] = [before, event].map((at) => Math.max(Math.abs(at.clientX - other.clientX), 20));
      timeline.zoom(was / is, tlPoint(timeline, other).time);
    } else if (travel > 4) {
      timeline.pan(-dx * point.perPixel);
      scroller.scrollTop -= dy;
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!held.delete(event.pointerId) || travel > 4) return;
    const { x, track, found } = tlPoint(timeline, event);
    if (x >= scene.gutter) timeline.select(found);
    else if (track && track.lanes.length > TL_FOLDED_LANES) timeline.fold(track);
  });
  canvas.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => {
    timeline.pointerX = 0;
    timeline.hover(null, 0, 0);
  });
  canvas.addEventListener("dblclick", () => timeline.frameSelection());
}

/** The plain wheel scrolls the page until the timeline has the focus. @param {TlDriven} timeline */
function tlListenToWheel(timeline) {
  /** @param {WheelEvent} event */
  const turn = (event) => {
    const { x, time, perPixel } = tlPoint(timeline, event);
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    const isActive = document.activeElement === timeline.canvas && x >= timeline.scene.gutter;
    if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) timeline.pan((dx || dy) * perPixel);
    else if (event.ctrlKey || event.metaKey || isActive)
      timeline.zoom(Math.exp(Math.max(-0.5, Math.min(dy * (event.ctrlKey ? 0.01 : 0.003), 0.5))), time);
    else return;
    event.preventDefault();
  };
  timeline.canvas.addEventListener("wheel", turn, { passive: false });
}

/** Selects a neighbour: along the lane, or the nearest in the next lane that has one in view.
 * @param {TlDriven} timeline @param {number} along @param {number} down */
function tlMoveSelection(timeline, along, down) {
  const { selected, model, from, to } = timeline.scene;
  if (selected && along) {
    const { rows } = selected.track.lanes[selected.track.lane[selected.row]];
    const row = rows[tlSeek(rows, selected.row) + along];
    if (row !== undefined) timeline.reveal({ track: selected.track, row });
    return;
  }
  const lanes = model.tracks.flatMap((track) => track.lanes.map((_, lane) => ({ track, lane })));
  const [start, end] = selected ? [selected.track.start[selected.row], selected.track.end[selected.row]] : [from, to];
  const time = (Math.max(start, from) + Math.min(end, to)) / 2;
  const step = selected ? down : 1;
  let at = lanes.findIndex(({ track, lane }) => track === selected?.track && lane === track.lane[selected.row]);
  while (lanes[(at += step)]) {
    const found = tlNearest(lanes[at].track, lanes[at].lane, time, (to - from) / 2);
    if (found) return timeline.reveal(found);
  }
}

/** A tap of W, A, S or D moves at once, and holding it glides. @param {TlDriven} timeline */
function tlListenToKeys(timeline) {
  const { canvas, scene } = timeline;
  /** @type {Record<string, (amount: number) => void>} */
  const moves = {
    KeyW: (amount) => timeline.zoom(0.8 ** amount, timeline.pivot()),
    KeyS: (amount) => timeline.zoom(1.25 ** amount, timeline.pivot()),
    KeyA: (amount) => timeline.pan(-0.1 * amount * (scene.to - scene.from)),
    KeyD: (amount) => timeline.pan(0.1 * amount * (scene.to - scene.from)),
  };
  /** @type {Record<string, () => void>} */
  const acts = {
    ArrowLeft: () => tlMoveSelection(timeline, -1, 0),
    ArrowRight: () => tlMoveSelection(timeline, 1, 0),
    ArrowUp: () => tlMoveSelection(timeline, 0, -1),
    ArrowDown: () => tlMoveSelection(timeline, 0, 1),
    Enter: () => scene.linked[0] && timeline.visit(scene.linked[0]),
    Escape: () => timeline.select(null),
    f: () => timeline.frameSelection(),
    0: () => timeline.frame(...scene.model.data.extent),
    "/": () => timeline.search.focus(),
  };
  /** @type {Set<string>} */
  const held = new Set();
  let frame = 0;
  /** @param {number} since */
  const glide = (since) => {
    const now = performance.now();
    if (now > since) for (const code of held) moves[code](Math.min(now - since, 50) / 80);
    if (held.size) frame = requestAnimationFrame(() => glide(Math.max(now, since)));
  };
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !(moves[event.code] || acts[event.key])) return;
    event.preventDefault();
    if (!moves[event.code]) return acts[event.key]();
    if (held.has(event.code)) return;
    held.add(event.code);
    moves[event.code](1);
    cancelAnimationFrame(frame);
    glide(performance.now() + 150);
  });
  canvas.addEventListener("keyup", (event) => held.delete(event.code));
  canvas.addEventListener("blur", () => held.clear());
}

/** @param {TlDriven} timeline */
export function tlListen(timeline) {
  const { overview, scene } = timeline;
  /** @param {PointerEvent} event */
  const centre = (event) => {
    const [from, to] = scene.model.data.gpu_span;
    if (event.buttons !== 1) return;
    overview.setPointerCapture(event.pointerId);
    timeline.pan(from + (event.offsetX / overview.clientWidth) * (to - from) - (scene.from + scene.to) / 2);
  };
  overview.addEventListener("pointerdown", centre);
  overview.addEventListener("pointermove", centre);
  tlListenToPointers(timeline);
  tlListenToWheel(timeline);
  tlListenToKeys(timeline);
}
