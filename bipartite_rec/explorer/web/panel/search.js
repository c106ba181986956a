// The search box and its list of matches.
import { contents } from "../catalog.js";
import { button, byId, element, formatted } from "../dom.js";
import { matches } from "./matching.js";
import { nodeRow, visit } from "./rows.js";

const MAX_MATCHES_LISTED = 50;
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {HTMLElement[]} */
let options = [];
let active = 0;

function activate(/** @type {number} */ place) {
  active = (place + options.length) % options.length;
  for (const [index, option] of options.entries()) option.ariaSelected = `${index === active}`;
  searchBox.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  const list = byId("matches");
  if (options[active]) list.scrollTop = options[active].offsetTop - list.offsetTop - list.clientHeight / 2;
}

function setOpen(/** @type {boolean} */ open) {
  byId("results").hidden = !open;
  searchBox.ariaExpanded = `${open}`;
}

function search() {
  const found = matches(searchBox.value);
  options = found.slice(0, MAX_MATCHES_LISTED).map((node, index) => {
    const isId =
      contents.named && contents.ids[node] === searchBox.value.trim() && contents.titles[node] !== contents.ids[node];
    return Object.assign(nodeRow(node, isId ? `id ${contents.ids[node]}` : ""), {
      id: `match-${index}`,
      role: "option",
    });
  });
  const cut = found.length > MAX_MATCHES_LISTED ? `, the first ${MAX_MATCHES_LISTED} listed` : "";
  const count = found.length === 1 ? "1 match" : `${formatted(found.length)} matches${cut}`;
  const all =
    found.length > 1 ? [button("link", () => visit({ nodes: found, query: searchBox.value }), "Select all")] : [];
  byId("count").replaceChildren(element("span", found.length ? count : "Nothing on this map matches."), ...all);
  byId("matches").replaceChildren(...options);
  setOpen(searchBox.value.trim() !== "");
  activate(0);
}

export function startSearch() {
  searchBox.oninput = searchBox.onfocus = search;
  searchBox.onkeydown = (event) => {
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
    if (target === searchBox || /** @type {Element} */ (target).closest("#results .like")) return;
    setOpen(false);
    if (matchMedia("(pointer: coarse)").matches) searchBox.blur();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  });
}
