import { chromium, type LaunchOptions } from "@playwright/test";

/** Each new browser context would start a process for these, though no test sees an address bar or a second site. */
const UNUSED_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"];

/** Adds the flags that spare Chromium needless work. */
export async function withLeanFlags(options: LaunchOptions): Promise<LaunchOptions> {
  // Chromium obeys only the last --disable-features, and Playwright shows its own list only by launching a browser.
  const browser = await chromium.launchServer({ ...options, host: "127.0.0.1" });
  const disabled = browser.process().spawnargs.find((flag) => flag.startsWith("--disable-features="));
  await browser.close();
  return { ...options, args: ["--disable-gpu", [disabled ?? "--disable-features=", ...UNUSED_FEATURES].join()] };
}
