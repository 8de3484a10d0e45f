// Makes plugin.wasm from gate.js. `grid plugin build` runs this.

import { readFile, writeFile } from "node:fs/promises";
import { componentize } from "@bytecodealliance/componentize-js";

const { component } = await componentize({
  sourcePath: "gate.js",
  witWorld: await readFile("wit/gate.wit", "utf8"),
  // A gate has no network, so it must not import one.
  disableFeatures: ["http", "fetch-event"],
});
await writeFile("plugin.wasm", component);
