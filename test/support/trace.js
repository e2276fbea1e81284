// Loaded into a server whose costs are measured. It notes in the file `trace` each git command, each checkpoint, and
// each time that the event loop stood still, with the milliseconds that the last two took.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync } from "node:fs";

const TICK_MS = 5;

/** @param {object} entry */
const note = (entry) => appendFileSync("trace", `${JSON.stringify(entry)}\n`);

subscribe("tiller:before-git", (args) => note({ kind: "git", args }));
subscribe("tiller:checkpoint", (ms) => note({ kind: "checkpoint", ms }));

let lastTick = performance.now();
setInterval(() => {
  const ms = performance.now() - lastTick - TICK_MS;
  if (ms > TICK_MS) note({ kind: "stall", ms });
  lastTick = performance.now();
}, TICK_MS).unref();
