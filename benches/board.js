// Times the board in Chromium against a blank page from the same daemon, in one interleaved run.
// Usage: GRID_TEST_PROGRAM=target/release/grid node benches/board.js

import fs from "node:fs";
import path from "node:path";
import { launch, signedIn } from "../tests/browser/support/browser.js";
import { Grid } from "../tests/browser/support/grid.js";

const ROUNDS = 21;
const STAGES = ["inbox", "prepare", "doing", "review", "deliver", "verify", "close"];
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** From the start of navigation until the frame after `selector` is there. */
async function timed(page, address, selector) {
  await page.goto("about:blank");
  await page.goto(address, { waitUntil: "commit" });
  await page.waitForFunction((wanted) => globalThis.seen?.[wanted], selector);
  return page.evaluate((wanted) => globalThis.seen[wanted], selector);
}

function watch(selectors) {
  globalThis.seen = {};
  const waiting = new Set(selectors);
  new MutationObserver(() => {
    for (const selector of [...waiting].filter((one) => document.querySelector(one))) {
      waiting.delete(selector);
      requestAnimationFrame(() => setTimeout(() => Object.assign(globalThis.seen, { [selector]: performance.now() })));
    }
  }).observe(document, { childList: true, subtree: true });
}

async function measure(browser, cards, files) {
  const grid = new Grid().withShop();
  try {
    const worktree = await grid.begin("A wide change");
    for (let file = 0; file < files; file++) {
      grid.write(
        path.join(worktree, `src/m${file % 50}/f${file}.rs`),
        `pub fn f${file}() -> u32 { ${file} }\n`.repeat(30),
      );
    }
    grid.finish(1);
    grid.ok("stop");
    for (let number = 2; number <= cards; number++) {
      const head = `---\ntitle: Card number ${number} of a large board\nstage: ${STAGES[number % 7]}\n---\n`;
      grid.write(`home/workspace/cards/load/load-${number}.md`, head + "Words of a body. ".repeat(60));
    }
    // A rebuild is the quick way to put many cards in every stage.
    fs.rmSync(path.join(grid.home, "workspace/grid.db"));
    grid.ok("start");
    const { context, page } = await signedIn(browser, grid);
    const rows = {
      "blank page": ["/_health", "body"],
      board: ["/", ".tile"],
      "board, filtered": ["/?q=number+77", ".tile"],
      queue: ["/queue", ".item"],
      review: ["/card/1/review", "#panel-files"],
      diff: ["/card/1/changes", "tr.add"],
    };
    await context.addInitScript(
      watch,
      Object.values(rows).map(([, selector]) => selector),
    );
    const times = Object.keys(rows).map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, row] of Object.values(rows).entries()) times[at].push(await timed(page, ...row));
    }
    console.log(`\n${cards} cards, a diff of ${files} files`);
    for (const [at, name] of Object.keys(rows).entries()) {
      const [time, first] = [median(times[at]), times[at][0]];
      console.log(
        `${name.padEnd(16)} ${time.toFixed(0).padStart(5)} ms  ${(time / median(times[0])).toFixed(1)}x  (first: ${first.toFixed(0)} ms)`,
      );
    }
    await context.close();
  } finally {
    grid.remove();
  }
}

const browser = await launch();
try {
  await measure(browser, 100, 5);
  await measure(browser, 10_000, 5000);
} finally {
  await browser.close();
}
