import { existsSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { agentBins } from "@/scripts/agents";

/** The path of a pinned agent's command. It is given only where the agent could reach nothing but loopback. */
export function installed(command: string): string {
  const advice = "Run these tests with `npm run test:integration`.";
  if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error(`The network is not cut off. ${advice}`);
  const path = Object.values(agentBins)
    .map((folder) => join(folder, command))
    .find((each) => existsSync(each));
  if (!path) throw new Error(`${command} is not installed. ${advice}`);
  return path;
}
