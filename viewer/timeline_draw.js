// Lays the timeline out and paints it.
import { tlCount, tlExactTime, tlSeek, tlShortName } from "./timeline_model.js";

/**
 * @typedef {import("./timeline_model.js").TlModel} TlDrawnModel
 * @typedef {import("./timeline_model.js").TlTrack} TlDrawnTrack
 * @typedef {import("./timeline_model.js").TlEvent} TlDrawnEvent
 * @typedef {{fill: string, text: string}} TlInk
 * @typedef {object} TlTheme
 * @property {Record<string, string>} colours
 * @property {TlInk[][]} inks For each tag, its shades.
 * @property {string} font
 */
/**
 * @typedef {object} TlScene All that a frame is painted from. Lengths are CSS pixels.
 * @property {TlDrawnModel} model
 * @property {TlTheme} theme
 * @property {number} from
 * @property {number} to
 * @property {number} width
 * @property {number} height
 * @property {number} gutter The width of the tracks' labels.
 * @property {number} scroll
 * @property {Set<TlDrawnTrack>} unfolded
 * @property {TlDrawnEvent | null} selected
 * @property {TlDrawnEvent[]} linked
 * @property {[number, number] | null} marked The stretch that a link pointed at.
 * @property {((track: TlDrawnTrack, row: number) => boolean) | null} matches
 * @property {boolean} showsPath
 */

export const TL_RULER = 24;
export const TL_LANE = 19;
export const TL_FOLDED_LANES = 6;
const TL_HEADING = 24;
const TL_SHADES = 3;
const TL_DIMMED = 0.28;

/** The CSS variable of each tag that is not a cause, and how strongly it is applied.
 * @type {Record<string, [string, number]>} */
const TL_TINTS = {
  memset: ["cause-copies", 0.7],
  graph: ["cause-kernels", 0.8],
  range: ["accent", 0.3],
  operator: ["muted", 0.42],
  call: ["muted", 0.5],
  launch_call: ["cause-launch", 0.85],
  waiting_call: ["cause-synchronization", 0.6],
  allocation_call: ["cause-allocation", 0.6],
  step: ["fg", 0.2],
  warmup_step: ["fg", 0.09],
  partial_step: ["fg", 0.09],
};

/** @param {HTMLElement} root @param {string[]} tags @returns {TlTheme} */
export function tlReadTheme(root, tags) {
  const probe = root.appendChild(document.createElement("i"));
  /** @param {string} name */
  const read = (name) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  /** @param {string} name */
  const channels = (name) => (read(name).match(/[\d.]+/g) ?? []).slice(0, 3).map(Number);
  const paper = channels("panel");
  const inks = tags.map((tag) => {
    const [name, strength] = TL_TINTS[tag] ?? [`cause-${tag}`, 1];
    const colour = channels(name);
    return Array.from({ length: TL_SHADES }, (_, shade) => {
      const mixed = colour.map((value, i) => paper[i] + (value - paper[i]) * strength * (1 - 0.14 * shade));
      const [r, g, b] = mixed.map((value) => (value / 255) ** 2.2);
      return {
        fill: `rgb(${mixed.map(Math.round).join(",")})`,
        text: 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.18 ? "#000" : "#fff",
      };
    });
  });
  const names = ["fg", "muted", "bg", "panel", "line", "accent"];
  const colours = Object.fromEntries(names.map((name) => [name, read(name)]));
  probe.remove();
  return { colours, inks, font: `11px ${getComputedStyle(root).fontFamily}` };
}

/** Places the tracks, and returns the height of them all. @param {TlScene} scene */
export function tlLayOut(scene) {
  let top = TL_RULER + 4;
  let group = "";
  for (const track of scene.model.tracks) {
    if (track.group && track.group !== group) top += TL_HEADING;
    group = track.group;
    const lanes = Math.max(track.lanes.length, 1);
    track.top = top;
    track.shownLanes = scene.unfolded.has(track) ? lanes : Math.min(lanes, TL_FOLDED_LANES);
    top += track.shownLanes * TL_LANE + 4;
  }
  return top;
}

