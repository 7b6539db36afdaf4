// The report's page, apart from the timeline's canvas.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { EXAMPLE, FOLDER, gpuscope, makePage, openPage } from "./harness.js";

const example = makePage("view", EXAMPLE);

/** Links that lead nowhere, ids that repeat, and whether the page is wider than the window. */
function flaws(page) {
  return page.evaluate(() => {
    const ids = [...document.querySelectorAll("[id]")].map((element) => element.id);
    const links = [...document.querySelectorAll("a[href]")].map((a) => a.getAttribute("href"));
    return [
      ...links.filter((link) => !ids.includes(link.slice(1))),
      ...ids.filter((id, i) => ids.indexOf(id) !== i),
      ...(document.documentElement.scrollWidth > innerWidth ? ["too wide"] : []),
    ];
  });
}

test("the first screen has the verdict and the changes, which lead to their evidence", async (t) => {
  const page = await openPage(t, example);
  const gain = JSON.parse(gpuscope(EXAMPLE, "--format", "json")).recommendations[0].max_speedup;
  const first = page.locator("#overview .item").first();

  assert.match(await page.innerText("#overview .lead"), /Starved by the data loader/);
  assert.equal(await first.locator(".figure b").innerText(), `up to ${gain.toFixed(2)}x`);
  assert.equal(await first.getByText("On the timeline").getAttribute("data-find"), "data_loading");
  assert.equal(await first.getByText("Idle time").getAttribute("href"), "#idle-time-by-cause");
  assert.deepEqual(await flaws(page), []);
  await first.getByText("Evidence").click();
  assert.match(await page.innerText(".item:has(:target)"), /num_workers/);

  const command = page.locator(".command").first();
  await command.getByRole("button").click();
  await command.getByText("Copied").waitFor();
  assert.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    await command.locator("pre").textContent(),
  );
});

test("the theme follows the system until the reader picks one", async (t) => {
  const page = await openPage(t, example, { colorScheme: "dark" });
  const scheme = () => page.evaluate(() => getComputedStyle(document.body).colorScheme);

  assert.equal(await scheme(), "dark");
  await page.keyboard.press("Tab");
  assert.equal(await page.innerText(":focus"), "Skip to the report");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.equal(await scheme(), "light");
});

test("without JavaScript the report reads and prints", async (t) => {
  const page = await openPage(t, example, { javaScriptEnabled: false });

  assert.match(await page.innerText("#timeline"), /needs JavaScript/);
  await page.emulateMedia({ media: "print" });
  assert.match(await page.innerText("#hotspots"), /synthetic_conv_wgrad/);
  assert.ok(await page.isVisible(".chart.steps rect"));
  assert.ok(await page.isHidden("nav"));
});

test("tables sort by value, filter, unfold, and expand names", async (t) => {
  const page = await openPage(t, makePage("view", "many"));
  const section = page.locator("#hotspots");
  const totals = () => section.locator("tbody tr:not([hidden]) td:nth-child(2)").allTextContents();
  const total = section.locator("th", { hasText: "Total" }).locator("button");

  assert.equal((await totals()).length, 10);
  await total.click();
  assert.deepEqual((await totals()).slice(0, 3), ["1.20 s", "3.00 ms", "900 µs"]);
  await total.click();
  assert.deepEqual((await totals()).slice(0, 2), ["950 ns", "20.0 µs"]);
  await section.getByText("Show 30").click();
  assert.equal((await totals()).length, 30);

  await section.locator("input").fill("argument39");
  assert.deepEqual(await totals(), ["3.00 ms"]);
  await section.locator("tr:not([hidden]) summary").click();
  const whole = await section.locator("details[open] > code").innerText();
  assert.match(whole, /^void ns::wide<Argument0, .*Argument39>\(float\*\)$/);
  assert.equal(await section.locator("tr:not([hidden]) .locate").getAttribute("data-find"), whole);
  await section.locator("input").fill("absent");
  assert.match(await section.innerText(), /No row matches/);
});

test("the roofline and the flame graph lead to their recommendations", async (t) => {
  const page = await openPage(t, makePage("view", "counters", "--att-dir", "att"));

  await page.click(".roofline circle");
  assert.match(page.url(), /#rec-work$/);
  await page.click(".flame rect");
  assert.match(await page.innerText(".item:has(:target) h3"), /Shorten the waits.*scale/);
  // 7,000 of its 8,000 stalled cycles wait for memory.
  assert.equal(await page.getAttribute(".flame rect", "width"), "87.50%");
  assert.deepEqual(await flaws(page), []);
});

test("a job's wait map marks the late rank, on a narrow screen too", async (t) => {
  const page = await openPage(t, makePage("view", "job"), { viewport: { width: 380, height: 800 } });
  const row = await page.locator(".waits text", { hasText: "rank 2" }).getAttribute("y");
  const dots = await page.$$eval(".waits circle", (all) => all.map((dot) => dot.getAttribute("cy")));

  assert.equal(await page.locator(".waits rect").count(), 4 * 8);
  assert.deepEqual(dots, Array(8).fill(row));
  assert.deepEqual(await flaws(page), []);
});

test("a diff draws before against after on one scale", async (t) => {
  const page = await openPage(t, makePage("diff", "before", "after"));
  const widths = await page.$$eval(".pairs rect", (all) => all.map((bar) => bar.getBBox().width));

  assert.match(await page.innerText("#overview .lead"), /^Regressed/);
  assert.ok(await page.isVisible("#overview .causes"));
  assert.ok(Math.abs(widths[1] / widths[0] - 2) < 0.01);
  assert.deepEqual(await flaws(page), []);
});

test("hostile names stay text", async (t) => {
  const names = JSON.parse(readFileSync(join(FOLDER, "names/hostile.json"), "utf8"));
  const page = await openPage(t, makePage("view", "hostile-after", "--baseline", "hostile"));
  const found = await page.$$eval("#hotspots .locate", (all) => all.map((a) => a.dataset.find));

  assert.deepEqual(found.sort(), [...names].sort());
  assert.ok((await page.textContent("#hotspots")).includes(names[0]));
  assert.deepEqual([await page.locator("script").count(), await page.locator("img").count()], [2, 0]);
  assert.deepEqual(await flaws(page), []);
});

for (const [words, section, says] of [
  [["empty"], "#timeline", /no timed GPU work/],
  [["no-gpu"], "#hotspots", /No kernels/],
  [["summary"], "#timeline", /has no timeline/],
  [["broken-job"], "#ranks", /Left out|Missing ranks/],
  [["--source-dir", "source"], "#source-scan", /work/],
]) {
  test(`${words.join(" ")} opens and says what it lacks`, async (t) => {
    const page = await openPage(t, makePage("view", ...words));

    assert.match(await page.innerText(section), says);
    assert.deepEqual(await flaws(page), []);
  });
}
