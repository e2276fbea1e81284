// Loaded into the server by the crash tests. It notes each commit in the file `commits`, each record that is written in
// `records`, and each fault point that it passes in `points`. It kills the process at the point that `armed` names:
// - "after message.queued" is after the commit that starts with that event.
// - "before git update-ref" is before that git command.
// - "after record" is after a JSON file of the workspace module is written.
// - "before rename" is before a file tool puts a file's new bytes in its place.
// With " #3" at its end, the process is killed the third time that it gets there. The file `orphans` then has the
// ids of the processes that it leaves behind.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync, readFileSync, unlinkSync, writeFileSync } from "node:fs";

/** @type {Set<import("node:child_process").ChildProcess>} */
const children = new Set();

subscribe("child_process", (message) => {
  const child = /** @type {{ process: import("node:child_process").ChildProcess }} */ (message).process;
  children.add(child.once("exit", () => children.delete(child)));
});

/**
 * The test may delete `armed` at any moment, to call the kill off. Whoever deletes it decides, and nothing here makes
 * it again.
 * @param {string} point
 */
function isTimeToDie(point) {
  try {
    const [armed, times = "1"] = readFileSync("armed", "utf8").split(" #");
    if (armed !== point) return false;
    if (Number(times) === 1) unlinkSync("armed");
    else writeFileSync("armed", `${point} #${Number(times) - 1} `, { flag: "r+" });
    return Number(times) === 1;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "ENOENT") return false;
    throw error;
  }
}

/** @param {string} point */
function pass(point) {
  appendFileSync("points", `${point}\n`);
  if (!isTimeToDie(point)) return;
  writeFileSync("orphans", [...children].map(({ pid }) => `${pid}\n`).join(""));
  process.kill(process.pid, "SIGKILL");
}

for (const side of ["before", "after"]) {
  subscribe(`tiller:${side}-commit`, (message) => {
    const changes = /** @type {{ events: { type: string }[] }[]} */ (message);
    const types = changes.flatMap(({ events }) => events.map(({ type }) => type));
    if (side === "after") appendFileSync("commits", `${types.join(" ")}\n`);
    if (types.length > 0) pass(`${side} ${types[0]}`);
  });
  subscribe(`tiller:${side}-git`, (message) => {
    const args = /** @type {string[]} */ (message);
    pass(`${side} git ${args[0]}${args.includes("-u") ? " -u" : ""}`);
  });
}

subscribe("tiller:after-record", (file) => {
  appendFileSync("records", `${String(file)}\n`);
  pass("after record");
});

subscribe("tiller:before-rename", () => pass("before rename"));
