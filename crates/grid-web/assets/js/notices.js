// What the board says back. Inside a dialog it is said there, because all else is inert.

import { around, find, findAll, fixed, fromTemplate, on } from "./dom.js";

const BRIEFLY = 5000;

/** @param {Node | string} content @param {boolean} isProblem A problem stays until it is dismissed. */
export function say(content, isProblem) {
  const inDialog = isProblem ? find("dialog[open] .dialog-notice") : null;
  if (inDialog) return inDialog.replaceChildren(content);
  const toast = /** @type {HTMLElement} */ (fromTemplate("toast").firstElementChild);
  toast.firstElementChild?.append(content);
  toast.classList.toggle("problem", isProblem);
  fixed("notices").replaceChildren(toast);
  if (!isProblem) setTimeout(() => toast.remove(), BRIEFLY);
}

/** @returns {boolean} Whether there was anything to dismiss. */
export function dismiss() {
  const problems = findAll("#notices .problem");
  for (const problem of problems) problem.remove();
  return problems.length > 0;
}

on("click", "[data-dismiss], .toast a", (control) => around(control, ".toast")?.remove());
