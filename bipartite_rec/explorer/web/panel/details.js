// The panel beside the map: the overview, a node, a community, several nodes, or the basket.
import { recommendations } from "../basket.js";
import {
  coloringValues,
  contents,
  finestCommunity,
  labelOf,
  lineageOf,
  neighborsOf,
  partsOf,
  popularity,
  textPlaces,
} from "../catalog.js";
import { button, byId, element, formatted } from "../dom.js";
import { showHighlight } from "../map/draw.js";
import { valueText } from "../map/legend.js";
import { loneNode, state, update, watchers, wholeCommunity } from "../state.js";
import { communityRow, likeButton, listOf, markLiked, nodeRow, visit } from "./rows.js";

const MAX_REASONS = 3;

const similarityText = (/** @type {number} */ value) =>
  value >= 0.1 && value < 10 ? value.toFixed(2) : formatted(value);
const note = (/** @type {string} */ text) => element("p.note", text);

function nodeList(/** @type {string} */ heading, /** @type {number[]} */ nodes) {
  return listOf([heading, contents.popularityName], nodes, (node) => nodeRow(node, formatted(popularity[node])));
}

/** The way back: the whole map, and then each community of `lineage`. */
function breadcrumbs(/** @type {number[]} */ lineage) {
  const steps = lineage.map((community, depth) =>
    button(
      "link",
      () => visit(wholeCommunity(community)),
      (depth ? "" : "Community ") + contents.communities[community].path,
    ),
  );
  return element(
    "nav",
    button("link", () => visit({ nodes: [] }), `All ${contents.noun}`),
    ...steps,
  );
}

/** The meaning of the terms in which communities are judged, folded away until it is asked for. */
function verdictTerms() {
  if (!contents.verdictTerms.length) return [];
  return [element("details", element("summary.link", "What do these terms mean?"), ...contents.verdictTerms.map(note))];
}

function overview() {
  const communities = listOf(["Communities", contents.noun], partsOf(-1), communityRow);
  const popular = communities.length ? [] : nodeList("By popularity", [...contents.ids.keys()]);
  return [note(contents.verdict), ...verdictTerms(), ...communities, ...popular];
}

function nodeDetails(/** @type {number} */ node) {
  const facts = [
    ["id", contents.ids[node]],
    [contents.popularityName, formatted(popularity[node])],
  ];
  for (const [place, { name, texts }] of contents.colorings.entries()) {
    const value = coloringValues[place][node];
    if (name !== state.coloring || Number.isNaN(value)) continue;
    facts.push([name, texts ? texts[textPlaces[place][node]] : valueText(place, value)]);
  }
  const neighbors = neighborsOf(node);
  const list = listOf(["Most similar", contents.similarityName], neighbors, (neighbor) =>
    nodeRow(
      neighbor.node,
      similarityText(neighbor.similarity),
      contents.sharedName && `${formatted(neighbor.shared)} ${contents.sharedName}`,
    ),
  );
  return [
    breadcrumbs(lineageOf(finestCommunity[node])),
    element("h2", contents.titles[node]),
    element("dl", ...facts.map(([name, value]) => element("div", element("dt", name), element("dd", value)))),
    ...likeButton(node, "action"),
    ...list,
    neighbors.length
      ? element(
          "p.note",
          `${contents.similarityMeaning} The list comes from `,
          element("code", contents.neighborSource),
        )
      : note(contents.noNeighbors),
  ];
}

function communityDetails(/** @type {number} */ community) {
  const entry = contents.communities[community];
  return [
    breadcrumbs(lineageOf(community)),
    element("h2", entry.name),
    note(entry.note),
    element("div.evidence", ...entry.evidence.map((sentence) => element("p", sentence))),
    ...verdictTerms(),
    ...listOf(["Parts", contents.noun], partsOf(community), communityRow),
    ...nodeList("Members", state.selection.nodes),
  ];
}

function selectionDetails() {
  const { nodes, category } = state.selection;
  const heading = `${category ? `Colored as ${valueText(category[0], category[1])}: ` : ""}${formatted(nodes.length)} selected`;
  const addAll = () => update({ basket: [...new Set([...state.basket, ...nodes])] });
  const actions = contents.hasBasket && nodes.length <= 200 ? [button("action", addAll, "Add all to the basket")] : [];
  return [breadcrumbs([]), element("h2", heading), ...actions, ...nodeList("Selected", nodes)];
}

function basketDetails() {
  if (!state.basket.length)
    return [note(`Press + beside the ${contents.noun} that you like, and others are recommended here and on the map.`)];
  const found = listOf(["Recommended", "score"], recommendations(), ({ node, score, reasons }) => {
    const more = reasons.length > MAX_REASONS ? ` and ${reasons.length - MAX_REASONS} more` : "";
    const named = reasons
      .slice(0, MAX_REASONS)
      .map((reason) => `${labelOf(reason.node)} (${similarityText(reason.similarity)})`);
    return nodeRow(node, similarityText(score), `Because of ${named.join(", ")}${more}`);
  });
  return [
    ...listOf(["In the basket"], state.basket, nodeRow),
    button("link", () => update({ basket: [] }), "Empty the basket"),
    ...found,
    note(
      found.length
        ? "A score adds up the similarities in brackets."
        : "Nothing in the basket has a neighbor outside it.",
    ),
  ];
}

function details() {
  const { nodes, community } = state.selection;
  const node = loneNode();
  if (state.basketOpen) return basketDetails();
  if (community !== undefined) return communityDetails(community);
  if (node !== undefined) return nodeDetails(node);
  return nodes.length ? selectionDetails() : overview();
}

export function startPanel() {
  /** @type {unknown[]} */
  let shown = [];
  const show = () => {
    // A list that has been scrolled or lengthened stays so while its nodes go into the basket.
    const subject = state.basketOpen ? ["basket", state.basket] : [state.selection, state.coloring];
    if (subject[0] !== shown[0]) byId("scroller").scrollTop = 0;
    if (subject.some((value, index) => value !== shown[index])) {
      const focused = byId("details").contains(document.activeElement);
      byId("details").replaceChildren(...details());
      if (focused) byId("details").focus({ preventScroll: true });
    }
    shown = subject;
    markLiked();
    byId("basket-size").textContent = state.basket.length ? formatted(state.basket.length) : "";
    byId("explore-tab").ariaPressed = `${!state.basketOpen}`;
    byId("basket-tab").ariaPressed = `${state.basketOpen}`;
  };
  byId("tabs").hidden = !contents.hasBasket;
  byId("explore-tab").onclick = () => update({ basketOpen: false });
  byId("basket-tab").onclick = () => {
    update({ basketOpen: true });
    if (state.basket.length) showHighlight();
  };
  watchers.push(show);
  show();
}
