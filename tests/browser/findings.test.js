// An adversarial round: FIX, LATER and DROP, and the dialogs that send work back.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, button, field, gone, inStage, press, scenario, sees } from "./support/scenario.js";

const AGENT = `case $GRID_ROLE in
builder)
  if grep -q 'Count to three' "$GRID_CARD_PATH"; then echo three; else echo two; fi >b.txt
  grid execution finish --note "$NOTE" ;;
reviewer)
  grep -q three b.txt && exec grid review verdict clean
  grid review finding critical "It says two" --evidence "Read it." --file b.txt --line 1 --proof 'grep three b.txt'
  grid review finding minor "The name is vague" --evidence "Seen."
  grid review finding minor "It is short" --evidence "Seen."
  grid review verdict findings ;;
esac`;

const picks = (page) =>
  page.locator(".finding [aria-pressed=true]").evaluateAll((all) => all.map((one) => one.className));

scenario("a finding on FIX goes back to the builder, and the second round is approved", async ({ grid, page }) => {
  grid.withAgent(AGENT).ok("card", "new", "Count", "--difficulty", "hard", "--stage", "doing");
  await grid.wait(1, (card) => card.stage === "review" && card.queue.length > 0);
  await visit(page, "/card/1");
  assert.deepEqual(await picks(page), ["fix", "drop", "drop"]);
  await sees(page, "#finding-1-1-line", "Reproduced");
  await gone(page, ".finding .fold-body");
  await page.locator("#finding-1-1-line").click();
  await sees(page, ".finding .fold-body", "$ grep three b.txt");
  await page.locator("#finding-1-1-line .chip").click();
  await sees(page, "tr.meant", "two");
  await page.goBack();
  assert.equal(await button(page, "Approve").count(), 0);

  await button(field(page, "Decision on It says two"), "DROP").click();
  await button(page, "Approve").waitFor();
  await press(page, "f");
  await gone(page, "#approve");
  await press(page, "j", "l");
  await becomes(() => picks(page), ["fix", "later", "drop"]);

  await button(page, "Send back 1 finding").click();
  await field(page, "Note").fill("Count to three.");
  await button(page, "Send back to Doing").click();
  await grid.wait(1, (card) => card.stage === "review" && card.queue.length > 0 && card.review.to_fix === 0);
  await page.locator("#tab-review").click();
  await sees(page, "#panel-adversarial-review", /Round 2.*The reviewer found nothing/);
  assert.match(grid.body(2), /The name is vague/);
  assert.doesNotMatch(grid.body(2), /It is short|It says two/);

  await press(page, "Shift+A");
  await inStage(page, "Close");
  assert.equal(grid.git("show", "main:b.txt"), "three\n");
});

scenario("the reject dialog undoes the work only on closing, and only reports the findings", async ({ grid, page }) => {
  await grid.handIn({ "b.txt": "two\n" }, "--difficulty", "hard");
  grid.ok("review", "finding", "critical", "It breaks", "--evidence", "Seen.", 1);
  grid.ok("review", "finding", "minor", "It is ugly", "--evidence", "Seen.", 1);
  await visit(page, "/card/1");
  await press(page, "Shift+X");
  const [dialog, undo] = [page.getByRole("dialog"), page.getByRole("switch", { name: "Undo the code work" })];
  assert.equal(await undo.isChecked(), false);
  assert.deepEqual(await dialog.locator(".report li").allInnerTexts(), ["It breaks"]);
  assert.equal(await dialog.locator(".report :is(input, button, select)").count(), 0);
  await dialog.getByLabel("Reject and close").check();
  assert.equal(await undo.isChecked(), true);
  await dialog.getByLabel("Reject to Inbox").check();
  assert.equal(await undo.isChecked(), false);
  await button(dialog, "Reject").click();
  await inStage(page, "Inbox");
  assert.match(grid.git("branch"), /grid\/shop-1/);
});

scenario("History brings back work that was rejected and closed", async ({ grid, page }) => {
  const worktree = await grid.handIn({ "b.txt": "two\n" });
  await visit(page, "/card/1");
  await button(page, "Reject").click();
  await page.getByLabel("Reject and close").check();
  await button(page.getByRole("dialog"), "Reject").click();
  await inStage(page, "Close");
  assert.doesNotMatch(grid.git("branch"), /grid\/shop-1/);

  await page.locator("#tab-history").click();
  await button(page, "Undo to here").click();
  await inStage(page, "Review");
  assert.equal(grid.read(`${worktree}/b.txt`), "two\n");
});
