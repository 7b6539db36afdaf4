// The page of a run trace. run_inputs.py has the figures.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FOLDER, ROOT, makePage, openPage } from "./harness.js";

execFileSync(process.env.PYTHON ?? "/usr/bin/python3", [join(ROOT, "tests/viewer/run_inputs.py"), join(FOLDER, "runs")], {
  env: { ...process.env, PYTHONPATH: join(ROOT, "tests") },
});
const run = makePage("view", "runs/run.jsonl", "--nsight-dir", "runs/reports");
const HOSTILE = "</script><img src=x onerror=alert(1)>\"'";

const press = (page, selector) => page.locator(selector).first().dispatchEvent("click");
const texts = (page, selector) => page.locator(selector).allTextContents();
const rows = (page, selector) =>
  page.$$eval(`${selector} tbody tr:not([hidden])`, (all) =>
    all.map((row) => [...row.cells].map((cell) => cell.textContent.trim()).join("|")),
  );

test("a run's views show its figures, and its names as text", async (t) => {
  const page = await openPage(t, run, { viewport: { width: 390, height: 800 } });

  assert.deepEqual(await texts(page, ".tiles b"), ["10.0 µs", "2 clocks", "3.00 kB", "1 of 2"]);
  assert.deepEqual(await rows(page, "#overview-largest-host-self-times"), [
    "bwd|6.00 µs|60.0%|6.00 µs|measured",
    "step|1.00 µs|10.0%|10.0 µs|measured",
    "fwd|500 ns|5.0%|3.00 µs|measured",
    "matmul|2.50 µs|fwd",
  ]);
  assert.deepEqual(await rows(page, "#measurements-scalars"), ["loss|finite|-0.25|bwd"]);
  assert.match((await rows(page, "#measurements-tensor-statistics"))[0], /\|non_finite\|\[4\]\|f32\|-\|-\|2\|4\|1\|bwd$/);
  assert.equal((await rows(page, "#measurements-gradient-families"))[1], "frozen|inactive|1|0|1|0|All are missing");
  assert.deepEqual(await texts(page, "text.peak"), ["Peak 3.00 kB at 4.00 µs", "Highest sample 8.00 kB"]);
  assert.deepEqual(await rows(page, "#gpu-kernels"), ["4.00 µs|2|-|-|-|<b>gemm</b>"]);
  assert.deepEqual(await rows(page, "#gpu-label-correlation"), ["expected, but missing|bwd", "matched|fwd"]);
  assert.deepEqual(await rows(page, "#gpu-phase-attribution"), ["fwd|500 ns|900 ns|100|2|stream"]);
  assert.match(await page.textContent("#gpu-runtime-calls"), /Unavailable/);

  await page.focus("#tab-overview");
  for (const view of ["graph", "timings", "measurements", "memory", "gpu", "overview"]) {
    await page.keyboard.press("ArrowRight");
    const seen = await page.evaluate((name) => {
      const panel = document.querySelector("[role=tabpanel]:not([hidden])");
      return [panel.id, panel.textContent.includes(name), document.images.length, document.documentElement.scrollWidth];
    }, HOSTILE);
    assert.deepEqual(seen, [view, true, 0, 390]);
  }
});

