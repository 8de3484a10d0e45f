// The columns: moving cards, and finding them.

import assert from "node:assert/strict";
import { becomes, button, field, focusOf, gone, press, scenario, sees, tile } from "./support/scenario.js";

const drag = (page, from, to) => tile(page, from, 1).dragTo(page.locator(`#column-${to}`));
const titles = (page) => page.locator(".tile .title").allInnerTexts();

scenario("a refused drag gives the gate's reason and fix, and can be overridden", async ({ grid, page }) => {
  await grid.begin("Work");
  const { error } = JSON.parse(grid.run("card", "move", 1, "review", "--json").stdout);
  await drag(page, "doing", "review");
  await sees(page, "#notices .reason", /The sdlc gate refused.*Review sections missing/);
  await sees(page, "#notices .fix", error.fix);
  await tile(page, "doing", 1).waitFor();
  assert.equal(await page.locator(".tile").count(), 1);
  assert.equal(grid.card(1).stage, "doing");

  await page.getByText("Override the sdlc gate").click();
  await field(page, "Reason for the override").fill("a one-word typo");
  await button(page, "Override").click();
  await tile(page, "review", 1).waitFor();
  await gone(page, "#notices .problem");
  assert.match(grid.ok("card", "history", 1), /gate sdlc overridden: a one-word typo/);
});

scenario("a card moves by a drag, or by m", async ({ grid, page }) => {
  grid.ok("card", "new", "Work");
  await drag(page, "inbox", "prepare");
  await grid.wait(1, (card) => card.stage === "prepare");
  // Updates are held during a drag, and must flow again after it.
  grid.ok("card", "edit", 1, "--title", "Dragged");
  await sees(page, ".tile:not([aria-busy])", "Dragged");

  await page.locator("#main").focus();
  await press(page, "j", "m");
  await page.keyboard.type("doing");
  await press(page, "Enter");
  await tile(page, "doing", 1).waitFor();
  assert.equal(grid.card(1).stage, "doing");
  await becomes(() => focusOf(page), "card-1");
});

scenario("filters are kept in the address, over a reload and a visit to a card", async ({ grid, page }) => {
  for (const [title, type] of Object.entries({ "Login fails": "bug", "Login page": "feature", "Tax fails": "bug" })) {
    grid.ok("card", "new", title, "--type", type);
  }
  await sees(page, "#filters", "3 cards");
  await press(page, "/");
  await page.keyboard.type("login");
  await becomes(() => titles(page), ["Login page", "Login fails"]);
  await page.locator("#filter-type").selectOption("bug");
  await becomes(() => titles(page), ["Login fails"]);
  assert.equal(new URL(page.url()).search, "?q=login&type=bug");

  await page.reload();
  await tile(page, "inbox", 1).click();
  await page.getByRole("link", { name: "Back to the board" }).click();
  await becomes(() => titles(page), ["Login fails"]);
  assert.equal(await field(page, "Filter cards").inputValue(), "login");
  await page.getByRole("link", { name: "Clear" }).click();
  await sees(page, "#filters", "3 cards");
  assert.equal(await field(page, "Filter cards").inputValue(), "");
  assert.equal(await page.locator("#filter-type").inputValue(), "");
});

scenario("the palette finds a card by its body, and runs a command", async ({ grid, page }) => {
  grid.ok("card", "new", "Totals", "--body", "The rounding is wrong.");
  grid.ok("card", "new", "Other");
  for (const [typed, heading] of Object.entries({ rounding: "Totals", "go queue": "Queue" })) {
    await press(page, "Control+k");
    await page.keyboard.type(typed);
    await press(page, "Enter");
    await sees(page, "h1", heading);
    assert.equal(await page.getByRole("dialog").count(), 0);
  }
});
