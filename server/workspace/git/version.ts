import { Git } from "./git";

/** The first git that can merge without touching a working tree. */
export const OLDEST_GIT = "2.38";

/** The git that a server with this environment would run. Null if there is none. */
export async function findGit(env: Record<string, string>): Promise<{ version: string; canMerge: boolean } | null> {
  const printed = await new Git({ cwd: "/", env, settings: [] }).text(["version"]).catch(() => "");
  const version = /\d+(\.\d+)+/.exec(printed)?.[0];
  if (!version) return null;
  return { version, canMerge: version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0 };
}
