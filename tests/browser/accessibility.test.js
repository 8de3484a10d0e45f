// Every view and dialog, in both themes and at phone width: no serious axe-core finding, and no sideways scroll.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { LOOKS, signedIn, visit } from "./support/browser.js";
import { DIALOGS, fill, VIEWS } from "./support/busy.js";
import { Grid } from "./support/grid.js";
import { chromium, sees } from "./support/scenario.js";

const grid = new Grid();
before(() => fill(grid));
after(() => grid.remove());

/** Runs in the page. */
async function audit() {
  // A colour that is still fading in has no settled contrast.
  const ending = document.getAnimations().filter(({ effect }) => effect.getTiming().iterations !== Infinity);
  await Promise.allSettled(ending.map((animation) => animation.finished));
  const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false });
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const wide = [...document.querySelectorAll("html, main, dialog[open], .scroll, .card-main")].filter(
    (box) => box.scrollWidth > box.clientWidth,
  );
  return [
    ...serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`)),
    ...wide.map((box) => `${box.id || box.tagName} overflows by ${box.scrollWidth - box.clientWidth}px`),
  ];
}

for (const [look, options] of Object.entries(LOOKS)) {
  test(`every view and dialog is accessible: ${look}`, async (t) => {
    const { context, page, faults } = await signedIn(await chromium(), grid, options);
    t.after(() => context.close());
    const found = new Map();
    for (const [name, place] of Object.entries({ ...VIEWS, ...DIALOGS })) {
      const [address, key] = [place].flat();
      await visit(page, address);
      // Evaluated and not added as a tag, so that the content security policy stays on.
      await page.evaluate(axe.source);
      if (key)
        await page.keyboard.press(key).then(() => sees(page, "dialog[open] :is(form, .key-sheet, [role=option])"));
      for (const finding of await page.evaluate(audit)) found.set(finding, name);
    }
    assert.equal(found.size, 0, [...found].map(([finding, name]) => `${name}: ${finding}`).join("\n"));
    assert.deepEqual(faults, []);
  });
}
