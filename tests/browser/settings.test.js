// Every kind of control on the settings pages writes what the command line then reads.

import assert from "node:assert/strict";
import { visit } from "./support/browser.js";
import { becomes, button, field, gone, press, scenario, sees } from "./support/scenario.js";

const setting = (grid, ...args) => grid.data("settings", "get", ...args).settings[0].value;
const formOf = (page, name) => page.locator("form", { has: field(page, name) });

scenario("a switch saves at once, a select on Save, and Reset goes back", async ({ grid, page }) => {
  await visit(page, "/settings/delivery");
  await field(page, "Ask first").click();
  await button(formOf(page, "Ask first"), "Reset").waitFor();
  assert.equal(setting(grid, "deliver.askFirst"), "off");
  assert.equal(await field(page, "Ask first").isChecked(), false);

  const [usual, form] = [setting(grid, "deliver.style"), formOf(page, "Merge style")];
  await field(page, "Merge style").selectOption("squash");
  assert.equal(setting(grid, "deliver.style"), usual);
  await button(form, "Save").click();
  await becomes(() => setting(grid, "deliver.style"), "squash");
  await button(form, "Reset").click();
  await becomes(() => field(page, "Merge style").inputValue(), usual);
  assert.equal(setting(grid, "deliver.style"), usual);

  await field(page, "Tries").fill("many");
  await press(page, "Enter");
  await sees(page, "#notices .problem", "many");
  assert.equal(await field(page, "Tries").inputValue(), "many");
});

scenario("a cell of the matrix and the agents' wording are saved", async ({ grid, page }) => {
  await visit(page, "/settings/models");
  await field(page, "Model for Hard in Doing").fill("haiku");
  await field(page, "Effort for Hard in Doing").selectOption("max");
  await button(page, "Save").click();
  await becomes(() => setting(grid, "matrix.hard.doing"), "haiku max");

  await page.locator("#page-agents").click();
  await field(page, "Testing").fill("Test the edges.");
  await button(page, "Save").click();
  await button(formOf(page, "Testing"), "Reset").waitFor();
  assert.match(grid.ok("help", "testing"), /Test the edges\./);
});

scenario("a project has its own value, rules and memory", async ({ grid, page }) => {
  await visit(page, "/settings/projects");
  await field(page, "Settings of").selectOption("shop");
  await field(page, "Mode").selectOption("branch");
  await button(page, "Save").click();
  await becomes(() => setting(grid, "delivery", "--project", "shop"), "branch");
  assert.notEqual(setting(grid, "delivery"), "branch");

  await field(page, "Kind of rule").selectOption("deny");
  await field(page, "Pattern").fill("make clean");
  await button(page, "Add rule").click();
  await sees(page, ".rule", /Deny.*make clean/);
  assert.match(grid.ok("project", "rules", "shop"), /deny.*make clean/);
  await button(page.locator(".rule", { hasText: "make clean" }), "Remove").click();
  await gone(page, ".rule:has-text('make clean')");
  assert.doesNotMatch(grid.ok("project", "rules", "shop"), /make clean/);

  await page.locator("#page-memory").click();
  await field(page, "Heading for facts").fill("Prices are cents");
  await press(page, "Enter");
  await sees(page, "#panel-facts .line", "Prices are cents");
  assert.match(grid.ok("memory", "ls", "--project", "shop"), /Prices are cents/);
});
