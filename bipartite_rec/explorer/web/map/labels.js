// Names on the map: as many as have room, so that zooming in brings more. They are buttons above the canvas.
import { contents, isOnRim, labelOf, lineageOf, xs, ys } from "../catalog.js";
import { byId, element } from "../dom.js";
import { loneNode, state } from "../state.js";
import { camera, radiusOf, screenX, screenY } from "./camera.js";
import { coloringPlace, communityColors, inkOf } from "./colors.js";
import { centerOf, extentOf, shownCommunities } from "./regions.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const ALL_SLOTS = [0, 1, 2, 3, 4, 5, 6, 7];
const LINE_HEIGHT = 16;
const CELL_SIZE = 30; // pixels; on a crowded map, only the first node in each square may get a label
const FEW_NODES = 130; // with no more nodes than this, every one is named that can be, and none is covered
const MAX_NODES_WITH_IDS = 40; // bare ids are written only where so few nodes show
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;
const measuringContext = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @type {Map<string, number>} */
const widths = new Map();
/** @type {Map<string, HTMLElement>} */
let labelsOnPage = new Map();
/** The named nodes, each with the slot that its label is in. They keep it while the map is only dragged. */
let lastFrame = { scale: 0, highlight: {}, slots: /** @type {Map<number, number>} */ (new Map()) };

function widthOf(/** @type {string} */ text, /** @type {string} */ font) {
  let width = widths.get(font + text);
  if (width === undefined) {
    measuringContext.font = `${font} ${FONT_FAMILY}`;
    width = measuringContext.measureText(text).width;
    widths.set(font + text, width);
  }
  return width;
}

function shortened(/** @type {string} */ text, /** @type {number} */ maxLength) {
  const letters = [...text];
  if (letters.length <= maxLength) return text;
  // The end stays, since it is what tells a sequel or a subspecies apart.
  const end = letters
    .slice(-9)
    .join("")
    .replace(/^\S* (?=\S)/, " ");
  const start = letters.slice(0, maxLength - end.length).join("");
  return `${start.replace(/[\s:,-]+\S{0,9}$/, "")}…${end}`;
}

/** The labels of one frame, and the room that they take. */
class LabelLayout {
  /** @type {Map<string, HTMLElement>} */
  labels = new Map();

  /** @param {Box[]} controls Those that lie over the map. */
  constructor(controls) {
    this.controls = controls;
    this.taken = [...controls];
  }

  /** Whether `box` is on the screen, and `gap` pixels clear of all that is taken. */
  fits(/** @type {Box} */ { x, y, width, height }, /** @type {number} */ gap) {
    if (x < 2 || y < 2 || x + width > camera.width - 2 || y + height > camera.height - 2) return false;
    return this.taken.every(
      (b) => x > b.x + b.width + gap || b.x > x + width + gap || y > b.y + b.height + gap || b.y > y + height + gap,
    );
  }

  write(/** @type {string} */ key, /** @type {Box} */ box, /** @type {() => HTMLElement} */ make) {
    const label = labelsOnPage.get(key) ?? Object.assign(byId("labels").appendChild(make()), { tabIndex: -1 });
    label.style.transform = `translate(${Math.round(box.x)}px, ${Math.round(box.y)}px)`;
    this.labels.set(key, label);
    this.taken.push(box);
  }

  heading(/** @type {number} */ community) {
    const { name, note, parent } = contents.communities[community];
    const narrow = camera.width < 520;
    const font = `700 ${(parent < 0 ? 15 : 13) - (narrow ? 2 : 0)}px`;
    const lines = name
      .split(" · ") // NAME_SEPARATOR in display/wording.py
      .slice(0, narrow ? 1 : 2)
      .map((line) => shortened(line, 30));
    const remark = narrow ? "" : shortened(note, 44);
    const width = Math.max(widthOf(remark, "11px"), ...lines.map((line) => widthOf(line, font)));
    const height = 17 * lines.length + (remark ? 15 : 0);
    const [x, y] = [screenX(centerOf(community)), screenY(centerOf(community))];
    if (x < 0 || x > camera.width) return;
    const left = Math.min(Math.max(x - width / 2, 3), camera.width - width - 3);
    const box = [0.5, 1.1, -0.1]
      .map((up) => ({ x: left, y: y - up * height, width, height }))
      .find((candidate) => this.fits(candidate, 8));
    if (!box) return;
    this.write(`community ${community} ${narrow}`, box, () => {
      const label = element("button.heading", ...lines.map((line) => element("b", line)), element("small", remark));
      label.dataset.community = `${community}`;
      label.style.font = `${font}/17px ${FONT_FAMILY}`;
      label.style.color = inkOf(communityColors[community]);
      return label;
    });
  }

