// Where the graph's nodes go. Calls run to the right and time downwards; tensors have a last
// column, each beside the op that made it.

/** @typedef {import("./run_model.js").RunNode} RunNode */
/** @typedef {Map<RunNode, {x: number, y: number}>} Places */

export const BOX_WIDTH = 132;
export const BOX_HEIGHT = 36;
const COLUMN_PITCH = BOX_WIDTH + 26;
const ROW_PITCH = BOX_HEIGHT + 8;
const LANE_GAP = 64;
const TENSORS_BESIDE_ONE = 8;

/** The nodes that a tensor may stand beside, the best first. @param {RunNode} tensor */
export function tensorHosts(tensor) {
  const ops = [...tensor.sources, ...tensor.targets].filter((node) => node.kind !== "tensor");
  return ops.length || !tensor.parent ? ops : [tensor.parent];
}

/**
 * @param {RunNode[]} nodes all of them
 * @param {Set<RunNode>} shown spans and ops, with their ancestors; and tensors that must be drawn
 * @param {boolean} withTensors whether the others beside those are drawn too
 * @returns {Places} in reading order
 */
export function placeNodes(nodes, shown, withTensors) {
  const calls = nodes.filter((node) => node.kind !== "tensor" && shown.has(node));
  const laneX = (Math.max(0, ...calls.map((node) => node.depth)) + 1) * COLUMN_PITCH + LANE_GAP;
  /** @type {Map<RunNode | undefined, RunNode[]>} */
  const beside = new Map();
  for (const tensor of nodes.filter((node) => node.kind === "tensor")) {
    const host = tensorHosts(tensor).find((node) => shown.has(node));
    const list = beside.get(host) ?? [];
    if (shown.has(tensor) || (withTensors && host && list.length < TENSORS_BESIDE_ONE)) list.push(tensor);
    beside.set(host, list);
  }

  /** @type {Places} */
  const places = new Map();
  let row = 0;
  for (const node of calls) {
    const made = (/** @type {RunNode} */ tensor) => Number(tensor.sources.includes(node));
    const tensors = (beside.get(node) ?? []).sort((a, b) => made(a) - made(b));
    const isLeaf = !node.children.some((child) => shown.has(child));
    const ownRow = isLeaf ? row + Math.max(tensors.length - 1, 0) : row;
    places.set(node, { x: node.depth * COLUMN_PITCH, y: ownRow * ROW_PITCH });
    for (const tensor of tensors) places.set(tensor, { x: laneX, y: row++ * ROW_PITCH });
    if (isLeaf) row = ownRow + 1;
  }
  for (const tensor of beside.get(undefined) ?? []) places.set(tensor, { x: laneX, y: row++ * ROW_PITCH });
  return places;
}

/**
 * The path of an edge between the top left corners of two boxes.
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 * @param {boolean} isTree
 */
export function edgePath(from, to, isTree) {
  const [y1, y2] = [from.y + BOX_HEIGHT / 2, to.y + BOX_HEIGHT / 2];
  const x1 = from.x > to.x ? from.x : from.x + BOX_WIDTH;
  const x2 = from.x < to.x ? to.x : to.x + BOX_WIDTH;
  if (isTree) return `M${x1} ${y1}H${(x1 + x2) / 2}V${y2}H${x2}`;
  const bend = from.x === to.x ? x1 + LANE_GAP : Math.max(x1, x2) - LANE_GAP;
  // What flows back leaves low and arrives high, clear of what flows out.
  const lift = from.x > to.x ? BOX_HEIGHT / 4 : 0;
  const near = from.x === to.x ? x1 : Math.max(x1, x2) - 1.5 * LANE_GAP;
  return from.x < to.x
    ? `M${x1} ${y1}H${Math.max(near, x1)}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}`
    : `M${x1} ${y1 + lift}C${bend} ${y1 + lift} ${bend} ${y2 - lift} ${Math.max(near, x2)} ${y2 - lift}H${x2}`;
}
