import { defineConfig } from "@playwright/test";

/** The slowest files, which `npm run test:integration` runs so that `npm test` stays short. */
const SLOW =
  /\/(accessibility|away|finding|first-run|home|merging|other-agents|rewind|sending|setup|spend|start|team|tokens|watchers)\.spec\.ts$/;

export default defineConfig({
  testDir: "e2e",
  projects: [
    { name: "main", testIgnore: SLOW },
    { name: "integration", testMatch: SLOW },
  ],
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  // The second try only tells a flaky test from a broken one. Either fails the run.
  retries: process.env.CI ? 1 : 0,
  failOnFlakyTests: true,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
    launchOptions: { executablePath: process.env.TILLER_CHROMIUM },
  },
});
