// Building the page. Text only ever goes in as text, so no title can become markup.

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag Such as "p", or "p.note" with a class.
 * @param {...(Node | string)} children
 */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

/**
 * @param {string} kind Its class.
 * @param {() => void} action
 * @param {...(Node | string)} children
 */
export function button(kind, action, ...children) {
  const made = element(`button.${kind}`, ...children);
  made.onclick = action;
  return made;
}

export function swatch(/** @type {string} */ color) {
  const made = element("i.swatch");
  made.style.background = color;
  return made;
}

export function formatted(/** @type {number} */ value) {
  return value.toLocaleString(
    "en",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}
