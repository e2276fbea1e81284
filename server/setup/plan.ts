import { editYaml, type YamlPath } from "@/server/config/edit-yaml";
import type { Config } from "@/server/config/load";
import type { AuditEntry } from "@/server/core/audit";

export type FileName = "yaml" | "env";

/** A change to one file's text. It is made again if someone else saves the file meanwhile. */
export type Step = { file: FileName; edit: (text: string) => string };

/** A key that a change saves, with the address that it was entered for. */
export type EnteredKey = { key: string; variable: string; address: string };

/** One change of the configuration, before any of it is written. */
export type Plan = {
  /** In an order that leaves a sound configuration after each, since a crash can come between two. */
  steps: Step[];
  audit: { action: AuditEntry["action"]; detail: string };
  entered?: EnteredKey;
  /** The provider to test afterwards, and a model that it should list. */
  test?: { provider: string; model?: string };
  notes?: (saved: Config) => string[];
};

/** A step that sets these values of tiller.yaml, and removes those that are undefined. */
export const yamlStep = (...values: [YamlPath, unknown][]): Step => ({
  file: "yaml",
  edit: (text) => values.reduce((edited, [path, value]) => editYaml(edited, path, value), text),
});
