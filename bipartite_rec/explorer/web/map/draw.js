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
const MOST_WITH_LINKS = 350; // with more nodes on the screen, their links would gray it over
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));

let discs = new Discs(1);
let highlight = currentHighlight();
let frameRequested = false;

function onScreen(/** @type {number[]} */ nodes) {
  const [across, down] = [camera.width / 2, camera.height / 2];
  const margin = camera.mostRadius;
  return nodes.filter(
    (node) => Math.abs(screenX(node) - across) < across + margin && Math.abs(screenY(node) - down) < down + margin,
  );
}

/** Lines from rim to rim. */
function strokeLines(/** @type {number[][]} */ pairs, /** @type {number} */ opacity) {
  pen.beginPath();
  for (const [a, b] of pairs) {
    const [across, down] = [screenX(b) - screenX(a), screenY(b) - screenY(a)];
    const [start, end] = [a, b].map((node) => (radiusOf(node) + 1) / Math.hypot(across, down));
    if (start + end >= 1) continue;
    pen.moveTo(screenX(a) + across * start, screenY(a) + down * start);
    pen.lineTo(screenX(b) - across * end, screenY(b) - down * end);
  }
  Object.assign(pen, { globalAlpha: opacity, lineWidth: 1 }).stroke();
}

function strokeRings(/** @type {number[]} */ nodes, /** @type {number} */ growth, /** @type {number} */ lineWidth) {
  Object.assign(pen, { globalAlpha: 0.85, lineWidth });
  for (const node of nodes) {
    pen.beginPath();
    pen.arc(screenX(node) + 0.5 / discs.density, screenY(node) + 0.5 / discs.density, radiusOf(node) + growth, 0, 7);
    pen.stroke();
  }
}

function linksAmong(/** @type {number[]} */ nodes) {
  const shown = new Set(nodes);
  return nodes.flatMap((node) =>
    neighborsOf(node, 2).flatMap((other) => (shown.has(other.node) ? [[node, other.node]] : [])),
  );
}

function controlBoxes() {
  const controls = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".control"));
  return [...controls].map((own) => ({
    x: own.offsetLeft,
    y: own.offsetTop,
    width: own.offsetWidth,
    height: own.offsetHeight,
  }));
}

function draw() {
  frameRequested = false;
  const [shown, lit, colors] = [onScreen(everyNode), onScreen(highlight.nodes), nodeColors()];
  const dimmed = highlight.nodes.length > 0;
  const growth = dimmed && highlight.nodes.length < 200 ? 1.5 : 0;
  discs.clear();
  discs.paint(shown, colors, dimmed ? 0.16 : 0.8);
  discs.paint(lit, colors, growth ? 1 : 0.85, growth);
  pen.putImageData(discs.image, 0, 0);

  pen.setTransform(discs.density, 0, 0, discs.density, 0, 0);
  pen.strokeStyle = INK;
  if (!dimmed && shown.length <= MOST_WITH_LINKS) strokeLines(linksAmong(shown), 0.13);
  strokeLines(highlight.lines, 0.4);
  strokeRings(writeLabels(dimmed ? lit : shown, highlight, controlBoxes()), growth, 0.9);
  strokeRings(onScreen(highlight.anchors), growth + 2.5, 2);
}

function requestFrame() {
  if (!frameRequested) requestAnimationFrame(draw);
  frameRequested = true;
}

/** The node at a pixel, or the nearest within `reach` of its rim. One that stands out is easier to hit. */
export function nodeAt(/** @type {number[]} */ [x, y], /** @type {number} */ reach) {
  for (const nodes of [highlight.nodes, everyNode]) {
    let [nearest, least] = [-1, reach];
    for (const node of nodes) {
      const gap = Math.sqrt((screenX(node) - x) ** 2 + (screenY(node) - y) ** 2) - radiusOf(node);
      if (gap <= 0) return node;
      if (gap < least) [nearest, least] = [node, gap];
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
