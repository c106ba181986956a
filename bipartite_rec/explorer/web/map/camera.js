// The part of the map that shows. At zoom 1 the whole map fits, on a screen of any size.
import { everyNode, isOnRim, sizes, xs, ys } from "../catalog.js";

/** @typedef {{x: number, y: number, zoom: number}} View */

const MAX_ZOOM = 40 + 3 * Math.sqrt(xs.length);
const FLIGHT_MILLISECONDS = 450;

/** The box around `nodes`, without the share `outlierShare` of them on each side. */
function boxOf(/** @type {number[]} */ nodes, outlierShare = 0) {
  const [[left, right], [top, bottom]] = [xs, ys].map((axis) => {
    const sorted = Float32Array.from(nodes, (node) => axis[node]).sort();
    const cut = Math.floor(outlierShare * nodes.length);
    return [sorted[cut] ?? 0, sorted[nodes.length - 1 - cut] ?? 0];
  });
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

const whole = boxOf(everyNode);
export const homeView = { x: whole.x, y: whole.y, zoom: 1 };
/** The side of the square that each node would have, if all were spread evenly. */
export const nodeSpacing = Math.sqrt((Math.max(whole.width, 0.5) * Math.max(whole.height, 0.5)) / (xs.length || 1));

/** `scale` is in pixels to a unit of the map; the radii are those of the smallest and the largest disc. */
export const camera = { ...homeView, width: 1, height: 1, scale: 1, minRadius: 1, maxRadius: 1 };
/** @type {(() => void)[]} */
export const cameraWatchers = [];
let flightRequest = 0;

export const pixelX = (/** @type {number} */ x) => (x - camera.x) * camera.scale + camera.width / 2;
export const pixelY = (/** @type {number} */ y) => (y - camera.y) * camera.scale + camera.height / 2;
export const screenX = (/** @type {number} */ node) => pixelX(xs[node]);
export const screenY = (/** @type {number} */ node) => pixelY(ys[node]);

export function radiusOf(/** @type {number} */ node) {
  return camera.minRadius + (camera.maxRadius - camera.minRadius) * sizes[node];
}

/** The map's coordinates under a pixel. */
export function pointAt(/** @type {number[]} */ [x, y]) {
  return [camera.x + (x - camera.width / 2) / camera.scale, camera.y + (y - camera.height / 2) / camera.scale];
}

/** The scale at which a box takes the given share of the screen. */
function scaleToFit(/** @type {{width: number, height: number}} */ box, /** @type {number} */ share) {
  const minExtent = Math.min(4 * nodeSpacing, 1);
  return (
    share * Math.min(camera.width / Math.max(box.width, minExtent), camera.height / Math.max(box.height, minExtent))
  );
}

const homeScale = () => scaleToFit(whole, xs.length > 300 ? 0.97 : 0.82);
const clamped = (/** @type {number} */ zoom) => Math.min(Math.max(zoom, 0.5), MAX_ZOOM);

function setView(/** @type {View} */ { x, y, zoom }) {
  // The map cannot be dragged out of sight for good.
  camera.x = Math.min(Math.max(x, -1.2), 1.2);
  camera.y = Math.min(Math.max(y, -1.2), 1.2);
  camera.zoom = clamped(zoom);
  camera.scale = camera.zoom * homeScale();
  camera.minRadius = Math.min(0.42 * (nodeSpacing * camera.scale) ** 0.55, 4.5);
  camera.maxRadius = Math.min(4.2 * camera.minRadius, 12);
  for (const watcher of cameraWatchers) watcher();
}

export function moveTo(/** @type {View} */ view) {
  cancelAnimationFrame(flightRequest);
  setView(view);
}

export function resize(/** @type {number} */ width, /** @type {number} */ height) {
  Object.assign(camera, { width: Math.max(width, 1), height: Math.max(height, 1) });
  setView(camera);
}

export function flyTo(/** @type {View} */ goal) {
  moveTo(matchMedia("(prefers-reduced-motion: reduce)").matches ? goal : camera);
  const from = { ...camera };
  const started = performance.now();
  const step = () => {
    const done = Math.min((performance.now() - started) / FLIGHT_MILLISECONDS, 1);
    const eased = done * done * (3 - 2 * done);
    // The width of the view changes evenly with its center, which keeps the goal on a straight course.
    const interpolated = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * eased;
    setView({
      x: interpolated(from.x, goal.x),
      y: interpolated(from.y, goal.y),
      zoom: 1 / interpolated(1 / from.zoom, 1 / goal.zoom),
    });
    if (done < 1) flightRequest = requestAnimationFrame(step);
  };
  step();
}

/** The view that is `factor` times closer, with the point under the pixel `from` now under `to`. */
export function zoomed(/** @type {number} */ factor, from = [camera.width / 2, camera.height / 2], to = from) {
  const [x, y] = pointAt(from);
  const zoom = clamped(camera.zoom * factor);
  const scale = zoom * homeScale();
  return { x: x - (to[0] - camera.width / 2) / scale, y: y - (to[1] - camera.height / 2) / scale, zoom };
}

/** The view that holds `nodes`, with room for their labels. */
export function viewOf(/** @type {number[]} */ nodes) {
  const many = nodes.length > 60;
  const inside = nodes.filter((node) => !isOnRim(node));
  const box = boxOf(many && inside.length > 20 ? inside : nodes, many ? 0.04 : 0);
  return { x: box.x, y: box.y, zoom: Math.max(clamped(scaleToFit(box, many ? 0.85 : 0.62) / homeScale()), 1) };
}
