import { expect, test } from "vitest";
import type { Lane, Overview, SearchHit, SentRequest, Stretch } from "@/server/core/reports";
import type { Page, Task } from "@/server/core/shapes";
import { TOKEN } from "@/test/support/process";
import { ask, noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

const search = (query: string) => rig.list<SearchHit>(`/search?q=${encodeURIComponent(query)}`);
const download = async (path: string) =>
  (await fetch(`${rig.server.url}/api${path}`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();

test("search finds replies, results and messages in any task, at their step, and a query is only ever words", async () => {
  const tool = rig.lab.gate("src/payments.ts: Zürich 认证模块");
  const child = rig.plan([{ text: "Looking for the aardvark.", calls: [tool.call] }]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }], { name: "Audit" });
  await tool.reached;
  const message = await child.send("Mind the okapi.");
  await rig.ok("PATCH", await child.path(`/messages/${message.id}`), { text: "Mind the quokka." });
  tool.open();
  await parent.reach("completed");

  expect(await search("AARD")).toMatchObject([
    {
      taskId: await child.id(),
      path: ["Audit", child.key],
      step: 1,
      excerpt: ["Looking for the ", "aard", "vark. lab__work gate0"],
    },
  ]);
  for (const query of ["payments.ts", "zurich", "模块", "payments zurich"])
    expect(await search(query)).toMatchObject([{ step: 1 }]);
  expect(await search("quokka")).toContainEqual(expect.objectContaining({ taskId: await child.id(), step: 2 }));
  for (const query of ["okapi", '" OR aardvark', "aardvark NOT x", "*", "(", "text:aardvark"])
    expect(await search(query)).toEqual([]);
});

test("a search has pages, which together have every hit once, the latest first", async () => {
  const task = await rig.start(({ number }) => ({ text: "A pangolin.", calls: number < 35 ? [noopCall] : [] }));
  await task.reach("completed");
  const first = await rig.ok<Page<SearchHit>>("GET", "/search?q=pangolin");
  expect([first.items.length, first.next]).toEqual([30, expect.any(String)]);
  const steps = (await search("pangolin")).map(({ step }) => step);
  expect(steps).toEqual(Array.from({ length: 35 }, (_, index) => 35 - index));
});

test("a hit keeps its step when the task goes on", async () => {
  const task = await rig.start([
    { calls: [noopCall] },
    { refuse: { status: 400 } },
    { calls: [noopCall] },
    { calls: [noopCall] },
  ]);
  await task.reach("failed");
  const failure = (await task.events()).find(({ type }) => type === "task.failed");
  await task.control("continue", { text: "Mind the ibex." });
  await task.reach("completed");
  const taskId = await task.id();
  expect(await search("400")).toContainEqual(expect.objectContaining({ taskId, seq: failure?.seq, step: 2 }));
  expect(await search("ibex")).toMatchObject([{ step: 3 }]);
});

test("a step's request is shown as the model received it", async () => {
  const task = await rig.start([{ calls: [ask("Which?")] }, { calls: [noopCall] }]);
  await task.question();
  await task.send("The exact words.");
  await task.answer({ text: "That." });
  await task.reach("completed");
  const received = await task.request(2);
  const shown = await rig.ok<SentRequest>("GET", await task.path("/requests/2"));
  expect(shown.tools).toEqual(received.tools);
  expect(shown.parts.map(({ text }) => text)).toEqual([
    received.system,
    ...received.items.map((item) => ("text" in item ? item.text : JSON.stringify("input" in item && item.input))),
  ]);
  expect(await rig.refusal("GET", await task.path("/requests/9"))).toBe("404 not_found");
});

test("a timeline has a lane a task, and follows a live run", async () => {
  const tool = rig.lab.gate();
  const child = rig.plan([{ calls: [ask("Go?")] }, { calls: [tool.call] }]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
  const lanes = async () => (await rig.ok<{ lanes: Lane[] }>("GET", await parent.path("/timeline"))).lanes;
  await child.question();
  await child.send("Be quick.");
  const waiting = await lanes();
  expect(waiting.map(({ spans }) => spans.at(-1))).toMatchObject([
    { kind: "agents", to: null },
    { kind: "person", to: null },
  ]);
  expect(waiting[1]?.marks).toMatchObject([
    { kind: "question", step: 1 },
    { kind: "message", step: null },
  ]);
  await child.answer({ text: "Go." });
  tool.open();
  await parent.reach("completed");
  const [, lane] = await lanes();
  expect(lane?.spans.filter(({ kind }) => kind === "model").map(({ step }) => step)).toEqual([1, 2, 3]);
  expect([lane?.spans.every(({ to }) => to), lane?.marks[1]?.step, lane?.spends.length]).toEqual([true, 2, 3]);
});

test("a long log is read in whole steps, backwards and forwards, without a gap", async () => {
  const task = await rig.start(({ number }) => (number < 150 ? { calls: [noopCall] } : {}));
  await task.reach("completed");
  const read = async (query: string) => (await rig.ok<Stretch>("GET", await task.path(`/transcript?${query}`))).events;
  const all = (await task.events()).map(({ seq }) => seq);
  let back = await read("");
  let on = await read("step=1");
  expect(Math.max(back.length, on.length)).toBeLessThan(all.length / 2);
  while (back[0]?.seq !== 1) back = [...(await read(`before=${back[0]?.seq}`)), ...back];
  while (on.length < all.length) on = [...on, ...(await read(`from=${on.length + 1}`))];
  expect([back.map(({ seq }) => seq), on.map(({ seq }) => seq)]).toEqual([all, all]);
  expect((await read("step=70"))[0]).toMatchObject({ type: "step.opened", step: 70 });
});

test("an export holds the whole run, and an agent's text stays text in it", async () => {
  const tool = rig.lab.gate(`${"x".repeat(60_000)}\n\`\`\`\n# Not a heading`);
  tool.open();
  const child = rig.plan([
    { calls: [tool.call] },
    { text: "**Found** <img src=x> ![chart](http://127.0.0.1/x) [run](javascript:x)\n\n```\nunclosed" },
  ]);
  const parent = await rig.start([{ calls: [child.spawn("sync")] }]);
  await parent.reach("completed");

  const { tasks } = JSON.parse(await download(await parent.path("/export?format=json"))) as {
    tasks: (Task & { events: object[] })[];
  };
  expect(tasks.map(({ id }) => id)).toEqual([await parent.id(), await child.id()]);
  expect(tasks[1]?.events).toContainEqual(
    expect.objectContaining({ output: expect.stringMatching(/# Not a heading$/) }),
  );
  const markdown = await download(await child.path("/export?format=markdown"));
  expect(markdown).toContain("```\n# Not a heading\n````\n");
  expect(markdown).toContain("**Found** \\<img src=x> \\[image: chart] [run]()\n\n```\nunclosed\n```\n\n*Finished*");
});

test("the Markdown export keeps task lists, tables and struck words, and disarms what is in them", async () => {
  const kept = "- [x] done\n- [ ] ~~dropped~~\n\n| a | b |\n| - | -: |\n| 1 | ";
  const task = await rig.start([{ text: `${kept}<b> ![x](http://127.0.0.1/x) |` }]);
  await task.reach("completed");
  expect(await download(await task.path("/export?format=markdown"))).toContain(`${kept}\\<b> \\[image: x] |\n`);
});

test("the overview finds an old run by its failed subagent", async () => {
  const child = rig.plan([{ refuse: { status: 400 } }]);
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  await root.reach("completed");
  await (await rig.start()).reach("completed");
  // Unread runs are loaded whatever their age.
  await rig.ok("POST", "/read", { marks: [], allBefore: new Date().toISOString() });
  const listed = async (query: string) =>
    (await rig.ok<Overview>("GET", `/overview?runs=1&${query}`)).tasks.map(({ id }) => id);
  expect(await listed("having=failed")).toContain(await child.id());
  expect(await listed("having=unmerged")).not.toContain(await child.id());
});

test("only a whole run that has ended is archived or deleted, and deleting leaves nothing of it", async () => {
  const child = rig.plan([{ calls: [ask("About the narwhal?")] }]);
  const root = await rig.start([{ calls: [child.spawn("sync")] }]);
  const listed = async (query = "") => (await rig.ok<Overview>("GET", `/overview?${query}`)).tasks.map(({ id }) => id);
  await child.question();
  expect([
    await rig.refusal("POST", await root.path("/archive")),
    await rig.refusal("DELETE", await root.path()),
  ]).toEqual(["409 task_live", "409 task_live"]);
  await child.answer({ text: "Yes." });
  await root.reach("completed");
  expect(await rig.refusal("DELETE", await child.path())).toBe("400 invalid_input");

  await root.control("archive");
  expect(await listed()).not.toContain(await child.id());
  expect(await listed("archived=true")).toHaveLength(2);
  await root.control("unarchive");
  expect(await listed()).toContain(await child.id());

  expect(await search("narwhal")).not.toEqual([]);
  await rig.ok("DELETE", await root.path());
  expect([
    await search("narwhal"),
    await child.questions(),
    await rig.refusal("POST", await child.path("/continue"), { text: "x" }),
  ]).toEqual([[], [], "404 not_found"]);
});
