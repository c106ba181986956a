// Recommendations from the lists of neighbors alone: the page knows no user's links.
import { neighborsOf } from "./catalog.js";
import { state, update } from "./state.js";

const MAX_RECOMMENDATIONS = 15;

/** The nodes with the largest sum of similarities to the basket. Their reasons come largest first. */
export function recommendations() {
  const inBasket = new Set(state.basket);
  /** @type {Map<number, {node: number, score: number, reasons: {node: number, similarity: number}[]}>} */
  const candidates = new Map();
  for (const liked of inBasket) {
    for (const { node, similarity } of neighborsOf(liked, Infinity)) {
      if (inBasket.has(node)) continue;
      const entry = candidates.get(node) ?? { node, score: 0, reasons: [] };
      entry.score += similarity;
      entry.reasons.push({ node: liked, similarity });
      candidates.set(node, entry);
    }
  }
  const best = [...candidates.values()].sort((a, b) => b.score - a.score).slice(0, MAX_RECOMMENDATIONS);
  for (const { reasons } of best) reasons.sort((a, b) => b.similarity - a.similarity);
  return best;
}

export function toggleInBasket(/** @type {number} */ node) {
  const others = state.basket.filter((other) => other !== node);
  update({ basket: others.length < state.basket.length ? others : [...others, node] });
}