/** @param {TlScene} scene @param {number} time */
function tlX(scene, time) {
  const x = scene.gutter + ((time - scene.from) / (scene.to - scene.from)) * (scene.width - scene.gutter);
  return Math.max(-1e6, Math.min(x, 1e6));
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} width */
function tlFit(pen, text, width) {
  const most = Math.ceil(width / 4);
  const head = text.slice(0, most);
  const measured = pen.measureText(head).width;
  if (text.length <= most && measured <= width) return text;
  return `${head.slice(0, Math.max(Math.floor(head.length * Math.min(width / measured, 1)) - 2, 1))}…`;
}

/** Events thinner than a pixel share a column. It takes the colour with most of its time, and is
 * as strong as they fill it, so a sparse stretch never looks solid.
 * @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnTrack} track
 * @param {number} y @param {number} height */
function tlColumns(pen, scene, track, y, height) {
  const weights = new Float64Array(scene.theme.inks.length);
  const faintest = track.kind === "gaps" ? 0.08 : 0.3;
  let [column, cover, most, isLit] = [-1, 0, 0, false];
  // Neighbours that look alike are painted as one rectangle.
  let run = { from: 0, to: 0, alpha: 0, tag: 0 };
  const paint = () => {
    pen.globalAlpha = run.alpha;
    pen.fillStyle = scene.theme.inks[run.tag][0].fill;
    pen.fillRect(run.from, y, run.to - run.from, height);
  };
  const flush = () => {
    if (column < 0) return;
    const strength = Math.min(faintest + Math.round(cover * 8) / 8, 1);
    const isPicked = isLit && (scene.matches || (scene.showsPath && track.kind === "stream"));
    const alpha = isLit ? Math.max(strength, isPicked ? 0.7 : 0) : strength * TL_DIMMED;
    if (run.to !== column || run.alpha !== alpha || run.tag !== most) {
      paint();
      run = { from: column, to: column, alpha, tag: most };
    }
    run.to++;
    weights.fill(0);
    [column, cover, isLit] = [-1, 0, false];
  };
  /** @param {number} x @param {number} width @param {number} tag @param {boolean} lit */
  const add = (x, width, tag, lit) => {
    if (Math.floor(x) !== column) flush();
    column = Math.floor(x);
    cover += width;
    weights[tag] += width;
    if (weights[tag] >= weights[most]) most = tag;
    isLit ||= lit;
  };
  const finish = () => {
    flush();
    paint();
  };
  return { add, finish };
}

/** @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnTrack} track
 * @param {number} lane @param {number} y @param {number} height */
function tlDrawLane(pen, scene, track, lane, y, height) {
  const { rows, reach } = track.lanes[lane];
  const { from, to, gutter, matches, showsPath } = scene;
  const scale = (scene.width - gutter) / (to - from);
  const columns = tlColumns(pen, scene, track, y, height);
  const isStream = track.kind === "stream";
  // Where a summary's bars already count the thin events, these are not drawn again.
  const barred = track.summary && track.kind !== "spans" ? scene.model.summarised : [];
  let passed = 0;
  for (let at = tlSeek(reach, from); at < rows.length && track.start[rows[at]] <= to; at++) {
    const row = rows[at];
    if (track.end[row] < from) continue;
    const x = gutter + (Math.max(track.start[row], from) - from) * scale;
    const width = gutter + (Math.min(track.end[row], to) - from) * scale - x;
    const isCritical = showsPath && isStream && track.b[row] >= 0;
    const isLit = (!matches || matches(track, row)) && (!showsPath || !isStream || isCritical);
    if (width < 1) {
      while (passed < barred.length && barred[passed][1] < track.start[row]) passed++;
      if (passed === barred.length || barred[passed][0] > track.start[row] || (matches && isLit))
        columns.add(x, width, track.tag[row], isLit);
      continue;
    }
    const ink = scene.theme.inks[track.tag[row]][isStream || track.kind === "spans" ? track.name[row] % TL_SHADES : 0];
    pen.globalAlpha = isLit ? 1 : TL_DIMMED;
    pen.fillStyle = ink.fill;
    pen.fillRect(x, y, width > 4 ? width - 0.75 : width, height);
    if (width > 30 && height > 14) {
      pen.globalAlpha = isLit ? 1 : 0.6;
      pen.fillStyle = isLit ? ink.text : scene.theme.colours.muted;
      pen.fillText(tlFit(pen, tlShortName(scene.model.data, track, row), width - 8), x + 4, y + height / 2, width - 6);
    }
    if (isCritical) {
      pen.fillStyle = scene.theme.colours.fg;
      pen.fillRect(x, y + height - 2, width, 3);
    }
  }
  columns.finish();
  pen.globalAlpha = 1;
}

