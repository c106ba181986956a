// The search box and its list of matches.
import { contents } from "../catalog.js";
import { button, byId, element, formatted } from "../dom.js";
import { matches } from "./matching.js";
import { nodeRow, visit } from "./rows.js";

const MOST_LISTED = 50;
const box = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {HTMLElement[]} */
let options = [];
let active = 0;

function activate(/** @type {number} */ place) {
  active = (place + options.length) % options.length;
  for (const [at, option] of options.entries()) option.ariaSelected = `${at === active}`;
  box.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  const list = byId("matches");
  if (options[active]) list.scrollTop = options[active].offsetTop - list.offsetTop - list.clientHeight / 2;
}

function setOpen(/** @type {boolean} */ open) {
  byId("results").hidden = !open;
  box.ariaExpanded = `${open}`;
}

function search() {
  const found = matches(box.value);
  options = found.slice(0, MOST_LISTED).map((node, at) => {
    const isId =
      contents.named && contents.ids[node] === box.value.trim() && contents.titles[node] !== contents.ids[node];
    return Object.assign(nodeRow(node, isId ? `id ${contents.ids[node]}` : ""), { id: `match-${at}`, role: "option" });
  });
  const cut = found.length > MOST_LISTED ? `, the first ${MOST_LISTED} listed` : "";
  const count = found.length === 1 ? "1 match" : `${formatted(found.length)} matches${cut}`;
  const all = found.length > 1 ? [button("link", () => visit({ nodes: found, query: box.value }), "Select all")] : [];
  byId("count").replaceChildren(element("span", found.length ? count : "Nothing on this map matches."), ...all);
  byId("matches").replaceChildren(...options);
  setOpen(box.value.trim() !== "");
  activate(0);
}

export function startSearch() {
  box.oninput = box.onfocus = search;
  box.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && byId("results").hidden) search();
    else if (step) activate(active + step);
    else if (event.key === "Enter") options[active]?.querySelector("button")?.click();
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  };
  addEventListener("click", ({ target }) => {
    // Adding to the basket leaves the list open, for the next pick.
    if (target === box || /** @type {Element} */ (target).closest("#results .like")) return;
    setOpen(false);
    if (matchMedia("(pointer: coarse)").matches) box.blur();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    box.select();
    box.focus();
  });
}
