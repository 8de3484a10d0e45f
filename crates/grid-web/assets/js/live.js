// Keeps every tab up to date. A browser allows six connections to a host, so one tab listens and tells the others.

import { call, doubtDaemon, SignedOut } from "./api.js";
import { find, fixed, on, pause } from "./dom.js";
import { go, update } from "./view.js";

/**
 * @typedef {{id: string, card: string, title: string, text: string}} Item
 * @typedef {{everything: boolean, cards: string[], waiting: number, arrived: Item[]}} Pulse
 * @typedef {Pulse | "offline"} News
 */

const WAITING = "grid.waiting";
const RETRY_AFTER = 1000;
const MOST_NOTIFIED = 3;
const tabs = new BroadcastChannel("grid");
let timer = 0;

function showCount() {
  const waiting = Number(localStorage.getItem(WAITING));
  Object.assign(fixed("waiting"), { textContent: String(waiting), hidden: waiting === 0 });
  document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${fixed("main").dataset.title ?? "Board"} · Grid`;
}

/** @param {News} news */
function hear(news) {
  fixed("offline").hidden = news !== "offline";
  if (news === "offline") return doubtDaemon();
  localStorage.setItem(WAITING, String(news.waiting));
  showCount();
  const watched = fixed("main").dataset.watches?.split(" ");
  if (news.everything || !watched || news.cards.some((card) => watched.includes(card))) update();
}

/** @param {News} news */
function spread(news) {
  tabs.postMessage(news);
  hear(news);
}

/** @param {Item[]} items */
function notify(items) {
  if (globalThis.Notification?.permission !== "granted" || document.hasFocus()) return;
  for (const { id, card, title, text } of items.slice(0, MOST_NOTIFIED)) {
    new Notification(`${card} ${title}`, { body: text, tag: id }).addEventListener("click", () => {
      focus();
      go("/queue");
    });
  }
}

async function listen() {
  const lines = (await call("/view/pulse")).body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let read = await lines?.read(); read && !read.done; read = await lines?.read()) {
    const whole = (unread + read.value).split("\n");
    unread = whole.pop() ?? "";
    for (const pulse of whole.map((line) => /** @type {Pulse} */ (JSON.parse(line)))) {
      spread(pulse);
      notify(pulse.arrived);
    }
  }
}

/** The browser hands the lock to another tab when the one that holds it closes. */
export function stayLive() {
  navigator.locks.request("grid.pulse", async () => {
    for (;;) {
      const ended = await listen().catch((error) => error);
      spread(ended instanceof SignedOut ? { everything: true, cards: [], waiting: 0, arrived: [] } : "offline");
      await pause(RETRY_AFTER);
    }
  });
}

function offerToNotify() {
  find("[data-ask-to-notify]")?.toggleAttribute("hidden", globalThis.Notification?.permission !== "default");
}

tabs.addEventListener("message", (message) => hear(message.data));
document.addEventListener("drawn", () => {
  showCount();
  offerToNotify();
  // What git says of a repository changes with no event.
  const every = find("[data-every]")?.dataset.every;
  clearInterval(timer);
  if (every) timer = setInterval(() => document.hidden || update(), Number(every) * 1000);
});
on("click", "[data-ask-to-notify]", () => Notification.requestPermission().then(offerToNotify));
