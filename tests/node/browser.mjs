// The system's Chromium, headless and with its own background traffic switched off.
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