test("the graph follows links, keys, the mouse and the filter, and exports", async (t) => {
  const page = await openPage(t, run);
  const transform = () => page.getAttribute(".explorer > svg > g", "transform");
  const selected = () => page.textContent("#graph .details h3");
  const hottest = () => page.getAttribute('.node:has([fill-opacity="0.600"])', "aria-label");

  await press(page, "#measurements-scalars a");
  await page.waitForSelector('.node[aria-label^="bwd"]:focus');
  assert.match(await page.textContent("#graph .details"), /Host self6\.00 µs \(6,000 ns\)/);
  assert.equal(await page.locator(".edge.data").count(), 2);
  assert.match(await hottest(), /^bwd/);
  await page.selectOption("#graph select", { index: 1 });
  assert.equal(await hottest(), "fwd, function, 2.00 kB");

  await page.focus("[role=treeitem][aria-selected=true]");
  for (const key of ["Home", "ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
  assert.equal(await selected(), "fwd");
  assert.deepEqual(await texts(page, "[role=treeitem] code"), ["step", "fwd", "bwd"]);
  for (const key of ["Enter", "ArrowDown", "+"]) await page.keyboard.press(key);
  assert.equal(await selected(), "matmul");
  assert.equal(await transform().then((text) => text.split("scale")[1]), "(1.3)");
  const before = await transform();
  await page.mouse.move(900, 600);
  await page.mouse.down();
  await page.mouse.move(950, 640);
  await page.mouse.up();
  assert.notEqual(await transform(), before);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "text=Export SVG")]);
  const saved = await page.evaluate(
    (text) => {
      const file = new DOMParser().parseFromString(text, "image/svg+xml");
      return [file.querySelectorAll("parsererror").length, file.querySelectorAll(".node .box[fill^=rgb]").length];
    },
    readFileSync(await download.path(), "utf8"),
  );
  assert.deepEqual(saved, [0, 6]);
  await page.fill("#graph input[type=search]", "bwd");
  assert.deepEqual(await texts(page, "[role=treeitem] code"), ["step", "bwd"]);
});

test("timings and measurements sort and filter, and clocks stay apart", async (t) => {
  const page = await openPage(t, run);
  const names = () => texts(page, "#timings td.n");

  await press(page, "#tab-timings");
  assert.deepEqual((await names()).slice(0, 4), ["bwd", "matmul", "step", "fwd"]);
  assert.equal(await page.locator("#timings th", { hasText: "Busy on" }).count(), 2);
  await press(page, "#timings th >> text=Host total");
  assert.deepEqual((await names()).slice(0, 4), ["step", "bwd", "fwd", "matmul"]);
  await page.selectOption("#timings select", "function");
  await page.fill("#timings input", "fw");
  assert.deepEqual(await names(), ["fwd"]);
  await press(page, "#timings td button");
  assert.match(await page.textContent("#timings .details"), /700 ns on cuda:0, clock c/);
  await press(page, "#tab-measurements");
  await page.selectOption("#measurements-gradients select", "present");
  assert.deepEqual(await rows(page, "#measurements-gradients"), ["r|w|present|0.5|live"]);
});

test("failed and empty captures say what they lack", async (t) => {
  for (const [name, reason] of Object.entries({ failed: /out of memory/, bare: /structurally invalid/ })) {
    const page = await openPage(t, makePage("view", `runs/${name}.jsonl`));

    await press(page, "#tab-graph");
    assert.match(await page.textContent("#overview-overview"), reason);
    assert.match(await page.innerText("#graph"), /Unavailable/);
    assert.match(await page.textContent("#gpu-nsight-systems"), /GPU evidence is unavailable/);
    assert.equal(await page.locator(":is(#graph, #timings, #gpu-nsight-systems) table, tbody:empty").count(), 0);
  }
});

test("a large graph keeps its longest nodes, and says what it leaves out", async (t) => {
  const page = await openPage(t, makePage("view", "runs/wide.jsonl"));

  await press(page, "#tab-graph");
  assert.match(await page.innerText("#graph .warning"), /holds 6,000 of 7,001 nodes/);
  assert.match(await page.textContent("#graph .details"), /Children left out1,001/);
  await press(page, ".tree .more");
  const drawn = await texts(page, "[role=treeitem] code");
  assert.deepEqual([drawn.length, drawn[1], drawn[60]], [61, "child6941", "child7000"]);
});

test("a run's page reads without JavaScript", async (t) => {
  const page = await openPage(t, run, { javaScriptEnabled: false });
  const text = await page.innerText("main");

  for (const part of [/· · matmul 2\.50 µs, self 2\.50 µs/, /bwd\s+function\s+6\.00 µs/, /Peak 3\.00 kB/, /gemm/]) {
    assert.match(text, part);
  }
});
