import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Problem } from "@/server/core/setup";
import type { Config } from "./load";
import { whyKeyIsWithheld } from "./providers";

/** What someone has written that has no effect. */
export const ignoredSettings = (config: Config): Problem[] => [
  ...hiddenVariables(config),
  ...withheldKeys(config),
  ...unreadConfigFile(config),
];

const withheldKeys = ({ providers, envFile }: Config): Problem[] =>
  providers
    .filter(({ hasMoved }) => hasMoved)
    .map((provider) => ({ file: envFile, text: whyKeyIsWithheld(provider), broken: false }));

/** The providers' keys and addresses in `.env` that have no effect. */
function hiddenVariables({ providers, savedVariables, envFile }: Config): Problem[] {
  return providers
    .flatMap(({ keyVariable, urlVariable }) => [keyVariable, urlVariable])
    .filter((name) => name !== null && savedVariables.get(name) === "hidden")
    .map((name) => ({
      file: envFile,
      text: `${name} is ignored, because the server's environment has another value for it.`,
      broken: false,
    }));
}

/** A tiller.yaml in the folder of `--workspace`. It is not read, since it could name commands and the folder is not trusted. */
export function unreadConfigFile({ file, workspaces: [workspace = ""], defaultWorkspace }: Config): Problem[] {
  const other = join(workspace, "tiller.yaml");
  if (defaultWorkspace.source !== "flag" || !statSync(other, { throwIfNoEntry: false })?.isFile()) return [];
  if (existsSync(file) && realpathSync.native(file) === realpathSync.native(other)) return [];
  const text = `Tiller does not read this file, because it is in a workspace. If you trust it, start Tiller with --config ${other}.`;
  return [{ file: other, text, broken: false }];
}
