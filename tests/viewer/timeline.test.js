// The timeline, driven as a reader would. tests/timelines.py describes the programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { FOLDER, ROOT, makePage, openPage } from "./harness.js";

execFileSync(process.env.PYTHON ?? "/usr/bin/python3", [join(ROOT, "tests/timelines.py"), FOLDER]);
const TRAINING = makePage("view", "timeline-training/trace.json");

async function openTimeline(t, path, options) {
  const page = await openPage(t, path, options);
  const root = page.locator("#timeline-root");
  const canvas = root.locator(".tl-canvas");
  await canvas.scrollIntoViewIfNeeded();
  return {
    page,
    root,
    canvas,
    details: root.getByRole("region", { name: "Selected event" }),
    fact: (name) => root.locator(`dt:text-is("${name}") + dd`).textContent(),
    title: () => root.locator(".tl-title strong").textContent(),
    view: () => root.evaluate(({ dataset }) => ({ from: +dataset.viewFrom, length: dataset.viewTo - dataset.viewFrom })),
    picture: () => canvas.evaluate((element) => new Promise(requestAnimationFrame).then(() => element.toDataURL())),
    find: async (text) => {
      await root.getByRole("searchbox").fill(text);
      await page.keyboard.press("Enter");
    },
  };
}

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual - expected) <= Math.abs(expected) / 50, `${actual} is not about ${expected}`);
}

test("the timeline opens on a step, and zooms and pans by keys and mouse", async (t) => {
  const { page, canvas, view, picture } = await openTimeline(t, TRAINING);
  const [opening, before] = [await view(), await picture()];
  assertNear(opening.length, 8.005e6 * 1.06);
  await canvas.press("w");
  assertNear((await view()).length, opening.length * 0.8);
  assert.notEqual(await picture(), before);
  await canvas.press("s");
  await canvas.press("d");
  assertNear((await view()).from - opening.from, opening.length / 10);
  await canvas.press("a");
  assertNear((await view()).from, opening.from);

  const box = await canvas.boundingBox();
  await page.mouse.move(box.x + 500, box.y + 60);
  await page.mouse.down();
  await page.mouse.move(box.x + 400, box.y + 60);
  await page.mouse.up();
  assertNear((await view()).from - opening.from, (opening.length * 100) / (box.width - 136));
  await page.mouse.wheel(0, -100);
  await page.locator("#timeline-root", { hasText: "6.29 ms in view" }).waitFor();
});

test("two fingers zoom the timeline", async (t) => {
  const { page, canvas, view } = await openTimeline(t, TRAINING, { hasTouch: true, viewport: { width: 400, height: 800 } });
  const [opening, box] = [await view(), await canvas.boundingBox()];
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...xs) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: xs.map((x, id) => ({ x: box.x + x, y: box.y + 60, id })) });
  await touch("touchStart", 120, 200);
  await touch("touchMove", 120, 280);
  await touch("touchEnd");
  assertNear((await view()).length, opening.length / 2);
});

test("search goes through its matches, and links a kernel and its call", async (t) => {
  const { root, canvas, details, fact, title, find } = await openTimeline(t, TRAINING);
  await root.getByRole("button", { name: "Whole run" }).click();
  await find("GEMM");
  await root.getByRole("button", { name: "Previous match" }).click();
  assert.equal(await root.getByRole("status").textContent(), "8 of 8");
  for (let i = 0; i < 2; i++) await root.getByRole("button", { name: "Next match" }).click();
  assert.deepEqual(
    [await fact("Start"), await fact("Duration"), await fact("Grid"), await fact("Called inside")],
    ["8.005 ms", "4.000001 ms", "96 × 1 × 1 blocks", "aten::mm"],
  );
  assert.equal(await details.locator("code").textContent(), "void blas::gemm<float>(float*, int)");
  await details.getByRole("button", { name: "cudaLaunchKernel" }).click();
  assert.deepEqual([await title(), await fact("Start")], ["cudaLaunchKernel", "8 ms"]);
  await canvas.press("Enter");
  await canvas.press("ArrowRight");
  assert.deepEqual([await title(), await fact("Start")], ["relu", "12.005001 ms"]);
  await find("no such name");
  assert.equal(await root.getByRole("status").textContent(), "0 found");
});

test("a click or the arrow keys select, and the critical path and the theme redraw", async (t) => {
  const { page, root, canvas, title, fact, picture } = await openTimeline(t, TRAINING);
  const { width } = await canvas.boundingBox();
  // Under the ruler, the steps, a heading and the idle track; the middle of a step is its gemm.
  await canvas.click({ position: { x: (136 + width) / 2, y: 107 } });
  assert.deepEqual([await title(), await fact("On the critical path")], ["gemm", "4.00 ms"]);
  await canvas.press("Escape");
  await canvas.press("ArrowDown");
  assert.match(await title(), /^ProfilerStep#/);
  await canvas.press("ArrowDown");
  assert.equal(await title(), "data loading");
  const plain = await picture();
  await root.getByRole("button", { name: "Critical path" }).click();
  const marked = await picture();
  assert.notEqual(marked, plain);
  await page.evaluate(() => {
    document.documentElement.dataset.theme = "dark";
    dispatchEvent(new Event("themechange"));
  });
  assert.notEqual(await picture(), marked);
});

test("links from the report go to a kernel, a cause or a stretch", async (t) => {
  const { page, fact, title, view } = await openTimeline(t, TRAINING);
  const follow = (dataset) =>
    page.evaluate((values) => {
      const link = document.body.appendChild(document.createElement("a"));
      Object.assign(link.dataset, values);
      link.click();
    }, dataset);
  await page.locator('a[data-find^="void blas::gemm"]').last().click();
  assert.equal(await fact("Duration"), "4.000007 ms");
  assert.ok(await page.evaluate(() => document.activeElement.matches(".tl-canvas")));
  await follow({ find: "data_loading" });
  assert.deepEqual([await title(), await fact("Duration")], ["data loading", "9.005 ms"]);
  await follow({ from: 20e6, to: 24e6 });
  assert.deepEqual(await view(), { from: 19e6, length: 6e6 });
});

test("a hostile name stays text on the timeline", async (t) => {
  const { root, details, find } = await openTimeline(t, makePage("view", "timeline-hostile/trace.json"));
  await find("onerror");
  assert.ok((await details.textContent()).includes("</script><img src=x onerror=alert(1)>\"'\u2028&amp;<!--"));
  assert.equal(await root.locator("img, script").count(), 0);
});

test("a summarised timeline gives a command that shows the stretch whole", async (t) => {
  const { root, find } = await openTimeline(t, makePage("view", "timeline-long/trace.sqlite"));
  assert.match(await root.textContent(), /of 317,099 events.*Every event of this stretch is shown/s);
  await find("rare");
  assert.match(await root.locator(".tl-window").textContent(), /To see this stretch whole/);
  await root.getByRole("button", { name: "Whole run" }).click();
  assert.match(await root.locator(".tl-window").textContent(), /To see the first \d+ ms whole/);
  const words = (await root.locator(".tl-window code").textContent()).split(" ").slice(1, -2);
  const part = await openTimeline(t, makePage(...words));
  assert.doesNotMatch(await part.root.textContent(), /summarised/i);
});
