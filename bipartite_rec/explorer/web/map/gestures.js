// Mouse, fingers, keys and buttons on the map.
import { contents } from "../catalog.js";
import { byId } from "../dom.js";
import { insideLasso, select, wholeCommunity } from "../state.js";
import { camera, flyTo, homeView, moveTo, pointAt, zoomed } from "./camera.js";
import { nodeAt, showHighlight } from "./draw.js";

const surface = byId("surface");
const CLICK_TOLERANCE = 6; // pixels that a click may move
/** @type {Map<number, number[]>} */
const pointers = new Map();
/** @type {{start: number[], target: EventTarget | null, moved: boolean, outline?: number[][]} | undefined} */
let gesture;

function pixelOf(/** @type {MouseEvent} */ event) {
  const { left, top } = surface.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const distance = (/** @type {number[]} */ a, /** @type {number[]} */ b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const labelData = (/** @type {EventTarget | null} */ target) =>
  /** @type {Element} */ (target).closest("button")?.dataset;
const lassoIsOn = () => byId("lasso").ariaPressed === "true";

function setLasso(/** @type {boolean} */ on) {
  byId("lasso").ariaPressed = `${on}`;
  surface.classList.toggle("lassoing", on);
}

function nodeUnder(/** @type {EventTarget | null} */ target, /** @type {PointerEvent} */ event) {
  const label = labelData(target);
  if (label) return label.node ? Number(label.node) : undefined;
  return nodeAt(pixelOf(event), event.pointerType === "touch" ? 14 : 5);
}

function hover(/** @type {PointerEvent} */ event) {
  const node = nodeUnder(event.target, event);
  const tip = byId("tip");
  const [x, y] = pixelOf(event);
  tip.hidden = node === undefined;
  surface.classList.toggle("pointing", !tip.hidden);
  if (node === undefined) return;
  tip.textContent = contents.titles[node];
  const left = Math.max(Math.min(x + 12, camera.width - tip.offsetWidth - 4), 0);
  tip.style.transform = `translate(${left}px, ${y > 50 ? y - tip.offsetHeight - 8 : y + 20}px)`;
}

function press(/** @type {PointerEvent} */ event) {
  if (event.button) return;
  const start = pixelOf(event);
  pointers.set(event.pointerId, start);
  const outline = pointers.size === 1 && (event.shiftKey || lassoIsOn()) ? [start] : undefined;
  gesture = { start, target: event.target, moved: pointers.size > 1, outline };
  surface.setPointerCapture(event.pointerId);
  byId("tip").hidden = true;
}

function move(/** @type {PointerEvent} */ event) {
  const from = pointers.get(event.pointerId);
  const to = pixelOf(event);
  if (!gesture || !from) return hover(event);
  gesture.moved ||= distance(gesture.start, to) > CLICK_TOLERANCE;
  if (!gesture.moved) return;
  if (gesture.outline && distance(from, to) < CLICK_TOLERANCE) return;
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, to);
  if (gesture.outline) {
    gesture.outline.push(to);
    byId("outline").setAttribute("points", gesture.outline.join(" "));
  } else if (other) {
    const midpoint = (/** @type {number[]} */ pixel) => pixel.map((value, axis) => (value + other[axis]) / 2);
    moveTo(zoomed((distance(to, other) + 1) / (distance(from, other) + 1), midpoint(from), midpoint(to)));
  } else moveTo(zoomed(1, from, to));
}

function release(/** @type {PointerEvent} */ event) {
  if (!pointers.delete(event.pointerId) || pointers.size || !gesture) return;
  const { target, moved, outline } = gesture;
  gesture = undefined;
  byId("outline").removeAttribute("points");
  if (event.type === "pointercancel") return;
  if (moved && outline) {
    // Rounded as in the address, so that a link selects the very same nodes.
    select(insideLasso(outline.map((pixel) => pointAt(pixel).map((value) => +value.toFixed(5)))));
    setLasso(false);
  }
  if (moved) return;
  const community = labelData(target)?.community;
  const node = nodeUnder(target, event);
  if (community) {
    select(wholeCommunity(Number(community)));
    showHighlight();
  } else select({ nodes: node === undefined ? [] : [node] });
}

function wheel(/** @type {WheelEvent} */ event) {
  // Inside a notebook or a report the wheel scrolls past the map, until the map is clicked.
  if (parent !== window && !document.hasFocus() && !event.ctrlKey) return;
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  // A pinch on a touchpad comes as small turns of the wheel, with the control key.
  const exponent = Math.min(Math.max(-pixels / (event.ctrlKey ? 80 : 350), -0.7), 0.7);
  moveTo(zoomed(Math.exp(exponent), pixelOf(event)));
  byId("tip").hidden = true;
}

function key(/** @type {KeyboardEvent} */ event) {
  const step = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
  const control = { "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "show-all" }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (step) moveTo(zoomed(1, [0, 0], step));
  else if (control) byId(control).click();
  else if (event.key === "Escape") select({ nodes: [] });
  else return;
  event.preventDefault();
}

export function startGestures() {
  surface.onpointerdown = press;
  surface.onpointermove = move;
  surface.onpointerup = surface.onpointercancel = release;
  surface.onpointerleave = () => {
    byId("tip").hidden = true;
  };
  surface.onkeydown = key;
  surface.addEventListener("wheel", wheel, { passive: false });
  byId("zoom-in").onclick = () => flyTo(zoomed(2));
  byId("zoom-out").onclick = () => flyTo(zoomed(0.5));
  byId("show-all").onclick = () => flyTo(homeView);
  byId("lasso").onclick = () => setLasso(!lassoIsOn());
}
