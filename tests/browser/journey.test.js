// A card from capture to Close, by the board alone.

import assert from "node:assert/strict";
import path from "node:path";
import { button, field, gone, inStage, press, scenario, sees, tile } from "./support/scenario.js";

const PLAN = {
  nodes: [
    { id: "greet", kind: "task", title: "Write the greeting" },
    { id: "unit", kind: "check", title: "It is there", needs: ["greet"], command: "test -f hello.txt" },
  ],
};
const AGENT = `case $GRID_ROLE in
planner) printf '\\n## Plan\\n\\nGreet in a new file.\\n' >>"$GRID_CARD_PATH"; grid plan save "$ROOT/plan.json" ;;
builder)
  grid execution start greet
  until test -f "$ROOT/go"; do sleep 0.05; done
  echo hello >hello.txt; echo two >>a.txt
  grid execution report greet passed written; grid wait --checks --since 0; grid execution finish --note "$NOTE" ;;
verifier) grid verify report greeting pass "It says hello." ;;
esac`;

scenario("a card goes from capture to Close, and its work is on main", async ({ grid, page }) => {
  grid.withAgent(AGENT).write("plan.json", JSON.stringify(PLAN));
  // With a remote, Grid has to ask how work lands.
  grid.git("clone", "-q", "--bare", ".", "../remote.git");
  grid.git("remote", "add", "origin", path.join(grid.root, "remote.git"));

  await press(page, "c");
  await field(page, "Title").fill("Greet the customer");
  await field(page, "Description").fill("Say **hello**.");
  await press(page, "Control+Enter");
  await tile(page, "inbox", 1).click();
  await sees(page, ".prose strong", "hello");

  await button(page, "Start planning").click();
  await sees(page, "#card-footer", "Approving the plan starts the build.");
  await page.locator("#tab-plan").click();
  await sees(page, "#panel-approach", "Greet in a new file.");
  await button(page, "Approve plan").click();
  await sees(page, "#node-0-line", "running");
  grid.write("go", "");

  await inStage(page, "Review");
  await page.locator("#tab-review").click();
  await sees(page, "#panel-plan", "2 held, 0 changed");
  await page.getByRole("link", { name: "Step through the diff" }).click();
  await sees(page, "tr.add", "two");
  await button(page, "Approve & next").click();
  await sees(page, "tr.add", "hello");
  await press(page, "a");
  await sees(page, "#diff-bar", "2 approved");
  assert.equal(grid.git("show", "main:a.txt"), "one\n");
  await button(page, "Approve").click();

  await button(page.locator("#waiting-items"), "Local").click();
  await inStage(page, "Close");
  await sees(page, "#panel-verify", "greeting");
  await sees(page, "#panel-receipt", "signature holds");
  await sees(page, "#panel-receipt", grid.git("rev-parse", "main").slice(0, 7));
  assert.equal(grid.git("show", "main:hello.txt", "main:a.txt"), "hello\none\ntwo\n");

  await press(page, "Escape");
  await tile(page, "close", 1).waitFor();
  await gone(page, "#waiting");
});

scenario(
  "an empty board teaches the first step, then the second",
  async ({ grid, page }) => {
    grid.git("init", "-q", "-b", "main");
    grid.git("commit", "-q", "--allow-empty", "-m", "Start");
    await sees(page, "#first-step", "Start with a repository");
    await field(page, "Path of the repository").fill(path.join(grid.root, "nowhere"));
    await press(page, "Enter");
    await sees(page, "#notices .problem", "nowhere");
    await field(page, "Path of the repository").fill(grid.repo);
    await press(page, "Enter");

    await button(page, "Write a card").click();
    await field(page, "Title").fill("First");
    await press(page, "Enter");
    await tile(page, "inbox", 1).waitFor();
    await gone(page, "#first-step");
    assert.equal(grid.card(1).project, "shop");
  },
  null,
);
