// Shows the view of the address, and brings it up to date without disturbing whoever is using it.

import { Idiomorph } from "../vendor/idiomorph.js";
import { drawn, SignedOut } from "./api.js";
import { around, find, findAll, fixed, fromTemplate, on, parse } from "./dom.js";
import { CHANGED, restoreDrafts } from "./drafts.js";

const SCROLLERS = ".tiles, .columns, .scroll, .card-main, .code-scroll[id]";
/** The attributes that belong to the reader, or that a script sets. */
const OURS = ["open", "src", "data-filled", "aria-busy"];

/** Where the reader was on each page that they have left. @type {Map<string, {focus: string, scrolls: [string, number, number][]}>} */
const left = new Map();
const shown = { path: "", address: "", html: "", board: "/" };
/** Counts requests for a view, so that only the latest is drawn. */
let turn = 0;
/** @type {Promise<void>} */
let latest = Promise.resolve();
/** Whether the reader has asked for a view that is not drawn yet. */
let isOwed = false;
/** @type {Promise<unknown>} */
let updating = Promise.resolve();
let isUpdateWaiting = false;

const here = () => location.pathname + location.search;

/** @param {HTMLElement} next @param {boolean} isAsked Whether the reader asked for it. */
function morph(next, isAsked) {
  const focused = document.activeElement;
  const row = around(focused, "tr.thread, tr.gap");
  const line = row?.previousElementSibling ?? row?.nextElementSibling;
  Idiomorph.morph(fixed("main"), next, {
    ignoreActiveValue: focused?.matches("[data-filter] input[type=search]"),
    callbacks: {
      beforeNodeMorphed: (old, fresh) =>
        !(
          old instanceof Element &&
          old.matches(`${CHANGED}, [data-keep]`) &&
          old.id === /** @type {Element} */ (fresh).id
        ),
      beforeNodeRemoved: (old) => isAsked || !(old instanceof Element && (old.matches(CHANGED) || find(CHANGED, old))),
      beforeAttributeUpdated: (name) => !OURS.includes(name),
    },
  });
  // A card that has changed column was out of the page for an instant. A comment's form and a gap give way to their line.
  const heir = document.getElementById(focused?.id || line?.id || "");
  if (document.activeElement === document.body) heir?.focus({ preventScroll: true });
}

/** @param {HTMLElement} next */
function turnTo(next) {
  const focus = document.activeElement?.id ?? "";
  left.set(shown.address, { focus, scrolls: findAll(SCROLLERS).map((one) => [one.id, one.scrollLeft, one.scrollTop]) });
  fixed("main").replaceWith(next);
  const before = left.get(here());
  for (const [id, x, y] of before?.scrolls ?? []) document.getElementById(id)?.scrollTo(x, y);
  if (find("dialog[open]") || !shown.path) return find("[data-takes-focus] [data-item]")?.focus();
  const resumed = next.dataset.watches === undefined ? document.getElementById(before?.focus ?? "") : null;
  const tab = focus.startsWith("tab-") || focus.startsWith("page-") ? find("[aria-current=page]", next) : null;
  (find("[data-takes-focus] [data-item]") ?? tab ?? resumed ?? next).focus({ preventScroll: true });
}

/** @param {HTMLElement} next @param {boolean} isAsked */
function put(next, isAsked) {
  const known = new Set(findAll("#main [autofocus], #main [data-show]"));
  const address = new URL(location.href);
  address.pathname = next.dataset.path ?? address.pathname;
  for (const [name, value] of new URLSearchParams(find("[data-pin]", next)?.dataset.pin)) {
    address.searchParams.set(name, value);
  }
  if (address.href !== location.href) history.replaceState(null, "", address);
  if (shown.path === location.pathname) morph(next, isAsked);
  else turnTo(next);
  Object.assign(shown, { path: location.pathname, address: here() }, location.pathname === "/" && { board: here() });

  const main = fixed("main");
  for (const link of findAll(".top [data-section]")) {
    link.ariaCurrent = link.dataset.section === main.dataset.section ? "page" : null;
  }
  restoreDrafts(main);
  for (const element of findAll("[autofocus], [data-show]", main).filter((one) => isAsked && !known.has(one))) {
    if (element.autofocus) element.focus();
    else element.scrollIntoView({ block: element.matches("tr") ? "center" : "nearest" });
  }
  document.dispatchEvent(new Event("drawn"));
}

/** A request that is overtaken ends when the one that overtook it is drawn. @param {number} own */
async function draw(own) {
  try {
    const html = await drawn(here());
    if (own !== turn) return latest;
    const isAsked = isOwed || here() !== shown.address;
    isOwed = false;
    if (!isAsked && html === shown.html) return;
    shown.html = html;
    put(/** @type {HTMLElement} */ (parse(html).firstElementChild), isAsked);
  } catch (error) {
    // With the daemon away the page stays as it is, and is drawn again on reconnecting.
    if (!(error instanceof SignedOut)) return void (error instanceof TypeError || console.error(error));
    shown.html = "";
    put(/** @type {HTMLElement} */ (fromTemplate("signed-out").firstElementChild), true);
  }
}

function load() {
  latest = draw(++turn);
  return latest;
}

/** Draws the address now, because the reader did something. */
export function show() {
  isOwed = true;
  const loading = load();
  updating = Promise.all([updating, loading]).then(() => {});
  return loading;
}

/** Draws the address again soon. However many updates arrive, one is fetched at a time. */
export function update() {
  if (isUpdateWaiting) return;
  isUpdateWaiting = true;
  updating = updating.then(() => {
    isUpdateWaiting = false;
    return load();
  });
}

/** Holds updates back until `done` resolves. @param {Promise<unknown>} done */
export function holdUpdates(done) {
  updating = Promise.all([updating, done]).then(() => {});
}

/** @param {string} address */
export function go(address) {
  if (address !== here()) history.pushState(null, "", address);
  return show();
}

/** Changes keys of the address's query. An empty value removes its key. @param {Iterable<[string, string]>} pairs */
export function setQuery(pairs) {
  const address = new URL(location.href);
  for (const [name, value] of pairs) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  return show();
}

addEventListener("popstate", show);
on("click", "a[href^='/']", (link, event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go("toBoard" in link.dataset ? shown.board : (link.getAttribute("href") ?? "/"));
});
on("click", "[data-set]", (control) => setQuery(new URLSearchParams(control.dataset.set)));
on("click", "tr[data-comment] td.n", (cell) => setQuery([["comment", cell.parentElement?.dataset.comment ?? ""]]));
on("submit", "form[data-filter]", (_, event) => event.preventDefault());
on("input", "form[data-filter] [name]", (element) => {
  const field = /** @type {HTMLInputElement} */ (element);
  setQuery([[field.name, field.type === "checkbox" && !field.checked ? "" : field.value]]);
});
on("click", "[data-reveal]", (control) => {
  const details = /** @type {HTMLDetailsElement} */ (fixed(control.dataset.reveal ?? ""));
  details.open = !details.open || !details.matches(".drawer");
  (find("input", details) ?? find("summary", details))?.focus();
});
document.addEventListener(
  "scroll",
  ({ target }) => {
    if (!(target instanceof HTMLElement) || target.scrollTop + 2 * target.clientHeight < target.scrollHeight) return;
    const more = find(":scope > [data-on-scroll]", target);
    if (more && !location.search.includes(more.dataset.set ?? "")) more.click();
  },
  { capture: true, passive: true },
);
