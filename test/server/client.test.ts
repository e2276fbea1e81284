import { text } from "node:stream/consumers";
import { isKnownEvent, Tiller, type StreamItem } from "tiller-client";
import { expect, onTestFinished, test } from "vitest";
import { Gate, until } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import { TOKEN } from "@/test/support/process";
import { ask, noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();
const client = (options = {}) => new Tiller({ url: rig.server.url, token: TOKEN, ...options });

test("a supervisor starts, steers and answers a task, and gets its result", async () => {
  const tiller = client();
  const task = rig.plan([{ calls: [ask("Go?")] }]);
  const { id } = await tiller.start({ agent: "worker", prompt: task.prompt });
  const question = await task.question();
  expect((await tiller.steer(id, "First.", { wait: 0.05 })).status).toBe("queued");
  const receipt = tiller.steer(id, "Second.", { wait: true });
  await until("the message", async () => (await task.messages()).length === 2);
  const ended = tiller.ended(id);
  await tiller.answer(question.id, "Go.");
  expect(await receipt).toMatchObject({ status: "delivered", step: 2 });
  expect([(await ended).result, (await tiller.ended(id)).result]).toEqual(["Done.", "Done."]);
  const events = await Array.fromAsync(tiller.events(id));
  const later = { seq: 99, at: "", type: "invented.later" };
  const known = [...events, later].filter(isKnownEvent);
  expect(known).toEqual(events);
  expect(known.flatMap((event) => (event.type === "message.queued" ? event.text.length : []))).toEqual([6, 7]);
  expect(await tiller.markdown(id)).toContain("Second.");
  await expect(tiller.steer(id, "Late.")).rejects.toMatchObject({
    code: "task_finished",
    httpStatus: 409,
    status: "completed",
  });
});

test("errors have codes, and an id never names another operation", async () => {
  await expect(client({ token: "" }).task("a")).rejects.toMatchObject({ code: "unauthenticated" });
  await expect(client().task("a/events")).rejects.toMatchObject({ message: "There is no task a/events." });
  await expect(client().pause("..")).rejects.toMatchObject({ code: "invalid_input" });
  await expect(client({ url: "localhost:1" }).task("a")).rejects.toMatchObject({ code: "invalid_input" });
});

test("lists page in either order, and a prefix is matched as it is written", async () => {
  const tiller = client();
  const { prompt } = rig.plan(() => ({}));
  const ids = Array.from({ length: 130 }, (_, index) => `p_${index}`);
  for (const id of [...ids, "P_1", "px1"]) await tiller.start({ id, agent: "worker", prompt });
  const listed = async (order?: "newest") =>
    (await Array.fromAsync(tiller.tasks({ prefix: "p_", order }))).map(({ id }) => id);
  expect([await listed(), await listed("newest")]).toEqual([ids, ids.toReversed()]);
});

async function losingEveryOtherReply() {
  let requests = 0;
  const proxy = await listen(async (request, response) => {
    const reply = await rig.api(
      "POST",
      request.url?.slice("/api".length) ?? "",
      JSON.parse((await text(request)) || "{}"),
    );
    return (requests += 1) % 2 === 1
      ? response.destroy()
      : response.writeHead(reply.status).end(JSON.stringify(reply.body));
  });
  onTestFinished(() => proxy.close());
  return { url: proxy.url, requests: () => requests };
}

test("a request whose reply is lost is repeated only if it has an id, and takes effect once", async () => {
  const proxy = await losingEveryOtherReply();
  const task = await rig.start([{ calls: [ask("Go?")] }]);
  const tiller = client({ url: proxy.url });
  await tiller.steer(await task.id(), "Once.");
  expect([proxy.requests(), (await task.messages()).length]).toEqual([2, 1]);
  await expect(tiller.cancel(await task.id())).rejects.toMatchObject({ code: "unreachable" });
  expect(proxy.requests()).toBe(3);
});

test("a request with no id is repeated after a 503 only if Tiller says that it did not begin it", async () => {
  const refusal = JSON.stringify({ error: { code: "unavailable", message: "Not now." } });
  const replies = [
    { headers: {}, body: refusal },
    { headers: { "retry-after": "1" }, body: "A proxy's own page" },
    { headers: { "retry-after": "1" }, body: refusal },
  ];
  const server = await listen(async (_, response) => {
    const reply = replies.shift();
    return reply ? response.writeHead(503, reply.headers).end(reply.body) : response.end('{"status":"cancelled"}');
  });
  onTestFinished(() => server.close());
  const tiller = client({ url: server.url });
  await expect(tiller.cancel("a")).rejects.toMatchObject({ code: "unavailable" });
  await expect(tiller.cancel("a")).rejects.toMatchObject({ code: "bad_reply" });
  expect(await tiller.cancel("a")).toEqual({ status: "cancelled" });
});

test("a rewind whose reply is lost is repeated, and takes effect once", async () => {
  const proxy = await losingEveryOtherReply();
  const task = await rig.start();
  const { id } = await task.reach("completed");
  await client({ url: proxy.url }).rewind(id, { step: 1 });
  await task.reach("completed");
  expect([proxy.requests(), task.requests.length]).toEqual([2, 2]);
  expect((await client().previewRewind(id, { undo: true })).steps).toEqual([{ from: 2, to: 2 }]);
});

test.for(["one task", "every task"])("a stream of %s has each event once, across a crash", async (scope) => {
  const gate = new Gate();
  const stop = new AbortController();
  const items = [] as StreamItem[];
  const task = rig.plan([{ calls: [noopCall] }, { text: ["Half", "."], gate }, { calls: [noopCall] }]);
  const start = () => client().start({ id: task.key, agent: "worker", prompt: task.prompt });
  if (scope === "one task") await start();
  const reading = (async () => {
    for await (const item of client().stream({
      task: scope === "one task" ? task.key : undefined,
      signal: stop.signal,
    }))
      items.push(item);
  })();
  await until("the connection", () => items.some(({ type }) => type === "connected"));
  await start();
  await gate.reached;
  if (scope === "one task")
    await until("the draft", () => items.some((item) => item.type === "text" && item.text === "Half"));
  await rig.restart();
  await task.reach("completed");
  const events = () => items.flatMap((item) => (item.type === "event" && item.task.id === task.key ? item.event : []));
  await until("the last event", () => events().some(({ type }) => type === "task.completed"));
  stop.abort();
  await reading;
  expect(events()).toEqual(await task.events());
  expect(items.filter(({ type }) => type === "disconnected")).toHaveLength(1);
});
