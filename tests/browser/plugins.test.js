// The Plugins page: looking before installing, settings drawn from a schema, and keys.

import assert from "node:assert/strict";
import path from "node:path";
import { visit } from "./support/browser.js";
import { becomes, button, field, gone, press, scenario, sees } from "./support/scenario.js";

scenario("a plugin is inspected, installed, set, stopped by its key and removed", async ({ grid, page }) => {
  const [keys, file] = [grid.data("plugin", "keygen"), path.join(grid.root, "house.gridplugin")];
  grid.ok("plugin", "pack", grid.plugin(), "--key", grid.write("key.pem", keys.private_key), "--out", file);
  const installed = () => grid.data("plugin", "ls").plugins[1];

  await visit(page, "/settings/plugins");
  await field(page, "Path of a plugin").fill(file);
  await sees(page, "#panel-install", "does not trust");
  await sees(page, "#panel-install", "Reads the diff");
  await field(page, "Fingerprint").fill(keys.fingerprint);
  await press(page, "Enter");
  await button(page, "Install").click();
  await becomes(() => installed()?.trust, "trusted");

  await field(page, "Lines").fill("0");
  await press(page, "Enter");
  await sees(page, "#notices .problem", "minimum of 1");
  await field(page, "Lines").fill("50");
  await press(page, "Enter");
  await gone(page, "form.changed");
  await field(page, "Paths").fill("a, b\nc");
  await button(page, "Save").click();
  await gone(page, "form.changed");
  await field(page, "Verdict").selectOption("warn");
  await button(page, "Save").click();
  await field(page, "Strict").click();
  await becomes(() => installed().settings, { lines: 50, paths: ["a, b", "c"], verdict: "warn", strict: true });
  await field(page, "Enable house-rules").click();
  await becomes(() => installed().enabled, false);

  await button(page, "Revoke").click();
  await sees(page, ".refusal", "signed by a revoked key");
  await page.locator("#plugin--house-rules-more summary").click();
  await button(page, "Remove plugin").click();
  await gone(page, "#plugin--house-rules");
  assert.equal(installed(), undefined);
});
