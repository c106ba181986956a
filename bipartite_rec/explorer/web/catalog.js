// The data that explorer/contents.py wrote into the page. Nodes are numbered from 0, the most popular first.
import { byId } from "./dom.js";

/**
 * @typedef {object} Community
 * @property {string} path Its number; that of a part follows its parent's, as in "2.0".
 * @property {number} parent -1 at the first level.
 * @property {string} name
 * @property {string} note
 * @property {string} color Empty for a part, which takes a shade of its parent's.
 * @property {string[]} evidence Paragraphs on its size and on its tests against chance.
 *
 * @typedef {{low: number, high: number, logarithmic: boolean, ticks: string[]}} Scale
 *
 * @typedef {object} Coloring Has `categories` with a color each, or else a ramp of colors.
 * @property {string} name
 * @property {string[]} colors
 * @property {string} values For each node, its number, or the place of its category; NaN for none.
 * @property {string[]} [categories]
 * @property {string[]} [texts] The categories of a node in full, once for each combination that occurs.
 * @property {string} [textPlaces] For each node, its place in `texts`.
 * @property {string} [meaning] What a measure means.
 * @property {boolean} [several] Whether some node is in more than one category.
 * @property {Scale} [range]
 *
 * @typedef {object} Contents
 * @property {string} noun What the nodes are called, in the plural.
 * @property {string} popularityName
 * @property {string} similarityName
 * @property {string} sharedName Empty if the graph does not tell what two nodes share.
 * @property {string} neighborSource The call, or the graph, that the neighbors come from.
 * @property {string} noNeighbors What to say of a node that has none.
 * @property {string} verdict Whether the communities beat chance, in words.
 * @property {string[]} verdictTerms Sentences that explain the verdict's terms.
 * @property {string} similarityMeaning
 * @property {boolean} hasBasket
 * @property {boolean} hasRim
 * @property {boolean} named Whether the nodes have more than numbers for names.
 * @property {string} gray
 * @property {string} coloring The name of the one that the page opens with.
 * @property {string[]} ids
 * @property {string[]} titles
 * @property {string[]} labels Shorter titles; empty where the title serves.
 * @property {Community[]} communities Parents stand before their parts.
 * @property {Coloring[]} colorings
 * @property {Record<string, string>} arrays Each is packed as `unpack` expects.
 */

/** @type {Contents} */
export const contents = JSON.parse(byId("contents").textContent ?? "");

/** @param {string} text Deflated bytes, in base 64. */
async function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).arrayBuffer();
}

const floats = async (/** @type {string} */ text) => new Float32Array(await unpack(text));
const integers = async (/** @type {string} */ text) => new Int32Array(await unpack(text));
const packed = contents.arrays;

export const [xs, ys, sizes, popularity, similarities] = await Promise.all(
  [packed.x, packed.y, packed.size, packed.popularity, packed.similarities].map(floats),
);
// The lists of neighbors are a CSR matrix: `neighborStarts` tells where each node's list starts in `neighborNodes`,
// `similarities` and `sharedCounts`.
export const [neighborStarts, neighborNodes, sharedCounts, finestCommunity] = await Promise.all(
  [packed.starts, packed.neighbors, packed.shared, packed.community].map(integers),
);
export const coloringValues = await Promise.all(contents.colorings.map(({ values }) => floats(values)));
export const textPlaces = await Promise.all(
  contents.colorings.map((coloring) => (coloring.textPlaces ? integers(coloring.textPlaces) : [])),
);

export const everyNode = contents.ids.map((_, node) => node);
/** Whether a node lies on the rim, for want of a neighbor to place it by. */
export const isOnRim = (/** @type {number} */ node) =>
  contents.hasRim && neighborStarts[node] === neighborStarts[node + 1];
export const labelOf = (/** @type {number} */ node) => contents.labels[node] || contents.titles[node];

const NEIGHBORS_SHOWN = 10; // the default length of a list of `br.similar`

/** A node's neighbors, the most similar first. The basket uses them all, and the page shows fewer. */
export function neighborsOf(/** @type {number} */ node, limit = NEIGHBORS_SHOWN) {
  const start = neighborStarts[node];
  return Array.from(
    neighborNodes.subarray(start, Math.min(start + limit, neighborStarts[node + 1])),
    (other, rank) => ({
      node: other,
      similarity: similarities[start + rank],
      shared: sharedCounts[start + rank],
    }),
  );
}

/** The communities that hold `community`, the broadest first, and then itself. */
export function lineageOf(/** @type {number} */ community) {
  const lineage = [];
  for (let ancestor = community; ancestor >= 0; ancestor = contents.communities[ancestor].parent)
    lineage.unshift(ancestor);
  return lineage;
}

/** @type {number[][]} The nodes of each community, with those of its parts. */
export const members = contents.communities.map(() => []);
for (const node of everyNode) {
  for (let ancestor = finestCommunity[node]; ancestor >= 0; ancestor = contents.communities[ancestor].parent)
    members[ancestor].push(node);
}

/** @type {Map<number, number[]>} */
const parts = new Map(contents.communities.map(({ parent }) => [parent, []]));
for (const [community, { parent }] of contents.communities.entries()) parts.get(parent)?.push(community);

/** The parts of a community; of -1, the first level. */
export const partsOf = (/** @type {number} */ community) => parts.get(community) ?? [];
