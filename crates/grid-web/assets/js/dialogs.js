// The one dialog, and the command palette inside it.

import { drawn } from "./api.js";
import { around, find, findAll, fixed, fromTemplate, on, parse } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { say } from "./notices.js";

const LAST_PROJECT = "grid.project";
const dialog = /** @type {HTMLDialogElement} */ (fixed("dialog"));
const palette = { card: "", turn: 0, chosen: 0, /** @type {Promise<unknown>} */ listing: Promise.resolve() };

export const closeDialog = () => dialog.close();

/** @param {string} source A template's `#id`, or the address of a view. @param {string} [typed] The palette's first text. */
export async function openDialog(source, typed = "") {
  if (!dialog.open)
    palette.card = (around(document.activeElement, "[data-card]") ?? find("#card-head"))?.dataset.card ?? "";
  try {
    dialog.replaceChildren(source.startsWith("#") ? fromTemplate(source.slice(1)) : parse(await drawn(source)));
  } catch {
    return say("The daemon did not answer. Run grid start.", true);
  }
  restoreDrafts(dialog);
  if (!dialog.open) dialog.showModal();
  find("[autofocus]", dialog)?.focus();
  const text = find("#palette-text");
  if (text instanceof HTMLInputElement) {
    text.value = typed;
    palette.listing = list(typed);
  }
  for (const select of findAll("[data-options]", dialog)) offerProjects(/** @type {HTMLSelectElement} */ (select));
}

/** The project that the board is filtered to, or else the one last chosen. @param {HTMLSelectElement} select */
async function offerProjects(select) {
  const likely = new URLSearchParams(location.search).get("project") ?? localStorage.getItem(LAST_PROJECT) ?? "";
  select.append(new Option(likely, likely));
  select.replaceChildren(parse(await drawn(select.dataset.options ?? "").catch(() => "")));
  for (const option of select.options) option.defaultSelected = option.value === likely;
  select.addEventListener("change", () => localStorage.setItem(LAST_PROJECT, select.value));
}

const results = () => findAll("#palette-results > :is(a, button)");

/** @param {number} position */
function choose(position) {
  const all = results();
  palette.chosen = (position + all.length) % (all.length || 1);
  for (const [at, result] of all.entries()) result.ariaSelected = String(at === palette.chosen);
  all[palette.chosen]?.scrollIntoView({ block: "nearest" });
  find("#palette-text")?.setAttribute("aria-activedescendant", all[palette.chosen]?.id ?? "");
}

/** @param {string} typed */
async function list(typed) {
  const own = ++palette.turn;
  const query = new URLSearchParams({ q: typed, ...(palette.card && { card: palette.card }) });
  const html = await drawn(`/part/palette?${query}`).catch(() => "");
  if (own !== palette.turn) return;
  find("#palette-results")?.replaceChildren(parse(html));
  for (const [at, result] of results().entries())
    Object.assign(result, { role: "option", id: `result-${at}`, tabIndex: -1 });
  choose(0);
}

on("input", "#palette-text", (text) => {
  palette.listing = list(/** @type {HTMLInputElement} */ (text).value);
});
on("keydown", "#palette-text", async (_, event) => {
  if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
  event.preventDefault();
  // Enter must act on the results for what was typed, however fast it follows.
  await palette.listing;
  if (event.key === "Enter") results()[palette.chosen]?.click();
  else choose(palette.chosen + (event.key === "ArrowDown" ? 1 : -1));
});
on("click", "[data-dialog]", (control) => openDialog(control.dataset.dialog ?? "", control.dataset.typed));
on("click", "[data-close], dialog a[href], dialog [data-theme-switch]", closeDialog);
on("mousedown", "dialog", (_, event) => event.target === dialog && closeDialog());
