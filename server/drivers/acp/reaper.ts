// A process beside each server that has run an ACP agent. It ends the agents and their commands if the server is killed.
import { endDescendants } from "./descendants";

/** An agent has started in this process group, or with null, has been ended. */
export type ToReaper = { mark: string; group: number | null };

const agents = new Map<string, number>();

process.on("message", ({ mark, group }: ToReaper) => (group ? agents.set(mark, group) : agents.delete(mark)));
process.on("disconnect", () => void Promise.all([...agents].map(([mark, group]) => endDescendants(group, mark))));
