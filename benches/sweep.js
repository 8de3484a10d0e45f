// Times each verb that can be repeated, each view of the board and each MCP read: on a small board, on one with many cards, and
// on a large repository.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Grid, PROGRAM } from "../tests/browser/support/grid.js";
import { medians } from "./timing/timing.js";

const SIZES = [
  { cards: 100, files: 100 },
  { cards: 100_000, files: 100 },
  { cards: 100, files: 20_000 },
];
const ROUNDS = 9;
/** Card 1 is in Doing, 2 in Review and 3 in Verify. */
const VERBS = `status, card ls --stage review, card ls --needs-me, card search invoice, card show 2, card history 2, card versions 2,
  card diff 2, card delivery 2, card conflicts, card edit 1 --difficulty easy, card validate 2, card attention add minor Look 1 --detail Here,
  queue ls, execution status --card 1, review show 2, review check 2, review summary 2, review handoff 2, verify ls 3, verify status 3,
  app ls 1, receipt verify main, worktree ls, worktree gc, projects ls, project rules shop, project autoconfigure shop, settings get,
  settings set tasks.max 9, memory ls, memory write facts Known, plugin ls, runner ls, agent search, agent tasks, usage, usage --by model,
  usage --report cards, workflow next 1, workflow explain 2, workflow reconcile 1, workflow guard, prompt show 1, suggest, docs audit,
  skills ls, skills status, triggers, recover, context show 1, adapter list, recipe list, hooks status, help, mcp manifest`;
const VIEWS = `/, /?q=invoice, /?type=bug, /?mine=true, /queue, /agents, /usage, /card/1, /card/2/review, /card/2/changes, /card/2/code, /card/3/delivery,
  /card/2/history, /settings, /settings/projects, /settings/worktrees, /settings/skills, /part/palette?q=invoice`;
const TOOLS = {
  board_show: {},
  card_search: { text: "invoice" },
  card_show: { card: "2" },
  review_show: { card: "2" },
};

/** @param {string} text */
const listed = (text) => text.split(/,\s+/);

/** @param {{cards: number, files: number}} size */
async function prepared({ cards, files }) {
  const source = (/** @type {unknown} */ _, /** @type {number} */ at) => [
    `packages/p${at % 40}/src/module${at}.ts`,
    `export const price${at} = (count: number) => count * ${at};\n`.repeat(20),
  ];
  const grid = new Grid().withShop({
    ...Object.fromEntries(Array.from({ length: files }, source)),
    "grid.toml": "checks.test = 'true'\n",
  });
  await grid.begin("Round the price");
  await grid.handIn({ "packages/p1/src/module1.ts": "export {};\n" });
  await grid.handIn({ "new.ts": "export {};\n" });
  grid.ok("review", "approve", 3);
  await grid.wait(3, (/** @type {{stage: string}} */ card) => card.stage === "verify");
  const row = (/** @type {unknown} */ _, /** @type {number} */ at) =>
    `J-${at},${at % 7 ? "Tidy" : "Invoice"} ${at},${at % 3 ? "Done" : "To Do"},${"Some words about it. ".repeat(40)}`;
  const rows = Array.from({ length: cards }, row).join("\n");
  grid.ok("import", "csv", grid.write("jira.csv", `Issue key,Summary,Status,Description\n${rows}`));

  const mcp = new Client({ name: "bench", version: "1.0.0" });
  await mcp.connect(
    new StdioClientTransport({ command: PROGRAM, args: ["mcp", "serve"], env: grid.env, cwd: grid.repo }),
  );
  return { grid, mcp, url: grid.url, headers: { authorization: `Bearer ${grid.read("home/active-token").trim()}` } };
}

/** @type {Awaited<ReturnType<typeof prepared>>[]} */
const boards = [];

/** @param {string} name @param {(board: (typeof boards)[0]) => unknown} work */
async function row(name, work) {
  const [small, ...large] = await medians(
    boards.map((board) => () => work(board)),
    ROUNDS,
  );
  console.log(
    `| ${name} | ${small.toFixed(1)} ms | ${large.map((time) => `${(time / small).toFixed(1)}x`).join(" | ")} |`,
  );
}

try {
  for (const size of SIZES) boards.push(await prepared(size));
  console.log("| Work | 100 cards and files | 100,000 cards | 20,000 files |\n|---|---|---|---|");
  for (const verb of listed(VERBS)) await row(`\`${verb}\``, ({ grid }) => grid.ok(...verb.split(" ")));
  for (const view of listed(VIEWS)) {
    await row(`The view ${view}`, async ({ url, headers }) => {
      const page = await (await fetch(`${url}/view${view}`, { headers })).text();
      if (page.includes("Nothing to show")) throw new Error(`there is no view ${view}`);
    });
  }
  for (const [name, input] of Object.entries(TOOLS)) {
    await row(`The tool ${name}`, async ({ mcp }) => {
      if ((await mcp.callTool({ name, arguments: input })).isError) throw new Error(`${name} failed`);
    });
  }
} finally {
  for (const { grid, mcp } of boards) await mcp.close().finally(() => grid.remove());
}
