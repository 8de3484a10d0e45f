// A card's page: its body, its images, its paths and its agent.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, button, field, gone, press, scenario, sees } from "./support/scenario.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const BODY = "First.\n\nMiddle.\n\nLast.\n";

/** Opens the editor, types over `First`, and meanwhile has the card's file edited. */
async function editAgainst(grid, page, theirs) {
  grid.ok("card", "new", "Work", "--body", BODY);
  await visit(page, "/card/1");
  await press(page, "e");
  await field(page, "Body").fill(BODY.replace("First", "Mine"));
  const file = grid.card(1).path;
  grid.write(file, grid.read(file).replace(theirs, "Theirs").replace("Work", "Edited"));
  await sees(page, "h1", "Edited");
  await button(page, "Save").click();
}

scenario("an edit of the body merges with an edit of the card's file", async ({ grid, page }) => {
  await editAgainst(grid, page, "Last");
  await sees(page, ".prose", /Mine.*Middle.*Theirs/s);
  assert.equal(grid.body(1), "Mine.\n\nMiddle.\n\nTheirs.\n");
});

scenario("two edits of one line are both kept", async ({ grid, page }) => {
  await editAgainst(grid, page, "First");
  await sees(page, ".prose", "Mine");
  assert.match(grid.body(1), /Theirs/);
});

scenario("a pasted image is stored, shown, and read by the agent", async ({ grid, context, page }) => {
  grid.withAgent(`base64 <"$(grep -o '/[^(]*\\.png' "$GRID_CARD_PATH")" | tr -d '\\n' >"$ROOT/seen"`);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((base64) => {
    const image = new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], { type: "image/png" });
    return navigator.clipboard.write([new ClipboardItem({ "image/png": image })]);
  }, PIXEL);
  await press(page, "c");
  await field(page, "Title").fill("Match the picture");
  await press(page, "Tab", "Control+v");
  await becomes(async () => /attachments/.test(await field(page, "Description").inputValue()), true);
  await button(page, "File card").click();
  await page.getByRole("link", { name: "Filed 1" }).click();
  const image = page.locator(".prose img");
  await becomes(() => image.evaluate((shown) => shown.naturalWidth), 1);
  const shown = (await image.getAttribute("src")).split(",")[1];

  await button(page, "Build without a plan").click();
  await becomes(() => grid.read("seen"), shown);
});

scenario(
  "a path is a chip that opens its line in the Code view, and only the card's files open",
  async ({ grid, page }) => {
    const secret = grid.write("secret.txt", "not the card's");
    const worktree = await grid.begin("Work", "--body", `See src/b.js:150, ${secret} and \`../secret.txt\`.`);
    grid.write(`${worktree}/src/b.js`, Array.from({ length: 300 }, (_, at) => `line(${at + 1});\n`).join(""));
    await visit(page, "/card/1/card");
    await page.getByRole("link", { name: "src/b.js:150" }).click();
    await sees(page, "tr.meant", "line(150);");
    const { y } = await page.locator("tr.meant").boundingBox();
    assert.ok(y > 0 && y < page.viewportSize().height, "the line is scrolled to");

    for (const name of [secret, "../secret.txt"]) {
      await page.goBack();
      await page.getByRole("link", { name, exact: true }).click();
      await sees(page, ".refusal");
      assert.doesNotMatch(await page.content(), /not the card's</);
    }
  },
);

scenario("the transcript streams, and the agent is interrupted, steered and restarted", async ({ grid, page }) => {
  grid.withAgent(`echo turn >>"$ROOT/turns"
case $(grep -c . "$ROOT/turns") in
1) echo Thinking; seq 200; until test -f "$ROOT/go"; do sleep 0.05; done; echo 'I will edit a.txt' ;;
2) grep -o 'Use tabs' ;;
3) echo Afresh ;;
esac; sleep 600`);
  await grid.begin("Work");
  await visit(page, "/card/1/agent");
  await sees(page, ".said", "200");
  // A reader who has scrolled back is not pulled to the end.
  const stream = page.locator(".stream");
  assert.ok((await stream.evaluate((box) => box.scrollTop)) > 50);
  await stream.evaluate((box) => box.scrollTo(0, 50));
  grid.write("go", "");
  await sees(page, ".said .chip", "a.txt");
  assert.equal(await stream.evaluate((box) => box.scrollTop), 50);

  await button(page, "Interrupt").click();
  await gone(page, "#interrupt");
  await press(page, "r");
  await page.keyboard.type("Use tabs");
  await press(page, "Enter");
  await sees(page, ".said", "Use tabs");
  assert.equal(await field(page, "Message to the agent").inputValue(), "");

  await button(page, "Restart").click();
  await sees(page, ".said", "Afresh");
  assert.doesNotMatch(await stream.innerText(), /Thinking/);
  await field(page, "Session").selectOption("1");
  await sees(page, ".said", "Use tabs");
});