/** Bars as high as the share of the time that the track's events cover.
 * @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnTrack} track
 * @param {number} y @param {number} height */
function tlDrawSummary(pen, scene, track, y, height) {
  const { summary, extent } = scene.model.data;
  const bins = track.summary;
  if (!summary || !bins) return;
  const perBar = Math.ceil((scene.to - scene.from) / (scene.width - scene.gutter) / summary.bin_ns);
  const weights = new Float64Array(scene.theme.inks.length);
  pen.globalAlpha = scene.matches || scene.showsPath ? 0.3 : 0.8;
  for (const stretch of scene.model.summarised) {
    const [from, to] = [Math.max(stretch[0], scene.from), Math.min(stretch[1], scene.to)];
    let bin = Math.floor((from - extent[0]) / summary.bin_ns / perBar) * perBar;
    for (; from < to && extent[0] + bin * summary.bin_ns < to; bin += perBar) {
      const end = Math.min(bin + perBar, summary.bin_count);
      let [sum, most] = [0, 0];
      weights.fill(0);
      for (let i = bin; i < end; i++) {
        sum += bins[2 * i];
        if ((weights[bins[2 * i + 1]] += bins[2 * i]) > weights[most]) most = bins[2 * i + 1];
      }
      if (!sum) continue;
      const left = Math.round(tlX(scene, Math.max(extent[0] + bin * summary.bin_ns, from)));
      const right = Math.round(tlX(scene, Math.min(extent[0] + end * summary.bin_ns, to)));
      const bar = Math.max((height * sum) / (end - bin) / 100, 1);
      pen.fillStyle = scene.theme.inks[most][0].fill;
      pen.fillRect(left, y + height - bar, right - left, bar);
    }
  }
  pen.globalAlpha = 1;
}

/** @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {number} top */
function tlHatchSummarised(pen, scene, top) {
  pen.save();
  pen.beginPath();
  for (const [from, to] of scene.model.summarised) {
    const left = Math.max(tlX(scene, from), scene.gutter);
    if (to > scene.from && from < scene.to)
      pen.rect(left, top, Math.min(tlX(scene, to), scene.width) - left, scene.height);
  }
  pen.clip();
  pen.beginPath();
  for (let x = scene.gutter - scene.height; x < scene.width; x += 14) {
    pen.moveTo(x, scene.height);
    pen.lineTo(x + scene.height, 0);
  }
  pen.strokeStyle = scene.theme.colours.line;
  pen.stroke();
  pen.restore();
}

/** The first tick has its whole time, and where the view is narrow the rest count from it.
 * @param {CanvasRenderingContext2D} pen @param {TlScene} scene */
