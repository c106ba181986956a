// The widget shows nothing. It carries the selection and the basket between Python and the frames that hold the map.

/**
 * @typedef {object} Model
 * @property {(name: string) => unknown} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, callback: () => void) => void} on
 */

const SHARED = ["selected", "basket"];

/** @param {{model: Model}} context */
function initialize({ model }) {
  /** @type {Set<Window>} */
  const frames = new Set();
  /** @type {Window | undefined} The frame whose change is being passed on, which needs no telling. */
  let speaker;
  const tell = (/** @type {Window} */ frame, /** @type {string[]} */ names) =>
    frame.postMessage({ explorer: Object.fromEntries(names.map((name) => [name, model.get(name)])) }, "*");

  const listen = (/** @type {MessageEvent} */ { source, data }) => {
    if (data?.frame !== model.get("frame")) return;
    const frame = /** @type {Window} */ (source);
    frames.add(frame);
    if (data.explorer.ready) return tell(frame, SHARED);
    speaker = frame;
    for (const name of SHARED) if (name in data.explorer) model.set(name, data.explorer[name]);
    model.save_changes();
    speaker = undefined;
  };
  for (const name of SHARED) {
    model.on(`change:${name}`, () => {
      for (const frame of frames) if (frame !== speaker) tell(frame, [name]);
    });
  }
  addEventListener("message", listen);
  return () => removeEventListener("message", listen);
}

export default { initialize };
