import { lstatSync, mkdirSync, readFileSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import {
  buildJavaToolOptions,
  getJavaProxyAgentJarPathAsync,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js";
import {
  cleanupBwrapMountPoints,
  wrapCommandWithSandboxLinux,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { rgPath } from "@vscode/ripgrep";
import { Placeholders } from "./placeholders";
import type { SandboxSpec } from "./protocol";
import { joinNetwork, type Reach } from "./task-network";

const placeholders = new Placeholders(process.cwd());

/** Java ignores the proxy's variables unless this agent is loaded. */
const javaAgent = getJavaProxyAgentJarPathAsync();

/**
 * Gives a script that runs `program` in a sandbox, and the variables that it needs. Each command has its own files and
 * processes, and shares its task's network and `/tmp`. `cleanUps` gains what must be called once it has ended, also if
 * this throws.
 */
export async function sandboxScript(
  program: string,
  { id, reach, cleanUps }: { id: number; reach: Reach; cleanUps: (() => void)[] },
  { paths, tmp, unixSockets, upstream }: SandboxSpec,
): Promise<{ script: string; env: Record<string, string> }> {
  const network = await joinNetwork(tmp, id, reach, upstream);
  cleanUps.push(network.leave);
  const held = placeholders.hold(paths.protect);
  cleanUps.push(held.release);
  const wrapped = await wrapCommandWithSandboxLinux({
    // In a session of its own, it cannot signal the processes around its sandbox, as `kill 0` would.
    command: `exec setsid bash -c ${quote([program])}`,
    // The task's namespace has no way out but its proxy.
    needsNetworkRestriction: false,
    readConfig: {
      denyOnly: ["/"],
      literalDenyOnly: paths.hide,
      allowWithinDeny: [],
      literalAllowWithinDeny: paths.read,
    },
    writeConfig: {
      allowOnly: [],
      literalAllowOnly: paths.write,
      denyWithinAllow: [],
      literalDenyWithinAllow: held.paths,
    },
    allowAllUnixSockets: unixSockets,
    ripgrepConfig: { command: rgPath },
  });
  cleanUps.push(() => cleanupBwrapMountPoints());
  const java = buildJavaToolOptions({ agentJarPath: (await javaAgent) ?? undefined });
  // The sandbox's first process stays in the script's process group, so that a kill of the group ends the sandbox.
  // bubblewrap's --die-with-parent misses a parent that is killed while the sandbox is being made.
  const commandLine = wrapped.replace(" --new-session ", " ");
  return {
    // Node's own pipes are sockets, which a command cannot open as /dev/stderr.
    script: `set -o pipefail; ${inTask(commandLine, network.enter, tmp, paths.read)} 2>&1 | cat`,
    env: { ...network.env, TMPDIR: "/tmp", ...(java && { JAVA_TOOL_OPTIONS: java }) },
  };
}

/** Has the library's command line enter the task's network, and mount the task's `/tmp` in place of an empty one. */
function inTask(commandLine: string, enter: string, tmp: string, visible: string[]): string {
  const mounts = ["--bind", tmp, "/tmp", ...mountPointsIn(tmp, visible).flatMap((path) => ["--tmpfs", path])];
  // The library moves the mounts of a very long command line into a file, which this process has open.
  const [opening, file, descriptor] = /^\/bin\/sh -c .*? srt-args (\/proc\/\d+\/fd\/(\d+)) /.exec(commandLine) ?? [];
  if (!opening || !file) return `${enter} ${commandLine.replace(" --tmpfs /tmp ", () => ` ${quote(mounts)} `)}`;
  const longer = readFileSync(file, "utf8").replace("\0--tmpfs\0/tmp\0", () => `\0${mounts.join("\0")}\0`);
  writeSync(Number(descriptor), longer, 0);
  // That file cannot be opened from inside the task's namespace.
  return `${opening}${enter} ${commandLine.slice(opening.length)}`;
}

/**
 * The folders of `/tmp` under which something is mounted, such as a workspace. Each gets an empty file system, or a
 * command could turn it into a link, and so move the mounts of the next.
 */
function mountPointsIn(tmp: string, visible: string[]): string[] {
  const names = new Set(visible.flatMap((path) => /^\/tmp\/([^/]+)/.exec(path)?.[1] ?? []));
  return [...names].flatMap((name) => {
    const isFolder = lstatSync(join("/tmp", name)).isDirectory();
    const own = join(tmp, name);
    if (!lstatSync(own, { throwIfNoEntry: false })?.[isFolder ? "isDirectory" : "isFile"]())
      rmSync(own, { recursive: true, force: true });
    if (isFolder) mkdirSync(own, { recursive: true });
    return isFolder ? join("/tmp", name) : [];
  });
}