function tlDrawRuler(pen, scene) {
  const { colours } = scene.theme;
  const least = Math.max(((scene.to - scene.from) / (scene.width - scene.gutter)) * 84, 1);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((times) => times * decade >= least) ?? 10);
  const first = Math.ceil(scene.from / step) * step;
  pen.fillStyle = colours.panel;
  pen.fillRect(0, 0, scene.width, TL_RULER);
  for (let i = 0; first + i * step < scene.to && i < 100; i++) {
    const time = first + i * step;
    const x = Math.round(tlX(scene, time));
    const isOffset = i > 0 && Math.abs(first) > 1000 * step;
    pen.fillStyle = colours.muted;
    pen.fillRect(x, 6, 1, TL_RULER - 6);
    pen.fillText(isOffset ? `+${tlExactTime(i * step)}` : time ? tlExactTime(time) : "0", x + 4, 12);
  }
  pen.fillStyle = colours.line;
  pen.fillRect(0, TL_RULER - 1, scene.width, 1);
}

/** A line down from the start of each step, as far as the next rank's steps.
 * @param {CanvasRenderingContext2D} pen @param {TlScene} scene */
function tlDrawStepLines(pen, scene) {
  const series = scene.model.tracks.filter((track) => track.kind === "steps");
  pen.fillStyle = scene.theme.colours.muted;
  pen.globalAlpha = 0.5;
  series.forEach((track, i) => {
    const [first, end] = [tlSeek(track.start, scene.from), tlSeek(track.start, scene.to)];
    const top = track.top - scene.scroll;
    const bottom = series[i + 1] ? series[i + 1].top - scene.scroll : scene.height;
    for (let row = first; row < end && end - first < scene.width / 40; row++)
      pen.fillRect(Math.round(tlX(scene, track.start[row])), top, 1, bottom - top);
  });
  pen.globalAlpha = 1;
}

/** @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnTrack} track */
function tlDrawLabel(pen, scene, track) {
  const y = track.top - scene.scroll + TL_LANE / 2;
  const hidden = track.lanes.length - track.shownLanes;
  pen.fillStyle = scene.theme.colours.muted;
  pen.fillText(tlFit(pen, track.label, scene.gutter - 12), 8, y);
  pen.fillStyle = scene.theme.colours.accent;
  if (track.lanes.length > TL_FOLDED_LANES)
    pen.fillText(hidden ? `▸ ${tlCount(hidden)} more` : "▾ Fold", 8, y + TL_LANE);
}

/** @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnTrack} track */
function tlDrawHeading(pen, scene, track) {
  const y = track.top - scene.scroll - TL_HEADING;
  pen.fillStyle = scene.theme.colours.bg;
  pen.fillRect(0, y, scene.width, TL_HEADING - 4);
  pen.fillStyle = scene.theme.colours.line;
  pen.fillRect(0, y, scene.width, 1);
  pen.fillStyle = scene.theme.colours.fg;
  pen.font = `600 ${scene.theme.font}`;
  pen.fillText(tlFit(pen, track.group, scene.width - 16), 8, y + 11);
  pen.font = scene.theme.font;
}

/** @param {TlScene} scene @param {TlDrawnEvent} event */
export function tlBox(scene, { track, row }) {
  const x = tlX(scene, track.start[row]);
  const y = track.top + Math.min(track.lane[row], track.shownLanes - 1) * TL_LANE - scene.scroll;
  return { x, y, width: Math.max(tlX(scene, track.end[row]) - x, 1), height: TL_LANE - 1 };
}

/** Outlines the selection, and draws an arrow from each call to its work.
 * @param {CanvasRenderingContext2D} pen @param {TlScene} scene @param {TlDrawnEvent} selected */
