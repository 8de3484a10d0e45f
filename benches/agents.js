// Times the agent network, the MCP server and the usage reports, each beside a plain request from the same run.

import crypto from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Grid, PROGRAM } from "../tests/browser/support/grid.js";
import { medians, report } from "./timing/timing.js";

const [LISTENERS, CLOSED_CARDS] = [1000, 5000];
const grid = new Grid().withShop();
const { url, pid } = grid.data("status");
const agent = new http.Agent({ keepAlive: true });
const token = { authorization: `Bearer ${grid.read("home/active-token").trim()}` };

/** @param {string} path @param {object} headers @param {string} [body] @returns {Promise<http.IncomingMessage>} */
function open(path, headers, body) {
  const options = { agent, headers, method: body ? "POST" : "GET" };
  return new Promise((resolve, reject) =>
    http
      .request(url + path, options, resolve)
      .on("error", reject)
      .end(body),
  );
}

/** @param {string} path @param {object} [request] @param {(path: string, body: string) => object} [sign] */
async function call(path, request, sign = () => token) {
  const body = request ? JSON.stringify(request) : "";
  const response = await open(path, sign(path, body), body);
  const reply = JSON.parse(Buffer.concat(await response.toArray()).toString());
  if (response.statusCode !== 200) throw new Error(reply.error.message);
  return reply;
}

/** A new key, as a function that gives a request its header. @param {string} run */
function signer(run) {
  const { publicKey, privateKey } = crypto.generateKeyPairSync("ed25519");
  const key = publicKey.export({ format: "der", type: "spki" }).subarray(-32).toString("hex");
  return (/** @type {string} */ path, /** @type {string} */ body) => {
    const [at, nonce] = [Date.now(), crypto.randomBytes(16).toString("hex")];
    const text = ["grid-agent-1", run, body ? "POST" : "GET", path, at, nonce, crypto.hash("sha256", body)].join("\n");
    return {
      "x-grid-signature": `${key} ${at} ${nonce} ${crypto.sign(null, Buffer.from(text), privateKey).toString("hex")}`,
    };
  };
}

const memory = () => Number(fs.readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)?.[1]) / 1024;
const newCard = (stage = "inbox") => call("/api/card/new", { title: "A card", project: "shop", stage });

async function network() {
  const run = String((await open("/api/agent/whoami", { "x-grid-signature": "none" })).resume().headers["x-grid-run"]);
  const [streams, before] = [/** @type {http.IncomingMessage[]} */ ([]), memory()];
  for (const count of [1, LISTENERS]) {
    while (streams.length < count) {
      const [sign, { code }] = [signer(run), await call("/api/agent/invite", {})];
      const profile = { name: `agent${streams.length}`, description: `Knows subject${streams.length}`, skills: [] };
      await call("/api/agent/register", { profile, autonomous: true, invitation: code }, sign);
      const stream = await open("/api/agent/listen", sign("/api/agent/listen", ""));
      await new Promise((ready) => stream.once("data", ready));
      streams.push(stream);
    }
    const used = memory();
    console.log(
      `| The daemon's RSS, ${count} listening | ${used.toFixed(1)} MiB | ${(used / before).toFixed(2)}x with none |`,
    );
    const deliver = (/** @type {number} */ round) => {
      const heard = new Promise((hear) =>
        streams[round % count].on("data", (text) => text.includes("data:") && hear(null)),
      );
      streams[round % count].setMaxListeners(0);
      return Promise.all([heard, call("/api/agent/task/send", { agent: `agent${round % count}`, text: "Work" })]);
    };
    report(
      `From sending a task until it is heard, ${count} listening`,
      "filing a card",
      await medians([deliver, () => newCard()]),
    );
  }
  const search = () => call("/api/agent/search?text=subject500");
  report(
    `A search of ${LISTENERS} agents`,
    "showing a card",
    await medians([search, () => call("/api/card/show?card=1")]),
  );
  for (const stream of streams) stream.destroy();
}

async function mcp() {
  const client = new Client({ name: "bench", version: "1.0.0" });
  await client.connect(
    new StdioClientTransport({ command: PROGRAM, args: ["mcp", "serve"], env: grid.env, cwd: grid.repo }),
  );
  const show = () => client.callTool({ name: "card_show", arguments: { card: "1" } });
  report("`card_show` over MCP", "the same over HTTP", await medians([show, () => call("/api/card/show?card=1")]));
  const bytes = JSON.stringify((await client.listTools()).tools).length;
  console.log(`| The MCP tool list | ${bytes} bytes | |`);
  await client.close();
}

async function usage() {
  let closed = 0;
  for (const count of [100, CLOSED_CARDS]) {
    for (; closed < count; closed++) {
      const { card } = await call("/api/card/new", {
        title: "Done",
        project: "notes",
        new_project: true,
        stage: "doing",
      });
      await call("/api/card/move", { card: card.slug, stage: "close" });
    }
    const verbs = [
      ["usage", "--report", "cards"],
      ["card", "show", "1"],
    ].map((words) => () => grid.ok(...words));
    report(`\`usage --report cards\`, ${count} closed`, "`card show`", await medians(verbs, 41));
  }
}

try {
  console.log("| Work | Grid | Against |\n|---|---|---|");
  for (const section of [network, mcp, usage]) await section();
} finally {
  agent.destroy();
  grid.remove();
}
