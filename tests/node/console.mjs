// An operator at the console of the six-item site: node console.mjs STORY ADMIN_URL TOKEN [PUBLIC_URL]
import assert from "node:assert/strict";
import { launch } from "./browser.mjs";

const [story, adminUrl, token, publicUrl] = process.argv.slice(2);
const browser = await launch();
const faults = [];

async function signIn({ javaScriptEnabled, path = "/admin/" }) {
  const page = await browser.newPage({ javaScriptEnabled });
  page.setDefaultTimeout(60_000);
  page.on("request", (request) => request.url().startsWith(adminUrl) || faults.push(`asked for ${request.url()}`));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  await page.goto(adminUrl + path);
  await page.getByLabel("Admin token").fill(token);
  await press(page, "Sign in");
  return page;
}

async function leaveBy(page, control) {
  await Promise.all([page.waitForEvent("load"), control.first().click()]);
}

const press = (page, name) => leaveBy(page, page.getByRole("button", { name, exact: true }));
const follow = (page, name) => leaveBy(page, page.getByRole("link", { name, exact: true }));
const see = (page, text) => page.getByText(text).first().waitFor();
const field = (page, name) => page.locator(`[name="${name}"]`);

async function open(page, words, title) {
  await follow(page, "Items");
  await page.getByLabel("Find an item").fill(words);
  await press(page, "Find");
  await follow(page, title);
}

async function upload(page, name, text) {
  await page.getByLabel("Files", { exact: false }).first().setInputFiles({ name, mimeType: "text/csv", buffer: Buffer.from(text) });
  await press(page, "Preview");
}

const stories = {
  async aDaysWork() {
    const page = await signIn({ javaScriptEnabled: false });
    await see(page, "this instance’s only");

    await open(page, "blue", "Item a4");
    await follow(page, "Boost and pins");
    await see(page, "It is number 4 of 6 items");
    await page.getByLabel("Points").fill("20");
    await press(page, "Preview");
    await see(page, "it would be number 1 of 6. It is number 4 now");
    await press(page, "Save boost");
    await see(page, "It is number 1 of 6 items");

    await open(page, "a3", "Item a3");
    await follow(page, "Boost and pins");
    await press(page, "Pin");
    await press(page, "Unpin");
    await follow(page, "Red");
    await field(page, "pin_from").fill("2200-01-01T09:30");
    await press(page, "Pin");
    await see(page, "scheduled");
    await see(page, "It is number 3 of 3 items");
    await field(page, "pin_from").fill("2020-01-01T09:30");
    await press(page, "Change pin");
    await see(page, "It is number 1 of 3 items");

    for (const id of ["a1", "a2"]) {
      await open(page, id, `Item ${id}`);
      await press(page, "Withdraw");
    }
    await follow(page, "Items");
    await follow(page, "Boosted or pinned");
    await see(page, "2 items");
    await follow(page, "Withdrawn");
    await follow(page, "Item a1");
    await press(page, "Publish");

    await follow(page, "Labels");
    await follow(page, "3 missing");
    await page.getByLabel("blue").fill("Blau");
    await press(page, "Save");
    await see(page, "2 values without a translation");
    await follow(page, "green");
    await field(page, "slug").fill("lime");
    await press(page, "Save");

    await follow(page, "Explain a URL");
    await page.getByLabel("URL").fill("https://example.com/en/catalog/category/travel/color/red");
    await press(page, "Explain");
    assert.equal(await page.getByRole("status").getByRole("heading").textContent(), "empty");

    const table = "id;title;title.de;color\nn1;Newcomer;Neuling;blue\n";
    await follow(page, "Import");
    await page.getByLabel("Also remove").check();
    await upload(page, "new.csv", table);
    await see(page, "remove over half of the catalog");
    await press(page, "Discard");
    await upload(page, "new.csv", table);
    await see(page, "Newcomer");
    await see(page, "No new item has a value for category");
    await press(page, "Import");
    await see(page, "Imported new.csv");

    await press(page, "Sign out");
    await page.getByLabel("Admin token").waitFor();
  },

  async twoEditors() {
    const seat = { javaScriptEnabled: true, path: `/admin/console/item?id=${encodeURIComponent("<i>/1")}` };
    const [mine, theirs] = [await signIn(seat), await signIn(seat)];
    assert.match(await mine.locator("h1").textContent(), /^<img src=x/);
    for (const [page, title] of [[theirs, "Ihres"], [mine, "Meins"]]) {
      await page.locator("summary").click();
      await field(page, "title.de").fill(title);
    }
    await field(theirs, "link").fill("/theirs");
    await press(theirs, "Save");
    await field(mine, "fields.price").fill("14");
    await field(mine, "image").fill("ftp://example.com/a.png");
    await press(mine, "Save");

    await see(mine, "Someone else changed this from Alt to Ihres");
    assert.equal(await field(mine, "title.de").inputValue(), "Meins");
    await press(mine, "Save");
    await see(mine, "use a path, or a URL");
    await field(mine, "image").fill("");
    await press(mine, "Save");
    await see(mine, "Saved.");
  },

  async livePages() {
    const page = await signIn({ javaScriptEnabled: true });
    await see(page, "No requests yet");
    for (let visit = 0; visit < 100; visit++) {
      await (await fetch(`${publicUrl}/en/catalog/color/${visit % 4 ? "red" : "none"}`)).arrayBuffer();
    }
    await page.locator(".legend div").filter({ hasText: /^unknown25$/ }).waitFor();
    await page.locator(".legend div").filter({ hasText: /^Turned away by the dictionary25%$/ }).waitFor();
    for (const name of ["Verdicts", "Hit rates", "Latency", "Sync lag"]) {
      assert.match(await page.getByRole("img", { name }).locator(".ink1").getAttribute("d"), /^M\d/);
    }
    await see(page, "/en/catalog/color/red");

    await open(page, "a6", "Item a6");
    await follow(page, "Boost and pins");
    await page.getByLabel("Points").fill("1");
    await see(page, "it would be number 1 of 6");
  },
};

try {
  await stories[story]();
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
