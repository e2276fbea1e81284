// The programs other than Node that the tests need.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { stop } from "../bin/node.js";
import { must } from "./setup.js";

const isRootOnDebian = () =>
  process.getuid?.() === 0 &&
  existsSync("/etc/os-release") &&
  /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8"));

/** @param {string} name */
const onPath = async (name) => (await import("which")).default(name, { nothrow: true });

/** @param {Record<string, string>} packages Debian's package for each program. */
export async function ensurePrograms(packages) {
  const missing = [];
  for (const [program, name] of Object.entries(packages)) if (!(await onPath(program))) missing.push(name);
  if (missing.length === 0) return;
  if (!isRootOnDebian()) stop(`These tests need: ${missing.join(", ")}. Install them with your package manager.`);
  await must("apt-get", ["update", "-qq"]);
  await must("apt-get", ["install", "-y", "-qq", ...missing], { DEBIAN_FRONTEND: "noninteractive" });
}

/** The path of a Chromium: the one in TILLER_CHROMIUM or on the PATH, or else a new one. */
export async function ensureChromium() {
  const named = process.env.TILLER_CHROMIUM;
  if (named) return existsSync(named) ? named : stop(`TILLER_CHROMIUM names ${named}, which does not exist.`);
  const found = (await Promise.all(["chromium", "chromium-browser", "google-chrome"].map(onPath))).find(Boolean);
  if (found) return found;

  const { chromium } = await import("@playwright/test");
  if (existsSync(chromium.executablePath())) return chromium.executablePath();
  await (isRootOnDebian()
    ? ensurePrograms({ chromium: "chromium" })
    : must("playwright", ["install", "--no-shell", "chromium"]));
  return (await onPath("chromium")) ?? chromium.executablePath();
}

/** Debian keeps the server's programs off the PATH. */
export async function ensurePostgres() {
  const home = "/usr/lib/postgresql";
  const versions = existsSync(home) ? readdirSync(home) : [];
  if (!versions.some((version) => existsSync(`${home}/${version}/bin/initdb`)))
    await ensurePrograms({ initdb: "postgresql" });
}
