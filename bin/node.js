// Plain JavaScript for old Node versions: it runs before anything is installed.
import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, join } from "node:path";

/**
 * Runs a program in this process group, passes signals on to it, and gives its exit code.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<number>}
 */
export function run(command, args, options) {
  const child = spawn(command, args, { stdio: "inherit", ...options });
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => child.kill(signal);
  process.on("SIGINT", forward).on("SIGTERM", forward);
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", (code, signal) => {
      process.off("SIGINT", forward).off("SIGTERM", forward);
      resolve(code ?? 128 + (signal ? constants.signals[signal] : 0));
    });
  });
}

/** Returns at once on a Node that is new enough. Otherwise it runs this same command under Node 24, and exits. */
export async function ensureNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 18)) return;

  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tiller", "node-24");
  const bin = process.platform === "win32" ? prefix : join(prefix, "bin");
  const node = join(bin, process.platform === "win32" ? "node.exe" : "node");
  const tooOld = `Tiller needs Node 22.18 or later, and this is ${process.versions.node}.`;
  if (existsSync(node)) console.error(`${tooOld} Using Node 24 from ${prefix}.`);
  else {
    if (spawnSync("micromamba", ["--version"]).status !== 0)
      stop(`${tooOld} Upgrade it from https://nodejs.org/en/download.`);
    console.error(`${tooOld} Installing conda-forge's Node 24 in ${prefix}.`);
    const args = [
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--override-channels",
      "--channel",
      "conda-forge",
      "nodejs=24",
    ];
    if ((await run("micromamba", args, { stdio: ["ignore", 2, 2] })) !== 0)
      stop("That failed. Upgrade Node from https://nodejs.org/en/download.");
  }
  process.exit(
    await run(node, process.argv.slice(1), {
      env: { ...process.env, PATH: `${bin}${delimiter}${process.env.PATH ?? ""}` },
    }),
  );
}

/**
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(message);
  process.exit(1);
}
