// Images: storing those that are pasted or dropped, and fetching stored ones, which need the token.

import { send } from "./actions.js";
import { call } from "./api.js";
import { findAll, on } from "./dom.js";

/** @param {File} file @returns {Promise<string>} */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(String(reader.result).split(",")[1]));
    reader.addEventListener("error", reject);
    reader.readAsDataURL(file);
  });
}

/** @param {HTMLElement} element @param {Event} event @param {DataTransfer | null} transfer */
async function attach(element, event, transfer) {
  const field = /** @type {HTMLTextAreaElement} */ (element);
  const images = [...(transfer?.files ?? [])].filter((file) => file.type.startsWith("image/"));
  if (images.length === 0) return;
  event.preventDefault();
  // The form cannot be sent until its images are in it.
  field.setCustomValidity("An image is still being stored.");
  try {
    for (const image of images) {
      const stored = await send("/api/attachment/add", { base64: await base64(image) });
      if (stored) field.setRangeText(`${stored.markdown}\n`, field.selectionStart, field.selectionEnd, "end");
    }
  } finally {
    field.setCustomValidity("");
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** @param {HTMLElement} image */
async function fill(image) {
  const name = image.dataset.attachment ?? "";
  if (image.dataset.filled === name) return;
  image.dataset.filled = name;
  const response = await call(`/api/attachment/show?${new URLSearchParams({ name })}`);
  const stored = await response.json();
  if (response.ok) image.setAttribute("src", `data:${stored.media_type};base64,${stored.base64}`);
  else image.removeAttribute("src");
}

on("paste", "[data-images]", (field, event) => attach(field, event, event.clipboardData));
on("drop", "[data-images]", (field, event) => attach(field, event, event.dataTransfer));
document.addEventListener("drawn", () => {
  for (const image of findAll("img[data-attachment]")) fill(image).catch(() => delete image.dataset.filled);
});
