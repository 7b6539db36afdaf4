// The words around the timeline: an event's details, the legend, and what is summarised.
import { makeButton } from "./dom.js";
import { tlAround, tlCount, tlExactTime, tlShortName, tlTime } from "./timeline_model.js";

/**
 * @typedef {import("./timeline_model.js").TlModel} TlToldModel
 * @typedef {import("./timeline_model.js").TlEvent} TlToldEvent
 * @typedef {[string, string | Node]} TlFact
 */

/** @type {Record<string, string>} */
const TL_SORTS = {
  kernels: "Kernel",
  communication: "Communication kernel",
  copies: "Copy",
  memset: "Memset",
  graph: "Graph replay",
  range: "Range",
  operator: "Operator",
  step: "Step",
  warmup_step: "Warm-up step",
  partial_step: "Partial step",
};

/** Strings among `children` become text, never markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Record<string, string>} attributes @param {(string | Node)[]} children */
export function tlElement(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} text @param {() => void} act @param {Record<string, string>} [attributes] */
export function tlButton(text, act, attributes = {}) {
  const button = makeButton(text, act);
  for (const [name, value] of Object.entries(attributes)) button.setAttribute(name, value);
  return button;
}

/** @param {number} bytes */
function tlBytes(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1) * 1.0005) / 3), 4);
  const scaled = `${(bytes / 1000 ** power).toPrecision(3)} ${" kMGT"[power]}B`;
  return power ? `${scaled} (${tlCount(bytes)} bytes)` : `${bytes} bytes`;
}

/** @param {TlToldModel} model @param {TlToldEvent} event */
export function tlSort(model, { track, row }) {
  if (track.kind === "gaps") return "Idle gap";
  return TL_SORTS[model.data.tags[track.tag[row]]] ?? "API call";
}

/** @param {TlToldModel} model @param {TlToldEvent} event @returns {TlFact[]} */
function tlOperationFacts(model, { track, row }) {
  const [tag, a] = [model.data.tags[track.tag[row]], track.a[row]];
  const duration = track.end[row] - track.start[row];
  /** @type {TlFact[]} */
  const facts = [];
  const cut = model.data.cuts.find(({ time }) => time[0] === track.start[row] && time[1] === track.end[row]);
  if (cut) facts.push(["Recorded duration", `${tlTime(cut.recorded_ns)}, cut as implausible`]);
  if (tag === "kernels" || tag === "communication") {
    const launch = model.data.launches[a];
    facts.push(["Grid", launch.grid ? `${launch.grid.join(" × ")} blocks` : "not recorded"]);
    if (launch.block) facts.push(["Block", `${launch.block.join(" × ")} threads`]);
    if (launch.registers !== undefined) facts.push(["Registers", `${launch.registers} per thread`]);
    if (launch.shared_bytes !== undefined) facts.push(["Shared memory", tlBytes(launch.shared_bytes)]);
  } else if (tag !== "graph") {
    facts.push(["Size", a < 0 ? "not recorded" : tlBytes(a)]);
    if (a > 0 && duration > 0) facts.push(["Rate", `${Number((a / duration).toPrecision(3))} GB/s`]);
  }
  facts.push(["On the critical path", track.b[row] < 0 ? "no" : tlTime(track.b[row])]);
  return facts;
}

/** @param {TlToldModel} model @param {TlToldEvent} event @returns {TlFact[]} */
function tlOwnFacts(model, event) {
  const { track, row } = event;
  const [a, b] = [track.a[row], track.b[row]];
  if (track.kind === "stream") return tlOperationFacts(model, event);
  if (track.kind === "steps")
    return [["Step time", a < 0 ? "unknown" : tlTime(a)], ["GPU time, summed", tlTime(b)]];
  if (track.kind === "gaps") {
    const share = `${Math.round((100 * b) / a)}% of ${tlTime(a)} idle`;
    return [["Main cause", `${model.data.cause_labels[track.tag[row]]}, ${share}`]];
  }
  if (track.kind === "spans" && a >= 0)
    return [["GPU operations launched", tlCount(a)], ["Their GPU time, summed", tlTime(b)]];
  return track.kind === "calls" && a > 1 ? [["GPU operations launched", tlCount(a)]] : [];
}

