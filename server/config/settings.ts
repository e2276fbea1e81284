import type { Agent } from "@/server/core/vocabulary";
import { BUILT_IN_AGENTS } from "./built-in-agents";
import { loadConfig, type Config, type Sources } from "./load";

/** The configuration in force. */
export class Settings {
  config: Config;

  constructor(private readonly sources: Sources) {
    this.config = loadConfig(sources);
  }

  /** Reads the files again. A mistake throws, and leaves the configuration as it was. */
  reload(): void {
    this.config = loadConfig(this.sources);
  }

  /** The operator's agents, then the built-in ones that they do not replace. */
  agents(): Agent[] {
    const own = this.config.agents;
    return [...own, ...BUILT_IN_AGENTS.filter(({ name }) => !own.some((agent) => agent.name === name))];
  }
}
