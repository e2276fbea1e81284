import { execFile } from "node:child_process";
import { promisify } from "node:util";

/**
 * The environment variable that marks an agent's processes. Its commands inherit it, even those that leave its process
 * group and outlive it.
 */
export const MARKER_VARIABLE = "TILLER_AGENT_PROCESS";

export function kill(pid: number, signal: NodeJS.Signals = "SIGKILL"): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** Ends an agent's process group, every process that carries its mark, and whatever those have started. `ps` is found on `PATH`. */
export async function endDescendants(group: number, mark: string, PATH: string): Promise<void> {
  const options = { env: { PATH } as unknown as NodeJS.ProcessEnv, maxBuffer: 2 ** 28 };
  const listing = promisify(execFile)("ps", ["axeww", "-o", "pid=,ppid=,command="], options);
  const { stdout } = await listing.catch(() => ({ stdout: "" }));
  const processes = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, command = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    marked: command.includes(`${MARKER_VARIABLE}=${mark}`),
  }));
  const toKill = new Set(processes.filter(({ marked }) => marked).map(({ pid }) => pid));
  for (const above of toKill) for (const { pid, parent } of processes) if (parent === above) toKill.add(pid);
  for (const pid of [-group, ...toKill]) kill(pid);
}
