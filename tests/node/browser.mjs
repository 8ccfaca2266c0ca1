// The system's Chromium, headless and with its own background traffic switched off.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export function launch(flags = []) {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is not on PATH; ./dev test installs it");
  return chromium.launch({ executablePath, args: [...FLAGS, ...flags] });
}

// Runs `story` from the home page of `site`, and fails on any error in a page or request to another site.
export async function visit(browser, site, options, story) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  // Chromium reports both a broken policy and a failed request here.
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(site) || faults.push(request.url()));

  const arrives = async (target, ids) => {
    await page.waitForURL((url) => decodeURI(url.pathname + url.search) === target);
    const cards = await page.locator(".cards a").all();
    const links = await Promise.all(cards.map((card) => card.getAttribute("href")));
    assert.deepEqual(links.map((link) => link.split("/").pop()), ids, target);
  };
  const control = (within, text) => page.locator(`${within} :is(a, button)`).filter({ hasText: text });
  await page.goto(site);
  await story({ page, arrives, control });
  assert.deepEqual(faults, []);
  await context.close();
}
