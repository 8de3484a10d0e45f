// Grows a transcript or a log at either end. It follows the end only for a reader who is already there.

import { drawn } from "./api.js";
import { around, find, findAll, on, parse, pause } from "./dom.js";

const POLL_EVERY = 500;
const NEAR_END = 40;
/** While following, older blocks are dropped past this many, so a long session costs no more than a short one. */
const MOST_BLOCKS = 3000;
/** @type {WeakSet<HTMLElement>} */
const followed = new WeakSet();

/** @param {HTMLElement} stream */
async function follow(stream) {
  followed.add(stream);
  stream.scrollTop = stream.scrollHeight;
  for (let tail = find("[data-tail]", stream); tail?.isConnected; tail = find("[data-tail]", stream)) {
    await pause("behind" in tail.dataset ? 0 : POLL_EVERY);
    const more = parse(
      document.hidden || !tail.isConnected ? "" : await drawn(tail.dataset.tail ?? "").catch(() => ""),
    );
    if (!find("[data-tail]", more)) {
      await pause(POLL_EVERY);
      continue;
    }
    const isAtEnd = stream.scrollTop + stream.clientHeight + NEAR_END >= stream.scrollHeight;
    const hasGrown = more.childElementCount > 1;
    tail.replaceWith(more);
    if (!isAtEnd || !hasGrown) continue;
    if (stream.childElementCount > MOST_BLOCKS) {
      stream.replaceChildren(parse(await drawn(stream.dataset.follows ?? "").catch(() => stream.innerHTML)));
    }
    stream.scrollTop = stream.scrollHeight;
  }
}

on("click", "[data-more]", async (button) => {
  const [stream, earlier] = [around(button, ".stream"), parse(await drawn(button.dataset.more ?? ""))];
  if (!stream || !button.isConnected) return;
  const fromEnd = stream.scrollHeight - stream.scrollTop;
  button.replaceWith(earlier);
  stream.scrollTop = stream.scrollHeight - fromEnd;
  stream.focus({ preventScroll: true });
});
document.addEventListener("drawn", () => {
  for (const stream of findAll("[data-follows]").filter((one) => !followed.has(one))) follow(stream);
});
