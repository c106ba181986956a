// Keeps the selection and the basket in step with Python, which holds the true ones. See explorer/widget.py.
import { showHighlight } from "./map/draw.js";
import { state, update, watchers } from "./state.js";

const REPORT_MILLISECONDS = 500;

const sameNodes = (/** @type {number[]} */ a, /** @type {number[]} */ b) =>
  a.length === b.length && a.every((node, place) => node === b[place]);

/** The nodes that are in one of the two lists only. */
function differences(/** @type {number[]} */ a, /** @type {number[]} */ b) {
  const inA = new Set(a);
  const inB = new Set(b);
  return [...a, ...b].filter((node) => inA.has(node) !== inB.has(node));
}

export function useNotebook() {
  // The same map may show in several frames or windows, so each has a name, and numbers its changes.
  const sender = `${Math.random()}`;
  let number = 0;
  let known = { selected: state.selection.nodes, basket: state.basket };
  // These are the reader's changes that Python has not confirmed yet.
  let hasNewSelection = false;
  /** @type {Set<number>} */
  const toggled = new Set();

  function report() {
    const selected = hasNewSelection ? state.selection.nodes : null;
    const changes = { sender, number, selected, basket: state.basket, toggled: [...toggled] };
    parent.postMessage({ frame: window.name, report: changes }, "*");
  }

  watchers.push(() => {
    const now = { selected: state.selection.nodes, basket: state.basket };
    if (now.selected === known.selected && now.basket === known.basket) return;
    if (now.selected !== known.selected) hasNewSelection = true;
    for (const node of differences(now.basket, known.basket)) toggled.add(node);
    known = now;
    number++;
    report();
  });

  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.choices) return;
    const { selected, basket, heard } = data.choices;
    // Python has yet to hear of our latest change, so its lists would undo that.
    if (heard[sender] !== number) return;
    hasNewSelection = false;
    toggled.clear();

    const selectionChanged = !sameNodes(selected, known.selected);
    const basketChanged = !sameNodes(basket, known.basket);
    if (!selectionChanged && !basketChanged) return;
    const selection = selectionChanged ? { nodes: selected } : state.selection;
    known = { selected: selection.nodes, basket };
    const showsBasket = basketChanged && basket.length > 0 && !(selectionChanged && selected.length);
    update({ selection, basket, basketOpen: showsBasket });
    showHighlight();
  });

  // After a reload, the widget starts only once the kernel is free, so the report is repeated for good.
  setInterval(report, REPORT_MILLISECONDS);
  report();
}
