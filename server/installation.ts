import { basename } from "node:path";
import { BUILT_IN_AGENTS } from "@/server/config/built-in-agents";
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
import { costOf, NO_USAGE } from "@/server/drivers/model/prices";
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
    return [...this.settings.config.workspaces, this.demoFolder];
  }

  agents(workspace: string): Agent[] {
    return workspace === this.demoFolder ? DEMO_AGENTS : this.settings.agents();
  }

  faultInModel(model: string): string | null {
    const located = model === DEMO_MODEL ? null : this.locate(model);
    return typeof located === "string" ? located : null;
  }

  isPriced(model: string): boolean {
    if (model === DEMO_MODEL) return true;
    const located = this.locate(model);
    return typeof located !== "string" && costOf(this.settings.config, located.provider, located.id, NO_USAGE) !== null;
  }

  async openModel(model: string): Promise<Model> {
    if (model === DEMO_MODEL) return demoModel;
    const located = this.locate(model);
    if (typeof located === "string") throw new Error(located);
    return providerModel(this.settings.config, located.provider, located.id);
  }

  mask(text: string): string {
    return maskSecrets(this.settings.config, text);
  }

  describe(): Setup {
    const { file, envFile, defaultModel, providers, mcpServers, workspaces } = this.settings.config;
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
      workspaces: workspaces.map((path) => ({
        path,
        agents: this.agents(path).map((agent) => {
          const { name, description, model, tools } = agent;
          return {
            name,
            description,
            model,
            tools,
            source: BUILT_IN_AGENTS.includes(agent) ? "Built-in" : basename(file),
          };
        }),
      })),
    };
  }

  reload(): Result<Setup> {
    try {
      this.settings.reload();
      return accept(this.describe());
    } catch (error) {
      return refuse("invalid_input", errorText(error));
    }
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
