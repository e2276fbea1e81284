import { createHmac, randomBytes } from "node:crypto";
import { describePresets } from "@/server/config/acp";
import { ignoredSettings } from "@/server/config/ignored";
import { maskSecrets } from "@/server/config/mask";
import {
  isReady,
  locateModel,
  shownAddress,
  vendorsWithoutKey,
  whyKeyIsWithheld,
  type Provider,
} from "@/server/config/providers";
import { STILL_IN_FORCE, type Settings } from "@/server/config/settings";
import type { Catalog } from "@/server/core/assign";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";
import type { Setup } from "@/server/core/setup";
import type { Agent } from "@/server/core/vocabulary";
import { DEMO_AGENTS, DEMO_MODEL } from "@/server/demo/agents";
import { demoModel } from "@/server/demo/model";
import { maxImagesOf } from "@/server/drivers/model/providers/image-limits";
import type { Model } from "@/server/drivers/model/providers/model";
import { listModels } from "@/server/drivers/model/providers/model-list";
import { contextWindowOf, isPriced } from "@/server/drivers/model/providers/prices";
import { providerModel } from "@/server/drivers/model/providers/providers";
import { driverOf } from "@/server/drivers/registry";

/** The agents, models and folders of this server: the operator's, and the demo's. */
export class Installation implements Catalog {
  /** Keeps a revision from revealing anything of a key. */
  private readonly revisionSecret = randomBytes(32);

  constructor(
    private readonly settings: Settings,
    readonly demoFolder: string,
  ) {}

  get defaultModel(): string | null {
    return this.settings.current().defaultModel;
  }

  get workspaces(): string[] {
    return [...this.settings.current().workspaces, this.demoFolder];
  }

  problem(): string | null {
    this.settings.refresh();
    // Later lines quote the file, and so perhaps a new key. Settings shows them, but they must not reach a task's log.
    const [first] = this.settings.problem?.text.split("\n") ?? [];
    return first ? this.mask(`${first.replace(/[.:]$/, "")}. ${STILL_IN_FORCE}`) : null;
  }

  agents(workspace: string): Agent[] {
    return workspace === this.demoFolder
      ? DEMO_AGENTS
      : this.settings.roster(workspace).entries.map(({ agent }) => agent);
  }

  readonly driverOf = driverOf;

  model(model: string): ReturnType<Catalog["model"]> {
    if (model === DEMO_MODEL) return accept({ priced: true, contextWindow: null });
    const located = this.locate(model);
    if (typeof located === "string") return refuse("invalid_input", located);
    const { provider, id } = located;
    return accept({
      priced: isPriced(this.settings.config, provider, id),
      contextWindow: contextWindowOf(provider, id),
      maxImages: maxImagesOf(provider, id),
    });
  }

  async openModel(model: string, pace: () => number): Promise<Model> {
    if (model === DEMO_MODEL) return demoModel;
    const located = this.locate(model);
    if (typeof located === "string") throw new Error(located);
    const opened = providerModel(this.settings.config, located.provider, located.id, pace);
    return { ...opened, advice: (fault) => this.withProblem(opened.advice(fault)) };
  }

  mask(text: string): string {
    return maskSecrets(this.settings.config, text);
  }

  describe(): Setup {
    const { file, envFile, defaultModel, providers, mcpServers, workspaces, permissions, childEnv, gptmeLogs } =
      this.settings.current();
    const rosters = workspaces.map((path) => ({ path, ...this.settings.roster(path) }));
    const problems = [
      this.settings.problem ?? [],
      ignoredSettings(this.settings.config),
      ...rosters.map((roster) => roster.problems),
    ].flat();
    return {
      configFile: file,
      configFileExists: this.settings.config.fileExists,
      envFile,
      defaultModel,
      defaultWorkspace: this.settings.config.defaultWorkspace,
      providers: providers.map((provider) => this.describeProvider(provider)),
      otherProviders: vendorsWithoutKey(providers).map((provider) => this.describeProvider(provider)),
      mcpServers: Object.entries(mcpServers).map(([name, { url, command }]) => ({
        name,
        source: command ?? URL.parse(url ?? "")?.host ?? "",
        revision: this.revisionOf(mcpServers[name]),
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
        agents: entries.map(({ agent, source }) => {
          const { name, description, model, tools, isolated } = agent;
          return {
            name,
            description,
            model,
            tools,
            isolated,
            external: driverOf(agent).external !== undefined,
            source,
          };
        }),
      })),
    };
  }

  /** Looks at the files and the PATH again. */
  reload(): Setup {
    this.settings.refresh({ force: true });
    return this.describe();
  }

  /**
   * Asks a provider which models it serves. Apart from a task's requests, this is the only time that Tiller connects to
   * one.
   */
  async modelsOf(name: string): Promise<Result<{ models: string[] }>> {
    // If the latest edit did not load, a test of the older configuration would be mistaken for a test of the edit.
    const problem = this.problem();
    if (problem) return refuse("invalid_input", problem);
    const { config } = this.settings;
    const provider = config.providers.find((known) => known.name === name);
    if (!provider) return refuse("not_found", `There is no provider "${name}".`);
    if (!isReady(provider)) return refuse("invalid_input", `${provider.source}.`);
    return listModels(config, provider).then(
      (models) => accept({ models: models.map((model) => this.mask(model)) }),
      (error: unknown) => refuse("unavailable", this.mask(errorText(error))),
    );
  }

  private describeProvider(provider: Provider): Setup["providers"][number] {
    const { name, source, keyVariable, key, models, baseUrl, contextWindow, isDeclared, spec } = provider;
    const isSaved = this.settings.config.savedVariables.get(keyVariable ?? "") === "in force";
    return {
      name,
      ready: isReady(provider),
      source,
      keyVariable,
      keyFrom: key === null ? null : isSaved ? "file" : "environment",
      models,
      address: shownAddress(provider),
      contextWindow,
      isServer: spec.type === "openai-compatible",
      isDeclared,
      revision: this.revisionOf([spec.type, baseUrl, key]),
    };
  }

  /** A string that changes with the settings that a test used, and when the files stop loading. */
  private revisionOf(tested: unknown): string {
    const text = JSON.stringify([tested, this.settings.problem?.text]);
    return createHmac("sha256", this.revisionSecret).update(text).digest("base64url").slice(0, 12);
  }

  /**
   * Adds to an error's text that the latest edit of the configuration did not load, since that edit may have been meant
   * to fix the error.
   */
  private withProblem(text: string): string {
    const problem = this.problem();
    return problem ? `${text} The latest edit did not load: ${problem}`.trimStart() : text;
  }

  private locate(model: string): ReturnType<typeof locateModel> {
    const { providers, envFile } = this.settings.current();
    const located = locateModel(providers, model);
    if (typeof located === "string") return this.withProblem(located);
    if (isReady(located.provider)) return located;
    if (located.provider.hasMoved) return this.withProblem(whyKeyIsWithheld(located.provider));
    return this.withProblem(
      `${model} needs a key. Paste one in Settings, or set ${located.provider.keyVariable} in the environment or in ${envFile}.`,
    );
  }
}
