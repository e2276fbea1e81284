import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "./gate";
import { isRunning, TOKEN } from "./process";
import type { Rig } from "./rig";

/** The environment of a server that can be killed at a fault point. `fault-points.js` says how those are named. */
export const WITH_FAULT_POINTS = { NODE_OPTIONS: `--import=${new URL("fault-points.js", import.meta.url).href}` };

/** Whether to kill at the points that repeat another, too. */
export const TRIES_ALL = process.env.FAULT_POINTS === "all";

export const arm = (rig: Rig, point: string): void => rig.write("armed", point);

export const isArmed = ({ folder }: Rig): boolean => existsSync(join(folder, "armed"));

/** The lines of a file that the server adds to. */
export const linesIn = ({ folder }: Rig, name: "commits" | "records" | "points" | "orphans"): string[] =>
  existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1) : [];

/** Resolves once the server has killed itself, and the processes that ran its commands and its git have ended too. */
export async function untilAllDead(rig: Rig): Promise<void> {
  await until("the kill", () => !rig.server.isRunning);
  await until("the processes that it left to end", () => !linesIn(rig, "orphans").map(Number).some(isRunning));
}

/** The server may die while the work waits on the model alone, so this polls for its death. */
export async function reviving<T>(rig: Rig, work: () => Promise<T>): Promise<T> {
  const reviver = setInterval(() => void rig.server.revive(), 50);
  try {
    return await work();
  } finally {
    clearInterval(reviver);
    await rig.server.revive();
  }
}

/** Makes a request and does not repeat it. It gives the reply's status, or null if the server died first. */
export function postOnce({ server }: Rig, path: string, body: object = {}): Promise<number | null> {
  const init = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(body) };
  return fetch(`${server.url}/api${path}`, init).then(
    ({ status }) => status,
    () => null,
  );
}
