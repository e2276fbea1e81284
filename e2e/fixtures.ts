import { AxeBuilder } from "@axe-core/playwright";
import { test as base, type Page } from "@playwright/test";
import { TOKEN } from "@/test/support/process";
import { Rig, type ScriptedTask, type RigOptions } from "@/test/support/rig";
import type { Person } from "@/test/support/team";

export { expect } from "@playwright/test";

export async function violationsOn(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 150)} ${failureSummary}`),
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

export const test = base.extend<{ setup: RigOptions; rig: Rig; app: Dashboard; secondApp: Dashboard }>({
  setup: [{}, { option: true }],
  async rig({ setup }, provide) {
    const rig = await new Rig(setup).open();
    await provide(rig);
    await rig.close();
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
