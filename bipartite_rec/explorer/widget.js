// The widget shows nothing. It carries the selection and the basket between Python and the frames that hold the map.

/**
 * @typedef {object} Model
 * @property {(name: string) => unknown} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(event: string, callback: () => void) => void} on
 */

const SYNCED_NAMES = ["selected", "basket"];

/** @param {{model: Model}} context */
function initialize({ model }) {
  /** @type {Set<Window>} */
  const frames = new Set();
  /** @type {Window | undefined} The frame whose change is being passed on, and so is not sent back to it. */
  let sender;
  const sendTo = (/** @type {Window} */ frame, /** @type {string[]} */ names) =>
    frame.postMessage({ explorer: Object.fromEntries(names.map((name) => [name, model.get(name)])) }, "*");

  const listen = (/** @type {MessageEvent} */ { source, data }) => {
    if (data?.frame !== model.get("frame")) return;
    const frame = /** @type {Window} */ (source);
    frames.add(frame);
    if (data.explorer.ready) return sendTo(frame, SYNCED_NAMES);
    sender = frame;
    for (const name of SYNCED_NAMES) if (name in data.explorer) model.set(name, data.explorer[name]);
    model.save_changes();
    sender = undefined;
  };
  for (const name of SYNCED_NAMES) {
    model.on(`change:${name}`, () => {
      for (const frame of frames) if (frame !== sender) sendTo(frame, [name]);
    });
  }
  addEventListener("message", listen);
  return () => removeEventListener("message", listen);
}

export default { initialize };
