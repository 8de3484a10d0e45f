// Drives many scripted sessions at once through one daemon, and times the CLI beside an idle daemon with as many cards.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Grid } from "../tests/browser/support/grid.js";
import { medians, report } from "./timing/timing.js";

const SESSIONS = Number(process.env.GRID_BENCH_SESSIONS ?? 500);
const SECONDS_BETWEEN_CALLS = 10;
// As an agent does between its model's replies: it edits a file, prints a line, and asks the daemon something.
const AGENT = `card=$(basename "$PWD"); sleep $((\${card##*-} % ${SECONDS_BETWEEN_CALLS}))
while :; do echo more >>a.txt; grid card show "$card" >/dev/null && echo called; sleep ${SECONDS_BETWEEN_CALLS}; done`;

/** @param {string} file @param {string} field In MiB. */
const figure = (file, field) => Number(fs.readFileSync(file, "utf8").match(`${field}:\\s+(\\d+)`)?.[1]) / 1024;
const processes = () => fs.readdirSync("/proc").filter(Number).length;
const [busy, idle] = [new Grid().withShop(), new Grid().withShop()];

function calls() {
  const sessions = `${busy.home}/sessions`;
  const count = (/** @type {string} */ id) => busy.read(`${sessions}/${id}/transcript.log`).split("called").length - 1;
  return fs.existsSync(sessions) ? fs.readdirSync(sessions).map(count) : [];
}

try {
  const settings = { sandbox: "auto", runtime: "command", "agent.command": AGENT, "sessions.max": SESSIONS };
  for (const [key, value] of Object.entries(settings)) busy.ok("settings", "set", key, value);
  const { pid } = busy.data("status");
  const [free, running, started] = [figure("/proc/meminfo", "MemAvailable"), processes(), performance.now()];
  for (let count = 0; count < SESSIONS; count++) {
    busy.ok("card", "new", "Work", "--stage", "doing");
    idle.ok("card", "new", "Work");
  }
  while (calls().filter(Boolean).length < SESSIONS) {
    if (performance.now() - started > 1_200_000) throw new Error("some sessions never called the daemon");
    await sleep(1000);
  }
  const total = () => calls().reduce((sum, count) => sum + count);
  const [before, loaded] = [total(), performance.now()];
  console.log("| Work | Grid | Against |\n|---|---|---|");
  console.log(`| Starting ${SESSIONS} sessions | ${((loaded - started) / 1000).toFixed(0)} s | |`);
  // An idle daemon on a busy machine would hide what the sessions cost, so its turn comes once they are over.
  const verbs = [
    ["card", "show", "1"],
    ["card", "new", "More"],
    ["queue", "ls"],
    ["card", "history", "1"],
  ];
  const time = async (/** @type {Grid} */ grid) => {
    const times = [];
    for (const words of verbs) times.push((await medians([() => grid.ok(...words)], 301))[0]);
    return times;
  };
  const busyTimes = await time(busy);
  console.log(
    `| Their calls | ${(((total() - before) * 1000) / (performance.now() - loaded)).toFixed(0)} a second | |`,
  );
  console.log(`| The daemon's RSS | ${figure(`/proc/${pid}/status`, "VmRSS").toFixed(0)} MiB | |`);
  console.log(`| Its open files | ${fs.readdirSync(`/proc/${pid}/fd`).length} | |`);
  const each = [free - figure("/proc/meminfo", "MemAvailable"), processes() - running].map((all) =>
    (all / SESSIONS).toFixed(1),
  );
  console.log(
    `| Each session, ${busy.data("card", "show", 1).card.session.place.sandboxed ? "in a" : "with no"} sandbox | ${each[0]} MiB, ${each[1]} processes | |`,
  );
  busy.ok("stop", "--force");
  await sleep(10_000);
  for (const [at, idleTime] of (await time(idle)).entries()) {
    report(`\`${verbs[at].slice(0, 2).join(" ")}\`, ${SESSIONS} running`, "idle", [busyTimes[at], idleTime]);
  }
} finally {
  for (const grid of [busy, idle]) grid.remove();
}
