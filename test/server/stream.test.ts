import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, onTestFinished, test } from "vitest";
import { StreamFrame } from "@/server/core/frames";
import { Gate, until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

async function follow(query: string, token = TOKEN) {
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  const { body } = await fetch(`${rig.server.url}/api/stream?${query}`, {
    headers: { authorization: `Bearer ${token}` },
    signal: leave.signal,
  });
  const frames: StreamFrame[] = [];
  const ended = body
    ?.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .pipeTo(new WritableStream({ write: ({ data }) => void frames.push(StreamFrame.parse(JSON.parse(data))) }))
    .catch(() => {});
  const { since } = await until("the first pulse", () => frames.find((frame) => frame.type === "pulse"));
  const eventsOf = (id: string) =>
    frames.flatMap((frame) => (frame.type === "events" && frame.task.id === id ? frame.events : []));
  const reach = (id: string, type: string) => until(type, () => eventsOf(id).some((event) => event.type === type));
  return { frames, since, eventsOf, reach, ended };
}

test("a task's stream has its whole subtree's logs, once and in order, and its reply as it is written", async () => {
  const gate = new Gate();
  const child = rig.plan([{ calls: [ask("Which?")] }]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }, { text: ["Half", " and half."], gate }]);
  await child.question();
  const { frames, eventsOf, reach } = await follow(`task=${await parent.id()}`);
  const other = await rig.start();
  await child.answer({ text: "This." });
  await until("the draft", () => frames.some((frame) => frame.type === "draft" && frame.text === "Half"));
  gate.open();
  await reach(await parent.id(), "task.completed");
  for (const task of [parent, child]) expect(eventsOf(await task.id())).toEqual(await task.events());
  expect(eventsOf(await other.id())).toEqual([]);
});

test("a pulse's time takes a stream up again across a crash, with the tasks that came and went meanwhile", async () => {
  const { since } = await follow("");
  await rig.restart();
  const missed = await rig.start();
  await missed.reach("completed");
  expect((await follow(`since=${since}`)).eventsOf(await missed.id())).toEqual(await missed.events());
  expect((await follow("")).eventsOf(await missed.id())).toEqual([]);
});

test("revoking a token ends its stream", async () => {
  const { id, token } = await rig.ok<{ id: string; token: string }>("POST", "/tokens", { name: "Watcher" });
  const { ended } = await follow("", token);
  await rig.ok("DELETE", `/tokens/${id}`);
  await expect(ended).resolves.toBeUndefined();
});
