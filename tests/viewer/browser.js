// Starts the Chromium that is on PATH, or the one that CHROMIUM names.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

function findChromium() {
  const found = process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("chromium is not on PATH; set CHROMIUM to the browser's path");
  return found;
}

export function launchBrowser() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}
