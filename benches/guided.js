// Times importing, the guided verbs on a small and a large board, and editing a large workbook beside openpyxl.

import { execFileSync } from "node:child_process";
import { Grid } from "../tests/browser/support/grid.js";
import { medians, report } from "./timing/timing.js";

const PYTHON = `${process.env.GRID_BENCH_PEERS}/openpyxl/bin/python`;
const MAKE = `import openpyxl
book = openpyxl.Workbook(write_only=True)
sheet = book.create_sheet("Data")
for row in range(1, 100_001):
    sheet.append([row, f"Item {row}", row * 7 % 1000, row / 8, "open" if row % 3 else "shut", f"=C{row}*D{row}"])
book.save("large.xlsx")`;
const EDIT = `import openpyxl
book = openpyxl.load_workbook("large.xlsx")
book["Data"]["C50000"] = 14
book.save("edited.xlsx")`;
const grid = new Grid().withShop();

async function board() {
  let imported = 0;
  for (const count of [100, 100_000]) {
    const issue = (/** @type {unknown} */ _, /** @type {number} */ at) => {
      const [id, dependencies] = [
        imported + at,
        at % 4 ? [] : [{ depends_on_id: `s-${imported + at + 1}`, type: "blocks" }],
      ];
      const description = "A line of the card's text, forty bytes.\n".repeat(25);
      return JSON.stringify({
        id: `s-${id}`,
        title: `Issue ${id}`,
        description,
        status: at % 2 ? "closed" : "open",
        dependencies,
      });
    };
    grid.write("issues.jsonl", Array.from({ length: count - imported }, issue).join("\n"));
    const start = performance.now();
    grid.ok("import", "beads", `${grid.root}/issues.jsonl`);
    const each = (performance.now() - start) / (count - imported);
    imported = count;
    const [file] = await medians([() => grid.ok("card", "new", "One more")], 21);
    report(`\`import beads\`, for each card up to ${count}`, "`card new`", [each, file]);
    for (const verb of ["status", "workflow next shop-3", "workflow explain shop-3", "prompt show shop-3", "suggest"]) {
      const both = [verb, "card show shop-3"].map((words) => () => grid.ok(...words.split(" ")));
      report(`\`${verb.replace(" shop-3", "")}\`, ${count} cards`, "`card show`", await medians(both, 21));
    }
  }
}

async function workbook() {
  const python = (/** @type {string} */ script) => execFileSync(PYTHON, ["-c", script], { cwd: grid.root });
  python(MAKE);
  const { slug } = grid.data("card", "new", "Edit", "--project", "books", "--new-project").card;
  const propose = (/** @type {number} */ round) =>
    grid.ok(
      "office",
      "spreadsheet",
      "propose",
      slug,
      "--source",
      `${grid.root}/large.xlsx`,
      "--set",
      `Data!C50000=${round}`,
    );
  report("Setting a cell among 100,000 rows of 6", "openpyxl", await medians([propose, () => python(EDIT)], 3));
  const showAfresh = () => grid.ok("card", "diff", slug);
  report("Its first diff", "the edit", await medians([showAfresh, propose], 1));
}

try {
  console.log("| Work | Grid | Against |\n|---|---|---|");
  for (const section of [workbook, board]) await section();
} finally {
  grid.remove();
}
