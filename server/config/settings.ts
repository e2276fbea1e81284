import { statSync } from "node:fs";
import { errorText } from "@/server/core/refusal";
import type { Problem } from "@/server/core/setup";
import { loadConfig, type Config, type ConfigTexts, type Sources } from "./load";
import { IssuedSecrets } from "./mask";
import { claudeFilesIn, readRoster, type Roster } from "./roster";

export const STILL_IN_FORCE = "The last good configuration is still in force.";

/** A string that changes whenever one of the files does. */
function versionOf(files: string[]): string {
  const stats = files.map((file) => statSync(file, { throwIfNoEntry: false }));
  return JSON.stringify(stats.map((each, index) => [files[index], each?.ctimeMs, each?.size]));
}

/**
 * The configuration in force. Its files are checked for edits when a task starts or makes a request, and when someone
 * opens Settings.
 */
export class Settings {
  config: Config;
  /** Why the latest edit is not in force, if it is not. */
  problem: Problem | null = null;
  /** Masked as the configuration's own secrets are. */
  readonly issuedSecrets = new IssuedSecrets(() => this.config);
  private version: string;
  private readonly rosters = new Map<string, { version: string; roster: Roster }>();

  constructor(private readonly sources: Sources) {
    this.config = loadConfig(sources);
    this.version = this.currentVersion();
  }

  /** Reads the files again if they have changed. A mistake leaves the configuration as it was. */
  refresh({ force = false } = {}): void {
    const version = this.currentVersion();
    if (version === this.version && !force) return;
    this.version = version;
    try {
      this.config = loadConfig(this.sources);
      this.issuedSecrets.restore();
      this.problem = null;
      this.rosters.clear();
    } catch (error) {
      this.problem = {
        file: this.config.file,
        text: `${errorText(error)}\n${STILL_IN_FORCE}`,
        broken: true,
      };
    }
  }

  /** The configuration, with any edit to its files taken in. */
  current(): Config {
    this.refresh();
    return this.config;
  }

  /** The configuration that these texts would give. It throws if they do not load. */
  preview(texts: ConfigTexts): Config {
    return loadConfig(this.sources, texts);
  }

  roster(workspace: string): Roster {
    this.refresh();
    const version = versionOf([...this.config.agentFiles, ...claudeFilesIn(workspace)]);
    const known = this.rosters.get(workspace);
    if (known?.version === version) return known.roster;
    const roster = readRoster(this.config, workspace);
    this.rosters.set(workspace, { version, roster });
    return roster;
  }

  private currentVersion(): string {
    return versionOf([this.config.file, this.config.envFile]);
  }
}
