// Which communities show at this zoom, and where their names go.
import { contents, isOnRim, members, partsOf, sizes, xs, ys } from "../catalog.js";
import { state } from "../state.js";
import { camera, nodeSpacing } from "./camera.js";

const membersOffRim = members.map((nodes) => nodes.filter((node) => !isOnRim(node)));

/** The side, in pixels, of the square that a community's nodes would fill. */
export function extentOf(/** @type {number} */ community) {
  return Math.sqrt(membersOffRim[community].length) * nodeSpacing * camera.scale;
}

/** Whether a community shows as its parts: when it is selected, or has grown to fill most of the screen. */
export function isOpen(/** @type {number} */ community) {
  if (!partsOf(community).length) return false;
  const { path } = contents.communities[community];
  const chosen = contents.communities[state.selection.community ?? -1];
  if (chosen && !state.basketOpen && `${chosen.path}.`.startsWith(`${path}.`)) return true;
  // Beside a list of nodes, the map keeps the colors that they have in the list.
  if (state.basketOpen || state.selection.nodes.length) return false;
  return camera.zoom > 1.5 && extentOf(community) > 0.6 * Math.min(camera.width, camera.height);
}

/** @returns {number[]} */
export function shownCommunities(parent = -1) {
  return partsOf(parent).flatMap((community) => (isOpen(community) ? shownCommunities(community) : [community]));
}

/** @type {Map<number, number>} */
const centers = new Map();

/** The member where a community is densest, away from its large discs. The mean may lie in another community. */
export function centerOf(/** @type {number} */ community) {
  const known = centers.get(community);
  if (known !== undefined) return known;
  const step = Math.ceil(membersOffRim[community].length / 150);
  const sample = membersOffRim[community].filter((_, index) => index % step === 0);
  const bandwidth = (membersOffRim[community].length * nodeSpacing ** 2) / 12;
  const densities = sample.map((a) =>
    sample.reduce(
      (sum, b) => sum + (1 - 2 * sizes[b]) * Math.exp(-((xs[a] - xs[b]) ** 2 + (ys[a] - ys[b]) ** 2) / bandwidth),
      0,
    ),
  );
  const center = sample[densities.indexOf(Math.max(...densities))];
  centers.set(community, center);
  return center;
}
