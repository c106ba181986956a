// The widget shows nothing. It passes messages between Python and the frames that hold the map.

/**
 * @typedef {object} Model
 * @property {(name: string) => unknown} get
 * @property {(content: object) => void} send
 * @property {(event: string, callback: (content: object) => void) => void} on
 */

/** @param {{model: Model}} context */
function initialize({ model }) {
  /** @type {Map<Window, string>} The frames, each with the last of its reports that was passed on. */
  const lastReports = new Map();

  const listen = (/** @type {MessageEvent} */ { source, data }) => {
    if (data?.frame !== model.get("frame")) return;
    // A frame repeats its report twice a second, and a busy kernel would have to queue them all.
    const frame = /** @type {Window} */ (source);
    const reportName = `${data.report.sender} ${data.report.number}`;
    if (lastReports.get(frame) === reportName) return;
    lastReports.set(frame, reportName);
    model.send(data.report);
  };
  model.on("msg:custom", (choices) => {
    for (const frame of lastReports.keys()) frame.postMessage({ choices }, "*");
  });
  addEventListener("message", listen);
  return () => removeEventListener("message", listen);
}

export default { initialize };