function tlDrawSelection(pen, scene, selected) {
  const own = tlBox(scene, selected);
  pen.strokeStyle = pen.fillStyle = scene.theme.colours.fg;
  pen.lineWidth = 2;
  pen.strokeRect(own.x - 1, own.y - 1, own.width + 2, own.height + 2);
  pen.lineWidth = 1;
  scene.linked.slice(0, 2000).forEach((event, i) => {
    const other = tlBox(scene, event);
    pen.strokeRect(other.x, other.y - 0.5, other.width, other.height + 1);
    if (i >= 8) return;
    const [call, work] = selected.track.kind === "calls" ? [own, other] : [other, own];
    const up = work.y < call.y ? 1 : -1;
    const [y0, y1] = up > 0 ? [call.y, work.y + work.height] : [call.y + call.height, work.y];
    pen.beginPath();
    pen.moveTo(call.x, y0);
    pen.bezierCurveTo(call.x, (y0 + y1) / 2, work.x, (y0 + y1) / 2, work.x, y1 + 6 * up);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(work.x, y1);
    pen.lineTo(work.x - 4, y1 + 7 * up);
    pen.lineTo(work.x + 4, y1 + 7 * up);
    pen.fill();
  });
}

/** Sizes the canvas for the screen, and clears it.
 * @param {HTMLCanvasElement} canvas @param {TlScene} scene */
function tlPen(canvas, scene) {
  const ratio = window.devicePixelRatio;
  const [width, height] = [Math.round(scene.width * ratio), Math.round(scene.height * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.font = scene.theme.font;
  pen.textBaseline = "middle";
  pen.fillStyle = scene.theme.colours.panel;
  pen.fillRect(0, 0, scene.width, scene.height);
  return pen;
}

/** @param {HTMLCanvasElement} canvas @param {TlScene} scene */
export function tlDraw(canvas, scene) {
  const pen = tlPen(canvas, scene);
  tlHatchSummarised(pen, scene, TL_RULER);
  tlDrawStepLines(pen, scene);
  scene.model.tracks.forEach((track, i, tracks) => {
    const y = track.top - scene.scroll;
    if (y - TL_HEADING > scene.height || y + track.shownLanes * TL_LANE < 0) return;
    if (track.group && track.group !== tracks[i - 1]?.group) tlDrawHeading(pen, scene, track);
    tlDrawLabel(pen, scene, track);
    // Short ranges lie under the long ones, so their summary does too.
    tlDrawSummary(pen, scene, track, y + (track.kind === "spans" ? track.shownLanes - 1 : 0) * TL_LANE, TL_LANE - 1);
    for (let lane = 0; lane < Math.min(track.shownLanes, track.lanes.length); lane++)
      tlDrawLane(pen, scene, track, lane, y + lane * TL_LANE, TL_LANE - 1);
  });
  pen.save();
  pen.beginPath();
  pen.rect(scene.gutter, 0, scene.width, scene.height);
  pen.clip();
  if (scene.marked) {
    const [left, right] = scene.marked.map((time) => tlX(scene, time));
    pen.fillStyle = scene.theme.colours.accent;
    pen.fillRect(left - 1, 0, 1.5, scene.height);
    pen.fillRect(right, 0, 1.5, scene.height);
    pen.globalAlpha = 0.07;
    pen.fillRect(left, 0, right - left, scene.height);
    pen.globalAlpha = 1;
  }
  if (scene.selected) tlDrawSelection(pen, scene, scene.selected);
  pen.restore();
  tlDrawRuler(pen, scene);
}

/** The judged GPU's whole span in a strip: its idle time, over its work.
 * @param {HTMLCanvasElement} canvas @param {TlScene} scene */
export function tlDrawOverview(canvas, scene) {
  const [from, to] = scene.model.data.gpu_span;
  const size = { width: canvas.clientWidth, height: canvas.clientHeight, gutter: 0 };
  const whole = { ...scene, ...size, from, to: Math.max(to, from + 1), matches: null, showsPath: false };
  const pen = tlPen(canvas, whole);
  tlHatchSummarised(pen, whole, 0);
  for (const track of scene.model.tracks.filter((track) => track.is_judged)) {
    const y = track.kind === "gaps" ? 2 : 15;
    tlDrawSummary(pen, whole, track, y, 12);
    if (track.count) tlDrawLane(pen, whole, track, 0, y, 12);
  }
}
