import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dayOf } from "@/server/core/spend";
import { until } from "@/test/support/gate";
import { block, Folder, line, promptsIn, WATCHING } from "@/test/support/gptme-folder";
import { TOKEN } from "@/test/support/process";
import { spendOf, totalSpend } from "@/test/support/spend";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig(WATCHING);

describe("the log", () => {
  test("an old reply's cost counts on the day that it was written", async () => {
    const day = dayOf(Date.now(), 3);
    const metadata = { cost: 7, usage: { input_tokens: 10, cache_read_tokens: 5, output_tokens: 2 } };
    const folder = new Folder(rig);
    folder.append(line("assistant", block("shell", "ls"), { metadata, timestamp: `${day}T12:00:00.000001` }));
    folder.complete("42");
    await folder.scripted.reach("completed");
    expect((await spendOf(rig)).items).toContainEqual(
      expect.objectContaining({ day, key: "local/qwen", costUsd: 7, cachedTokens: 5 }),
    );
  });

  test("a reply counts once, though its run is deleted and then resumed, or its conversation is copied", async () => {
    const priced = (cost: number) => line("assistant", "Done.", { metadata: { cost, usage: { input_tokens: 10 } } });
    const before = await totalSpend(rig);
    const first = priced(2);
    const folder = new Folder(rig);
    folder.append(first);
    folder.complete();
    await folder.scripted.reach("completed");
    await rig.ok("DELETE", await folder.scripted.path());

    folder.open();
    folder.scripted.knownId = undefined;
    for (const [index, resumed] of [folder, new Folder(rig)].entries()) {
      resumed.append(index > 0 ? first : "", line("user", "More."), priced(1));
      resumed.complete();
      expect((await resumed.scripted.reach("completed")).usage.costUsd).toBe(3);
    }
    expect((await totalSpend(rig)).costUsd - before.costUsd).toBe(4);
  });

  test("reasoning, both kinds of call, results, progress and usage show, and its answer is the result", async () => {
    const folder = new Folder(rig);
    const metadata = { cost: 0.25, usage: { input_tokens: 10, cache_read_tokens: 5, output_tokens: 2 } };
    folder.append(
      line("assistant", `<think>\nHm.\n<!-- think-sig: x -->\n</think>\nLook.\n${block("shell", "ls")}`, { metadata }),
      line("system", "Token usage", { hide: true }),
      line("system", "a.txt"),
      line("assistant", `${block("json", "{}")}\n@shell(a): {"command": "x"}\n@progress(b): {"message": "Half"}`),
      line("system", "Sent.", { call_id: "b" }),
      line("system", `Error: ${TOKEN}`, { call_id: "a" }),
      line("user", "Typed at its prompt"),
    );
    expect(await folder.scripted.reach("running")).toMatchObject({ agent: "gptme", model: "local/qwen" });
    folder.complete("42");
    expect(await folder.scripted.reach("completed")).toMatchObject({
      result: "42",
      usage: { inputTokens: 15, outputTokens: 2, costUsd: 0.25 },
    });
    expect(await folder.transcript()).toEqual([
      "reasoning: Hm.",
      "text: Look.",
      'shell: {"content":"ls"}',
      "ok: a.txt",
      `text: ${block("json", "{}")}`,
      'shell: {"command": "x"}',
      'progress: {"message": "Half"}',
      "ok: Sent.",
      "error: Error: [masked]",
      "input: Typed at its prompt",
      "text: 42",
    ]);
    expect(await folder.scripted.events()).toContainEqual(
      expect.objectContaining({ type: "progress.reported", text: "Half" }),
    );
  });

  test("a BOM, CRLF, junk and a half-written line lose nothing and double nothing", async () => {
    const folder = new Folder(rig);
    folder.write("conversation.jsonl", `\uFEFF${line("user", folder.scripted.prompt).replace("\n", "\r\n")}`);
    folder.write("config.toml", "[chat");
    const half = line("assistant", "Two \u2028 é");
    folder.append(
      'junk\n\0\n[]\n{"role":"user"}\n\n',
      line("assistant", "One").replace("\n", "\r\n"),
      half.slice(0, 40),
    );
    await folder.shows("One");
    folder.append(half.slice(40, -1));
    await folder.shows("Two \u2028 é");
    folder.append("\n");
    await folder.say("Three");
    expect(await folder.transcript()).toEqual(["text: One", "text: Two \u2028 é", "text: Three"]);
  });

  test("a log that is replaced, caught half-rewritten or undone adds only what is new, whatever events.jsonl says", async () => {
    const folder = new Folder(rig);
    await folder.say("One");
    const early = folder.read("conversation.jsonl");
    await folder.say("Two");
    const whole = folder.read("conversation.jsonl");

    folder.write("events.jsonl", `${JSON.stringify({ seq: 50, type: "checkpoint", payload: { messages: [] } })}\n`);
    folder.write("new", whole.replace("You are gptme.", "You are gptme, edited.") + line("assistant", "Three"));
    renameSync(join(folder.path, "new"), join(folder.path, "conversation.jsonl"));
    await folder.shows("Three");

    folder.write("conversation.jsonl", early);
    // Handing a message over reads the log first.
    await folder.scripted.send("Sync");
    await folder.queued();
    folder.write("conversation.jsonl", whole);
    await folder.say("Four");
    expect(await folder.transcript()).toEqual(["text: One", "text: Two", "text: Three", "text: Four"]);
  });

  test("subagents nest, without the history that they inherit, and a parent that has exited waits for them", async () => {
    const parent = new Folder(rig);
    const before = line("user", "The parent's") + line("assistant", "The parent's");
    const child = new Folder(rig, { parent, before, meta: { fork_message_count: 3 } });
    const grandchild = new Folder(rig, { parent: child });
    expect(await grandchild.scripted.task()).toMatchObject({
      parentId: await child.scripted.id(),
      rootId: await parent.scripted.id(),
    });
    await child.say("Its own");
    expect(await child.transcript()).toEqual(["text: Its own"]);

    parent.complete();
    await until(
      "the parent to wait",
      async () => (await parent.scripted.task()).activity.text === "Waiting on 1 subagent",
    );
    expect(await rig.refusal("POST", await parent.scripted.path("/messages"), { text: "Late" })).toBe(
      "409 unsupported",
    );
    for (const each of [grandchild, child]) each.complete();
    await parent.scripted.reach("completed");
  });

  test("a subagent too deep for a run stands alone, and folders that name each other do no harm", async () => {
    const chain = [new Folder(rig)];
    while (chain.length < 7) chain.push(new Folder(rig, { parent: chain.at(-1) }));
    const first = chain[0] as Folder;
    const parents = await Promise.all(chain.map(async ({ scripted }) => (await scripted.task()).parentId !== null));
    expect(parents).toEqual([false, true, true, true, true, true, false]);

    const own = new Folder(rig, { parent: first });
    own.write("subagent-meta.json", own.read("subagent-meta.json").replace(first.path, own.path));
    expect(await own.scripted.task()).toMatchObject({ parentId: null });
  });

  test("a resumed conversation carries on as the same task, with the tools that it has now", async () => {
    const folder = new Folder(rig);
    folder.complete("First");
    await folder.scripted.reach("completed");
    expect(await rig.refusal("POST", await folder.scripted.path("/continue"), { text: "More" })).toBe(
      "409 unsupported",
    );
    folder.write("config.toml", '[chat]\ntools = ["shell"]\n');
    folder.open();
    folder.append(line("user", "Again"));
    await until("the new abilities", async () => (await folder.scripted.task()).can.steer === "turn");
    folder.complete("Second");
    expect(await folder.scripted.reach("completed")).toMatchObject({ result: "Second" });
    expect((await folder.transcript()).filter((each) => /^(text|input)/.test(each))).toEqual([
      "text: First",
      "input: Again",
      "text: Second",
    ]);
  });

  test("a folder that no gptme has locked, as over ACP, is no task, and nor is anything else in the logs", async () => {
    const folder = new Folder(rig);
    rmSync(join(folder.path, ".lock"));
    rig.write("logs/stray.txt", "");
    rig.write("logs/odd/conversation.jsonl/file", "");
    rig.write("logs/odd/.lock", "1");
    mkdirSync(join(rig.folder, "logs/loop"));
    symlinkSync("conversation.jsonl", join(rig.folder, "logs/loop/conversation.jsonl"));
    expect(await promptsIn(rig)).not.toContain(folder.scripted.prompt);
    expect(rig.server.output.match(/could not be followed/g)).toHaveLength(1);
  });
});

