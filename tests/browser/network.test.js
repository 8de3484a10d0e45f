// The Agents page, with a standing agent that is a command.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { test } from "node:test";
import axe from "axe-core";
import { signedIn, visit } from "./support/browser.js";
import { Grid, PROGRAM } from "./support/grid.js";
import { chromium, sees } from "./support/scenario.js";

test("an agent is claimed in the Queue, and answers a task from the board", async (t) => {
  const grid = new Grid().withShop();
  const schedule = "schedules: [{ cron: 0 9 * * 1, task: Sum up the week }]";
  grid.write(
    "echo/agent.yaml",
    `name: echo\ndescription: <b>Shouts</b>\nautonomous: false\ncommand: tr a-z A-Z\n${schedule}`,
  );
  const agent = spawn(PROGRAM, ["agent", "run", `${grid.root}/echo`], { env: grid.env, stdio: "ignore" });
  const { context, page, faults } = await signedIn(await chromium(), grid, {});
  t.after(async () => {
    await context.close();
    agent.kill();
    grid.remove();
  });
  await visit(page, "/queue");
  await page.getByRole("button", { name: "Claim" }).click();
  await sees(page, ".empty");
  grid.ok("agent", "room", "new", "lobby", "echo");
  await visit(page, "/agents");
  await page.getByText("<b>Shouts</b>").waitFor();
  await page.getByLabel("A task for echo").fill("good <i>morning</i>");
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByText("Answered").waitFor();
  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Resume" }).waitFor();
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  assert.deepEqual(
    violations.filter(({ impact }) => impact === "serious" || impact === "critical"),
    [],
  );
  await page.getByRole("link", { name: /good <i>morning/ }).click();
  await page.getByText("GOOD <I>MORNING</I>", { exact: true }).waitFor();
  assert.deepEqual(faults, []);
});
