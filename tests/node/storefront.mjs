// Browses the six-item site at the given address: with and without JavaScript, and on a phone.
import assert from "node:assert/strict";
import { launch, visit } from "./browser.mjs";

const site = process.argv[2];
const browser = await launch();

async function atADesk({ page, arrives, control }) {
  await arrives("/en/catalog", ["a1", "a2"]);
  await control(".options", "Red").click();
  await arrives("/en/catalog/color/red", ["a1", "a2"]);
  await control(".options", "blue").click();
  await arrives("/en/catalog/color/blue,red", ["a1", "a2"]);
  assert.ok(await control(".options", "green").isDisabled());
  await control(".sort", "Most viewed").click();
  await arrives("/en/catalog/color/blue,red?sort=popular", ["a1", "a2"]);
  await control(".pager", "Next").click();
  await arrives("/en/catalog/color/blue,red?sort=popular&page=2", ["a3", "a4"]);

  await page.getByRole("searchbox", { name: "Search" }).fill("a4");
  await page.keyboard.press("Enter");
  await arrives("/en/catalog/color/blue,red?q=a4&sort=popular", ["a4"]);
  await page.locator(".languages summary").click();
  await control(".languages", "Deutsch").click();
  await arrives("/de/catalog/color/blue,red?q=a4&sort=popular", ["a4"]);
  await control(".chips", "blue").click();
  await arrives("/de/catalog/color/red?q=a4&sort=popular", []);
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
  await visit(browser, site, { javaScriptEnabled: false, viewport: { width: 360, height: 740 } }, onAPhone);
  await visit(browser, site, { javaScriptEnabled: false }, atADesk);
  await visit(browser, site, { javaScriptEnabled: true }, atADesk);
} finally {
  await browser.close();
}
