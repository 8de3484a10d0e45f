// A test with a Grid and a browser profile of its own, and what most of them do with the page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, signedIn } from "./browser.js";
import { eventually, Grid } from "./grid.js";

let launched;
after(async () => (await launched)?.close());

/** The one Chromium of this file. */
export function chromium() {
  launched ??= launch();
  return launched;
}

/** `play` gets the grid and a signed-in page, which must meet no fault. The grid has the project `shop`, unless `files` is null. */
export function scenario(name, play, files) {
  test(name, async (t) => {
    const grid = new Grid();
    t.after(() => grid.remove());
    if (files !== null) grid.withShop(files);
    const { context, page, faults } = await signedIn(await chromium(), grid);
    try {
      await play({ t, grid, context, page, faults });
      assert.deepEqual(faults, []);
    } catch (error) {
      const shown = await page
        .locator("body")
        .ariaSnapshot()
        .catch(() => "");
      t.diagnostic([page.url(), ...faults, shown.replace(/\s+/g, " ").slice(0, 1500)].join("\n"));
      throw error;
    } finally {
      await context.close();
    }
  });
}

export const button = (root, name) => root.getByRole("button", { name, exact: true });
export const field = (root, name) => root.getByLabel(name, { exact: true });
export const tile = (page, stage, number) => page.locator(`#column-${stage} #card-${number}`);

/** Waits until something that `selector` matches is visible, with that text in it. */
export const sees = (root, selector, hasText) => root.locator(selector, { hasText }).first().waitFor();
export const gone = (root, selector) => root.locator(selector).first().waitFor({ state: "hidden" });
export const inStage = (page, stage) => sees(page, ".route [aria-current]", stage);

/** Waits until `read` gives `expected`, and fails with the difference. */
export async function becomes(read, expected) {
  let last;
  const isEqual = async () => {
    last = await read();
    return JSON.stringify(last) === JSON.stringify(expected);
  };
  await eventually("they are equal", isEqual).catch(() => assert.deepEqual(last, expected));
}

export const focusOf = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.id);

/** Presses each key in turn. */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}
