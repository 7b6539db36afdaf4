// Makes pages as a user would, and opens them. Any console error or request fails the test.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launchBrowser } from "./browser.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const EXAMPLE = join(ROOT, "examples/synthetic-training.json");
/** For the tests' own files. It begins with those that inputs.py writes. */
export const FOLDER = mkdtempSync(join(tmpdir(), "gpuscope-viewer-"));

const PROGRAM = resolve(ROOT, (process.env.GPUSCOPE ?? "build/gpuscope").split(":")[0]);
const browser = await launchBrowser();
let pagesMade = 0;

execFileSync(process.env.PYTHON ?? "/usr/bin/python3", [join(ROOT, "tests/viewer/inputs.py"), FOLDER], {
  env: { ...process.env, PYTHONPATH: join(ROOT, "tests") },
});

/** Runs gpuscope in FOLDER, and returns what it prints. */
export function gpuscope(...words) {
  return execFileSync(PROGRAM, words, { cwd: FOLDER, encoding: "utf8", stdio: "pipe", maxBuffer: 1e8 });
}

/** The path of the page that a command such as ("view", EXAMPLE) writes. */
export function makePage(...words) {
  const path = join(FOLDER, `page-${++pagesMade}.html`);
  gpuscope(...words, "--output", path);
  return path;
}

/** Opens a file for the length of test `t`. `options` are those of a Playwright context. */
export async function openPage(t, path, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
  const page = await context.newPage();
  const address = pathToFileURL(path).href;
  const faults = [];

  page.setDefaultTimeout(15000);
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() !== address && faults.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export async function finish() {
  await browser.close();
  rmSync(FOLDER, { recursive: true });
}
