// The timeline's data, unpacked, and the questions that are asked of it. Times are whole
// nanoseconds from the first GPU operation, which a double holds exactly for 104 days.

/**
 * @typedef {[number, number]} TlSpan
 * @typedef {{grid?: number[], block?: number[], registers?: number, shared_bytes?: number}} TlLaunch
 * @typedef {object} TlPackedTrack
 * @property {"steps" | "gaps" | "stream" | "spans" | "calls"} kind
 * @property {string} group
 * @property {string} label
 * @property {boolean} is_judged Whether it belongs to the GPU that the verdict is about.
 * @property {number} count
 * @property {string} rows
 * @property {string} [bins]
 */
/**
 * @typedef {object} TlSummary
 * @property {number} bin_ns
 * @property {number} bin_count
 * @property {string} events_by_bin
 * @property {number} long_ns
 * @property {number} most_events
 * @property {TlSpan[]} detailed
 * @property {string} command
 */
/**
 * @typedef {object} TlData
 * @property {TlSpan} extent
 * @property {TlSpan} gpu_span Of the GPU that the verdict is about.
 * @property {TlSpan} opening
 * @property {string} opening_title
 * @property {{rank: number, ranks: number, file: string}} [job]
 * @property {TlPackedTrack[]} tracks
 * @property {string[]} names
 * @property {string[]} short_names
 * @property {string[]} tags
 * @property {string[]} cause_labels
 * @property {TlLaunch[]} launches
 * @property {{time: TlSpan, recorded_ns: number}[]} cuts Operations whose end is not believed.
 * @property {number} events
 * @property {number} events_kept
 * @property {TlSummary} [summary]
 */
/**
 * @typedef {object} TlLane Rows of a track that are drawn at one height.
 * @property {number[]} rows
 * @property {number[]} reach The latest end so far, for each of them.
 */
/**
 * @typedef {object} TlColumns In `call`, `a` and `b`, -1 is none.
 * @property {Float64Array} start
 * @property {Float64Array} end
 * @property {Uint32Array} name
 * @property {Uint8Array} tag
 * @property {Float64Array} call
 * @property {Float64Array} a
 * @property {Float64Array} b
 * @property {Uint8Array} lane
 * @property {TlLane[]} lanes
 * @property {Float64Array | null} summary A percentage and a tag for each bin.
 * @property {number} top Set by the layout, as is the next.
 * @property {number} shownLanes
 */
/**
 * @typedef {TlPackedTrack & TlColumns} TlTrack
 * @typedef {{track: TlTrack, row: number}} TlEvent
 * @typedef {object} TlModel
 * @property {TlData} data
 * @property {TlTrack[]} tracks
 * @property {TlSpan[]} summarised The stretches without full detail.
 * @property {Float64Array} eventsByBin
 */

const TL_MOST_LANES = 32;
const TL_FIELDS = 7;

/** @param {string} base64 @param {number} count */
function tlVarints(base64, count) {
  const bytes = atob(base64);
  const values = new Float64Array(count);
  for (let i = 0, at = 0; i < count; i++) {
    let value = 0;
    // Shifts would stop at 32 bits.
    for (let scale = 1, byte = 128; byte > 127; scale *= 128) {
      byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
    }
    values[i] = value;
  }
  return values;
}

/** Puts each row in the first lane that is free, which nests those that nest.
 * @param {TlTrack} track */
function tlAssignLanes(track) {
  /** @type {number[]} */
  const free = [];
  for (let row = 0; row < track.count; row++) {
    let lane = 0;
    while (lane < free.length && lane < TL_MOST_LANES - 1 && free[lane] > track.start[row]) lane++;
    if (lane === free.length) {
      free.push(-Infinity);
      track.lanes.push({ rows: [], reach: [] });
    }
    free[lane] = Math.max(free[lane], track.end[row]);
    track.lane[row] = lane;
    track.lanes[lane].rows.push(row);
    track.lanes[lane].reach.push(free[lane]);
  }
}

/** @param {TlPackedTrack} packed @param {TlData} data @returns {TlTrack} */
function tlUnpackTrack(packed, data) {
  const count = packed.count;
  const values = tlVarints(packed.rows, count * TL_FIELDS);
  /** @type {TlTrack} */
  const track = {
    ...packed,
    start: new Float64Array(count),
    end: new Float64Array(count),
    name: new Uint32Array(count),
    tag: new Uint8Array(count),
    call: new Float64Array(count),
    a: new Float64Array(count),
    b: new Float64Array(count),
    lane: new Uint8Array(count),
    lanes: [],
    summary: packed.bins && data.summary ? tlVarints(packed.bins, 2 * data.summary.bin_count) : null,
    top: 0,
    shownLanes: 0,
  };
  for (let row = 0, at = 0, start = data.extent[0], call = 0; row < count; row++) {
    track.start[row] = start += values[at++];
    track.end[row] = start + values[at++];
    track.name[row] = values[at++];
    track.tag[row] = values[at++];
    const step = values[at++] - 1;
    track.call[row] = step < 0 ? -1 : (call += step % 2 ? -(step + 1) / 2 : step / 2);
    track.a[row] = values[at++] - 1;
    track.b[row] = values[at++] - 1;
  }
  tlAssignLanes(track);
  return track;
}

