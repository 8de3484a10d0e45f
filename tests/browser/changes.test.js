// The diff: reading it, commenting on it, judging its files, and what Approve covers.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, button, field, focusOf, gone, inStage, press, scenario, sees } from "./support/scenario.js";

const OLD = Array.from({ length: 40 }, (_, at) => `const line${at + 1} = "old";\n`).join("");
const NEW = OLD.replace('line20 = "old"', 'line20 = "new"');
const SHOP = { "lines.js": OLD, "grid.toml": "checks.test = 'true'\n" };

scenario(
  "a diff is unified or split, and its context unfolds",
  async ({ grid, page }) => {
    await grid.handIn({ "lines.js": NEW });
    await visit(page, "/card/1/changes");
    const cells = (row) => page.locator(`${row} .text`).allTextContents();
    assert.deepEqual(await cells("tr:is(.del, .add)"), ['const line20 = "old";', 'const line20 = "new";']);
    assert.equal(await page.locator("#new-1").count(), 0);

    await page.locator("#gap-0 button").click();
    await sees(page, "#new-1", "line1 ");
    assert.equal(await page.locator("#new-40").count(), 0);
    await page.locator("#gap-1 button").click();
    await sees(page, "#new-40", "line40 ");
    assert.equal(await focusOf(page), "new-23");
    assert.equal(await page.locator("tr[data-item]").count(), 41);

    await press(page, "v");
    await becomes(() => cells("#new-20"), ['const line20 = "old";', 'const line20 = "new";']);
    await page.reload();
    await sees(page, "table.split");
  },
  SHOP,
);

scenario(
  "line comments, by mouse and by keyboard, go back with the card",
  async ({ grid, page }) => {
    await grid.handIn({ "lines.js": NEW });
    await visit(page, "/card/1/changes");
    await page.locator("#new-20 td.n").last().click();
    await field(page, "Comment on line 20").fill("Why new?");
    await button(page, "Comment").click();
    await sees(page, "#new-20-thread", /Why new\?.*Not sent yet/s);

    // The keyboard carries on from the line that was commented on.
    await becomes(() => focusOf(page), "new-20");
    await press(page, "j", "Enter");
    await becomes(() => focusOf(page), "Comment on line 21");
    await page.keyboard.type("And this one?");
    await press(page, "Control+Enter");
    await sees(page, "#new-21-thread .prose", "And this one?");

    await press(page, "Shift+R");
    await sees(page, "dialog", "2 line comments");
    await button(page, "Send back to Doing").click();
    await inStage(page, "Doing");
    assert.match(grid.body(1), /lines\.js:20.*Why new\?.*lines\.js:21.*And this one\?/s);
  },
  SHOP,
);

scenario("files that are sent back hold the approval, and only what changed is read again", async ({ grid, page }) => {
  const worktree = await grid.handIn({ "b.txt": "b\n", "c.txt": "c\n", "d.txt": "d\n" });
  await visit(page, "/card/1/changes");
  await press(page, "b");
  await page.keyboard.type("Use capitals.");
  await press(page, "Enter");
  await sees(page, ".stepper", "2 of 3");
  await button(page, "Send back").click();
  await button(page, "Roll back").click();
  await sees(page, ".stepper", "3 of 3");
  await press(page, "s");
  const verdicts = () => page.locator("#files .hidden").allTextContents();
  await becomes(verdicts, ["Sent back", "Rolled back", "Skipped"]);
  await button(page, "Approve").click();
  await sees(page, "#notices .problem", "b.txt");

  await button(page, "Request changes").click();
  await button(page, "Send back to Doing").click();
  await inStage(page, "Doing");
  assert.match(grid.body(1), /b\.txt.*Use capitals\..*c\.txt/s);
  grid.write(`${worktree}/b.txt`, "B\n");
  grid.finish(1);
  await visit(page, "/card/1/changes");
  await sees(page, "#diff-bar", "3 files");
  await page.getByRole("switch", { name: "Only what changed since I looked" }).click();
  await sees(page, "#diff-bar", "1 file ");
  assert.deepEqual(await page.locator("tr .text").allTextContents(), ["b", "B"]);
});

scenario("Approve does not cover what changed behind an open diff", async ({ grid, page }) => {
  const worktree = await grid.handIn({ "b.txt": "read\n" });
  await visit(page, "/card/1/changes");
  grid.ok("review", "request-changes", 1, "--note", "Again.");
  await inStage(page, "Doing");
  grid.write(`${worktree}/b.txt`, "unread\n");
  grid.finish(1);
  await sees(page, "#not-handed-in");
  assert.deepEqual(await page.locator("tr .text").allTextContents(), ["read"]);
  await button(page, "Approve").click();
  await sees(page, "#notices .problem");
  assert.equal(grid.card(1).stage, "review");

  await page.getByRole("link", { name: "Show the work as it is now" }).click();
  await sees(page, "tr.add", "unread");
  await gone(page, "#not-handed-in");
  await button(page, "Approve").click();
  await inStage(page, "Verify");
  assert.equal(grid.git("show", "main:b.txt"), "unread\n");
});

scenario(
  "Approve on the Review tab does not cover a later edit, however often it is pressed",
  async ({ grid, page }) => {
    const worktree = await grid.handIn({ "b.txt": "read\n" });
    await visit(page, "/card/1/review");
    grid.write(`${worktree}/b.txt`, "unread\n");
    for (const _ of ["once", "twice"]) {
      await button(page, "Approve").click();
      await sees(page, "#notices .problem");
      await sees(page, "#changed-since", "b.txt");
      await button(page, "Dismiss").click();
    }
    assert.equal(grid.card(1).stage, "review");
  },
);
