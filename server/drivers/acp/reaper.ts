// A process beside each server that has run an ACP agent. It ends the agents and their commands if the server is killed.
import { endDescendants } from "./descendants";

/** An agent has started in this process group, or with null, has been ended. */
export type ToReaper = { mark: string; group: number | null; PATH: string };

const agents = new Map<string, () => Promise<void>>();

process.on("message", ({ mark, group, PATH }: ToReaper) =>
  group ? agents.set(mark, () => endDescendants(group, mark, PATH)) : agents.delete(mark),
);
process.on("disconnect", () => void Promise.all([...agents.values()].map((end) => end())));
