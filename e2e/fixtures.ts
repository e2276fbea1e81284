import { AxeBuilder } from "@axe-core/playwright";
import { test as base, type Page } from "@playwright/test";
import { TOKEN } from "@/test/support/process";
import { Rig, type ScriptedTask, type RigOptions } from "@/test/support/rig";
import type { Person } from "@/test/support/team";
import { withLeanFlags } from "./chromium";
import { RigPool } from "./rig-pool";

export { expect } from "@playwright/test";

/** What axe finds in the light theme and in the dark one. Only colours differ, so only they are checked twice. */
export async function violationsOn(page: Page): Promise<string[]> {
  // To preload, axe would copy the diff's style elements without their nonce, which the page's policy forbids.
  const axe = () => new AxeBuilder({ page }).options({ preload: false }).setLegacyMode();
  const light = await axe().analyze();
  await page.emulateMedia({ colorScheme: "dark" });
  const dark = await axe().withRules(["color-contrast", "link-in-text-block"]).analyze();
  await page.emulateMedia({ colorScheme: "light" });
  return Object.entries({ light, dark }).flatMap(([theme, { violations }]) =>
    violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id} (${theme}): ${html.slice(0, 150)} ${failureSummary}`),
    ),
  );
}

/** The dashboard as a person sees it. */
export class Dashboard {
  constructor(
    readonly page: Page,
    private readonly rig: Rig,
  ) {}

  get runs() {
    return this.page.getByRole("navigation", { name: "Runs" });
  }

  get inbox() {
    return this.page.getByRole("region", { name: "Needs you" });
  }

  get transcript() {
    return this.page.getByRole("region", { name: "Transcript" });
  }

  get pending() {
    return this.page.getByRole("region", { name: "Pending messages" });
  }

  /** The rows of what has left the composer, and is not stored yet. */
  get outgoing() {
    return this.page.getByRole("list", { name: "Outgoing messages" }).getByRole("listitem");
  }

  get composer() {
    return this.page.getByRole("textbox", { name: /^Message/ });
  }

  get connection() {
    return this.page.getByRole("status", { name: "Connection" });
  }

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true });
  }

  row(task: ScriptedTask) {
    return this.runs.getByRole("link", { name: new RegExp(`^\\[?${task.key}\\b`) });
  }

  /** Waits for the move, since the last task stays mounted, and a locator could still find its controls. */
  async switchTo(task: ScriptedTask): Promise<void> {
    await this.row(task).click();
    await this.page.getByRole("heading", { level: 1, name: new RegExp(`\\b${task.key}\\b`) }).waitFor();
  }

  /** Signs in, and opens a task or a path. */
  async open(target: ScriptedTask | string = "/"): Promise<void> {
    await this.page.request.post(`${this.rig.server.url}/api/login`, { data: { token: TOKEN } });
    await this.visit(target);
  }

  /** Opens a task in the session of someone on the team. */
  async openAs({ headers }: Person, task: ScriptedTask): Promise<void> {
    const cookies = (headers.cookie ?? "").split("; ").map((cookie) => cookie.split("="));
    await this.page
      .context()
      .addCookies(cookies.map(([name = "", value = ""]) => ({ name, value, url: this.rig.server.url })));
    await this.visit(task);
  }

  private async visit(target: ScriptedTask | string): Promise<void> {
    await this.page.goto(this.rig.server.url + (typeof target === "string" ? target : await target.path()));
    await this.page.getByLabel("Connection").filter({ hasText: "Live" }).waitFor({ state: "attached" });
  }

  async say(text: string, keys = "Enter"): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press(keys);
  }
}

type Fixtures = {
  setup: RigOptions;
  /** For a test that looks at what an earlier test could leave behind besides runs, such as the audit. */
  needsNewServer: boolean;
  rig: Rig;
  app: Dashboard;
  secondApp: Dashboard;
};

export const test = base.extend<Fixtures, { rigs: RigPool }>({
  setup: [{}, { option: true }],
  needsNewServer: [false, { option: true }],
  launchOptions: [
    async ({ launchOptions }, provide) => provide(await withLeanFlags(launchOptions)),
    { scope: "worker" },
  ],
  rigs: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, provide) => {
      const rigs = new RigPool();
      await provide(rigs);
      await rigs.close();
    },
    { scope: "worker" },
  ],
  async rig({ setup, needsNewServer, rigs }, provide, { expectedStatus }) {
    const rig = await (needsNewServer ? new Rig(setup).open() : rigs.take(setup));
    await provide(rig);
    const passed = base.info().status === expectedStatus;
    await (passed && !needsNewServer ? rigs.giveBack(setup, rig) : rig.close());
  },
  async app({ page, rig }, provide) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    await provide(new Dashboard(page, rig));
    base.expect(faults).toEqual([]);
  },
  async secondApp({ browser, rig }, provide) {
    const context = await browser.newContext();
    await provide(new Dashboard(await context.newPage(), rig));
    await context.close();
  },
});
