// Loaded into the server by the crash tests. It notes each commit in the file `commits`, and kills the process
// at the point that the file `armed` names, such as "after message.queued": the commit that starts with that event.
import { subscribe } from "node:diagnostics_channel";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";

for (const side of ["before", "after"]) {
  subscribe(`tiller:${side}-commit`, (message) => {
    const changes = /** @type {{ events: { type: string }[] }[]} */ (message);
    const types = changes.flatMap(({ events }) => events.map(({ type }) => type));
    if (side === "after") appendFileSync("commits", `${types.join(" ")}\n`);
    if (!existsSync("armed") || readFileSync("armed", "utf8") !== `${side} ${types[0]}`) return;
    rmSync("armed");
    process.kill(process.pid, "SIGKILL");
  });
}
