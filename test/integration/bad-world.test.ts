import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { Gate, until } from "@/test/support/gate";
import { checkInvariants } from "@/test/support/invariants";
import { TOKEN } from "@/test/support/process";
import type { Rig } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

/** Each stops the database from being written, and gives the way to undo that. */
const OUTAGES = {
  "a full disk": {
    words: /disk.* full/,
    begin: (rig: Rig) => {
      const limit = (size: string) =>
        execFileSync("prlimit", [`--pid=${rig.server.child?.pid}`, `--fsize=${size}:unlimited`]);
      limit("0");
      return () => void limit("unlimited");
    },
  },
  "a locked database": {
    words: /Another program has locked the database/,
    begin: (rig: Rig) => {
      const other = new Database(join(rig.folder, ".tiller/tiller.db")).exec("BEGIN IMMEDIATE");
      return () => void other.close();
    },
  },
};

test.each(Object.entries(OUTAGES))(
  "with %s nothing is acknowledged, reading goes on, and no work is lost or repeated",
  async (_, { words, begin }) => {
    const rig = await ownRig();
    const tool = rig.lab.gate("The costly result.");
    const gate = new Gate();
    const inTool = await rig.start([{ calls: [tool.call] }]);
    const streaming = await rig.start([{ text: "The costly reply.", gate }]);
    await Promise.all([tool.reached, gate.reached]);

    const end = begin(rig);
    tool.open();
    gate.open();
    const message = { id: "m", text: "Sent in the outage." };
    const refused = await rig.api("POST", await streaming.path("/messages"), message);
    expect([refused.status, refused.body.error?.message]).toEqual([503, expect.stringMatching(words)]);
    expect(await rig.refusal("POST", "/tasks", { agent: "worker", prompt: "x" })).toBe("503 unavailable");
    expect([await streaming.messages(), (await inTool.task()).status]).toEqual([[], "running"]);
    end();

    expect((await streaming.reach("completed")).result).toBe("The costly reply.");
    expect([(await inTool.last()).results, tool.arrivals, streaming.requests.length]).toEqual([
      ["The costly result."],
      1,
      1,
    ]);
    await rig.restart();
    for (const task of [inTool, streaming]) await checkInvariants(rig, await task.id());
    expect(await rig.list("/tasks")).toHaveLength(2);
  },
);

test("a browser that stops reading holds up nobody, and is dropped", async () => {
  const rig = await ownRig();
  const start = new Gate();
  const task = await rig.start([{ gate: start, text: Array<string>(100).fill("x".repeat(100_000)), chunkDelayMs: 10 }]);

  async function watch() {
    const socket = new WebSocket(`${rig.server.url.replace("http", "ws")}/socket.io/?EIO=4&transport=websocket`, {
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    onTestFinished(() => socket.terminate());
    const heard = { pings: 0, end: false };
    socket.on("message", (data: Buffer) => {
      const frame = data.toString();
      if (frame.startsWith("0")) socket.send("40");
      if (frame.startsWith("40")) socket.send(`42["watch","${id}"]`);
      if (frame === "2") socket.send("3", () => (heard.pings += 1));
      heard.end ||= frame.includes("task.completed");
      if (frame.startsWith('42["transcript"')) socket.emit("watching");
    });
    await once(socket, "watching");
    return { socket, heard };
  }
  const id = await task.id();
  const stuck = await watch();
  const reading = await watch();
  stuck.socket.pause();
  start.open();
  await until("the other browser to hear the end", () => reading.heard.end);

  // The server's own pings are the clock. The stuck one would answer them again now, were it still connected.
  await until("four pings", () => reading.heard.pings >= 4, 60);
  stuck.socket.resume();
  await once(stuck.socket, "close");
  expect(reading.socket.readyState).toBe(WebSocket.OPEN);
});
