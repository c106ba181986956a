// Recommendations from the lists of neighbors alone: the page knows no user's links.
import { neighborsOf } from "./catalog.js";
import { state, update } from "./state.js";

const RECOMMENDED = 15;

/** The nodes with the largest sum of similarities to the basket. Their reasons come largest first. */
export function recommendations() {
  const taken = new Set(state.basket);
  /** @type {Map<number, {node: number, score: number, reasons: {node: number, similarity: number}[]}>} */
  const found = new Map();
  for (const liked of taken) {
    for (const { node, similarity } of neighborsOf(liked, Infinity)) {
      if (taken.has(node)) continue;
      const entry = found.get(node) ?? { node, score: 0, reasons: [] };
      entry.score += similarity;
      entry.reasons.push({ node: liked, similarity });
      found.set(node, entry);
    }
  }
  const best = [...found.values()].sort((a, b) => b.score - a.score).slice(0, RECOMMENDED);
  for (const { reasons } of best) reasons.sort((a, b) => b.similarity - a.similarity);
  return best;
}

export function toggleInBasket(/** @type {number} */ node) {
  const others = state.basket.filter((own) => own !== node);
  update({ basket: others.length < state.basket.length ? others : [...others, node] });
}
