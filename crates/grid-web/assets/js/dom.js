// Typed shortcuts to the document.

/** @param {string} selector @param {ParentNode} [root] @returns {HTMLElement | null} */
export const find = (selector, root = document) => root.querySelector(selector);

/** @param {string} selector @param {ParentNode} [root] @returns {HTMLElement[]} */
export const findAll = (selector, root = document) => Array.from(root.querySelectorAll(selector));

/** An element that the shell always has. @param {string} id */
export const fixed = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {EventTarget | null} target @param {string} selector @returns {HTMLElement | null} */
export const around = (target, selector) => (target instanceof Element ? target.closest(selector) : null);

/** @param {string} id */
export const fromTemplate = (id) =>
  /** @type {DocumentFragment} */ (/** @type {HTMLTemplateElement} */ (fixed(id)).content.cloneNode(true));

/**
 * Handles an event on any element that matches, now or later.
 * @template {keyof DocumentEventMap} Name
 * @param {Name} name @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Name]) => unknown} handle
 */
export function on(name, selector, handle) {
  document.addEventListener(name, (event) => {
    const element = around(event.target, selector);
    if (element) handle(element, event);
  });
}

/** Reads what the daemon drew. @param {string} html */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const time of template.content.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const isToday = at.toDateString() === new Date().toDateString();
    time.textContent = at.toLocaleString([], { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
  }
  return template.content;
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
