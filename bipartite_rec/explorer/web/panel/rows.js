// The rows and lists that the panel is made of.
import { toggleInBasket } from "../basket.js";
import { contents, finestCommunity, lineageOf, members } from "../catalog.js";
import { button, element, formatted, swatch } from "../dom.js";
import { communityColors, css } from "../map/colors.js";
import { showHighlight } from "../map/draw.js";
import { select, state, wholeCommunity } from "../state.js";

const FIRST_PAGE_LENGTH = 25;

/** Select something, and move the map to it. */
export function visit(/** @type {import("../state.js").Selection} */ selection) {
  select(selection);
  showHighlight();
}

/** Make each button that adds a node to the basket say whether the node is in it. */
export function markLiked(buttons = [...document.querySelectorAll("[data-likes]")]) {
  const basket = new Set(state.basket);
  for (const toggle of buttons) toggle.ariaPressed = `${basket.has(Number(toggle.getAttribute("data-likes")))}`;
}

/** A button that puts `node` in the basket or takes it out; none on a map without a basket. */
export function likeButton(/** @type {number} */ node, kind = "like") {
  const created = button(kind, () => toggleInBasket(node));
  created.dataset.likes = `${node}`;
  created.title = "Add to the basket, or take out";
  created.ariaLabel = `In the basket: ${contents.titles[node]}`;
  markLiked([created]);
  return contents.hasBasket ? [created] : [];
}

function row(
  /** @type {string} */ color,
  /** @type {string[]} */ [title, remark, figure],
  /** @type {() => void} */ action,
) {
  const words = element("span.words", element("span.title", title), element("small", remark));
  return element("li", button("row", action, swatch(color), words, element("span.figure", figure)));
}

export function nodeRow(/** @type {number} */ node, figure = "", remark = "") {
  const [broadest] = lineageOf(finestCommunity[node]);
  const color = broadest === undefined ? contents.gray : css(communityColors[broadest]);
  const created = row(color, [contents.titles[node], remark, figure], () => visit({ nodes: [node] }));
  created.append(...likeButton(node));
  return created;
}

export function communityRow(/** @type {number} */ community) {
  const { name, note } = contents.communities[community];
  const texts = [name, note, formatted(members[community].length)];
  return row(css(communityColors[community]), texts, () => visit(wholeCommunity(community)));
}

/**
 * A list under a heading, which grows on request; nothing if there are no entries.
 * @template Entry
 * @param {string[]} headings Of the list, and of its figures.
 * @param {Entry[]} entries
 * @param {(entry: Entry) => HTMLElement} rowOf
 */
export function listOf([heading, figures = ""], entries, rowOf) {
  const list = element("ul");
  const grow = () => {
    const shown = list.children.length;
    list.append(...entries.slice(shown, Math.max(4 * shown, FIRST_PAGE_LENGTH)).map((entry) => rowOf(entry)));
    more.textContent = `${formatted(list.children.length)} of ${formatted(entries.length)} shown. Show more`;
    more.hidden = list.children.length === entries.length;
  };
  const more = button("link", grow);
  grow();
  const section = element("section", element("h3", heading, element("small", figures)), list, more);
  section.ariaLabel = heading;
  return entries.length ? [section] : [];
}
