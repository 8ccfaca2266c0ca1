// A person at the stand-in shop, through the guard at the given address. The further arguments name the stories.
import assert from "node:assert/strict";
import { launch } from "./browser.mjs";

const [address, ...names] = process.argv.slice(2);
const FACETS = ["color", "size", "brand", "fit", "fabric", "season"];
const DEEP = "/shop/?filter_color=a&filter_size=b&filter_brand=c";
// A name that is not loopback's, so that the browser treats the site as plain HTTP and sends no Sec-Fetch-*.
const browser = await launch(["--host-resolver-rules=MAP shop.test 127.0.0.1", "--no-proxy-server"]);

async function visit(options, story) {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const seen = { challenges: 0, posts: [], faults: [] };
  page.on("response", (response) => (seen.challenges += response.status() === 403));
  page.on("request", (request) => request.method() === "POST" && seen.posts.push(request.url()));
  page.on("request", (request) => request.url().startsWith(address) || seen.faults.push(request.url()));
  page.on("pageerror", (error) => seen.faults.push(error.message));
  const shows = (count) => page.getByRole("heading", { name: `Filters: ${count}` }).waitFor();
  const open = (target) => page.goto(address + target, { waitUntil: "commit" });
  await story({ page, context, seen, shows, open });
  assert.deepEqual(seen.faults, []);
  await context.close();
}

function tick(options, ajax = false) {
  return visit(options, async ({ page, seen, shows, open }) => {
    await open("/shop/");
    await shows(0);
    if (ajax) await page.evaluate(() => (window.name = "ajax"));
    for (const [index, facet] of FACETS.entries()) {
      // A quick person's pace. The budget is for people, and a script can click faster than it.
      await page.getByRole("link", { name: `${facet} b` }).click({ delay: 250 });
      await shows(index + 1);
    }
    assert.equal(seen.challenges, 0);
  });
}

const stories = {
  async ticks() {
    await tick({});
    await tick({ javaScriptEnabled: false });
    await tick({}, true);
  },

  async pastes() {
    await visit({}, async ({ page, context, seen, shows, open }) => {
      await open("/about");
      await shows(0);
      await open(`${DEEP}#top`);
      await shows(3);
      assert.equal(page.url(), `${address}${DEEP}#top`);
      assert.deepEqual([seen.challenges, seen.posts.length], [1, 1]);
      assert.deepEqual((await context.cookies()).map(({ name, httpOnly }) => [name, httpOnly]), [["facetgate-pass", true]]);
      await page.goBack();
      await shows(0);
      await open(`${DEEP}&filter_fit=a`);
      await shows(4);
      assert.equal(seen.challenges, 1);
    });
  },

  async presses() {
    await visit({ javaScriptEnabled: false, locale: "de-AT" }, async ({ page, shows, open }) => {
      await open(DEEP);
      await page.getByRole("main").getByRole("button", { name: "Weiter" }).waitFor();
      assert.equal(await page.locator("html").getAttribute("lang"), "de");
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await shows(3);
    });
  },

  // As a browser that refuses cookies does, or a cache in between that drops them.
  async "loses-cookies"() {
    await visit({}, async ({ page, seen, shows, open }) => {
      await page.addInitScript(() => Object.defineProperty(window, "sessionStorage", { get: () => JSON.parse("") }));
      await answerForms(page, (location) => location);
      await open(DEEP);
      await shows(3);
      assert.equal(seen.posts.length, 2);
    });
  },

  async "gets-no-pass"() {
    await visit({}, async ({ page, seen, open }) => {
      await answerForms(page, () => DEEP);
      await open(DEEP);
      while (seen.challenges < 4) await page.waitForEvent("response");
      await page.getByRole("button", { name: "Continue" }).waitFor();
      await page.waitForLoadState("networkidle");
      assert.equal(seen.posts.length, 3);
    });
  },
};

// Posts each form from outside the browser, and hands it only the redirect.
function answerForms(page, locate) {
  return page.route(/facetgate-pass=/, async (route) => {
    if (route.request().method() !== "POST") return route.continue();
    const answer = await fetch(route.request().url(), { method: "POST", redirect: "manual" });
    await route.fulfill({ status: 303, headers: { location: locate(answer.headers.get("location")) } });
  });
}

try {
  for (const name of names) await stories[name]();
} finally {
  await browser.close();
}
