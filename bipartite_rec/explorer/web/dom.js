// Building the page. Text only ever goes in as text, so no title can become markup.

export const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} tag Such as "p", or "p.note" with a class.
 * @param {...(Node | string)} children
 */
export function element(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const created = document.createElement(name);
  created.classList.add(...classes);
  created.append(...children);
  return created;
}

/**
 * @param {string} kind Its class.
 * @param {() => void} action
 * @param {...(Node | string)} children
 */
export function button(kind, action, ...children) {
  const created = element(`button.${kind}`, ...children);
  created.onclick = action;
  return created;
}

export function swatch(/** @type {string} */ color) {
  const created = element("i.swatch");
  created.style.background = color;
  return created;
}

export function formatted(/** @type {number} */ value) {
  return value.toLocaleString(
    "en",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}
