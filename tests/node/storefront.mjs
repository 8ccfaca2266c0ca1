// Browses the six-item site at the given address: with and without JavaScript, and on a phone.
import assert from "node:assert/strict";
import { launch } from "./browser.mjs";

const site = process.argv[2];
const browser = await launch();

async function visit(options, story) {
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
  await arrives("/en/catalog", ["a1", "a2"]);
  await story({ page, arrives, control });
  assert.deepEqual(faults, []);
  await context.close();
}

async function atADesk({ page, arrives, control }) {
  await control(".options", "Red").click();
  await arrives("/en/catalog/color/red", ["a1", "a2"]);
  await control(".options", "blue").click();
  await arrives("/en/catalog/color/blue,red", ["a1", "a2"]);
  assert.ok(await control(".options", "green").isDisabled());
  await control(".sort", "Newest").click();
  await arrives("/en/catalog/color/blue,red?sort=newest", ["a1", "a2"]);
  await control(".pager", "Next").click();
  await arrives("/en/catalog/color/blue,red?sort=newest&page=2", ["a3", "a4"]);

  await page.getByRole("searchbox", { name: "Search" }).fill("a4");
  await page.keyboard.press("Enter");
  await arrives("/en/catalog/color/blue,red?q=a4&sort=newest", ["a4"]);
  await page.locator(".languages summary").click();
  await control(".languages", "Deutsch").click();
  await arrives("/de/catalog/color/blue,red?q=a4&sort=newest", ["a4"]);
  await control(".chips", "blue").click();
  await arrives("/de/catalog/color/red?q=a4&sort=newest", []);
  await page.locator(".clear").click();
  await arrives("/de/catalog", ["a1", "a2"]);

  await control(".cards", "Ding a1").click();
  await arrives("/de/catalog/item/a1", []);
  await page.locator("[data-use]").click();
  await arrives("/de/catalog", ["a1", "a2"]);
}

async function onAPhone({ page, arrives, control }) {
  const filters = page.locator("#filters");
  assert.ok(await filters.isHidden());
  await page.getByRole("button", { name: "Filters" }).press("Enter");
  await filters.waitFor();
  await page.keyboard.press("Tab");
  assert.equal(await filters.locator(":focus").count(), 1);
  await page.keyboard.press("Escape");
  await filters.waitFor({ state: "hidden" });

  await page.getByRole("button", { name: "Filters" }).click();
  await page.locator(".finder input").fill("крас");
  await page.keyboard.press("Enter");
  await control(".options", "красный").click();
  await arrives("/en/catalog/color/красный", ["a6"]);
}

try {
  // In this order, a view is counted only after every page that the counts would reorder.
  await visit({ javaScriptEnabled: false, viewport: { width: 360, height: 740 } }, onAPhone);
  await visit({ javaScriptEnabled: false }, atADesk);
  await visit({ javaScriptEnabled: true }, atADesk);
} finally {
  await browser.close();
}
