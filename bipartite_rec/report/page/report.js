// Enlarges figures, and keeps the explorer's state in the report's own address.

const viewer = /** @type {HTMLDialogElement} */ (document.querySelector("dialog"));
for (const figure of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("button.figure"))) {
  figure.onclick = () => {
    viewer.querySelector("div")?.replaceChildren(/** @type {Element} */ (figure.firstElementChild).cloneNode());
    viewer.showModal();
  };
}
viewer.onclick = () => viewer.close();

const frame = /** @type {HTMLIFrameElement} */ (document.querySelector("iframe"));
// Any other address names a section of the report.
const holdsState = () => location.hash.includes("=");

function tellAddress() {
  frame.contentWindow?.postMessage({ explorer: { address: location.hash } }, "*");
  if (holdsState()) frame.scrollIntoView();
}

// The address of a section would take the place of the explorer's state, so a link then only scrolls.
for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll('a[href^="#"]'))) {
  link.onclick = (event) => {
    if (!holdsState()) return;
    event.preventDefault();
    document.querySelector(link.hash)?.scrollIntoView();
  };
}

addEventListener("hashchange", () => holdsState() && tellAddress());
addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  const { ready, address } = data.explorer;
  if (ready) tellAddress();
  else if (address || (address === "" && holdsState())) history.replaceState(null, "", `#${address}`);
});
