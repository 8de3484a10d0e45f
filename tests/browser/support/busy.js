// The demo board, beside a real project whose scripted agents have brought a card to every state that has a view.

import path from "node:path";

const TAX = `import type { Line, Order } from "./orders";

/**
 * Tax rates by region, as fractions.
 * A region that is not listed pays none.
 */
const RATES: Record<string, number> = { uk: 0.2, de: 0.19, us: 0.0725 };

export function subtotal(line: Line): number {
  return line.price * line.quantity;
}

export function discount(order: Order): number {
  return order.coupon ? order.coupon.amount : 0;
}

export function tax(order: Order): number {
  const rate = RATES[order.region] ?? 0;
  let total = 0;
  for (const line of order.lines) {
    total += Math.round(subtotal(line) * rate);
  }
  return total;
}

export function total(order: Order): number {
  const goods = order.lines.map(subtotal).reduce((a, b) => a + b, 0);
  return goods - discount(order) + tax(order);
}

export function isFree(order: Order): boolean {
  return total(order) === 0;
}
`;
const FIXED_TAX = TAX.replace(
  / {2}let total = 0;.*?return total;/s,
  `  // Rounding each line lets the errors add up.
  const goods = order.lines.map(subtotal).reduce((a, b) => a + b, 0);
  return Math.round((goods - discount(order)) * rate);`,
).replace("order.coupon.amount : 0", "Math.max(order.coupon.amount, 0) : 0");
const TEST = `import { expect, it } from "vitest";
import { tax } from "../src/tax";

it("rounds once for the whole order", () => {
  const lines = Array(7).fill({ price: 333, quantity: 1 });
  expect(tax({ region: "uk", lines })).toBe(466);
});
`;
const NOTE = `## Needs your eyes
- [important] Coupons now reduce the tax. That follows the UK rule; see src/tax.ts:21 for where.
## Assumptions
Prices are whole cents.
## What changed
\`tax()\` rounds once, on the order's total.

- A negative coupon counts as none.
- test/tax.test.ts has the order that was a cent out.
## How to test
Run \`npm test\`, or order seven of anything that costs 3.33.
## Rollout
No migration is needed.
`;
const PLAN = {
  nodes: [
    { id: "test", kind: "task", title: "Add the failing order as a test" },
    { id: "round", kind: "task", title: "Round once, in src/tax.ts", needs: ["test"] },
    { id: "coupons", kind: "task", title: "Take coupons off first", needs: ["test"] },
    { id: "unit", kind: "check", title: "The tests pass", needs: ["round", "coupons"], command: "test -f src/tax.ts" },
  ],
};
const AGENT = `
step() { grid execution start "$1" && grid execution report "$1" "\${2:-passed}" "\${3:-done}"; } >/dev/null
echo '{"cost_usd": 0.74}' >"$GRID_REPORT"
case $(basename "$PWD"):$GRID_ROLE in
*:planner)
  printf '\\n## Plan\\n\\nReproduce it in a test, then round once in \`src/tax.ts\`.\\n' >>"$GRID_CARD_PATH"
  grid plan save "$ROOT/plan.json" ;;
*-10:builder)
  mkdir -p test; cp "$ROOT/tax.ts" src; cp "$ROOT/tax.test.ts" test
  step test; step round; step coupons; grid wait --checks --since 0
  grid execution finish --note "$ROOT/tax.md" ;;
*:reviewer)
  grid review finding critical "A large coupon makes the tax negative" --file src/tax.ts --line 21 \\
    --evidence "Nothing stops the discount from passing the goods." --proof 'echo "expected 0, got -40"; exit 1'
  grid review finding minor "The sum of the lines is written twice" --evidence "Once in tax(), and once in total()."
  grid review verdict findings ;;
*-11:builder)
  sed -i.bak 's/let total = 0/let total = 0n/' src/tax.ts; rm src/tax.ts.bak; step test; grid execution start round >/dev/null
  printf '%s\\n' 'I will read how totals are summed first.' '$ Read src/tax.ts' '  | 33 lines' '$ Bash npm test' \\
    '  | FAIL test/tax.test.ts:6' '  | expected 466, got 469' 'The test fails as it should, so the fault is at src/tax.ts:21.'
  sleep 600 ;;
*-12:builder) echo broken >broken; grid execution finish --note "$NOTE" ;;
*:builder) basename "$PWD" >"$(basename "$PWD").txt"; grid execution finish --note "$NOTE" ;;
*-13:verifier)
  grid verify report basket fail "The basket shows the old total until the page is reloaded." --kind browser
  grid verify report invoice todo "Print an invoice, and check its totals." ;;
esac
`;
const CONFIG = `[checks]
test = "if [ -f broken ]; then echo 'FAIL src/tax.ts:17 expected a number'; exit 1; fi; echo '12 passed'"

[apps.web]
command = "sleep 600"
`;