  /**
   * Name a node in the first of `slots` that has room, and return that slot.
   * The slots are right of the disc (0), left (1), above (2), below (3), and at its corners (4 to 7).
   */
  name(/** @type {number} */ node, /** @type {boolean} */ bold, /** @type {number} */ gap, slots = ALL_SLOTS) {
    const [x, y] = [screenX(node), screenY(node)];
    const offset = radiusOf(node) + 4;
    const text = shortened(labelOf(node), 34);
    const width = widthOf(text, bold ? "700 12px" : "12px");
    const corners = [
      [x + offset, y - LINE_HEIGHT / 2],
      [x - offset - width, y - LINE_HEIGHT / 2],
      [x - width / 2, y - offset - LINE_HEIGHT],
      [x - width / 2, y + offset],
      ...[y - offset - LINE_HEIGHT, y + offset].flatMap((top) => [
        [x, top],
        [x - width, top],
      ]),
    ];
    const boxes = corners.map(([left, top]) => ({ x: left, y: top, width, height: LINE_HEIGHT }));
    let slot = slots.find((candidate) => this.fits(boxes[candidate], gap));
    if (slot === undefined && !state.basketOpen && node === loneNode()) {
      // The selected node is named even if that covers other discs.
      const onMap = new LabelLayout(this.controls);
      slot = ALL_SLOTS.find((candidate) => onMap.fits(boxes[candidate], 0)) ?? 0;
    }
    if (slot === undefined) return undefined;
    this.write(`node ${node} ${bold}`, boxes[slot], () => {
      const label = element(bold ? "button.name.picked" : "button.name", text);
      label.dataset.node = `${node}`;
      return label;
    });
    this.reserve(node);
    return slot;
  }

  reserve(/** @type {number} */ node) {
    const radius = radiusOf(node);
    this.taken.push({ x: screenX(node) - radius, y: screenY(node) - radius, width: 2 * radius, height: 2 * radius });
  }
}

/** The more popular of the first nodes in each square. The squares move with the map, so dragging changes little. */
function thinnedOut(/** @type {number[]} */ nodes) {
  const cellOf = (/** @type {number} */ coordinate) => Math.floor((coordinate * camera.scale) / CELL_SIZE) & 255;
  const used = new Uint8Array(256 * 256);
  const first = nodes.filter((node) => {
    const cell = 256 * cellOf(xs[node]) + cellOf(ys[node]);
    if (used[cell] || (isOnRim(node) && camera.zoom < 2)) return false;
    used[cell] = 1;
    return true;
  });
  return first.slice(0, Math.max(0.6 * first.length, FEW_NODES));
}

function headings(/** @type {import("../highlight.js").Highlight} */ highlight) {
  const chosen = state.basketOpen ? undefined : state.selection.community;
  if (coloringPlace() >= 0 || contents.ids.length <= FEW_NODES) return [];
  if (highlight.nodes.length && chosen === undefined) return [];
  return shownCommunities()
    .filter((community) => extentOf(community) > 64 && (chosen === undefined || lineageOf(community).includes(chosen)))
    .sort((a, b) => extentOf(b) - extentOf(a));
}

/**
 * Write the labels of a frame, and return the nodes that got one.
 * @param {number[]} nodes Those on the screen that may be named, in that order.
 * @param {import("../highlight.js").Highlight} highlight
 * @param {Box[]} covered The controls that lie over the map.
 */
export function writeLabels(nodes, highlight, covered) {
  const layout = new LabelLayout(covered);
  for (const community of headings(highlight)) layout.heading(community);

  const few = nodes.length <= FEW_NODES;
  const candidates = !contents.named && nodes.length > MAX_NODES_WITH_IDS ? [] : few ? nodes : thinnedOut(nodes);
  if (few) for (const node of nodes) layout.reserve(node);
  // A crowded map gets fewer names, so that it can still be seen between them.
  const gap = few ? 1 : Math.min(nodes.length ** 0.36, 20);
  const kept = lastFrame.scale === camera.scale && lastFrame.highlight === highlight ? lastFrame.slots : new Map();
  lastFrame = { scale: camera.scale, highlight, slots: new Map() };
  const labeled = candidates.filter((node) => kept.has(node));
  const unlabeled = candidates.filter((node) => !kept.has(node));
  for (const node of [...labeled, ...unlabeled]) {
    const slots = kept.has(node) ? [kept.get(node), 0, 1] : few ? undefined : [0, 1];
    const slot = layout.name(node, highlight.anchors.includes(node), kept.has(node) ? gap / 2 : gap, slots);
    if (slot !== undefined) lastFrame.slots.set(node, slot);
  }

  for (const [key, label] of labelsOnPage) if (!layout.labels.has(key)) label.remove();
  labelsOnPage = layout.labels;
  return [...lastFrame.slots.keys()];
}
