import { describePresets } from "@/server/config/acp";
import { maskSecrets } from "@/server/config/load";
import { isReady, locateModel } from "@/server/config/providers";
import type { Settings } from "@/server/config/settings";
import type { Catalog } from "@/server/core/assign";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import type { Setup } from "@/server/core/setup";
import type { Agent } from "@/server/core/vocabulary";
import { DEMO_AGENTS, DEMO_MODEL } from "@/server/demo/agents";
import { demoModel } from "@/server/demo/model";
import type { Model } from "@/server/drivers/model/model";
import { contextWindowOf, costOf, NO_USAGE } from "@/server/drivers/model/prices";
import { listModels, providerModel } from "@/server/drivers/model/providers";

/** The agents, models and folders of this server: the operator's, and the demo's. */
export class Installation implements Catalog {
  constructor(
    private readonly settings: Settings,
    readonly demoFolder: string,
  ) {}

  get defaultModel(): string | null {
    return this.settings.config.defaultModel;
  }

  get workspaces(): string[] {
    this.settings.refresh();
    return [...this.settings.config.workspaces, this.demoFolder];
  }

  problem(): string | null {
    this.settings.refresh();
    return this.settings.problem?.text ?? null;
  }

  agents(workspace: string): Agent[] {
    return workspace === this.demoFolder
      ? DEMO_AGENTS
      : this.settings.roster(workspace).entries.map(({ agent }) => agent);
  }

  model(model: string): ReturnType<Catalog["model"]> {
    if (model === DEMO_MODEL) return accept({ priced: true, contextWindow: null });
    const located = this.locate(model);
    if (typeof located === "string") return refuse("invalid_input", located);
    const { provider, id } = located;
    return accept({
      priced: costOf(this.settings.config, provider, id, NO_USAGE) !== null,
      contextWindow: contextWindowOf(provider, id),
    });
  }

  async openModel(model: string, pace: () => number): Promise<Model> {
    if (model === DEMO_MODEL) return demoModel;
    const located = this.locate(model);
    if (typeof located === "string") throw new Error(located);
    return providerModel(this.settings.config, located.provider, located.id, pace);
  }

  mask(text: string): string {
    return maskSecrets(this.settings.config, text);
  }

  describe(): Setup {
    this.settings.refresh();
    const { file, envFile, defaultModel, providers, mcpServers, workspaces, permissions, childEnv, gptmeLogs } =
      this.settings.config;
    const rosters = workspaces.map((path) => ({ path, ...this.settings.roster(path) }));
    const problems = [this.settings.problem ?? [], ...rosters.map((roster) => roster.problems)].flat();
    return {
      configFile: file,
      envFile,
      defaultModel,
      providers: providers.map((provider) => {
        const { name, source, keyVariable, models } = provider;
        return { name, ready: isReady(provider), source, keyVariable, models };
      }),
      mcpServers: Object.entries(mcpServers).map(([name, { url, command }]) => ({
        name,
        source: command ?? URL.parse(url ?? "")?.host ?? "",
      })),
      otherAgents: [
        ...describePresets(childEnv.PATH),
        { title: "gptme logs", found: gptmeLogs !== null, detail: gptmeLogs ?? "Set gptme.logs in tiller.yaml" },
      ],
      permissions,
      webhooks: this.settings.config.webhooks.map(({ url }) => new URL(url).host),
      problems: [...new Map(problems.map((problem) => [problem.file + problem.text, problem])).values()],
      workspaces: rosters.map(({ path, entries }) => ({
        path,
        agents: entries.map(({ agent: { name, description, model, tools, acp = false }, source }) => ({
          name,
          description,
          model,
          tools,
          acp,
          source,
        })),
      })),
    };
  }

  /** Looks at the files and the PATH again. */
  reload(): Setup {
    this.settings.refresh({ force: true });
    return this.describe();
  }

  /** Connects to a provider, which nothing but this and a task does. */
  async modelsOf(name: string): Promise<Result<{ models: string[] }>> {
    const provider = this.settings.config.providers.find((known) => known.name === name);
    if (!provider) return refuse("not_found", `There is no provider "${name}".`);
    if (!isReady(provider)) return refuse("invalid_input", `${provider.source}.`);
    return listModels(provider).then(
      (models) => accept({ models }),
      (error: unknown) => refuse("unavailable", this.mask(errorText(error))),
    );
  }

  private locate(model: string): ReturnType<typeof locateModel> {
    const { providers, envFile } = this.settings.config;
    const located = locateModel(providers, model);
    if (typeof located === "string" || isReady(located.provider)) return located;
    return `${model} needs a key. Set ${located.provider.keyVariable} in the environment or in ${envFile}.`;
  }
}
