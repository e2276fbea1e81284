import { statSync } from "node:fs";
import { Mutex } from "async-mutex";
import { isPydanticAgent } from "@/server/config/agent-files";
import { yamlData } from "@/server/config/edit-yaml";
import { ConfigError } from "@/server/config/files";
import type { Config, ConfigTexts } from "@/server/config/load";
import { isLongEnoughToMask, MASK, maskSecrets } from "@/server/config/mask";
import type { Settings } from "@/server/config/settings";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { ConfigFile } from "./config-file";
import type { EnteredKey, FileName, Plan, Step } from "./plan";
import { checkKeysStay, checkPathStays } from "./safeguards";

const OWNER_ONLY = 0o600;

const SEVERAL_SERVERS =
  "Only this server’s files were changed. Other servers follow if they read the same files. Otherwise, make the same change on each.";

/** What a plan is made from. `yaml` is the file's text. */
export type Present = { config: Config; yaml: string };

type Applied = {
  plan: Plan;
  notes: string[];
  /** False if the files had all of it already. */
  hasChanged: boolean;
  /** The environment has another value for the key that was saved. */
  isKeyHidden: boolean;
};

/** Writes changes to `tiller.yaml` and `.env`, one at a time, and puts them in force. */
export class ConfigEditor {
  private readonly mutex = new Mutex();
  private readonly files: Record<FileName, ConfigFile>;

  /** @param isCovered Whether the sandbox of a running command hides or protects a file. */
  constructor(
    private readonly settings: Settings,
    private readonly isCovered: (path: string) => boolean,
  ) {
    const { file, envFile } = settings.config;
    this.files = { yaml: new ConfigFile(file), env: new ConfigFile(envFile, OWNER_ONLY) };
  }

  /** Carries out a plan. The whole of it is tried in memory first, so a refusal leaves both files as they were. */
  apply(makePlan: (present: Present) => Result<Plan>): Promise<Result<Applied>> {
    return this.mutex.runExclusive(async () => {
      const config = this.settings.current();
      let plan: Plan | undefined;
      let lastWritten: string | undefined;
      try {
        const texts = this.texts();
        const planned = makePlan({ config, yaml: texts.yaml });
        if (planned.error) return planned;
        plan = planned.value;
        for (const step of this.rehearse(plan, texts, config)) {
          await this.write(step, plan, config);
          lastWritten = this.files[step.file].path;
        }
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        // Later lines of a syntax error quote the file.
        const [first = ""] = maskSecrets(config, error.message).split("\n");
        const why = plan?.entered ? first.replaceAll(plan.entered.key, MASK) : first;
        const written = lastWritten ? `Only part of the change was saved, in ${lastWritten}.` : "Nothing was saved.";
        return refuse("conflict", `${written} ${why.replace(/[.:]?$/, ".")}`);
      } finally {
        this.settings.refresh({ force: true });
      }
      const saved = this.settings.config;
      const { entered } = plan;
      const isKeyHidden = entered !== undefined && saved.savedVariables.get(entered.variable) === "hidden";
      const notes = [
        ...(entered ? notesOnKey(entered, isKeyHidden, saved.envFile) : []),
        ...(plan.notes?.(saved) ?? []),
        ...(saved.databaseUrl ? [SEVERAL_SERVERS] : []),
      ];
      return accept({ plan, notes, hasChanged: lastWritten !== undefined, isKeyHidden });
    });
  }

  private texts(): ConfigTexts {
    const texts = { yaml: this.files.yaml.text(), env: this.files.env.text() };
    // This also refuses a file with a syntax error, in which no position can be trusted.
    if (isPydanticAgent(this.files.yaml.path, texts.yaml) || Array.isArray(yamlData(texts.yaml)))
      throw new ConfigError(
        `${this.files.yaml.path} is a file of agents. List it under agent_files in a tiller.yaml, and start Tiller with that.`,
      );
    return texts;
  }

  /** Gives the steps that change something. It throws if any of them would fail. */
  private rehearse(plan: Plan, start: ConfigTexts, before: Config): Step[] {
    const texts = { ...start };
    return plan.steps.filter(({ file, edit }) => {
      const edited = edit(texts[file]);
      if (edited === texts[file]) return false;
      texts[file] = edited;
      this.checkReplaceable(file);
      this.checkTexts(texts, plan, before);
      return true;
    });
  }

  private write({ file, edit }: Step, plan: Plan, before: Config): Promise<void> {
    return this.files[file].update((text) => {
      const texts = this.texts();
      const edited = edit(text);
      this.checkReplaceable(file);
      this.checkTexts({ ...texts, [file]: edited }, plan, before);
      return edited;
    });
  }

  /** A sandbox covers a file and not its name, so a running command could read or write the file that replaces it. */
  private checkReplaceable(name: FileName): void {
    const file = this.files[name];
    if (this.isCovered(file.path))
      throw new ConfigError(
        `An agent’s command is running where it could reach a new ${file.path}. Try again when it has ended, or stop it.`,
      );
    file.checkWritable();
  }

  /** Throws unless these texts load, and are safe to put in force. */
  private checkTexts(texts: ConfigTexts, { entered }: Plan, before: Config): void {
    const after = this.settings.preview(texts);
    checkKeysStay(before, after, entered);
    checkPathStays(before, after);
  }
}

function notesOnKey({ key, variable }: EnteredKey, isHidden: boolean, envFile: string): string[] {
  const isOpenToOthers = ((statSync(envFile, { throwIfNoEntry: false })?.mode ?? 0) & 0o044) !== 0;
  return [
    isHidden &&
      `The key is saved, but is not in use and was not tested: the server’s environment also sets ${variable}, and that comes first. Unset it there, and restart Tiller.`,
    isOpenToOthers && `Other users of this machine can read ${envFile}. To prevent that, run chmod 600 on it.`,
    !isLongEnoughToMask(key) && "A key this short is not masked if a tool or a provider prints it.",
  ].filter((note) => note !== false);
}