describe("messages", () => {
  test("a message is sent once it is in the queue, and delivered once the log has it and a reply", async () => {
    const folder = new Folder(rig);
    await folder.say("One");
    const text = "/shell rm é\u2028😀\x85 ";
    for (const each of [text, "Same", "Same"]) await folder.scripted.send(each);
    const [first] = await folder.queued(3);
    expect(folder.read("prompt-queue.jsonl")).toMatch(/^[ -~\n]+$/);
    expect(first).toMatchObject({ steer: true, content: expect.stringMatching(/^\[Tiller: message from .*\]\n/) });
    expect(first?.content.endsWith(text)).toBe(true);

    const records = await folder.queued(3);
    rmSync(join(folder.path, "prompt-queue.jsonl"));
    await folder.say("Two");
    expect(await folder.scripted.receipts()).toEqual(["sent", "sent", "sent"]);
    folder.append(
      line("user", first?.content.slice(0, -2) ?? ""),
      line("user", `${records[1]?.content}\n\nA file's text`),
    );
    await folder.say("Three");
    expect(await folder.scripted.receipts()).toEqual(["delivered in 3", "delivered in 3", "sent"]);
    expect(await folder.transcript()).toEqual(["text: One", "text: Two", "text: Three"]);
  });

  test("while another process has the lock, a message stays queued and can be withdrawn", async () => {
    const folder = new Folder(rig);
    folder.lock(".prompt-queue.lock");
    const { id } = await folder.scripted.send("Withdrawn");
    const kept = await folder.scripted.send("Kept", "after_turn");
    for (const text of ["One", "Two"]) await folder.say(text);
    expect(folder.read("prompt-queue.jsonl")).toBe("");
    await rig.ok("DELETE", await folder.scripted.path(`/messages/${id}`));
    folder.unlock(".prompt-queue.lock");
    expect(await folder.queued()).toMatchObject([{ content: expect.stringContaining("Kept") }]);
    expect(await rig.refusal("DELETE", await folder.scripted.path(`/messages/${kept.id}`))).toBe("409 already_sent");
    expect(await folder.scripted.receipts()).toEqual(["withdrawn", "sent"]);
  });

  test("a message for after the turn goes at once as a prompt, which gptme reads between turns", async () => {
    const folder = new Folder(rig);
    await folder.scripted.send("Later", "after_turn");
    expect(await folder.drain()).toMatchObject([{ steer: false }]);
    await folder.say("Read");
    expect(await folder.scripted.receipts()).toEqual(["delivered in 1"]);
  });

  test("without the subagent tool, every message waits for the turn's end, and a cancel is refused", async () => {
    const folder = new Folder(rig, { tools: ["shell"] });
    await folder.scripted.send("Hello", "now");
    expect(await folder.queued()).toMatchObject([{ steer: false }]);
    expect((await folder.scripted.task()).can).toMatchObject({ steer: "turn", stop: false });
    for (const verb of ["cancel", "pause"])
      expect(await rig.refusal("POST", await folder.scripted.path(`/${verb}`))).toBe("409 unsupported");
  });

  test("a stranded message is undelivered and taken out of the queue, and a closed queue refuses the next", async () => {
    const folder = new Folder(rig);
    const theirs = '{"content": "Their own"}\n{"content": "Cut o';
    folder.write("prompt-queue.jsonl", theirs);
    await folder.scripted.send("Too late");
    await until("the record", () => folder.read("prompt-queue.jsonl").includes("Too late"));
    await folder.say("Bye");
    folder.close();
    await folder.scripted.reach("completed");
    expect(await folder.scripted.messages()).toMatchObject([
      { status: "undelivered", reason: "gptme stopped before it read this message." },
    ]);
    expect(folder.read("prompt-queue.jsonl")).toBe(`${theirs}\n`);
    expect(await rig.refusal("POST", await folder.scripted.path("/messages"), { text: "Hi" })).toBe(
      "409 task_finished",
    );
  });

  test("a dead process fails its task, though its id is in use, and no receipt claims too much", async () => {
    const folder = new Folder(rig);
    await folder.scripted.send("Logged");
    await folder.drain();
    await folder.scripted.send("Stranded");
    await folder.queued();
    folder.die();
    expect(await folder.scripted.reach("failed")).toMatchObject({
      error: "gptme's process ended in the middle of a turn.",
    });
    expect(await folder.scripted.receipts()).toEqual(["unconfirmed in 1", "undelivered"]);
    expect(await rig.refusal("POST", await folder.scripted.path("/messages"), { text: "Hi" })).toBe(
      "409 task_finished",
    );
  });

  test("a queue that cannot be written gives the reason, and a folder that is removed ends its task", async () => {
    const folder = new Folder(rig);
    mkdirSync(join(folder.path, "prompt-queue.jsonl"));
    const reply = await rig.ok("POST", await folder.scripted.path("/messages?wait=10"), { text: "Hi" });
    expect(reply).toMatchObject({ status: "undelivered", reason: expect.stringContaining("EISDIR") });
    rmSync(folder.path, { recursive: true });
    await folder.scripted.reach("failed");
  });

  test("a cancel goes through each control file, takes back the mail, and leaves nothing for a resume", async () => {
    const parent = new Folder(rig);
    const child = new Folder(rig, { parent });
    await child.scripted.send("Never mind", "after_turn");
    await child.queued();
    await parent.scripted.control("cancel");
    for (const each of [parent, child]) {
      expect(JSON.parse(await until("the cancel", () => each.read("control.jsonl")))).toMatchObject({ op: "cancel" });
      expect([(await each.scripted.task()).status, each.read("prompt-queue.jsonl")]).toEqual(["cancelling", ""]);
      each.close();
      await each.scripted.reach("cancelled");
      expect(each.read("control.jsonl")).toBe("");
    }
    expect(await child.scripted.receipts()).toEqual(["undelivered"]);
  });
});
