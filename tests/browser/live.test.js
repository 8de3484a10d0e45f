// The board stays live, and an update never disturbs whoever is using it.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { visit } from "./support/browser.js";
import { becomes, field, focusOf, gone, press, scenario, sees, tile } from "./support/scenario.js";

scenario("the board reconnects after a restart and after a kill, with no new link", async ({ grid, page }) => {
  await page.evaluate(() => Object.assign(window, { isSamePage: true }));
  grid.ok("restart");
  grid.ok("card", "new", "After the restart");
  await tile(page, "inbox", 1).waitFor();

  await grid.kill();
  await sees(page, "#offline", "Reconnecting");
  await press(page, "c");
  await field(page, "Title").fill("Typed while it was away");
  await press(page, "Enter");
  await sees(page, "dialog", "The daemon did not answer");
  grid.ok("start");
  await gone(page, "#offline");
  await press(page, "Enter");
  await sees(page, "#card-2", "Typed while it was away");
  assert.equal(await page.evaluate(() => window.isSamePage), true);
});

scenario("a program that takes the port while the daemon is away is sent no token", async ({ grid, page }) => {
  const { port } = new URL(grid.url);
  await grid.kill();
  await sees(page, "#offline", "Reconnecting");
  const asked = [];
  const impostor = http.createServer((request, response) => {
    asked.push([request.url.split("/")[1], request.headers.authorization]);
    response.end("<main id='main'>Taken</main>");
  });
  await once(impostor.listen(port, "127.0.0.1"), "listening");
  try {
    await becomes(() => asked.slice(0, 2), Array(2).fill(["prove", undefined]));
  } finally {
    impostor.closeAllConnections();
    await once(impostor.close(), "close");
  }
  grid.ok("start");
  grid.ok("card", "new", "Back");
  await tile(page, "inbox", 1).waitFor();
});

scenario("eight tabs all see a write, also once the first has closed", async ({ grid, context, page }) => {
  while (context.pages().length < 8) await visit(await context.newPage(), "/");
  const seenBy = (number) => Promise.all(context.pages().map((tab) => tile(tab, "inbox", number).waitFor()));
  grid.ok("card", "new", "One");
  assert.equal((await seenBy(1)).length, 8);
  await page.close();
  grid.ok("card", "new", "Two");
  assert.equal((await seenBy(2)).length, 7);
});

scenario("an update keeps half-typed text, its caret and the focus", async ({ grid, page }) => {
  grid.withAgent("sleep 600");
  await grid.begin("Work");
  grid.ok("queue", "ask", "Which?", "--card", 1);
  const boxes = {
    Body: "/card/1/card?edit=true",
    "Message to the agent": "/card/1/agent",
    "Your answer": "/queue",
    "Filter cards": "/",
  };
  for (const [name, address] of Object.entries(boxes)) {
    await visit(page, address);
    await field(page, name).fill("hf");
    await press(page, "ArrowLeft", "a");
    grid.ok("card", "edit", 1, "--title", `haf half ${name}`);
    await sees(page, "main", `haf half ${name}`);
    assert.equal(await focusOf(page), name);
    await press(page, "l");
    assert.equal(await field(page, name).inputValue(), "half", name);
    await page.reload();
    assert.equal(await field(page, name).inputValue(), "half", `${name}, reloaded`);
  }
});

scenario("an update keeps the scroll position, and the focus follows a card that moves", async ({ grid, page }) => {
  grid.ok("card", "new", "Long", "--body", "A paragraph.\n\n".repeat(200));
  for (let count = 0; count < 10; count++)
    grid.ok("card", "new", "A title that takes up more than one line of its tile");
  await page.setViewportSize({ width: 1440, height: 500 });
  for (const [address, selector] of Object.entries({ "/card/1": "#card-main", "/": "#tiles-inbox" })) {
    await visit(page, address);
    await page.locator(selector).evaluate((scroller) => scroller.scrollTo(0, 200));
    grid.ok("card", "edit", 1, "--title", `Seen in ${selector}`);
    await sees(page, "main", `Seen in ${selector}`);
    assert.equal(await page.locator(selector).evaluate((scroller) => scroller.scrollTop), 200, selector);
  }
  await tile(page, "inbox", 5).focus();
  grid.ok("card", "move", 5, "prepare");
  await tile(page, "prepare", 5).waitFor();
  await becomes(() => focusOf(page), "card-5");
});
