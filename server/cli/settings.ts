import type { Sources } from "@/server/config/load";
import { processSources } from "@/server/config/process";
import type { Settings } from "@/server/config/settings";

/** Reads the configuration. Its code is imported only now, so that the commands that need none start quickly. */
export async function loadSettings(flags: Pick<Sources, "configFile" | "workspace">): Promise<Settings> {
  const sources = { ...processSources(), ...flags };
  const { Settings } = await import("@/server/config/settings");
  const { BUILT_IN_TOOLS } = await import("@/server/tools/built-in");
  return new Settings({ ...sources, builtInTools: BUILT_IN_TOOLS });
}
