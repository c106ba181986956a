// One frame of the map, and finding what lies under a pixel.
import { everyNode, neighborsOf } from "../catalog.js";
import { byId } from "../dom.js";
import { currentHighlight } from "../highlight.js";
import { watchers } from "../state.js";
import { camera, cameraWatchers, flyTo, homeView, radiusOf, resize, screenX, screenY, viewOf } from "./camera.js";
import { nodeColors } from "./colors.js";
import { Discs } from "./discs.js";
import { writeLabels } from "./labels.js";

const INK = "#1c1e21";
const MAX_NODES_WITH_EDGES = 350; // with more nodes on the screen, their edges would gray it over
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));

let discs = new Discs(1);
let highlight = currentHighlight();
let frameRequested = false;

function onScreen(/** @type {number[]} */ nodes) {
  const centerX = camera.width / 2;
  const centerY = camera.height / 2;
  const margin = camera.maxRadius;
  return nodes.filter(
    (node) =>
      Math.abs(screenX(node) - centerX) < centerX + margin && Math.abs(screenY(node) - centerY) < centerY + margin,
  );
}

/** Draw a line between each pair of discs, which stops at their outlines. */
function strokeLines(/** @type {number[][]} */ pairs, /** @type {number} */ opacity) {
  context.beginPath();
  for (const [a, b] of pairs) {
    const dx = screenX(b) - screenX(a);
    const dy = screenY(b) - screenY(a);
    const [start, end] = [a, b].map((node) => (radiusOf(node) + 1) / Math.hypot(dx, dy));
    if (start + end >= 1) continue;
    context.moveTo(screenX(a) + dx * start, screenY(a) + dy * start);
    context.lineTo(screenX(b) - dx * end, screenY(b) - dy * end);
  }
  Object.assign(context, { globalAlpha: opacity, lineWidth: 1 }).stroke();
}

function strokeRings(/** @type {number[]} */ nodes, /** @type {number} */ growth, /** @type {number} */ lineWidth) {
  Object.assign(context, { globalAlpha: 0.85, lineWidth });
  for (const node of nodes) {
    context.beginPath();
    context.arc(
      screenX(node) + 0.5 / discs.density,
      screenY(node) + 0.5 / discs.density,
      radiusOf(node) + growth,
      0,
      7,
    );
    context.stroke();
  }
}

function edgesAmong(/** @type {number[]} */ nodes) {
  const shown = new Set(nodes);
  return nodes.flatMap((node) =>
    neighborsOf(node, 2).flatMap((other) => (shown.has(other.node) ? [[node, other.node]] : [])),
  );
}

function controlBoxes() {
  const controls = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".control"));
  return [...controls].map((control) => ({
    x: control.offsetLeft,
    y: control.offsetTop,
    width: control.offsetWidth,
    height: control.offsetHeight,
  }));
}

function draw() {
  frameRequested = false;
  const shown = onScreen(everyNode);
  const highlighted = onScreen(highlight.nodes);
  const colors = nodeColors();
  const dimmed = highlight.nodes.length > 0;
  const growth = dimmed && highlight.nodes.length < 200 ? 1.5 : 0;
  discs.clear();
  discs.paint(shown, colors, dimmed ? 0.16 : 0.8);
  discs.paint(highlighted, colors, growth ? 1 : 0.85, growth);
  context.putImageData(discs.image, 0, 0);

  context.setTransform(discs.density, 0, 0, discs.density, 0, 0);
  context.strokeStyle = INK;
  if (!dimmed && shown.length <= MAX_NODES_WITH_EDGES) strokeLines(edgesAmong(shown), 0.13);
  strokeLines(highlight.lines, 0.4);
  strokeRings(writeLabels(dimmed ? highlighted : shown, highlight, controlBoxes()), growth, 0.9);
  strokeRings(onScreen(highlight.anchors), growth + 2.5, 2);
}

function requestFrame() {
  if (!frameRequested) requestAnimationFrame(draw);
  frameRequested = true;
}

/** The node at a pixel, or the nearest within `reach` of its outline. One that stands out is easier to hit. */
export function nodeAt(/** @type {number[]} */ [x, y], /** @type {number} */ reach) {
  for (const nodes of [highlight.nodes, everyNode]) {
    let nearest = -1;
    let smallestGap = reach;
    for (const node of nodes) {
      const gap = Math.sqrt((screenX(node) - x) ** 2 + (screenY(node) - y) ** 2) - radiusOf(node);
      if (gap <= 0) return node;
      if (gap < smallestGap) [nearest, smallestGap] = [node, gap];
    }
    if (nearest >= 0) return nearest;
  }
  return undefined;
}

/** Move the map to what stands out, or to the whole if nothing does. */
export const showHighlight = () => flyTo(highlight.nodes.length ? viewOf(highlight.nodes) : homeView);

export function startMap() {
  const fit = () => {
    resize(byId("map").clientWidth, byId("map").clientHeight);
    discs = new Discs(Math.min(devicePixelRatio, 2));
    Object.assign(canvas, { width: discs.image.width, height: discs.image.height });
    draw();
  };
  cameraWatchers.push(requestFrame);
  watchers.push(() => {
    highlight = currentHighlight();
    requestFrame();
  });
  resize(byId("map").clientWidth, byId("map").clientHeight);
  new ResizeObserver(fit).observe(byId("map"));
}
