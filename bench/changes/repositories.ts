import { execFile, execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { timed } from "@/bench/measure";
import { INHERITED } from "@/test/support/process";
import { Rig } from "@/test/support/rig";
import { TRACED } from "@/test/support/tracing";

/** How many files each repository has. */
const SIZES = { small: 100, large: 50_000 };

export type Size = keyof typeof SIZES;

const env = INHERITED as unknown as NodeJS.ProcessEnv;

/** Where a repository has its file of this number. Each folder has fifty. */
export const pathOf = (number: number): string =>
  `p${Math.floor(number / 2500)}/d${Math.floor(number / 50)}/f${number}.ts`;

export const folderOf = (rig: Rig, size: Size): string => join(rig.folder, size);

/** A server that keeps a trace, with a small and a large repository as its workspaces. */
export function openRig(more: object = {}): Promise<Rig> {
  const config = { workspace: "small", workspaces: ["large"], permissions: { allow: ["write_file", "shell"] } };
  const rig = new Rig({ config: () => ({ ...config, max_concurrent_tasks: 20, ...more }), env: TRACED });
  for (const [name, files] of Object.entries(SIZES)) makeRepository(join(rig.folder, name), files);
  return rig.open();
}

function makeRepository(cwd: string, files: number): void {
  const git = (args: string[], input?: string) => execFileSync("git", args, { cwd, env, input });
  const lines = Array.from({ length: files }, (_, number) => {
    const text = `export const price${number} = lookup("item", ${number});\n`.repeat(10);
    return `M 100644 inline ${pathOf(number)}\ndata ${text.length}\n${text}`;
  });
  mkdirSync(cwd);
  git(["init", "--quiet", "--initial-branch=main"]);
  const header = "commit refs/heads/main\ncommitter Test <test@localhost> 0 +0000\ndata 5\nStart\n";
  git(["fast-import", "--quiet"], header + lines.join(""));
  git(["reset", "--quiet", "--hard"]);
}

/** Milliseconds. */
export const timeOfStatus = (cwd: string): Promise<number> =>
  timed(() => promisify(execFile)("git", ["status", "--porcelain"], { cwd, env }));
