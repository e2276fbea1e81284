import type { TaskEvent } from "@/server/core/events";
import type { TaskState } from "@/server/core/state";
import { fromFormat1 } from "./from-1";
import type { Upgrade } from "./upgrade";

/** Entry 0 takes format 1 to format 2, and so on. Add an entry to change the shape of a released event or state. */
const UPGRADES: Upgrade[] = [fromFormat1];

/** The format that this version writes. Each stored event and state has the number of its format beside it. */
export const FORMAT = UPGRADES.length + 1;

function read(kind: keyof Upgrade, json: string, format: number): unknown {
  if (format > FORMAT) throw new Error("A newer version of Tiller has written to this database. Upgrade this server.");
  let value = JSON.parse(json) as object;
  for (let from = format; from < FORMAT; from += 1) value = UPGRADES[from - 1]?.[kind](value) ?? value;
  return value;
}

// Only Tiller writes these rows, so they are cast and not validated.

/** A stored event in today's shape. The row itself is never rewritten. */
export const toEvent = (row: { data: string; version: number }) => read("event", row.data, row.version) as TaskEvent;

/** A stored state in today's shape. The row is rewritten at the task's next commit. */
export const toState = (row: { state: string; version: number }) => read("state", row.state, row.version) as TaskState;
