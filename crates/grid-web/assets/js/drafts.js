// Half-typed text. A form that has some is left alone by updates, and is filled in again after a reload.

import { findAll, on } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

export const CHANGED = "form.changed";

/** @param {HTMLElement} form */
export const fieldsOf = (form) => /** @type {Field[]} */ (findAll("input[name], textarea[name], select[name]", form));

/** @param {Element | null} field @returns {field is HTMLInputElement | HTMLTextAreaElement} */
export const isText = (field) => Boolean(field?.matches("textarea, input:not([type=checkbox], [type=radio])"));

/** @param {Field} field */
export function isChanged(field) {
  if (field instanceof HTMLSelectElement) {
    const usual = [...field.options].findIndex((option) => option.defaultSelected);
    return field.selectedIndex !== Math.max(usual, 0);
  }
  const box = /** @type {HTMLInputElement} */ (field);
  return box.value !== box.defaultValue && isText(field) ? true : box.checked !== box.defaultChecked;
}

/** @param {HTMLElement} form */
const keyOf = (form) => `grid.draft.${form.id}`;

/** @param {HTMLElement} form */
function remember(form) {
  const fields = fieldsOf(form);
  if (!form.classList.toggle("changed", fields.some(isChanged))) return sessionStorage.removeItem(keyOf(form));
  // A hidden field is the text that the edit started from, so it is kept with the edit.
  const typed = fields.map((field) => (isText(field) && (field.hidden || isChanged(field)) ? field.value : null));
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify(typed));
  } catch {
    // Too long for the browser's storage. The form itself still has it.
  }
}

/** @param {ParentNode} root */
export function restoreDrafts(root) {
  for (const form of findAll("form[data-post]:not(.changed)", root)) {
    /** @type {(string | null)[]} */
    const typed = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "[]");
    for (const [position, field] of fieldsOf(form).entries()) {
      const text = typed[position];
      if (typeof text === "string") field.value = text;
    }
    if (typed.length > 0) remember(form);
  }
}

on("input", "form[data-post]", remember);
on("reset", "form[data-post]", (form) => {
  form.classList.remove("changed");
  sessionStorage.removeItem(keyOf(form));
});