/** @param {TlData} data @returns {TlModel} */
export function tlUnpack(data) {
  const summary = data.summary;
  /** @type {TlSpan[]} */
  const summarised = [];
  let from = data.extent[0];
  for (const [start, end] of summary ? [...summary.detailed, [data.extent[1], 0]] : []) {
    if (start > from) summarised.push([from, start]);
    from = end;
  }
  return {
    data,
    tracks: data.tracks.map((track) => tlUnpackTrack(track, data)),
    summarised,
    eventsByBin: tlVarints(summary?.events_by_bin ?? "", summary?.bin_count ?? 0),
  };
}

/** The first position whose value is at least `value`.
 * @param {ArrayLike<number>} sorted @param {number} value */
export function tlSeek(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The event of a lane that is nearest to `time`, if that is within `slack` of it.
 * @param {TlTrack} track @param {number} lane @param {number} time @param {number} slack
 * @returns {TlEvent | null} */
export function tlNearest(track, lane, time, slack) {
  const { rows, reach } = track.lanes[lane] ?? { rows: [], reach: [] };
  const at = tlSeek(reach, time);
  let best = null;
  for (const row of rows.slice(Math.max(at - 1, 0), at + 1)) {
    const distance = Math.max(track.start[row] - time, time - track.end[row], 0);
    if (distance <= slack) [best, slack] = [{ track, row }, distance];
  }
  return best;
}

/** @param {TlModel} model @param {string} kind @param {number} call @returns {TlEvent[]} */
function tlWithCall(model, kind, call) {
  const found = [];
  for (const track of call < 0 ? [] : model.tracks) {
    if (track.kind !== kind) continue;
    for (let row = track.call.indexOf(call); row >= 0; row = track.call.indexOf(call, row + 1))
      found.push({ track, row });
  }
  return found.sort((x, y) => x.track.start[x.row] - y.track.start[y.row]);
}

/** A call's work; or the call that launched an operation, or that is blamed for a gap.
 * @param {TlModel} model @param {TlEvent} event */
export function tlLinked(model, { track, row }) {
  return tlWithCall(model, track.kind === "calls" ? "stream" : "calls", track.call[row]);
}

/** The innermost range or operator around a call.
 * @param {TlModel} model @param {TlEvent} call */
export function tlAround(model, { track, row }) {
  const above = model.tracks[model.tracks.indexOf(track) - 1];
  if (above?.kind !== "spans" || above.group !== track.group) return null;
  for (let lane = above.lanes.length; lane-- > 0; ) {
    const span = tlNearest(above, lane, (track.start[row] + track.end[row]) / 2, 0);
    if (span && above.start[span.row] <= track.start[row] && above.end[span.row] >= track.end[row])
      return span;
  }
  return null;
}

/** The events that pass `test`, by start.
 * @param {TlModel} model @param {(track: TlTrack, row: number) => boolean} test */
export function tlFilter(model, test) {
  /** @type {TlEvent[]} */
  const found = [];
  for (const track of model.tracks)
    for (let row = 0; row < track.count; row++) if (test(track, row)) found.push({ track, row });
  return found.sort((x, y) => x.track.start[x.row] - y.track.start[y.row]);
}

/** The `--window` that shows `from` to `to` whole, or as much of its start as a page can hold.
 * Null where it ends before the first GPU operation, from which windows count.
 * @param {TlModel} model @param {number} from @param {number} to */
export function tlWholeWindow(model, from, to) {
  const { summary, extent } = model.data;
  [from, to] = [Math.max(from, 0, extent[0]), Math.min(to, extent[1])];
  if (!summary || to <= from) return null;
  // Whole bins are counted, and a tenth is spared for the events that reach in from outside.
  let room = 0.9 * summary.most_events;
  let end = to;
  const first = Math.floor((from - extent[0]) / summary.bin_ns);
  for (let bin = first; extent[0] + bin * summary.bin_ns < end; bin++) {
    room -= model.eventsByBin[bin];
    if (room < 0 && bin > first) end = extent[0] + bin * summary.bin_ns;
  }
  const [scale, unit] = end - from > 1e8 ? [1e6, "ms"] : end - from > 1e5 ? [1e3, "us"] : [1, "ns"];
  const text = `${Math.floor(from / scale)}${unit}:${Math.ceil(end / scale)}${unit}`;
  return { text, length: end - from, isCut: end < to };
}

/** @param {number} ns @returns {[number, string]} */
export function tlUnit(ns) {
  const size = Math.abs(ns);
  return size >= 1e9 ? [1e9, "s"] : size >= 1e6 ? [1e6, "ms"] : size >= 1e3 ? [1e3, "µs"] : [1, "ns"];
}

/** To three figures. @param {number} ns */
export function tlTime(ns) {
  const [scale, unit] = tlUnit(Number(ns.toPrecision(3)));
  const value = ns / scale;
  return `${scale === 1 || value >= 999 ? Math.round(value) : value.toPrecision(3)} ${unit}`;
}

/** To the nanosecond. @param {number} ns */
export function tlExactTime(ns) {
  const [scale, unit] = tlUnit(ns);
  const size = Math.abs(ns);
  const part = size % scale;
  const decimals = part ? `.${String(scale + part).slice(1).replace(/0+$/, "")}` : "";
  return `${ns < 0 ? "−" : ""}${(size - part) / scale}${decimals} ${unit}`;
}

/** @param {number} count */
export function tlCount(count) {
  return count.toLocaleString("en-US");
}

/** @param {TlData} data @param {TlTrack} track @param {number} row */
export function tlShortName(data, track, row) {
  return data.short_names[track.name[row]] || data.names[track.name[row]] || data.tags[track.tag[row]];
}
