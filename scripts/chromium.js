import { existsSync, readFileSync } from "node:fs";
import { stop } from "../bin/node.js";
import { must } from "./setup.js";

export const isRootOnDebian = () =>
  process.getuid?.() === 0 &&
  existsSync("/etc/os-release") &&
  /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"));

/** The path of a Chromium for the tests: the one in TILLER_CHROMIUM or on the PATH, or else a new one. */
export async function ensureChromium() {
  const named = process.env.TILLER_CHROMIUM;
  if (named) return existsSync(named) ? named : stop(`TILLER_CHROMIUM names ${named}, which does not exist.`);

  const which = (await import("which")).default;
  const onPath = () =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  const found = onPath();
  if (found) return found;

  const { chromium } = await import("@playwright/test");
  if (existsSync(chromium.executablePath())) return chromium.executablePath();
  if (isRootOnDebian()) {
    await must("apt-get", ["update", "-qq"]);
    await must("apt-get", ["install", "-y", "-qq", "chromium"], { DEBIAN_FRONTEND: "noninteractive" });
  } else await must("playwright", ["install", "--no-shell", "chromium"]);
  return onPath() ?? chromium.executablePath();
}
