"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const map = byId("map");
const everyNode = data.x.map((_, node) => node);
const byPopularity = [...everyNode].sort((a, b) => data.popularity[b] - data.popularity[a]);
const GRAY = data.colors.length - 1;
const LINE = 16;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px sans-serif";

let lit = null; // the nodes that stand out, in the order in which they are named
let chosen = null; // the node whose neighbors those are
let discScale = 1;

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const searchable = everyNode.map((node) => fold(`${data.label[node]} ${data.title[node]}`));
// Plotly reads tags and entities in hover text.
const escaped = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function entry(number, shade, text, action) {
  const badge = element("b", number);
  badge.style.background = data.colors[shade];
  badge.style.color = data.light[shade] ? "#1c1e21" : "#fff";
  const button = element("button", "");
  button.append(badge, element("span", text));
  button.onclick = action;
  return button;
}

const nodeEntry = (node) => entry(data.community[node], data.shade[node], data.title[node], () => choose(node, true));

function lines(pairs, color, width, opacity) {
  const along = (axis) => pairs.flatMap(([a, b]) => [axis[a], axis[b], null]);
  return { x: along(data.x), y: along(data.y), mode: "lines", line: { color, width }, opacity, hoverinfo: "skip" };
}

function discs(nodes, opacity, line) {
  const of = (values) => nodes.map((node) => values[node]);
  const size = of(data.radius).map((radius) => 2 * radius * discScale);
  const color = of(data.shade).map((shade) => data.colors[shade]);
  const marker = { size, color, opacity, line };
  return { x: of(data.x), y: of(data.y), customdata: nodes, text: of(data.title).map(escaped), hoverinfo: "text", mode: "markers", marker };
}

function traces() {
  const sparse = data.links.length < 400;
  const shadeOf = ([a, b]) => (data.shade[a] === data.shade[b] ? data.shade[a] : GRAY);
  const links = data.colors.map((color, shade) =>
    lines(data.links.filter((pair) => shadeOf(pair) === shade), color, sparse ? 1.4 : 0.6, (sparse ? 0.8 : 0.35) / (lit ? 3 : 1)));
  const spokes = chosen === null ? [] : data.neighbors[chosen].map((other) => [chosen, other]);
  return [
    ...links.reverse(),
    discs(everyNode, lit ? 0.25 : 0.85, { color: "#fff", width: 0.5 }),
    lines(spokes, "#1c1e21", 1, 0.6),
    discs(lit || [], 1, { color: "#1c1e21", width: 1 }),
  ];
}

// Ranges of one scale on both axes that hold `nodes`, with room for their labels.
function viewOf(nodes, margin) {
  const [xs, ys] = [data.x, data.y].map((axis) => nodes.map((node) => axis[node]));
  const span = (values) => Math.max(Math.max(...values) - Math.min(...values), 40) * margin;
  const [width, height] = [map.clientWidth || 600, map.clientHeight || 400];
  const unit = Math.max(span(xs) / width, span(ys) / height);
  const around = (values, pixels) => {
    const middle = (Math.max(...values) + Math.min(...values)) / 2;
    return { range: [middle - (unit * pixels) / 2, middle + (unit * pixels) / 2], visible: false };
  };
  return { xaxis: around(xs, width), yaxis: { ...around(ys, height), scaleanchor: "x" } };
}

// Name as many nodes as have room, so that zooming in shows more.
function writeLabels() {
  const [[left, right], [bottom, top]] = [map.layout.xaxis.range, map.layout.yaxis.range];
  const [width, height] = [map.clientWidth, map.clientHeight];
  const taken = [];
  const labels = [];
  const rings = [];
  const isFree = (a) => a.x >= 0 && a.y >= 0 && a.x + a.w <= width && a.y + a.h <= height &&
    taken.every((b) => a.x > b.x + b.w || b.x > a.x + a.w || a.y > b.y + b.h || b.y > a.y + a.h);
  for (const node of lit || data.namingOrder) {
    if (labels.length > (width * height) / 11000) break;
    const x = ((data.x[node] - left) / (right - left)) * width;
    const y = ((top - data.y[node]) / (top - bottom)) * height;
    const r = data.radius[node] * discScale + 2;
    const disc = { x: x - r + 1, y: y - r + 1, w: 2 * r - 2, h: 2 * r - 2 };
    if (!isFree(disc) && chosen === null) continue;
    const letters = [...data.label[node]];
    const text = letters.length > 32 ? `${letters.slice(0, 30).join("")}…` : data.label[node];
    const w = ruler.measureText(text).width;
    const spot = [[x + r, y - LINE / 2], [x - r - w, y - LINE / 2], [x - w / 2, y - r - LINE], [x - w / 2, y + r]]
      .map(([x, y]) => ({ x, y, w, h: LINE })).find(isFree);
    if (!spot) continue;
    taken.push(spot, disc);
    const label = element("span", text);
    label.style.cssText = `left:${spot.x}px;top:${spot.y}px`;
    const ring = element("i", "");
    ring.style.cssText = `left:${disc.x}px;top:${disc.y}px;width:${disc.w}px;height:${disc.h}px`;
    labels.push(label);
    rings.push(ring);
  }
  byId("labels").replaceChildren(...rings, ...labels);
}

async function draw(view = map.layout) {
  const [left, right] = view.xaxis.range;
  const zoom = (map.clientWidth || 600) / (right - left);
  discScale = Math.min(zoom, zoom ** 0.6, 3);
  const layout = { xaxis: view.xaxis, yaxis: view.yaxis, margin: { l: 0, r: 0, t: 0, b: 0 }, dragmode: "pan", hovermode: "closest", showlegend: false };
  await Plotly.react(map, traces(), layout, { scrollZoom: true, displayModeBar: false, responsive: true, doubleClick: false });
  writeLabels();
}

function choose(node, travel) {
  const neighbors = data.neighbors[node];
  [chosen, lit] = [node, [node, ...neighbors]];
  byId("results").replaceChildren();
  byId("details").replaceChildren(
    element("h2", data.title[node]),
    element("p", `Id ${data.id[node]} · popularity ${data.popularity[node].toLocaleString("en")} · community ${data.community[node]}`),
    element("p", neighbors.length ? "Its closest neighbors:" : "It has no neighbors on this map."),
    ...neighbors.map(nodeEntry),
  );
  draw(travel ? viewOf(lit, 1.8) : map.layout);
}

function light(nodes) {
  [chosen, lit] = [null, nodes];
  byId("details").replaceChildren();
  return draw(viewOf(nodes || everyNode, 1.12));
}

function search() {
  const query = fold(byId("search").value).trim();
  const words = query.split(/\s+/);
  const exact = (node) => fold(data.label[node]) === query || fold(data.id[node]) === query;
  const found = byPopularity.filter((node) => exact(node) || words.every((word) => searchable[node].includes(word)));
  found.sort((a, b) => exact(b) - exact(a));
  const shown = found.length ? found.slice(0, 8).map(nodeEntry) : [element("p", "Nothing on this map matches.")];
  byId("results").replaceChildren(...(query ? shown : []));
}

byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter") byId("results").querySelector("button")?.click();
};
byId("reset").onclick = () => light(null);
byId("communities").append(
  element("h2", "Communities"),
  ...Object.entries(data.names).map(([number, name]) =>
    entry(number, number, name, () => light(byPopularity.filter((node) => data.shade[node] === +number)))),
);
light(null).then(() => {
  map.on("plotly_click", (event) => choose(event.points[0].customdata, false));
  map.on("plotly_relayouting", () => byId("labels").replaceChildren());
  map.on("plotly_relayout", () => draw());
});
