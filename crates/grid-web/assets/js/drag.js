// Dragging a card to another column asks for that move. A refusal puts it back.

import { send } from "./actions.js";
import { around, find, findAll, on } from "./dom.js";
import { dismiss } from "./notices.js";
import { holdUpdates, show } from "./view.js";

/** @type {HTMLElement | null} */
let dragged = null;

/** @param {HTMLElement | null} target */
function aimAt(target) {
  for (const column of findAll(".column")) column.classList.toggle("target", column === target);
}

on("dragstart", ".tile", (tile, event) => {
  dragged = tile;
  if (event.dataTransfer) event.dataTransfer.effectAllowed = "move";
  const ended = new Promise((resolve) => tile.addEventListener("dragend", resolve, { once: true }));
  holdUpdates(
    ended.then(() => {
      dragged = null;
      aimAt(null);
    }),
  );
});
for (const name of /** @type {const} */ (["dragenter", "dragover"])) {
  on(name, ".column", (column, event) => {
    const isElsewhere = dragged && !column.contains(dragged);
    if (isElsewhere) event.preventDefault();
    aimAt(isElsewhere ? column : null);
  });
}
on("drop", ".column", async (column, event) => {
  event.preventDefault();
  const tile = dragged;
  if (!tile || around(tile, ".column") === column) return;
  find(".tiles", column)?.prepend(tile);
  tile.ariaBusy = "true";
  if (await send("/api/card/move", { card: tile.dataset.card, stage: column.dataset.stage, overrides: [] })) dismiss();
  tile.ariaBusy = null;
  show();
});
