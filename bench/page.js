// Times a page's timeline in Chromium: until it is first drawn, and each frame of a drag.
import { statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../tests/viewer/browser.js";

const RUNS = 3;
const FRAMES = 80;
const path = process.argv[2];
const browser = await launchBrowser();
const quantile = (values, share) => [...values].sort((a, b) => a - b)[Math.floor(share * values.length)];

/** Milliseconds from the start of navigation until a frame with the timeline has been painted. */
async function open(page) {
  await page.goto(pathToFileURL(path).href);
  return page.evaluate(async () => {
    document.querySelector(".tl-canvas").scrollIntoView();
    for (let i = 0; i < 2; i++) await new Promise(requestAnimationFrame);
    return performance.now();
  });
}

/** The time between frames, while each pans by a few pixels. */
function pan(page) {
  return page.evaluate(async (frames) => {
    const canvas = document.querySelector(".tl-canvas");
    const times = [];
    let before = await new Promise(requestAnimationFrame);
    for (let i = 0; i < frames; i++) {
      canvas.dispatchEvent(new WheelEvent("wheel", { deltaX: i % 40 < 20 ? 4 : -4 }));
      const now = await new Promise(requestAnimationFrame);
      times.push(now - before);
      before = now;
    }
    return times;
  }, FRAMES);
}

/** The page's own processor time so far, in milliseconds. Other programs disturb it less. */
async function processorTime(session) {
  const { metrics } = await session.send("Performance.getMetrics");
  return 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
}

const loads = [];
let page, session;
for (let run = 0; run < RUNS; run++) {
  await page?.close();
  page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  loads.push(await open(page));
}
const megabytes = statSync(path).size / 1e6;
const seconds = quantile(loads, 0.5) / 1000;
let met = megabytes < 10 && seconds < 2;
console.log(`  ${megabytes.toFixed(1)} MB, usable after ${seconds.toFixed(2)} s (main thread: ${(await processorTime(session)).toFixed(0)} ms)`);
const views = {
  "the opening view": async () => {},
  "16 times as wide": async () => {
    for (let i = 0; i < 4; i++) await page.getByRole("button", { name: "Zoom out" }).click();
  },
  "the whole run": () => page.getByRole("button", { name: "Whole run" }).click(),
};
for (const [name, show] of Object.entries(views)) {
  await show();
  const before = await processorTime(session);
  const times = await pan(page);
  const own = ((await processorTime(session)) - before) / FRAMES;
  const [median, slow] = [quantile(times, 0.5), quantile(times, 0.95)];
  met &&= median < 34;
  console.log(`  panning ${name}: ${median.toFixed(1)} ms a frame, ${slow.toFixed(1)} ms at the 95th percentile (main thread: ${own.toFixed(1)} ms)`);
}
console.log(`  target: under 10 MB, 2 s and 34 ms a frame: ${met ? "met" : "MISSED"}`);
await browser.close();
process.exitCode = met ? 0 : 1;
