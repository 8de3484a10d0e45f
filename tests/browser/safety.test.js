// What agents write stays text, and only a browser that was given a link gets in.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { visit } from "./support/browser.js";
import { eventually } from "./support/grid.js";
import { chromium, field, press, scenario, sees, tile } from "./support/scenario.js";

/** A server of the test's own on another port, which notes what it is asked for. */
async function neighbour(t) {
  const asked = [];
  const server = http.createServer((request, reply) => {
    asked.push(request);
    reply.setHeader("content-type", "text/html").end("<h1>Next door</h1>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${server.address().port}` };
}

scenario("hostile text stays text wherever it is shown, and fetches nothing", async ({ t, grid, context, page }) => {
  const { asked, url } = await neighbour(t);
  const tag = `"><img src=x class=evil onerror=alert(1)>`;
  const text = `${tag} <script src=${url}/a.js></script> ![b](${url}/b.png) [c](javascript:alert(1))\n\n<iframe class=evil src=${url}></iframe>\n`;
  grid.write("text", text);
  grid.write("name", `${tag}.txt`);
  grid.withAgent(`cat "$ROOT/text"; cp "$ROOT/text" "$(cat "$ROOT/name")"; grid execution finish --note "$NOTE"`);
  await grid.begin(tag, "--body", text);
  await grid.wait(1, (card) => card.stage === "review");
  grid.ok("queue", "ask", text, "--option", tag, "--card", 1);
  const fetched = [];
  context.on("request", (request) => fetched.push(request.url()));

  const isInert = async (selector) => {
    await sees(page, selector, tag.slice(2));
    assert.equal(await page.locator("body :is(.evil, script, iframe, img, [href^=javascript])").count(), 0, selector);
  };
  const places = {
    "/": ".tile",
    "/queue": ".item .prose",
    "/card/1/card": "#panel-description",
    "/card/1/agent": ".said",
    "/card/1/review": "#waiting-items button",
    "/card/1/changes": "#files",
    [`/card/1/code?path=${encodeURIComponent(`${tag}.txt`)}`]: "table.code",
    "/card/1/history": ".timeline",
    [`/card/1/code?path=${encodeURIComponent(tag)}`]: ".refusal",
  };
  for (const [address, selector] of Object.entries(places)) {
    await visit(page, address);
    await isInert(selector);
  }
  await press(page, "Control+k", "1");
  await isInert("#palette-results");
  const board = `${grid.url}/`;
  const strays = fetched.filter((address) => !address.startsWith(board) || address.endsWith("/x"));
  assert.deepEqual([strays, asked.length], [[], 0]);
});

scenario("a link works once, and a browser without one sees only the sign-in page", async ({ t, grid, page }) => {
  grid.ok("card", "new", "Private");
  const link = grid.link();
  await page.evaluate(() => localStorage.clear());
  await visit(page, "/");
  await sees(page, "h1", "This browser is not signed in");
  await page.goto(link);
  await tile(page, "inbox", 1).waitFor();
  assert.equal(page.url(), `${grid.url}/`);

  const stranger = await (await chromium()).newPage();
  t.after(() => stranger.close());
  for (const address of [link, `${grid.url}/card/1`]) {
    await stranger.goto(address);
    await sees(stranger, "h1", "This browser is not signed in");
    assert.doesNotMatch(await stranger.content(), /Private/);
  }
});

scenario("signing out empties an open board, and a new link fills every tab again", async ({ grid, context, page }) => {
  grid.ok("card", "new", "Private");
  await visit(page, "/card/1/card?edit=true");
  await field(page, "Body").fill("Half typed");
  grid.ok("open", "--sign-out");
  await sees(page, "h1", "This browser is not signed in");
  assert.doesNotMatch(await page.content(), /Private/);

  await (await context.newPage()).goto(grid.link());
  await sees(page, "h1", "Private");
  assert.equal(await field(page, "Body").inputValue(), "Half typed");
});

scenario(
  "a page on another port can neither read, write nor frame the board",
  async ({ t, grid, context, page, faults }) => {
    const { asked, url } = await neighbour(t);
    grid.ok("card", "new", "Private");
    const token = await page.evaluate(() => localStorage.getItem("grid.token"));
    const other = await context.newPage();
    await other.goto(url);
    const outcomes = await other.evaluate(
      async ([board, token]) => {
        const [body, headers] = ['{"title": "Planted"}', { authorization: `Bearer ${token}` }];
        const tries = [
          fetch(`${board}/view/`, { credentials: "include" }),
          fetch(`${board}/view/`, { headers }),
          fetch(`${board}/api/card/new`, { method: "POST", body, headers }),
          fetch(`${board}/api/card/new`, { method: "POST", body, mode: "no-cors", credentials: "include" }),
        ];
        const read = await Promise.all(tries.map((one) => one.then((reply) => reply.text()).catch(() => "")));
        return [...read, localStorage.length];
      },
      [grid.url, token],
    );
    assert.deepEqual(outcomes, ["", "", "", "", 0]);
    assert.equal(grid.data("card", "ls").cards.length, 1);

    await other.setContent(`<iframe src="${grid.url}/"></iframe>`);
    assert.equal(await other.frames()[1].locator(".top").count(), 0);
    assert.deepEqual(await context.cookies(), []);
    assert.ok(asked.every(({ headers }) => !headers.cookie && !headers.authorization));
    // The browser's refusal to frame it is the one breach that is wanted.
    assert.match(await eventually("the frame is refused", () => faults.shift()), /frame-ancestors/);
  },
);
