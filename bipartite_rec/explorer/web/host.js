// Keeps the state where it outlives the page: in its own address, or with the report or notebook that frames it.
import { currentAddress, restore } from "./address.js";
import { cameraWatchers } from "./map/camera.js";
import { useNotebook } from "./notebook.js";
import { state, watchers } from "./state.js";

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

// This marks the entries of the browser's history that the page made, as against an address that was pasted.
const OWN_ENTRY = "explorer";

function useAddress() {
  restore(location.hash);
  history.replaceState(OWN_ENTRY, "");
  let recorded = state.selection;
  addEventListener("hashchange", () => {
    // Back and Forward go through the selections, and leave the basket as it is.
    const keptBasket = history.state === OWN_ENTRY ? state.basket : undefined;
    restore(location.hash, keptBasket);
    history.replaceState(OWN_ENTRY, "");
    recorded = state.selection;
  });
  afterChanges(() => {
    if (currentAddress() === location.hash.slice(1)) return;
    // Back returns to the last selection, and not through every move of the map.
    history[recorded === state.selection ? "replaceState" : "pushState"](OWN_ENTRY, "", `#${currentAddress()}`);
    recorded = state.selection;
  });
}

function useReport() {
  const send = (/** @type {object} */ message) => parent.postMessage({ explorer: message }, "*");
  // The report's script may start to listen only after the frame has loaded.
  const readyTimer = setInterval(() => send({ ready: true }), 500);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.explorer) return;
    clearInterval(readyTimer);
    restore(data.explorer.address);
  });
  afterChanges(() => send({ address: currentAddress() }));
  send({ ready: true });
}

export function connect() {
  if (parent === window) useAddress();
  // Only a notebook gives the frame a name.
  else if (window.name) useNotebook();
  else useReport();
}
