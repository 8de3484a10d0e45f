// Measures the choice of context on this repository's own history, and the scan for skills beside ripgrep.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Grid, PROGRAM } from "../tests/browser/support/grid.js";
import { medians, report } from "./timing/timing.js";

const BUDGETS = [20_000, 50_000];
/** The first commits only add files. */
const SKIPPED = 10;
const grid = new Grid();
const scratch = path.dirname(grid.repo);

/** @param {string} cwd @param {string} program @param {string[]} args */
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: { ...grid.env, PATH: process.env.PATH }, maxBuffer: 1 << 30 }).toString();
/** @param {string} text */
const lines = (text) => text.split("\n").filter(Boolean);
/** @param {string} text */
const words = (text) => text.toLowerCase().match(/[a-z0-9]{3,}/g) ?? [];

/** Files by TF-IDF of the subject's words, as many as fit. @param {string} clone @param {string} subject */
function keywordSearch(clone, subject) {
  const files = lines(run(clone, "git", "grep", "-Il", "")).map((name) => {
    const text = fs.readFileSync(path.join(clone, name), "utf8");
    return { name, tokens: (name.length + text.length) / 4, words: words(`${name} ${text}`), score: 0 };
  });
  for (const word of new Set(words(subject))) {
    const counts = files.map((file) => file.words.filter((own) => own === word).length);
    const rarity = Math.log(files.length / counts.filter(Boolean).length);
    for (const [at, count] of counts.entries()) if (count) files[at].score += (1 + Math.log(count)) * rarity;
  }
  const ranked = files.filter((file) => file.score > 0).sort((one, other) => other.score - one.score);
  return (/** @type {number} */ budget) => {
    let room = budget;
    const fits = (/** @type {number} */ tokens) => {
      if (tokens > Math.min(room, budget / 3)) return false;
      room -= tokens;
      return true;
    };
    return ranked.filter((file) => fits(file.tokens)).map((file) => file.name);
  };
}

function recall() {
  const clone = path.join(scratch, "clone");
  run(".", "git", "clone", "--quiet", ".", clone);
  const commits = lines(run(clone, "git", "rev-list", "--reverse", "--no-merges", "HEAD")).slice(SKIPPED);
  const sums = BUDGETS.map(() => [0, 0]);
  let scored = 0;
  for (const commit of commits) {
    const subject = run(clone, "git", "log", "-1", "--format=%s", commit).trim();
    const changed = lines(run(clone, "git", "diff", "--name-only", "--diff-filter=MD", `${commit}^`, commit));
    if (changed.length === 0) continue;
    scored++;
    run(clone, "git", "checkout", "--quiet", `${commit}^`);
    const search = keywordSearch(clone, subject);
    for (const [at, budget] of BUDGETS.entries()) {
      const shown = run(clone, PROGRAM, "context", "show", "--json", "--text", subject, "--budget", `${budget}`);
      const packed = JSON.parse(shown).data.items.map((/** @type {{name: string}} */ item) => item.name);
      for (const [way, chosen] of [packed, search(budget)].entries()) {
        sums[at][way] += changed.filter((name) => chosen.includes(name)).length / changed.length;
      }
    }
  }
  console.log(`| Budget | Grid's recall | Keyword search | (${scored} commits)\n|---|---|---|`);
  for (const [at, budget] of BUDGETS.entries()) {
    console.log(`| ${budget} | ${sums[at].map((sum) => `${((100 * sum) / scored).toFixed(1)}%`).join(" | ")} |`);
  }
}

async function scan() {
  const tree = path.join(scratch, "tree");
  for (let module = 0; module < 1000; module++) {
    const [folder, name] = [path.join(tree, `area${module % 20}/module${module}`), `skill-${module}`];
    for (const part of ["src/a", "src/b", "tests", `.grid/isos/${name}`]) {
      fs.mkdirSync(path.join(folder, part), { recursive: true });
    }
    for (let file = 0; file < 99; file++) {
      fs.writeFileSync(path.join(folder, ["src/a", "src/b", "tests"][file % 3], `${file}.rs`), "fn work() {}\n");
    }
    const head = `name: ${name}\ndescription: Load for module ${module}.\nmetadata:\n  suggests: "module | part ${module}"\n  links:\n    - skill: skill-0\n      on: sharing`;
    fs.writeFileSync(path.join(folder, `.grid/isos/${name}/SKILL.md`), `---\n${head}\n---\n${"A rule.\n".repeat(200)}`);
  }
  fs.writeFileSync(path.join(tree, ".gitignore"), "*.log\ntarget/\n");
  run(tree, "git", "init", "--quiet");
  /** @param {string} program @param {string[]} args */
  const quietly =
    (program, ...args) =>
    () =>
      execFileSync(program, args, { cwd: tree, stdio: "ignore" });
  const list = quietly("rg", "--files", "--hidden");
  console.log("\n| Work | Grid | Against |\n|---|---|---|");
  for (const verb of ["skills ls", "skills search part", "skills lint", "context show --text work"]) {
    report(`\`${verb}\``, "`rg --files --hidden`", await medians([quietly(PROGRAM, ...verb.split(" ")), list], 21));
  }
}

try {
  recall();
  await scan();
} finally {
  grid.remove();
}
