// Trying the work, delivering it and verifying it.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, button, field, inStage, scenario, sees } from "./support/scenario.js";

scenario(
  "a failed check holds the card, shows its log, and is shipped anyway with a reason",
  async ({ grid, page }) => {
    await grid.handIn({ broken: "yes\n" });
    await visit(page, "/card/1");
    await button(page, "Approve").click();
    await sees(page, "[data-step=tests]", "failed");
    await sees(page, "#panel-repository", "grid/shop-1");
    await page.locator("[data-step=tests]").getByRole("link", { name: "Log" }).click();
    await sees(page, "#log", "expected a number");
    assert.equal(grid.git("ls-tree", "--name-only", "main"), "grid.toml\n");

    await page.goBack();
    await button(page, "Ship it anyway").click();
    await field(page, "Reason").fill("The check is wrong.");
    await button(page.getByRole("dialog"), "Ship it anyway").click();
    await sees(page, "[data-step=tests]", "overridden");
    await inStage(page, "Verify");
    await button(page, "Move to Close").click();
    await sees(page, "#panel-receipt", "The check is wrong.");
    assert.equal(grid.git("show", "main:broken"), "yes\n");
  },
  { "grid.toml": `checks.test = "test ! -f broken || { echo 'expected a number'; exit 1; }"\n` },
);

scenario("Verify draws three kinds of row, and a tick lets the card close", async ({ grid, page }) => {
  grid.withAgent(`case $GRID_ROLE in
builder) echo two >b.txt; grid execution finish --note "$NOTE" ;;
verifier) grid verify report basket skipped "No browser." --kind browser; grid verify report invoice todo "Print one." ;;
esac`);
  await grid.begin("Work");
  await visit(page, "/card/1/delivery");
  await button(page, "Approve").click();
  await sees(page, "#card-footer", "It is held");
  await becomes(() => page.locator(".row-kind").allInnerTexts(), ["UNIT", "BROWSER", "BY HAND"]);
  await button(page.locator("#row-invoice-row"), "Tick").click();
  await sees(page, "#row-invoice-line", "pass");
  await inStage(page, "Close");
  assert.match(grid.ok("verify", "ls", 1), /ticked by hand/);
});

const APP = `require("http").createServer((_, reply) => reply.end(require("fs").readFileSync("b.txt")))
  .listen(process.env.PORT, "127.0.0.1", () => console.log("listening"));`;

scenario(
  "the RUN panel starts the card's app, gives its port, and stops it",
  async ({ grid, page }) => {
    await grid.handIn({ "b.txt": "the card's own\n" });
    await visit(page, "/card/1");
    const panel = page.locator("#panel-run");
    await button(panel, "Start").click();
    const address = await panel.getByRole("link", { name: "localhost:" }).getAttribute("href");
    await panel.getByRole("link", { name: "Log" }).click();
    await sees(page, "#log", "listening");
    const served = () =>
      fetch(address.replace("localhost", "127.0.0.1")).then(
        (reply) => reply.text(),
        () => null,
      );
    assert.equal(await served(), "the card's own\n");

    await page.goBack();
    await button(panel, "Stop").click();
    await button(panel, "Start").waitFor();
    await becomes(served, null);
  },
  { "app.cjs": APP, "grid.toml": `apps.web.command = "'${process.execPath}' app.cjs"\n` },
);
