import type { Page } from "@playwright/test";

/** Has the next message that a task's page sends fail to arrive. The page's other requests to that address go through. */
export async function failNextSend(page: Page): Promise<void> {
  let hasFailed = false;
  await page.route("**/tasks/*", (route) => {
    if (hasFailed || route.request().method() !== "POST") return route.fallback();
    hasFailed = true;
    return route.abort();
  });
}
