// A range whose lower end is above its upper has no page, so a form sends its ends in order.

for (const form of document.querySelectorAll("form[data-range]")) {
  form.addEventListener("submit", () => {
    const [low, high] = form.querySelectorAll("input");
    if (low.valueAsNumber > high.valueAsNumber) [low.value, high.value] = [high.value, low.value];
  });
}
