// The Queue: answering from the keyboard, and hearing that something waits.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, gone, press, scenario, sees } from "./support/scenario.js";

const AGENT = `grep 'The owner answers' >>"$ROOT/answers" && exec sleep 600
grid queue ask 'Tabs or spaces?' --option Tabs --option Spaces`;

scenario("questions are answered from the keyboard, and every tab keeps the count", async ({ grid, context, page }) => {
  grid.withAgent(AGENT);
  const other = await context.newPage();
  await visit(other, "/queue");
  await sees(other, ".empty", "Nothing waits on you");
  for (const title of ["One", "Two"]) {
    await grid.begin(title);
    await sees(other, ".item", new RegExp(`${title}.*Tabs or spaces`));
  }
  await becomes(() => page.title(), "(2) Board · Grid");

  await press(page, "g", "q");
  await sees(page, ".item:focus");
  await press(page, "2");
  await becomes(() => grid.read("answers"), "The owner answers: Spaces\n");
  await becomes(() => other.title(), "(1) Queue · Grid");
  await becomes(() => page.locator(".item").count(), 1);

  await sees(page, ".item:focus");
  await press(page, "r");
  await page.keyboard.type("2 of each");
  await press(page, "Enter");
  await becomes(() => grid.read("answers"), "The owner answers: Spaces\nThe owner answers: 2 of each\n");
  await gone(other, ".item");
  await becomes(() => page.title(), "Queue · Grid");
});

scenario("the focus passes to the next question, while updates are on their way", async ({ grid, page }) => {
  grid.withAgent(AGENT);
  await grid.begin("One");
  await becomes(() => page.title(), "(1) Board · Grid");
  await press(page, "g", "q");
  await sees(page, ".item:focus");
  await grid.begin("Two");
  await becomes(() => page.locator(".item").count(), 2);

  const held = [];
  await page.route("**/view/queue", (route) => held.push(route));
  await grid.begin("Three");
  await becomes(() => page.title(), "(3) Queue · Grid");
  await press(page, "2");
  // One update is on its way, and another waits behind it. That one must not cancel the answer's own request.
  await becomes(() => held.length, 2);
  for (const route of held.slice(0, 2)) {
    await Promise.all([page.waitForEvent("requestfinished"), route.continue()]);
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
  await sees(page, ".item:focus", "Two");
});

const PUSHER = `test -f "$ROOT/asked" && cat >>"$ROOT/told" && exec sleep 600
touch "$ROOT/asked"
echo '{"tool_name": "Bash", "tool_input": {"command": "git push origin HEAD:main"}}' | grid hooks run`;

scenario("a permission request outlasts a reload, a second tab and a restart", async ({ grid, context, page }) => {
  grid.withAgent(PUSHER);
  await visit(page, "/queue");
  await grid.begin("Work");
  await sees(page, ".item", "git push origin HEAD:main");
  await page.reload();
  const other = await context.newPage();
  await visit(other, "/queue");
  for (const tab of [page, other]) await sees(tab, ".item", "git push origin HEAD:main");

  grid.ok("restart");
  await other.locator(".item").getByRole("button", { name: /once/i }).click();
  for (const tab of [page, other]) await gone(tab, ".item");
  await becomes(() => grid.read("told").match(/git push origin HEAD:main/g)?.length, 1);
});

scenario(
  "an arrival is notified once, however many tabs are open, and leads to the Queue",
  async ({ grid, context, page }) => {
    const notified = [];
    await context.grantPermissions(["notifications"]);
    await context.exposeFunction("notified", (text) => notified.push(text));
    await context.addInitScript(() => {
      // Under test every page believes that it has the focus.
      document.hasFocus = () => false;
      window.Notification = class extends EventTarget {
        static permission = "granted";
        constructor(title, { body }) {
          super();
          window.notice = this;
          window.notified(`${title}: ${body}`);
        }
      };
    });
    await grid.begin("Work");
    await page.reload();
    // Seeing this one shows that the reloaded tab is the one that listens.
    grid.ok("queue", "ask", "Before?", "--card", 1);
    await sees(page, "#waiting", "1");
    const other = await context.newPage();
    await visit(other, "/");

    grid.ok("queue", "ask", "Red or green?", "--card", 1);
    await sees(other, "#waiting", "2");
    await becomes(() => notified.filter((text) => !text.includes("Before")), ["shop-1 Work: Red or green?"]);
    await page.evaluate(() => window.notice.dispatchEvent(new Event("click")));
    await sees(page, "#queue .item", "Red or green?");
    assert.equal(await other.evaluate(() => "notice" in window), false);
  },
);

scenario("Approve in the Queue does not cover an edit made after the hand-in", async ({ grid, page }) => {
  const worktree = await grid.handIn({ "b.txt": "read\n" });
  await visit(page, "/queue");
  grid.write(`${worktree}/b.txt`, "unread\n");
  for (const _ of ["once", "twice"]) {
    await press(page, "Shift+A");
    await sees(page, "#notices .problem");
    await gone(page, "[aria-busy]");
    await press(page, "Escape");
    await gone(page, "#notices .problem");
  }
  assert.equal(grid.card(1).stage, "review");
});
