// Shops at the five-item shop at the given address: with and without JavaScript, and on a phone.
import assert from "node:assert/strict";
import { launch, visit } from "./browser.mjs";

const site = process.argv[2];
const browser = await launch();

async function askForPrices(page, low, high) {
  await page.getByRole("spinbutton", { name: "From (€)" }).fill(low);
  await page.getByRole("spinbutton", { name: "To (€)" }).fill(high);
  await page.getByRole("button", { name: "Apply" }).click();
}

async function atADesk({ page, arrives, control }) {
  await control(".tree", /^Men/).click();
  await arrives("/en/catalog/category/men", ["boot", "oxford", "polo"]);
  await askForPrices(page, "20", "49.50");
  await arrives("/en/catalog/category/men/price/20..49.5", ["oxford", "polo"]);
  await page.locator(".sort-menu summary").click();
  await control(".sort", "Price: low to high").click();
  await arrives("/en/catalog/category/men/price/20..49.5?sort=cheapest", ["oxford", "polo"]);
  await page.locator(".facet summary", { hasText: "Size" }).click();
  await control(".options", "XL").click();
  await arrives("/en/catalog/category/men/size/xl/price/20..49.5?sort=cheapest", ["oxford"]);

  await control(".cards", "Oxford").click();
  await arrives("/en/catalog/item/oxford", []);
  const large = page.locator(".gallery > img:visible");
  assert.match(await large.getAttribute("src"), /cc0000/);
  await page.getByRole("radio", { name: "Image 1" }).press("ArrowRight");
  assert.match(await large.getAttribute("src"), /0000cc/);
}

async function onAPhone({ page, arrives }) {
  await page.getByRole("button", { name: "Filters" }).click();
  await askForPrices(page, "50", "40");
  await arrives("/en/catalog/price/40..50", ["blouse"]);
  for (const path of ["", "/category/men/shirts", "/item/oxford"]) {
    await page.goto(`${site}/de/catalog${path}`);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is too wide`);
  }
}

try {
  await visit(browser, site, { javaScriptEnabled: false }, atADesk);
  await visit(browser, site, { viewport: { width: 360, height: 740 } }, onAPhone);
} finally {
  await browser.close();
}
