import { existsSync, realpathSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, isAbsolute, resolve } from "node:path";
import which from "which";
import type { McpServerSpec } from "@/server/config/schema";

// An MCP server runs outside the sandbox, and an agent can write every file of its task's folder. Many launchers take
// code from the folder that they start in: npx from node_modules and .npmrc, `python -m` from any module there, uv from
// pyproject.toml, and a version manager's stand-in for node or python from its own file. No list of those could be
// whole, so a server starts in a task's folder only if it is known not to do so, or the operator says that it may.

/** Stands for the task's folder in a server's `args`. */
export const TASK_FOLDER = "${TASK_FOLDER}";

/** How a server's process is started. */
export type Launch = { command: string; args: string[]; env: Record<string, string>; cwd: string };

/** A server's entry, with the configuration's folder and the PATH that programs are found on. */
type Entry = { spec: McpServerSpec; folder: string; PATH: string };

/** Given a script by its path, these look for code beside that script, and not in the folder that they start in. */
const INTERPRETERS = /^(node|nodejs|python[\d.]*)$/i;

/** The variables that can have an interpreter look for code in the folder that it starts in. */
const LOADER_VARIABLES = /^(PATH$|LD_|DYLD_|NODE_(?!ENV$)|PYTHON(?!UNBUFFERED$))/;

/** How to start a server for the tasks of a folder. With `staysHome`, it starts in the configuration's folder. */
export async function launchFor(
  entry: Entry,
  taskFolder: string,
  { staysHome }: { staysHome: boolean },
): Promise<Launch> {
  const { spec, folder, PATH } = entry;
  const command = spec.command ?? "";
  const fillIn = (args: string[]) => args.map((arg) => arg.split(TASK_FOLDER).join(taskFolder));
  const atHome = { command, args: fillIn(spec.args), env: { PATH, ...spec.env }, cwd: folder };
  if (staysHome || spec.runs_in === "configuration") return atHome;

  const program = command.includes("/") ? resolve(folder, command) : command;
  const args = spec.args.map((arg) => anchored(arg, folder));
  const env = Object.fromEntries(Object.entries(spec.env).map(([name, value]) => [name, anchored(value, folder)]));
  const isSafe = spec.runs_in === "task" || (await ignoresItsFolder(program, args, entry));
  return isSafe ? { command: program, args: fillIn(args), env: { PATH, ...env }, cwd: taskFolder } : atHome;
}

/** An argument's value, and the `--name=` before it, if it has one. */
function splitOption(arg: string): [option: string, value: string] {
  const [option = ""] = /^--?[\w-]+=/.exec(arg) ?? [];
  return [option, arg.slice(option.length)];
}

/** Makes an argument absolute, if it is plainly a path from the configuration's folder. */
function anchored(arg: string, folder: string): string {
  const [option, value] = splitOption(arg);
  const isPath = /^\.\.?(\/|$)/.test(value) || (/[./]/.test(value) && existsSync(resolve(folder, value)));
  return isPath && !isAbsolute(value) ? option + resolve(folder, value) : arg;
}

/** Whether an argument that `anchored` has left as it is could be a relative path all the same. */
function mayBeRelative(arg: string, folder: string): boolean {
  const [, value] = splitOption(arg);
  if (!value || isAbsolute(value) || value.startsWith(TASK_FOLDER) || /^([\d.]+$|\w+:\/\/)/.test(value)) return false;
  return /[./]/.test(value) || existsSync(resolve(folder, value));
}

/** Whether this is Node or Python itself, given a script, with nothing that could lead it to a relative path. */
async function ignoresItsFolder(program: string, args: string[], { spec, folder, PATH }: Entry): Promise<boolean> {
  const [script = ""] = args;
  if (!isAbsolute(script) || args.some((arg) => mayBeRelative(arg, folder))) return false;
  if (Object.keys(spec.env).some((name) => LOADER_VARIABLES.test(name))) return false;
  const found = await which(program, { path: PATH, nothrow: true });
  return found !== null && INTERPRETERS.test(basename(realpathSync(found))) && !(await isScript(found));
}

async function isScript(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  return buffer.toString() === "#!";
}
