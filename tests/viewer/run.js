// Runs every *.test.js of this folder, or those named, in one process and so in one browser.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { after, describe } from "node:test";
import { finish } from "./harness.js";

const named = process.argv.slice(2).map((path) => basename(path));
const all = readdirSync(new URL(".", import.meta.url)).filter((name) => name.endsWith(".test.js"));

describe("the viewer", async () => {
  after(finish);
  for (const name of named.length ? named : all.sort()) await import(`./${name}`);
});
