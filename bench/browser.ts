import { chromium, type Page } from "@playwright/test";
import { TOKEN } from "@/test/support/process";

/** Runs work on a page that is signed in to a server. */
export async function withPage<T>(url: string, work: (page: Page) => Promise<T>): Promise<T> {
  const browser = await chromium.launch({ executablePath: process.env.TILLER_CHROMIUM });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.request.post(`${url}/api/login`, { data: { token: TOKEN } });
    return await work(page);
  } finally {
    await browser.close();
  }
}

/** Loads a page, and resolves once it has its data. */
export async function load(page: Page, address: string): Promise<void> {
  await page.goto(address);
  await page.waitForFunction(() => document.querySelector('[aria-label="Connection"]')?.textContent === "Live");
}
