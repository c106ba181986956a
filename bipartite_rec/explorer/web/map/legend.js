// The choice of what color shows, and its key.
import { coloringValues, contents } from "../catalog.js";
import { button, byId, element, formatted, swatch } from "../dom.js";
import { select, state, update, watchers, wholeCategory } from "../state.js";
import { coloringPlace } from "./colors.js";

/** A value of a coloring, in words. */
export function valueText(/** @type {number} */ place, /** @type {number} */ value) {
  const { name, categories } = contents.colorings[place];
  return categories ? categories[value] : name === "year" ? `${Math.round(value)}` : formatted(value);
}

function keyOf(/** @type {number} */ place) {
  const { categories = [], colors, range, several, meaning } = contents.colorings[place];
  const entries = categories.map((name, category) =>
    button("entry", () => select(wholeCategory([place, category])), swatch(colors[category]), name),
  );
  if (range) {
    const bar = element("div.ramp", ...range.ticks.map((tick) => element("span", tick)));
    bar.style.backgroundImage = `linear-gradient(to right, ${colors})`;
    entries.push(bar);
  }
  if (coloringValues[place].some(Number.isNaN)) entries.push(element("span.entry", swatch(contents.gray), "no value"));
  if (several) entries.push(element("small", "With several, the color is that of the rarest."));
  if (meaning) entries.push(element("small", meaning));
  return entries;
}

export function startLegend() {
  const menu = /** @type {HTMLSelectElement} */ (byId("coloring"));
  menu.append(...["community", ...contents.colorings.map(({ name }) => name)].map((name) => new Option(name, name)));
  menu.onchange = () => update({ coloring: menu.value });
  let shown = "";
  const show = () => {
    if (shown === state.coloring) return;
    shown = menu.value = state.coloring;
    byId("key").replaceChildren(...(coloringPlace() < 0 ? [] : keyOf(coloringPlace())));
  };
  watchers.push(show);
  show();
}
