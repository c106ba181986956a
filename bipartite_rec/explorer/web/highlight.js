// What stands out on the map, given the selection or the basket.
import { recommendations } from "./basket.js";
import { neighborsOf } from "./catalog.js";
import { loneNode, state } from "./state.js";

/**
 * @typedef {object} Highlight
 * @property {number[]} nodes In the order in which they get labels; none if the whole map shows.
 * @property {number[]} anchors Those of them that the reader picked.
 * @property {number[][]} lines Pairs of nodes.
 */

/** @returns {Highlight} */
export function currentHighlight() {
  if (state.basketOpen) {
    const found = recommendations();
    return {
      nodes: [...state.basket, ...found.map(({ node }) => node)],
      anchors: state.basket,
      lines: found.flatMap(({ node, reasons }) => reasons.slice(0, 3).map((reason) => [reason.node, node])),
    };
  }
  const chosen = loneNode();
  if (chosen === undefined) return { nodes: state.selection.nodes, anchors: [], lines: [] };
  const others = neighborsOf(chosen).map(({ node }) => node);
  return { nodes: [chosen, ...others], anchors: [chosen], lines: others.map((other) => [chosen, other]) };
}
