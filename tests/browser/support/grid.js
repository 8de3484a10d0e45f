// A Grid of the test's own: a scratch home, a cleared environment, a real repository and a scripted agent.

import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const TARGET = fileURLToPath(new URL("../../../target", import.meta.url));
export const PROGRAM = process.env.GRID_TEST_PROGRAM ?? path.join(TARGET, "debug/grid");
export const PATIENCE = Number(process.env.GRID_TEST_PATIENCE ?? (process.env.CI ? 120_000 : 30_000));
export const NOTE =
  "## Needs your eyes\nnone\n## Assumptions\nnone\n## What changed\nA file.\n## How to test\nRead it.\n";

const MANIFEST = `name = "house-rules"
version = "1.2.0"
description = "Every approved card has its Review sections"
api = "0.1.1"
arrows = [{ from = "review" }]
capabilities = ["diff"]

[settings.properties]
lines = { type = "integer", minimum = 1, default = 800, description = "The most lines changed" }
paths = { type = "array", items = { type = "string" }, default = ["grid.toml", "db/"], description = "Protected paths" }
verdict = { enum = ["block", "warn"], default = "block" }
strict = { type = "boolean", default = false }
`;

export const onPath = (name) =>
  process.env.PATH.split(":")
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));

/** Waits for something that is bound to happen. The limit only turns a hang into a failure. */
export async function eventually(what, holds) {
  for (const end = Date.now() + PATIENCE; Date.now() < end; await new Promise((wake) => setTimeout(wake, 40))) {
    const found = await holds();
    if (found) return found;
  }
  throw new Error(`gave up waiting until ${what}`);
}

export class Grid {
  constructor() {
    this.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "grid-")));
    [this.home, this.repo] = [path.join(this.root, "home"), path.join(this.root, "shop")];
    const compiled = path.join(TARGET, "tmp/compiled");
    for (const folder of [this.home, this.repo, compiled, path.join(this.root, "bin")]) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    fs.symlinkSync(compiled, path.join(this.home, "compiled"));
    fs.symlinkSync(onPath("git"), path.join(this.root, "bin/git"));
    this.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    this.write("note.md", NOTE);
    const PATH = `${this.root}/bin:/usr/bin:/bin`;
    this.env = { PATH, HOME: this.root, GIT_CONFIG_NOSYSTEM: "1", GRID_HOME: this.home, GRID_PORT: "0" };
    this.ok("start");
    // So that a test never reaches an agent or a desktop of the developer's.
    this.ok("settings", "set", "runtime", "manual");
    this.ok("settings", "set", "notify", "off");
    // Scripted agents keep files outside their worktrees.
    this.ok("settings", "set", "sandbox", "off");
  }

  /** Makes the project `shop`, with these files committed. */
  withShop(files = { "a.txt": "one\n", "grid.toml": "checks.test = 'true'\n" }) {
    this.git("init", "-q", "-b", "main");
    for (const [name, text] of Object.entries(files)) this.write(path.join(this.repo, name), text);
    this.git("add", ".");
    this.git("commit", "-q", "-m", "Start");
    this.ok("init");
    return this;
  }

  /** In the script, `$ROOT` is the scratch folder and `$NOTE` a note that the SDLC gate accepts. */
  withAgent(script) {
    this.write("agent.sh", `ROOT=$GRID_HOME/..\nNOTE=$ROOT/note.md\n${script}`);
    this.ok("settings", "set", "agent.command", 'exec sh "$GRID_HOME/../agent.sh"');
    this.ok("settings", "set", "runtime", "command");
    return this;
  }

  /** A relative path starts at the scratch folder. */
  write(name, content) {
    const file = path.resolve(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
    return file;
  }

  /** Empty until the file is there. */
  read(name) {
    const file = path.resolve(this.root, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.repo, env: this.env, encoding: "utf8" });
  }

  run(...args) {
    return spawnSync(PROGRAM, args.map(String), {
      cwd: this.repo,
      env: this.env,
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
  }

  ok(...args) {
    const { status, stdout, stderr } = this.run(...args);
    if (status !== 0) throw new Error(`grid ${args.join(" ")} exited with ${status}\n${stdout}${stderr}`);
    return stdout;
  }

  data(...args) {
    return JSON.parse(this.ok(...args, "--json")).data;
  }

  card(number) {
    return this.data("card", "show", number).card;
  }

  body(number) {
    return this.data("card", "show", number).body;
  }

  wait(number, holds) {
    return eventually(`card ${number} is as expected`, () => [this.card(number)].find(holds));
  }

  /** Files a card straight into Doing, and gives its worktree. */
  async begin(title, ...flags) {
    const { number } = this.data("card", "new", title, "--stage", "doing", ...flags).card;
    return (await this.wait(number, (card) => card.worktree)).worktree;
  }

  /** A plugin's folder: the bundled gate's own component, under another manifest with every kind of setting. */
  plugin() {
    const folder = path.dirname(this.write("house-rules/plugin.toml", MANIFEST));
    const bundled = path.join(TARGET, "../crates/grid-plugin-host/bundled/sdlc.gridplugin");
    const unzip = "import sys, zipfile; zipfile.ZipFile(sys.argv[1]).extract('plugin.wasm', sys.argv[2])";
    execFileSync("python3", ["-c", unzip, bundled, folder]);
    return folder;
  }

  finish(number) {
    return this.ok("execution", "finish", "--card", number, "--note", path.join(this.root, "note.md"));
  }

  /** Takes a new card to Review with these files written, and gives its worktree. */
  async handIn(files, ...flags) {
    const worktree = await this.begin("Work", ...flags);
    for (const [name, text] of Object.entries(files)) this.write(path.join(worktree, name), text);
    this.ok("execution", "finish", "--card", path.basename(worktree), "--note", path.join(this.root, "note.md"));
    return worktree;
  }

  async kill() {
    process.kill(this.data("status").pid, "SIGKILL");
    await eventually("the daemon is dead", () => !this.data("status").running);
  }

  get url() {
    return this.data("status").url;
  }

  link() {
    return this.ok("open", "--print").trim();
  }

  remove() {
    this.run("stop", "--force");
    fs.rmSync(this.root, { recursive: true, force: true });
  }
}
