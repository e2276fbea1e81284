import { delimiter } from "node:path";
import { ConfigError } from "@/server/config/files";
import type { Config } from "@/server/config/load";
import { isInside } from "@/server/tools/workspace/file-access";
import { realIfAny } from "./config-file";
import type { EnteredKey } from "./plan";

// These compare the configuration that a change would give with the present one, so they hold for every kind of change.

/** Throws if a key would go to an address that it does not go to now, and was not entered for. */
export function checkKeysStay(before: Config, after: Config, entered: EnteredKey | undefined): void {
  const known = before.providers.map(({ key, baseUrl }) => ({ key, address: baseUrl })).concat(entered ?? []);
  for (const { name, key, keyVariable, baseUrl } of after.providers) {
    const addresses = known.filter((each) => key !== null && each.key === key).map(({ address }) => address);
    if (addresses.length > 0 && !addresses.includes(baseUrl))
      throw new ConfigError(
        `The provider ${name} would send the key in ${keyVariable} to an address that it was not entered for. Remove that key first.`,
      );
  }
}

/** Throws if Tiller would start to look for its programs in a folder that agents have been able to write. */
export function checkPathStays(before: Config, after: Config): void {
  const searched = before.childEnv.PATH.split(delimiter);
  const isProtected = (folder: string) => before.programFiles.some((path) => isInside(path, realIfAny(folder)));
  const added = after.childEnv.PATH.split(delimiter).find(
    (folder) => !searched.includes(folder) && !isProtected(folder),
  );
  if (added)
    throw new ConfigError(
      `${added} is on the server’s PATH, so Tiller would then run programs that an agent could have put there. Start Tiller without it on the PATH first.`,
    );
}
