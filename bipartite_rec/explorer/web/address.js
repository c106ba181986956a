// The state as the part of the page's URL after "#", which is called its address here. An address names nodes by id.
// Whatever it names that the map lacks is ignored.
import { contents } from "./catalog.js";
import { currentHighlight } from "./highlight.js";
import { camera, homeView, moveTo, viewOf } from "./map/camera.js";
import { matches } from "./panel/matching.js";
import { insideLasso, state, update, wholeCategory, wholeCommunity } from "./state.js";

const numbersAsText = (/** @type {number[]} */ numbers) => numbers.map((value) => +value.toFixed(5)).join("_");
const numbersIn = (/** @type {string | null} */ text) => (text ? text.split("_").map(Number) : []);

export function currentAddress() {
  const { nodes, community, lasso, category, query } = state.selection;
  const fields = new URLSearchParams();
  if (community !== undefined) fields.set("community", contents.communities[community].path);
  else if (category) fields.set("category", numbersAsText(category));
  else if (query) fields.set("search", query);
  else if (lasso) fields.set("lasso", numbersAsText(lasso.flat()));
  else for (const node of nodes) fields.append("node", contents.ids[node]);
  for (const node of state.basket) fields.append("basket", contents.ids[node]);
  if (state.basketOpen) fields.set("open", "basket");
  if (state.coloring !== contents.coloring) fields.set("color", state.coloring);
  const view = numbersAsText([camera.x, camera.y, camera.zoom]);
  if (fields.size || view !== numbersAsText([homeView.x, homeView.y, homeView.zoom])) fields.set("view", view);
  return fields.toString();
}

function nodesWith(/** @type {string[]} */ ids) {
  const nodeOfId = new Map(ids.length ? contents.ids.map((id, node) => [id, node]) : []);
  return [...new Set(ids)].flatMap((id) => nodeOfId.get(id) ?? []);
}

function selectionIn(/** @type {URLSearchParams} */ fields) {
  const community = contents.communities.findIndex(({ path }) => path === fields.get("community"));
  if (community >= 0) return wholeCommunity(community);
  const category = numbersIn(fields.get("category"));
  if (contents.colorings[category[0]]?.categories?.[category[1]] !== undefined) return wholeCategory(category);
  const query = fields.get("search");
  if (query) return { nodes: matches(query), query };
  const corners = numbersIn(fields.get("lasso"));
  if (corners.length) return insideLasso(corners.flatMap((x, index) => (index % 2 ? [] : [[x, corners[index + 1]]])));
  return { nodes: nodesWith(fields.getAll("node")) };
}

/**
 * @param {string} address
 * @param {number[]} [keptBasket] A basket to use in place of the address's.
 */
export function restore(address, keptBasket) {
  const fields = new URLSearchParams(address.replace(/^#/, ""));
  const names = [...contents.colorings.map(({ name }) => name), "community"];
  update({
    selection: selectionIn(fields),
    basket: keptBasket ?? (contents.hasBasket ? nodesWith(fields.getAll("basket")) : []),
    basketOpen: contents.hasBasket && fields.get("open") === "basket",
    coloring: names.find((name) => name === fields.get("color")) ?? contents.coloring,
  });
  const [x, y, zoom] = numbersIn(fields.get("view"));
  const { nodes } = currentHighlight();
  if ([x, y, zoom].every(Number.isFinite)) moveTo({ x, y, zoom });
  else moveTo(nodes.length ? viewOf(nodes) : homeView);
}
