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
const freeTabs = [];
let pagesMade = 0;
let pagesOpened = 0;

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

/** Starting a tab costs more than most tests, so those without special options are used again. */
async function takeTab({ viewport = { width: 1280, height: 900 }, colorScheme = "light", ...special }) {
  const isSpecial = Object.keys(special).length > 0;
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = (!isSpecial && freeTabs.pop()) || (await browser.newPage({ permissions, ...special }));

  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme, media: "screen" });
  return { page, release: () => (isSpecial ? page.close() : freeTabs.push(page)) };
}

/** Opens a file for the length of test `t`. `options` are those of a Playwright context. */
export async function openPage(t, path, options = {}) {
  const { page, release } = await takeTab(options);
  // Each address is new, so that the tab loads it afresh and does not restore its scrolling.
  const address = `${pathToFileURL(path).href}?${++pagesOpened}`;
  const faults = [];
  const listeners = Object.entries({
    console: (message) => message.type() === "error" && faults.push(message.text()),
    pageerror: (error) => faults.push(error.stack),
    dialog: (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss(),
    request: (request) => request.url() !== address && faults.push(request.url()),
  });

  page.setDefaultTimeout(15000);
  for (const [event, listener] of listeners) page.on(event, listener);
  t.after(async () => {
    await page.evaluate(() => null); // so that what the page has reported arrives
    for (const [event, listener] of listeners) page.off(event, listener);
    await release();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export async function finish() {
  await browser.close();
  rmSync(FOLDER, { recursive: true });
}
