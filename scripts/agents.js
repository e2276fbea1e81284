// Other people's agents, which the tests run for real. They are no dependencies of Tiller's, so they live in a cache.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stop } from "../bin/node.js";
import { cacheFor, makeVenv, unlessInstalled, venvBin } from "./cache.js";
import { ensurePrograms } from "./programs.js";
import { must } from "./setup.js";

const pins = {
  npm: {
    "@agentclientprotocol/claude-agent-acp": "0.117.1",
    "@agentclientprotocol/codex-acp": "2.14.1",
    "@google/gemini-cli": "0.72.0",
    "@openai/codex": "0.177.4",
    "opencode-ai": "1.19.5",
  },
  // gptme-acp imports names that version 1 of the protocol's library no longer has.
  pypi: ["gptme==0.35.1", "gptme-acp==0.35.1", "agent-client-protocol==0.12.1"],
};

const cache = cacheFor("agents", JSON.stringify(pins));

/** The folders that contain the agents' commands, once they are installed. */
export const agentBins = { npm: join(cache, "npm", "node_modules", ".bin"), pypi: venvBin(join(cache, "pypi")) };

export async function ensureAgents() {
  const what = "the agents that the tests run";
  await Promise.all([
    unlessInstalled(what, join(cache, "npm"), async (folder) => {
      writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies: pins.npm }));
      const flags = ["--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error"];
      // Only opencode needs its script. The others' would download add-ons from outside the registry.
      await must("npm", ["install", "--ignore-scripts", ...flags]);
      await must("npm", ["rebuild", "opencode-ai", "--ignore-scripts=false", ...flags]);
    }),
    unlessInstalled(what, join(cache, "pypi"), async (folder) => {
      await makeVenv(folder);
      await must(join(agentBins.pypi, "pip"), ["install", "--quiet", ...pins.pypi]);
    }),
  ]);
}

/** The arguments of `unshare` that run the command after them with no network but loopback. */
export async function loopbackOnly() {
  const needs = "The real agents run only in a network namespace of their own";
  if (process.platform !== "linux") stop(`${needs}, which needs Linux.`);
  await ensurePrograms({ unshare: "util-linux", ip: "iproute2" });
  const args = [process.getuid?.() === 0 ? "-n" : "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const { status, stderr } = spawnSync("unshare", [...args, "true"], { encoding: "utf8" });
  return status === 0 ? args : stop(`${needs}, and this system does not allow one: ${stderr.trim()}`);
}
