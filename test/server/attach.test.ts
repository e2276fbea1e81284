import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { BareAgent, reading, replying } from "@/test/support/attached";
import { until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ fakeClock: true });
const attach = (fields?: object) => new BareAgent(rig).register(fields);

test("a message is queued, handed over, sent in a step and delivered, each only on the agent's word", async () => {
  const agent = await attach();
  const { task } = agent;
  await task.send("Only src.");
  await agent.report([replying("First.")]);
  const receipts = await task.receipts();
  const mail = await agent.report([], "step");
  for (const reports of [[], [reading(mail)], [{ type: "cutOff", text: "" } as const], [replying("Done.")]]) {
    await agent.report(reports);
    receipts.push(...(await task.receipts()));
  }
  expect(mail.messages).toMatchObject([{ content: expect.stringMatching(/^\[Tiller: message from .*\nOnly src\.$/) }]);
  expect(receipts).toEqual(["queued", "sent", "sent in 2", "sent in 2", "delivered in 2"]);
  expect(await agent.report([], "finish")).toMatchObject({ finished: true, messages: [] });
  expect((await task.task()).result).toBe("Done.");
});

test.for(["next_step", "after_turn"] as const)("finishing is refused while mail for %s is unread", async (when) => {
  const agent = await attach();
  await agent.task.send("More.", when);
  const mail = await agent.report([replying("Draft.")], "finish");
  expect(mail).toMatchObject({ finished: false, messages: [{ text: "More." }] });
  expect((await agent.report([], "finish")).finished).toBe(false);
  expect((await agent.report([reading(mail), replying("Final.")], "finish")).finished).toBe(true);
  expect([(await agent.task.task()).result, await agent.task.receipts()]).toEqual(["Final.", ["delivered in 2"]]);
});

test("a batch that is sent again across a crash is stored once, and its messages are offered again", async () => {
  const agent = await attach();
  await agent.task.send("Once.");
  const batch = agent.batch([replying("Stored once.")], "step");
  const first = await rig.ok("POST", `${agent.path}/reports`, batch);
  await rig.restart();
  expect(await rig.ok("POST", `${agent.path}/reports`, batch)).toEqual(first);
  expect((await agent.task.events()).filter(({ type }) => type === "reply.recorded")).toHaveLength(1);
});

test("a new process is offered what the old one never answered, and shuts the old one out", async () => {
  const old = await attach();
  await old.task.send("Twice offered.");
  await old.report([reading(await old.report([], "step"))]);
  const next = await new BareAgent(rig, old.task, "second").register();
  expect(await rig.refusal("POST", `${old.path}/reports`, old.batch([replying("Late.")]))).toBe("409 stale");
  const mail = await next.report([replying("Written without it.")], "step");
  expect([mail.messages.length, (await old.task.messages())[0]?.status]).toEqual([1, "sent"]);
});

test("an agent that finished without asking leaves its mail undelivered, and takes no more while its child lives", async () => {
  const parent = await attach();
  const child = await attach({ parentId: parent.id });
  await parent.task.send("Unread.");
  await parent.report([{ type: "done", result: "Over." }]);
  expect(await parent.task.receipts()).toEqual(["undelivered"]);
  expect(await rig.refusal("POST", await parent.task.path("/messages"), { text: "No." })).toBe("409 unsupported");
  await child.report([], "finish");
  expect(await parent.task.task()).toMatchObject({ status: "completed", result: "Over." });
});

test("a watch tells of a pause, which holds mail back, and of a cancel, which waits for the agent to stop", async () => {
  const agent = await attach();
  const [paused] = await Promise.all([agent.watch(), agent.task.control("pause"), agent.task.send("Held.")]);
  expect([paused.paused, (await agent.report([], "step")).messages]).toEqual([true, []]);
  const [cancelled] = await Promise.all([
    agent.watch("wait=20&paused=true"),
    agent.task.control("cancel", { reason: "No." }),
  ]);
  expect([cancelled.cancelled?.reason, (await agent.task.task()).status]).toEqual(["No.", "cancelling"]);
  await agent.report([{ type: "stopped" }]);
  await new BareAgent(rig, agent.task, "second").register();
  expect([(await agent.task.task()).status, await agent.task.receipts()]).toEqual(["cancelled", ["undelivered"]]);
});

test("a question is put once, outlasts a crash, and the first answer wins", async () => {
  const agent = await attach();
  expect((await agent.ask("Which?", 0)).status).toBe("open");
  await rig.restart();
  const [asked] = await Promise.all([agent.ask("Which?"), agent.task.answer({ text: "This." })]);
  await agent.report([{ type: "answered", ref: "q", text: "That.", by: "parent" }]);
  expect([asked.answer, await agent.task.questions()]).toMatchObject([
    { text: "This." },
    [{ answer: { text: "This." } }],
  ]);
});

/** By when the server expects to hear from the agent again. */
function dueTime({ id }: BareAgent): string {
  const db = new Database(join(rig.folder, ".tiller/tiller.db"), { readonly: true });
  const by = db.prepare<[string], string>("SELECT by FROM Presence WHERE taskId = ?").pluck().get(id);
  db.close();
  return by ?? "";
}

/** Drops the agent's connection in the middle of a long wait, and resolves once the server has noticed. */
async function vanish(agent: BareAgent): Promise<void> {
  const connection = new AbortController();
  const before = dueTime(agent);
  const watching = fetch(`${rig.server.url}/api${agent.path}?wait=60`, {
    headers: { authorization: `Bearer ${TOKEN}` },
    signal: connection.signal,
  });
  const whileWaiting = await until("the wait to begin", () => dueTime(agent) > before && dueTime(agent));
  connection.abort();
  await expect(watching).rejects.toThrow(/abort/);
  await until("the server to notice", () => dueTime(agent) < whileWaiting);
}

test("an agent that vanishes is shown as such, can be cancelled, and fails in the end unless it comes back", async () => {
  const cancelled = await attach();
  const returning = await attach();
  await vanish(cancelled);
  await vanish(returning);
  // An earlier test restarted the server, which then gives every agent 15 seconds.
  await rig.server.skipTime(16);
  await until("lost contact", async () => (await returning.task.task()).activity.text.startsWith("Lost contact"));
  await cancelled.task.control("cancel");
  await cancelled.task.reach("cancelled");

  await rig.server.skipTime(600);
  expect((await returning.task.reach("failed")).error).toContain("not been heard from");
  await returning.report([replying("Caught up.")], "finish");
  expect(await returning.task.task()).toMatchObject({ status: "completed", result: "Caught up.", error: null });
});

test("a task whose registration a crash cut short, and whose agent never returns, can be cancelled", async () => {
  const agent = await attach();
  await rig.server.stop();
  const db = new Database(join(rig.folder, ".tiller/tiller.db"));
  db.prepare("DELETE FROM Presence WHERE taskId = ?").run(agent.id);
  db.close();
  await rig.server.start();
  await agent.task.control("cancel");
  await rig.server.skipTime(15);
  await until("the server to expect the agent", () => dueTime(agent));
  await rig.server.skipTime(6);
  expect((await agent.task.reach("cancelled")).error).toBeNull();
});

test("a token reaches only the tasks that it registered", async () => {
  const agent = await attach();
  const own = await rig.start();
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Other", scope: "attach" });
  const status = async (path: string, body?: object) => {
    const init = {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    };
    return (await fetch(`${rig.server.url}/api/attach/tasks${path}`, init)).status;
  };
  const order = { stream: "first", agent: "other", prompt: "Mine." };
  for (const id of [agent.id, await own.id()]) {
    expect([
      await status(`/${id}`),
      await status(`/${id}/reports`, agent.batch([], "finish")),
      await status(`/${id}/questions`, { id: "q", text: "Mine?" }),
      await status("", { ...order, id: "child", parentId: id }),
      await status("", { ...order, id }),
    ]).toEqual([404, 404, 404, 404, 409]);
  }
  expect(await status("", { ...order, id: "mine" })).toBe(200);
});

test("a bad report is refused with its whole batch, and so is one that is a driver's to make", async () => {
  const agent = await attach();
  const before = await agent.task.events();
  for (const bad of [
    { type: "link", session: { owner: "token" } },
    { type: "usage", usage: { inputTokens: -1 } },
  ]) {
    const batch = { ...agent.batch([]), reports: [replying("No."), bad] };
    expect(await rig.refusal("POST", `${agent.path}/reports`, batch)).toBe("400 invalid_input");
  }
  expect(await agent.task.events()).toEqual(before);
});
