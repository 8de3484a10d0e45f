// The official MCP client against `grid mcp serve`.

import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Grid, NOTE, PROGRAM } from "../browser/support/grid.js";

async function connect(t) {
  const grid = new Grid().withShop();
  const client = new Client({ name: "test", version: "1.0.0" });
  t.after(async () => {
    await client.close();
    grid.remove();
  });
  await client.connect(
    new StdioClientTransport({ command: PROGRAM, args: ["mcp", "serve"], env: grid.env, cwd: grid.repo }),
  );
  const answer = async (name, args, isError) => {
    const result = await client.callTool({ name, arguments: args });
    assert.equal(result.isError ?? false, isError, result.content[0].text);
    return result.content[0].text;
  };
  const call = async (name, args) => JSON.parse(await answer(name, args, false));
  return { grid, client, call, refusal: (name, args) => answer(name, args, true) };
}

test("a client drives a card to Review, and is refused the approval", async (t) => {
  const { grid, call, refusal } = await connect(t);
  const card = (await call("card_new", { title: "Add a greeting", type: "chore" })).card.slug;
  await call("plan_save", { card, json: JSON.stringify({ nodes: [{ id: "a", kind: "task", title: "Write it" }] }) });
  await call("card_move", { card: 1, stage: "doing" });
  await call("execution_start", { card, node: "a" });
  grid.write(path.join((await grid.wait(1, (card) => card.worktree)).worktree, "greeting.txt"), "hello\n");
  await call("execution_report", { card, node: "a", result: "passed", evidence: "It is written." });
  assert.match(await refusal("execution_finish", { card, note: "Done." }), /the sdlc gate refused/);
  assert.equal((await call("execution_finish", { card, note: NOTE })).card.stage, "review");

  assert.match(await refusal("review_approve", { card }), /only the owner can approve work/);
  for (const stage of ["deliver", "close"]) assert.match(await refusal("card_move", { card, stage }), /not approved/);
  const overrides = [{ gate: "sdlc", reason: "Because" }];
  assert.match(await refusal("card_move", { card, stage: "close", overrides }), /only the owner can override/);
  assert.equal((await call("card_show", { card })).approved, false);

  grid.ok("settings", "set", "assistant.approve", "on");
  assert.notEqual((await call("review_approve", { card })).card.stage, "review");
});

test("the tools are the manifest's, and stay small", async (t) => {
  const { grid, client } = await connect(t);
  const { tools } = await client.listTools();
  assert.deepEqual(tools, JSON.parse(grid.ok("mcp", "manifest", "--json")).data.tools);
  assert.ok(JSON.stringify(tools).length < 8000, `${JSON.stringify(tools).length} bytes`);
  for (const { name, description, inputSchema } of tools) {
    assert.ok(description, name);
    for (const [field, schema] of Object.entries(inputSchema.properties)) assert.ok(schema.type, `${name}.${field}`);
  }
});

test("it outlasts a restart, and says what is wrong with a call", async (t) => {
  const { grid, client, call, refusal } = await connect(t);
  grid.ok("stop");
  assert.match(await refusal("board_show", {}), /fix: grid start/);
  grid.ok("start");
  await call("memory_write", { project: "shop", tab: "facts", heading: "Prices are in cents" });
  assert.equal((await call("memory_ls", { project: "shop" })).entries.length, 1);
  assert.match(await refusal("card_new", { name: "x" }), /unknown field `name`/);
  await assert.rejects(client.callTool({ name: "nothing", arguments: {} }), /there is no tool nothing/);
});
