// Makes the README's picture, from the synthetic example. Run it as `make screenshot`.
import { execFileSync } from "node:child_process";
import { launchBrowser } from "../tests/viewer/browser.js";

const html = execFileSync("build/gpuscope", ["view", "examples/synthetic-training.json", "-o", "-"]);
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1200, height: 1400 }, colorScheme: "light" });

await page.setContent(html.toString());
await page.locator("#timeline canvas").first().waitFor();
const timeline = await page.locator("#timeline").boundingBox();
await page.screenshot({
  path: "docs/viewer.png",
  clip: { x: 0, y: 0, width: 1200, height: Math.ceil(timeline.y + timeline.height) + 8 },
});
await browser.close();