const SKILLS = Object.fromEntries(
  Object.entries({ basket: "money | tax", tax: "money", money: "", invoices: "tax | printing" }).map(
    ([name, links]) => [
      `.grid/isos/${name}/SKILL.md`,
      `---\ndescription: Load when working on ${name}.\nmetadata:\n  links: "${links}"\n---\n`,
    ],
  ),
);

/** Cards 1 to 9 are the demo's. 10 is in Review, 11 in Doing, 12 held in Deliver, 13 red in Verify, 14 closed. */
export async function fill(grid) {
  grid.ok("demo");
  grid.withShop({ "src/tax.ts": TAX, "README.md": "# Shop\n", "grid.toml": CONFIG, ...SKILLS }).withAgent(AGENT);
  grid.ok("settings", "set", "deliver.tries", "0");
  grid.ok("project", "delivery", "shop", "local");
  grid.ok("memory", "write", "facts", "Prices are whole cents", "--body", "Never floats.", "--project", "shop");
  const given = { "plan.json": JSON.stringify(PLAN), "tax.ts": FIXED_TAX, "tax.test.ts": TEST, "tax.md": NOTE };
  for (const [name, text] of Object.entries(given)) grid.write(name, text);

  const file = (title, ...flags) => grid.ok("card", "new", title, "--project", "shop", ...flags);
  const body = "Seven items at 3.33 come to a cent too much. The sum is in `src/tax.ts`.";
  file("Totals are a cent out", "--stage", "prepare", "--type", "bug", "--difficulty", "hard", "--body", body);
  file("Keep money in whole cents", "--stage", "prepare");
  for (const title of ["Speed up the basket", "Show tax in the basket", "Add a sitemap"])
    file(title, "--stage", "doing");
  for (const number of [10, 11]) {
    await grid.wait(number, (card) => card.queue.length > 0);
    grid.ok("plan", "approve", number);
  }
  for (const number of [12, 13, 14]) {
    await grid.wait(number, (card) => card.stage === "review");
    grid.ok("review", "approve", number);
    await grid.wait(number, (card) => card.hold || card.stage === "close");
  }
  await grid.wait(10, (card) => card.stage === "review" && card.queue.length > 0);
  const changed = path.join(grid.card(10).worktree, "src/tax.ts");
  grid.ok("review", "comment", 10, `${changed}:21`, "Should this be floored at zero?");
  grid.ok("card", "conflicts");
  grid.ok("plugin", "install", grid.plugin(), "--project", "demo");
  return grid;
}

/** Every view of that board, by name. */
export const VIEWS = {
  board: "/",
  queue: "/queue",
  usage: "/usage",
  network: "/agents",
  "demo-card": "/card/2",
  "demo-plan": "/card/4",
  "demo-review": "/card/6",
  "demo-verify": "/card/8",
  card: "/card/10/card",
  edit: "/card/10/card?edit=true",
  plan: "/card/11/plan",
  agent: "/card/11/agent",
  review: "/card/10/review",
  changes: "/card/10/changes",
  split: "/card/10/changes?split=true&comment=14",
  code: "/card/10/code?path=src/tax.ts&line=21",
  folder: "/card/10/code",
  history: "/card/10/history",
  deliver: "/card/12",
  verify: "/card/13",
  receipt: "/card/14",
  rules: "/settings/rules",
  agents: "/settings/agents",
  models: "/settings/models",
  delivery: "/settings/delivery",
  plugins: "/settings/plugins",
  projects: "/settings/projects",
  project: "/settings/projects?project=shop",
  memory: "/settings/memory?project=shop",
  skills: "/settings/skills?project=shop",
  worktrees: "/settings/worktrees",
  runners: "/settings/runners",
  missing: "/card/99",
};

/** Every dialog: the page that it opens over, and its key. */
export const DIALOGS = {
  capture: ["/", "c"],
  palette: ["/card/10/review", "Control+k"],
  keys: ["/", "?"],
  reject: ["/card/10/review", "Shift+X"],
  "send-back": ["/card/10/review", "Shift+R"],
};
