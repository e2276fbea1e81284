import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import writeFileAtomic from "write-file-atomic";

/** The sandbox covers these with device files, and `git add` fails on those unless it ignores them. */
const COVERED = [".env*", "tiller.yaml", ".claude/agents"];

/** Variables that give git in the sandbox the user's name and global ignores, whose own files are hidden there. */
export async function gitSettings(folder: string, env: Record<string, string>): Promise<Record<string, string>> {
  const ask = async (key: string) =>
    (await execa("git", ["config", "--global", "--path", key], { env, extendEnv: false, reject: false })).stdout;
  const [name, email, ownExcludes] = await Promise.all(["user.name", "user.email", "core.excludesFile"].map(ask));
  const ignores = await readFile(ownExcludes || join(env.HOME ?? "/", ".config/git/ignore"), "utf8").catch(() => "");

  const excludes = join(folder, "excludes");
  await writeFileAtomic(excludes, [ignores, ...COVERED].join("\n"), { fsync: false });
  // The folder shows inside the workspace when the data folder is there, so it ignores itself.
  await writeFileAtomic(join(folder, ".gitignore"), "*\n", { fsync: false });

  const settings = Object.entries({ "core.excludesFile": excludes, "user.name": name, "user.email": email }).filter(
    ([, value]) => value,
  );
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...(Object.fromEntries(variables) as Record<string, string>) };
}
