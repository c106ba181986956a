// The color of each node. A color is one number, with the bytes of a canvas's pixel: red is the lowest.
import { coloringValues, contents, finestCommunity, partsOf } from "../catalog.js";
import { state } from "../state.js";
import { isOpen } from "./regions.js";

const channelsOf = (/** @type {number} */ color) => [color & 255, (color >> 8) & 255, color >> 16];
const colorOf = (/** @type {number[]} */ [red, green, blue]) => red | (green << 8) | (blue << 16);
const parsed = (/** @type {string} */ hex) =>
  colorOf([1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16)));
export const css = (/** @type {number} */ color) => `rgb(${channelsOf(color)})`;

/** A color made dark enough to read as text. */
export function inkOf(/** @type {number} */ color) {
  const [red, green, blue] = channelsOf(color).map((value) => (value / 255) ** 2.2);
  const dimming = Math.min(0.11 / (0.2126 * red + 0.7152 * green + 0.0722 * blue), 1) ** (1 / 2.2);
  return css(colorOf(channelsOf(color).map((value) => value * dimming)));
}

/** A relative of `color` for the part with this place among its siblings: paler or darker, in a nearby hue. */
function partColor(/** @type {number} */ color, /** @type {number} */ place) {
  const [whiteness, brightness] = [
    [0, 1],
    [0, 0.62],
    [0.38, 1],
    [0.12, 0.82],
  ][place % 4];
  const hue = (/** @type {number} */ channel) => (place ? 26 * Math.cos(2.4 * place + (2 * Math.PI * channel) / 3) : 0);
  const moved = channelsOf(color).map(
    (value, channel) => brightness * (value + whiteness * (235 - value)) + hue(channel),
  );
  return colorOf(moved.map((value) => Math.min(Math.max(value, 20), 245)));
}

/** @type {number[]} */
export const communityColors = [];
for (const [community, { color, parent }] of contents.communities.entries()) {
  communityColors.push(color ? parsed(color) : partColor(communityColors[parent], partsOf(parent).indexOf(community)));
}

/** Where a number lies on a ramp, from 0 to 1. */
function shareOf(/** @type {number} */ value, /** @type {import("../catalog.js").Scale} */ range) {
  const [point, low, high] = [value, range.low, range.high].map((number) =>
    range.logarithmic ? Math.log(number) : number,
  );
  return high > low ? Math.min(Math.max((point - low) / (high - low), 0), 1) : 0.5;
}

const NO_VALUE = parsed(contents.gray);
const PLAIN = parsed("#6b87ad");
let cachedColors = { key: "", colors: new Int32Array() };

/** A key that changes whenever the colors do, and a function that works them out. `byValue` returns the same. */
function byCommunity() {
  /** @type {number[]} For each community, the one whose color it shows: itself, or an ancestor that is not open. */
  const shown = [];
  for (const [community, { parent }] of contents.communities.entries()) {
    shown.push(parent < 0 || (shown[parent] === parent && isOpen(parent)) ? community : shown[parent]);
  }
  const none = shown.length ? NO_VALUE : PLAIN;
  const colors = () => finestCommunity.map((community) => (community < 0 ? none : communityColors[shown[community]]));
  return { key: `community ${shown}`, colors };
}

function byValue(/** @type {number} */ place) {
  const { name, range, colors: hexColors } = contents.colorings[place];
  const table = hexColors.map(parsed);
  const colors = () =>
    Int32Array.from(coloringValues[place], (value) => {
      if (Number.isNaN(value)) return NO_VALUE;
      return table[range ? Math.round(shareOf(value, range) * (table.length - 1)) : value];
    });
  return { key: name, colors };
}

/** The place of the chosen coloring; -1 for the communities. */
export const coloringPlace = () => contents.colorings.findIndex(({ name }) => name === state.coloring);

/** Each node's color. It is the same array until a color changes. */
export function nodeColors() {
  const { key, colors } = coloringPlace() < 0 ? byCommunity() : byValue(coloringPlace());
  if (key !== cachedColors.key) cachedColors = { key, colors: colors() };
  return cachedColors.colors;
}
