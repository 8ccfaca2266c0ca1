// Keeps a page's `#live` part current. Every page works without this.

const REFRESH_MS = 5000;
const TYPING_MS = 150;
let latest = 0;

/**
 * Replaces the live part with that of the page at `url`, unless a later call has overtaken this one.
 * @param {string} url
 * @returns {Promise<boolean>} whether the server sent such a part
 */
async function show(url) {
  const call = ++latest;
  try {
    const response = await fetch(url, { headers: { accept: "text/html" }, signal: AbortSignal.timeout(2 * REFRESH_MS) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    if (fresh && call === latest) document.getElementById("live")?.replaceChildren(...fresh.childNodes);
    return fresh !== null;
  } catch {
    return false;
  }
}

/** @returns {Promise<void>} */
async function keepRefreshing() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    // Replacing a link would take the keyboard's focus from it.
    if (document.hidden || document.querySelector("#live :focus-visible")) continue;
    document.getElementById("stalled")?.toggleAttribute("hidden", await show(location.href));
  }
}

if (document.querySelector("[data-refresh]")) keepRefreshing();

const form = document.querySelector("form[data-preview]");
if (form instanceof HTMLFormElement) {
  let timer = 0;
  form.addEventListener("input", () => {
    const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
    clearTimeout(timer);
    timer = setTimeout(() => show(`${form.action}?${query}`), TYPING_MS);
  });
}
