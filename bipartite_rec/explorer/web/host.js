// Keeps the state where it outlives the page: in its own address, or with the report or notebook that frames it.
import { currentAddress, restore } from "./address.js";
import { cameraWatchers } from "./map/camera.js";
import { showHighlight } from "./map/draw.js";
import { state, update, watchers } from "./state.js";

const PAUSE = 150; // milliseconds; browsers limit how often an address may change

/** Call `action` once the state and the view have come to rest. */
function afterChanges(/** @type {() => void} */ action) {
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE);
  };
  watchers.push(wait);
  cameraWatchers.push(wait);
}

function useAddress() {
  restore(location.hash);
  let recorded = state.selection;
  addEventListener("hashchange", () => {
    restore(location.hash);
    recorded = state.selection;
  });
  afterChanges(() => {
    if (currentAddress() === location.hash.slice(1)) return;
    // Back returns to the last selection, and not through every move of the map.
    history[recorded === state.selection ? "replaceState" : "pushState"](null, "", `#${currentAddress()}`);
    recorded = state.selection;
  });
}

function useParent() {
  const send = (/** @type {object} */ message) => parent.postMessage({ frame: window.name, explorer: message }, "*");
  const choices = () => ({ selected: state.selection.nodes, basket: state.basket });
  let known = choices();
  // A notebook's widget may start to listen only after the frame has loaded.
  const calling = setInterval(() => send({ ready: true }), 500);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.explorer) return;
    clearInterval(calling);
    const { address, selected, basket } = data.explorer;
    if (address !== undefined) return restore(address);
    // The parent is not told what it has just said: the echo could overwrite something newer.
    known = { selected: selected ?? known.selected, basket: basket ?? known.basket };
    update({
      selection: selected ? { nodes: selected } : state.selection,
      basket: known.basket,
      basketOpen: Boolean(basket?.length && !selected?.length),
    });
    showHighlight();
  });
  watchers.push(() => {
    const now = choices();
    if (now.selected !== known.selected) send({ selected: now.selected });
    if (now.basket !== known.basket) send({ basket: now.basket });
    known = now;
  });
  afterChanges(() => send({ address: currentAddress() }));
  send({ ready: true });
}

export const connect = () => (parent === window ? useAddress() : useParent());
