// The keyboard. A control names its own key in `data-key`; only moving about is decided here.

import { openDialog } from "./dialogs.js";
import { around, find, findAll, fixed } from "./dom.js";
import { isText } from "./drafts.js";
import { dismiss } from "./notices.js";
import { setQuery } from "./view.js";

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const SEQUENCE_TIME = 1200;
/** @type {Record<string, string>} */
const ARROWS = { ArrowDown: "j", ArrowUp: "k", ArrowLeft: "h", ArrowRight: "l" };
let pressedG = -Infinity;

document.documentElement.classList.toggle("apple", IS_APPLE);

/** @param {ParentNode} root */
const itemsIn = (root) => findAll("[data-item]", root).filter((item) => item.checkVisibility());

/** @param {HTMLElement | null} item @param {number} step */
function along(item, step) {
  const items = itemsIn(around(item, ".column") ?? fixed("main"));
  const next = item ? items[items.indexOf(item) + step] : items[0];
  next?.focus();
}

/** @param {HTMLElement} item @param {number} step */
function across(item, step) {
  const columns = findAll(".column")
    .map(itemsIn)
    .filter((items) => items.length > 0);
  const at = columns.findIndex((items) => items.includes(item));
  const next = columns[at + step];
  next?.[Math.min(columns[at].indexOf(item), next.length - 1)].focus();
}

/** The control of the item that has the focus, or else the page's own. @param {string} key */
function controlFor(key) {
  const scope = around(document.activeElement, "[data-scope]");
  const named = findAll("[data-key]").filter(({ dataset }) => dataset.key === key || dataset.keyToo === key);
  return named.find((one) => scope?.contains(one)) ?? named.find((one) => !around(one, "[data-scope]"));
}

/** @param {string} key @returns {boolean} Whether any control has that key. */
function press(key) {
  const control = controlFor(key);
  if (isText(control ?? null)) control?.focus();
  else control?.click();
  return Boolean(control);
}

/** @param {KeyboardEvent} event @param {HTMLElement} field @returns {boolean} Whether the key was taken. */
function inField(event, field) {
  if (event.key === "Enter" && !event.shiftKey && "enterSends" in field.dataset) {
    field.closest("form")?.requestSubmit();
    return true;
  }
  if (event.key !== "Escape") return false;
  (around(field, "[data-item]") ?? fixed("main")).focus({ preventScroll: true });
  return true;
}

/** @param {KeyboardEvent} event @returns {boolean} Whether the key was taken. */
function handle(event) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  if (event.isComposing || event.altKey || event.key === undefined) return false;
  if (IS_APPLE ? event.metaKey : event.ctrlKey) {
    if (event.key === "Enter") focused.closest("form")?.requestSubmit();
    return event.key === "Enter" || press(`mod+${event.key}`);
  }
  if (event.metaKey || event.ctrlKey || find("dialog[open]")) return false;
  if (isText(focused) || focused.matches("select")) return inField(event, focused);

  const item =
    around(focused, "[data-item]") ?? find("[data-item]", around(focused, ".finding") ?? new DocumentFragment());
  const key = (item === focused && ARROWS[event.key]) || event.key;
  if (event.timeStamp - pressedG < SEQUENCE_TIME) {
    pressedG = -Infinity;
    return press(`g ${key}`);
  }
  if (key === "g") pressedG = event.timeStamp;
  else if (key === "j" || key === "k") along(item, key === "j" ? 1 : -1);
  else if ((key === "h" || key === "l") && item && around(item, ".column")) across(item, key === "l" ? 1 : -1);
  else if (key === "m" && (around(focused, "[data-card]") || find("#card-head"))) openDialog("#palette", "move ");
  else if (key === "Enter" && focused.dataset.comment) setQuery([["comment", focused.dataset.comment]]);
  else if (key === "Enter") return focused.matches("[data-scope]") && press(key);
  // A key held down must not answer one item after another, and Caps Lock must not turn `a` into `A`.
  else if (event.repeat || (/^[A-Z]$/.test(key) && !event.shiftKey)) return false;
  else return (key === "Escape" && dismiss()) || press(key);
  return true;
}

document.addEventListener("keydown", (event) => !event.defaultPrevented && handle(event) && event.preventDefault());