/** @param {TlToldModel} model @param {TlToldEvent} event @param {TlToldEvent[]} linked
 * @param {(event: TlToldEvent) => void} visit @returns {TlFact[]} */
function tlLinkFacts(model, event, linked, visit) {
  const { track, row } = event;
  /** @param {TlToldEvent} to */
  const link = (to) => tlButton(tlShortName(model.data, to.track, to.row), () => visit(to), { class: "tl-link" });
  /** @type {TlFact[]} */
  const facts = [];
  const other = linked[0];
  if (other && track.kind === "calls") facts.push([track.a[row] > 1 ? "First shown" : "Launched", link(other)]);
  else if (other && track.kind === "gaps") facts.push(["Mostly in", link(other)]);
  else if (other) {
    const delay = track.start[row] - other.track.start[other.row];
    facts.push(["Launched by", link(other)]);
    if (delay >= 0) facts.push(["From the call's start", tlTime(delay)]);
  } else if (track.kind === "stream") facts.push(["Launched by", "not recorded"]);
  const call = track.kind === "calls" ? event : other;
  const around = call && tlAround(model, call);
  if (around) facts.push(["Called inside", link(around)]);
  return facts;
}

/** @param {TlToldModel} model @param {TlToldEvent} event @param {TlToldEvent[]} linked
 * @param {(event: TlToldEvent) => void} visit */
export function tlDetails(model, event, linked, visit) {
  const { track, row } = event;
  const name = model.data.names[track.name[row]];
  const short = tlShortName(model.data, track, row);
  const where = [tlSort(model, event), track.group, track.label].filter(Boolean).join(" · ");
  /** @type {TlFact[]} */
  const facts = [
    ["Start", tlExactTime(track.start[row])],
    ["Duration", tlExactTime(track.end[row] - track.start[row])],
    ...tlOwnFacts(model, event),
    ...tlLinkFacts(model, event, linked, visit),
  ];
  const items = facts.map(([key, value]) =>
    tlElement("div", {}, tlElement("dt", {}, key), tlElement("dd", {}, value)),
  );
  return [
    tlElement("p", { class: "tl-title" }, tlElement("strong", {}, short), tlElement("span", {}, where)),
    tlElement("dl", {}, ...items),
    ...(name && name !== short ? [tlElement("code", { class: "tl-name" }, name)] : []),
  ];
}

/** The causes that occur, each a button that finds its events.
 * @param {TlToldModel} model @param {(tag: number) => void} find */
export function tlLegend(model, find) {
  const { tags, cause_labels: labels } = model.data;
  const parts = [["stream", "GPU work"], ["gaps", "Idle, by main cause"]].map(([kind, title]) => {
    const tracks = model.tracks.filter((track) => track.kind === kind);
    const keys = labels.flatMap((label, tag) => {
      if (!tracks.some((track) => track.tag.includes(tag))) return [];
      const key = tlButton(label, () => find(tag), { title: "Go to the longest" });
      key.style.setProperty("--key", `var(--cause-${tags[tag]})`);
      return [key];
    });
    return keys.length ? tlElement("div", { role: "group", "aria-label": title }, `${title}:`, ...keys) : "";
  });
  return tlElement("div", { class: "tl-legend" }, ...parts);
}

/** What the timeline leaves out. @param {import("./timeline_model.js").TlData} data */
export function tlNotes({ job, summary, events, events_kept: kept }) {
  const notes = [];
  if (job)
    notes.push(
      `This is rank ${job.rank} (${job.file}), which the report's details are about. ` +
        `To see another of the ${tlCount(job.ranks)} ranks, add --rank.`,
    );
  if (summary)
    notes.push(
      `Hatched stretches are summarised: their bars show how much of the time was covered. ` +
        `The page holds ${tlCount(kept)} of ${tlCount(events)} events: all those around the opening view ` +
        `and the worst gaps, and any of ${tlExactTime(summary.long_ns)} or longer. Search covers only these.`,
    );
  return notes.map((note) => tlElement("p", { class: "tl-note" }, note));
}
