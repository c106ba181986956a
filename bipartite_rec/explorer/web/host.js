// Keeps the state where it outlives the page: in its own address, or with the report or notebook that frames it.
import { currentAddress, restore } from "./address.js";
import { cameraWatchers } from "./map/camera.js";
import { showHighlight } from "./map/draw.js";
import { state, update, watchers } from "./state.js";

const REST_MILLISECONDS = 150; // browsers limit how often an address may change

/** Call `action` once the state and the view have come to rest. */
function afterChanges(/** @type {() => void} */ action) {
  let timer = 0;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(action, REST_MILLISECONDS);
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
  let knownToParent = choices();
  // A notebook's widget may start to listen only after the frame has loaded.
  const readyTimer = setInterval(() => send({ ready: true }), 500);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.explorer) return;
    clearInterval(readyTimer);
    const { address, selected, basket } = data.explorer;
    if (address !== undefined) return restore(address);
    // The parent is not told what it has just said: the echo could overwrite something newer.
    knownToParent = { selected: selected ?? knownToParent.selected, basket: basket ?? knownToParent.basket };
    update({
      selection: selected ? { nodes: selected } : state.selection,
      basket: knownToParent.basket,
      basketOpen: Boolean(basket?.length && !selected?.length),
    });
    showHighlight();
  });
  watchers.push(() => {
    const now = choices();
    if (now.selected !== knownToParent.selected) send({ selected: now.selected });
    if (now.basket !== knownToParent.basket) send({ basket: now.basket });
    knownToParent = now;
  });
  afterChanges(() => send({ address: currentAddress() }));
  send({ ready: true });
}

export const connect = () => (parent === window ? useAddress() : useParent());
