// What the reader has chosen. Every change goes through `update`, which tells those who watch.
import { coloringValues, contents, everyNode, members, xs, ys } from "./catalog.js";

/**
 * @typedef {object} Selection Nodes, with how they were chosen, which is shorter to put in an address.
 * @property {number[]} nodes
 * @property {number} [community]
 * @property {string} [query] The search that found them all.
 * @property {number[][]} [lasso] Its corners, in the map's coordinates.
 * @property {number[]} [category] The places of a coloring and of one of its categories.
 */

export const state = {
  /** @type {Selection} */
  selection: { nodes: [] },
  /** @type {number[]} */
  basket: [],
  basketOpen: false,
  coloring: contents.coloring,
};

/** @type {(() => void)[]} */
export const watchers = [];

export function update(/** @type {Partial<typeof state>} */ changes) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

export const select = (/** @type {Selection} */ selection) => update({ selection, basketOpen: false });

/** The selected node, if there is just one, and it is not the whole of a selected community or category. */
export function loneNode() {
  const { nodes, community, category } = state.selection;
  return nodes.length === 1 && community === undefined && !category ? nodes[0] : undefined;
}

export const wholeCommunity = (/** @type {number} */ community) => ({ nodes: members[community], community });

export function wholeCategory(/** @type {number[]} */ category) {
  return { nodes: everyNode.filter((node) => coloringValues[category[0]][node] === category[1]), category };
}

export function insideLasso(/** @type {number[][]} */ lasso) {
  const nodes = everyNode.filter((node) => {
    // A point is inside if a ray from it crosses the outline an odd number of times.
    let inside = false;
    for (let index = 0, from = lasso[lasso.length - 1]; index < lasso.length; from = lasso[index++]) {
      const to = lasso[index];
      if (from[1] > ys[node] === to[1] > ys[node]) continue;
      if (xs[node] < from[0] + ((to[0] - from[0]) * (ys[node] - from[1])) / (to[1] - from[1])) inside = !inside;
    }
    return inside;
  });
  return nodes.length ? { nodes, lasso } : { nodes };
}
