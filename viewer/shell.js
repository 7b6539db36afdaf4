// What every page has: the theme, copy buttons, the table of contents, tabs and tables.
import { makeButton } from "./dom.js";
import { enhanceTable } from "./tables.js";
import { startTabs } from "./tabs.js";

const COPIED_MS = 1500;
const READING_LINE = 90; // pixels from the top of the window

/** @returns {Record<string, any>} the data that the page carries */
export function readPayload() {
  return JSON.parse(document.getElementById("cg-payload")?.textContent ?? "{}");
}

/** The system's theme holds until the reader picks one. */
function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const announce = () => {
    button.textContent = isDark() ? "Light theme" : "Dark theme";
    window.dispatchEvent(new Event("themechange"));
  };
  const button = makeButton("", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    announce();
  });
  document.querySelector("header")?.append(button);
  system.addEventListener("change", announce);
  matchMedia("print").addEventListener("change", announce);
  announce();
}

/** @param {Element} command */
function addCopyButton(command) {
  const button = makeButton("Copy", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      getSelection()?.selectAllChildren(command);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
  });
  button.setAttribute("aria-live", "polite");
  command.after(button);
}

/**
 * Marks the section that is being read.
 * @param {Element} contents
 */
function followScrolling(contents) {
  const links = [...contents.querySelectorAll("a")];
  const sections = links.map((link) => document.getElementById(link.hash.slice(1)));
  const mark = () => {
    const passed = sections.filter((one) => one && one.getBoundingClientRect().top < READING_LINE);
    const current = links[Math.max(passed.length - 1, 0)];
    if (current.hasAttribute("aria-current")) return;
    for (const link of links) link.removeAttribute("aria-current");
    current.setAttribute("aria-current", "true");
    contents.scrollTo(
      current.offsetLeft - contents.clientWidth / 3,
      current.offsetTop - contents.clientHeight / 2,
    );
  };
  addEventListener("scroll", mark, { passive: true });
  mark();
}

export function startShell() {
  startTheme();
  startTabs();
  document.querySelectorAll(".command pre").forEach(addCopyButton);
  document.querySelectorAll("main nav").forEach(followScrolling);
  for (const table of document.querySelectorAll("table")) {
    if (table.parentElement?.className === "table") enhanceTable(table);
  }
}
