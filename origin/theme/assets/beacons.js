// Counts are posted from the page, because pages are cached and crawlers are not visitors.

/**
 * @param {Element} element
 * @param {string} attribute names the counter's URL
 * @returns {void}
 */
function count(element, attribute) {
  const url = element.getAttribute(attribute);
  if (url) navigator.sendBeacon(url);
}

for (const page of document.querySelectorAll("[data-view]")) count(page, "data-view");
for (const link of document.querySelectorAll("[data-use]")) {
  link.addEventListener("click", () => count(link, "data-use"));
  // The middle button opens the link in a new tab, with no click event.
  link.addEventListener("auxclick", (event) => {
    if (event instanceof MouseEvent && event.button === 1) count(link, "data-use");
  });
}
