// Posts the request that a button or a form carries, and shows what came of it.

import { call, drawn, SignedOut } from "./api.js";
import { closeDialog } from "./dialogs.js";
import { around, find, on, parse } from "./dom.js";
import { fieldsOf, isChanged } from "./drafts.js";
import { dismiss, say } from "./notices.js";
import { go, show } from "./view.js";

/** @typedef {Record<string, any>} Json */

/** How a field's `data-as` turns it into JSON. @type {Record<string, (field: HTMLInputElement, before: any) => unknown>} */
const READERS = {
  text: (field) => field.value,
  optional: (field) => field.value || null,
  list: (field) => field.value.split(/[\s,]+/).filter(Boolean),
  switch: (field) => (field.checked ? "on" : "off"),
  json: (field) => (field.type === "checkbox" ? field.checked : JSON.parse(field.value)),
  words: (field, before) => [before, field.value].filter(Boolean).join(" "),
};

/** @param {string} route @param {Json} request @returns {Promise<Json | null>} The reply, or null after showing why not. */
export async function send(route, request) {
  try {
    const response = await call(route, request);
    const reply = await response.json();
    if (response.ok) return reply;
    const { card, stage, overrides } = request;
    say(parse(await drawn("/refusal", { error: reply.error, request: { card, stage, overrides } })), true);
  } catch (error) {
    const cause =
      error instanceof SignedOut
        ? "This browser is signed out. Run grid open."
        : "The daemon did not answer. Run grid start.";
    say(`${cause} What you typed is still here.`, true);
  }
  return null;
}

/** A field named `a.0.b` replaces that part of the request. @param {HTMLElement} form @param {HTMLElement | null} submitter */
function requestOf(form, submitter) {
  const request = JSON.parse(form.dataset.json ?? "{}");
  const fields = /** @type {HTMLInputElement[]} */ ([...fieldsOf(form), submitter]);
  for (const field of fields.filter((one) => one?.name && (one.type !== "radio" || one.checked))) {
    if ("ifChanged" in field.dataset && !isChanged(field)) continue;
    const steps = field.name.split(".");
    const last = steps.pop() ?? "";
    const holder = steps.reduce((inner, step) => inner[step], request);
    holder[last] = READERS[field.dataset.as ?? "text"](field, holder[last]);
  }
  return request;
}

/** @param {Json} card */
function filed(card) {
  const link = Object.assign(document.createElement("a"), { href: `/card/${card.number}`, className: "link" });
  link.textContent = `Filed ${card.number} ${card.title}`;
  say(link, false);
}

/** @param {HTMLElement} control @param {HTMLElement | null} submitter */
async function perform(control, submitter) {
  if (control.ariaBusy) return;
  const { post = "", then } = control.dataset;
  const [item, address] = [around(control, "[data-scope]"), location.pathname];
  const neighbour = item?.nextElementSibling ?? item?.previousElementSibling;
  const isInDialog = Boolean(around(control, "dialog"));
  if (around(control, ".palette")) closeDialog();
  control.ariaBusy = "true";
  const reply = await send(post, requestOf(control, submitter));
  control.ariaBusy = null;
  if (control instanceof HTMLFormElement && (reply || find("[data-sends]", control))) control.reset();
  if (!reply) return show();
  dismiss();
  if (isInDialog && control.isConnected) closeDialog();
  if (post === "/api/card/new") filed(reply.card);
  // A slow answer must not pull the reader back from wherever they have gone since.
  await (then && location.pathname === address ? go(then) : show());
  if (item && !item.isConnected && document.activeElement === document.body && neighbour instanceof HTMLElement) {
    neighbour.focus();
  }
}

on("click", "button[data-post]", (button) => perform(button, null));
on("submit", "form[data-post]", (form, event) => {
  event.preventDefault();
  perform(form, event.submitter);
});
on("change", "[data-sends]", (field) => /** @type {HTMLInputElement} */ (field).form?.requestSubmit());
on("change", "[data-also]", (element) => {
  const radio = /** @type {HTMLInputElement} */ (element);
  const box = radio.form?.elements.namedItem(radio.dataset.also ?? "");
  if (box instanceof HTMLInputElement) box.checked = radio.value === "true";
});
on("input", "[data-cap]", (element) => {
  const field = /** @type {HTMLInputElement} */ (element);
  const over = [...field.value.trim()].length - Number(field.dataset.cap);
  field.setCustomValidity(
    over > 0 ? `A title has at most ${field.dataset.cap} characters. This has ${over} more.` : "",
  );
});
