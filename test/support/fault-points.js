// Loaded into the server by the crash tests. It notes each commit in the file `commits`, each record that is written in
// `records`, and each fault point that it passes in `points`. It kills the process at the point that `armed` names:
// - "after message.queued" is after the commit that starts with that event.
// - "before git update-ref" is before that git command.
// - "after record" is after a JSON file of the workspace module is written.
// - "before rename" is before a file tool puts a file's new bytes in its place.
// With " #3" at its end, the process is killed the third time that it gets there.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";

/** @param {string} point */
function pass(point) {
  appendFileSync("points", `${point}\n`);
  const [armed, times = "1"] = existsSync("armed") ? readFileSync("armed", "utf8").split(" #") : [];
  if (armed !== point) return;
  if (times !== "1") return writeFileSync("armed", `${point} #${Number(times) - 1}`);
  rmSync("armed");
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
