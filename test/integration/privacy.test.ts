import { createECDH, randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Overview, SearchHit } from "@/server/core/reports";
import type { Task } from "@/server/core/shapes";
import { inTurn, write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { listen } from "@/test/support/http";
import { ask, noopCall } from "@/test/support/rig";
import { builtInOwner, join, type Person } from "@/test/support/team";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ config: () => ({ permissions: { allow: ["write_file"] } }) });
const owner = builtInOwner(rig);
const PRIVATE = { private: true };

let starter = owner;
let other = owner;
beforeAll(async () => {
  starter = await join(rig, "Starter", "operator");
  other = await join(rig, "Other", "operator");
});

test("to others, every request about a private task or its child is answered as for a missing one", async () => {
  const child = rig.plan([{ calls: [write("secret.txt", "Secret.\n")] }, { calls: [ask("Secret?")] }]);
  const root = await starter.start([{ calls: [child.spawn("sync")] }], PRIVATE);
  await child.waitsWith(/Asks you/);
  await starter.ok("POST", await child.path("/messages"), { id: "1", text: "Hush." });
  const question = await child.question();
  const before = await child.events();
  const seq = before.find(({ type }) => type === "call.finished")?.seq;

  const reads = [
    "",
    "/events",
    `/outputs/${seq}`,
    "/messages",
    "/messages/1",
    "/transcript",
    "/timeline",
    "/requests/1",
    "/export",
    "/changes",
    "/patch",
    "/file?path=secret.txt",
    "/standing",
    "/instructions",
    "/processes",
    "/file-names",
    "/rewind?step=1",
  ];
  const requests = [
    ...reads.map((path) => `GET /tasks/ID${path}`),
    ...["cancel", "pause", "resume", "wrap-up", "dismiss", "archive", "unarchive"].map(
      (verb) => `POST /tasks/ID/${verb}`,
    ),
    ...["revert", "merge", "resolve", "discard"].map((verb) => `POST /tasks/ID/${verb}`),
    ...["messages", "continue"].map(
      (verb) => `POST /tasks/ID/${verb} {"comments":[{"path":"secret.txt","line":1,"text":"Hush."}]}`,
    ),
    ...["messages", "continue"].map((verb) => `POST /tasks/ID/${verb} {"id":"1","text":"Hush."}`),
    "GET /tasks/ID/fork?step=1",
    "GET /tasks/ID/processes/1/output",
    "POST /tasks/ID/processes/1/stop",
    'POST /tasks/ID/revoke-rule {"rule":"write_file"}',
    'PATCH /tasks/ID {"approvals":"auto"}',
    ...["rewind", "fork"].map((verb) => `POST /tasks/ID/${verb} {"step":1}`),
    'PATCH /tasks/ID/messages/1 {"when":"now"}',
    "DELETE /tasks/ID/messages/1",
    "DELETE /tasks/ID",
    ...["/stream?task=ID", "/tasks?root=ID", "/tasks?prefix=ID", "/questions?prefix=ID", "/overview?tasks=ID"].map(
      (path) => `GET ${path}`,
    ),
    'POST /broadcasts {"taskIds":["ID"],"text":"All."}',
    "GET /questions/ID",
    'POST /questions/ID/answer {"text":"Yes."}',
    "POST /questions/ID/take-over",
    "GET /attach/tasks/ID",
    'POST /attach/tasks {"id":"new","stream":"s","agent":"a","prompt":"p","parentId":"ID"}',
  ];
  async function replyTo(request: string, id: string): Promise<string> {
    const [method = "", path = "", body] = request.replaceAll("ID", id).split(" ");
    return JSON.stringify(await other.api(method, path, body && JSON.parse(body))).replaceAll(id, "ID");
  }
  for (const id of [await root.id(), await child.id(), question.id])
    for (const request of requests) expect(await replyTo(request, id), request).toBe(await replyTo(request, "absent"));
  expect(await child.events()).toEqual(before);

  for (const path of reads) expect(await starter.status("GET", await child.path(path)), path).toBe(200);
  expect(await child.task()).toMatchObject({ private: true, account: starter.id });
  await starter.ok("POST", `/questions/${question.id}/answer`, { text: "Yes." });
});

test("lists and counts leave out private runs, and pausing everything leaves them alone", async () => {
  const own = await ownRig();
  const mine = await join(own, "Starter", "operator");
  const theirs = await join(own, "Other", "operator");
  const live = await mine.start([{ calls: [ask("Secret?")] }], PRIVATE);
  const ended = await mine.start([], PRIVATE);
  const archived = await mine.start([], PRIVATE);
  await Promise.all([live.question(), ended.reach("completed"), archived.reach("completed")]);
  await mine.ok("POST", await archived.path("/archive"));
  async function seenBy(person: Person) {
    const { tasks, more, others } = await person.ok<Overview>("GET", "/overview?runs=0");
    return [
      (await person.items("/tasks")).length,
      (await person.items("/questions")).length,
      tasks.length,
      more,
      others,
    ];
  }
  expect(await seenBy(theirs)).toEqual([0, 0, 0, false, false]);
  for (const person of [mine, builtInOwner(own)]) {
    expect(await seenBy(person)).toEqual([3, 1, 2, false, true]);
    // Once it is read, the run that has ended is only counted.
    await person.ok("POST", "/read", { marks: [], allBefore: new Date().toISOString() });
    expect(await seenBy(person)).toEqual([3, 1, 1, true, true]);
  }
  const failed = await mine.start([{ refuse: { status: 400 } }], PRIVATE);
  await failed.reach("failed");
  const failedId = await failed.id();
  const hasFailed = async (person: Person) =>
    (await person.ok<Overview>("GET", "/overview?having=failed")).tasks.some(({ id }) => id === failedId);
  expect([await hasFailed(theirs), await hasFailed(mine)]).toEqual([false, true]);
  const changed = [
    await theirs.ok("POST", "/pause"),
    await mine.ok("POST", "/pause"),
    await theirs.ok("POST", "/resume"),
  ];
  expect(changed).toEqual([0, 1, 0].map((tasks) => ({ tasks, refusals: [] })));
});

test("a private run shows in nobody else's overlaps, and its fork is private too", async () => {
  const own = await ownRig({
    config: () => ({ workspace: "repo", permissions: { allow: ["write_file"] } }),
    files: { "repo/a.txt": "one\n" },
  });
  new Folder(`${own.folder}/repo`).commit();
  const mine = await join(own, "Starter", "operator");
  const theirs = await join(own, "Other", "operator");
  const script = inTurn([write("same.txt", "Text.\n"), ask("Go?"), ask("Go?")]);
  const hidden = await mine.start(script, { ...PRIVATE, isolation: "worktree" });
  const shared = await theirs.start(script);
  await Promise.all([hidden.question(), shared.question()]);
  expect([(await mine.items("/overlaps")).length, await theirs.items("/overlaps")]).toEqual([1, []]);

  const fork = await builtInOwner(own).ok<Task>("POST", await hidden.path("/fork"), { step: 2 });
  expect([fork.private, await theirs.status("GET", `/tasks/${fork.id}`)]).toEqual([true, 404]);
  const clash = await theirs.api("POST", await shared.path("/fork"), { step: 1, id: fork.id });
  expect(clash.body).toEqual({ error: { code: "id_conflict", message: expect.any(String) } });
});

test("a search finds a shared hit behind more private ones than it has room for", async () => {
  const shared = await other.start([{ text: "A zebrafinch." }]);
  await shared.reach("completed");
  await other.items("/search?q=zebrafinch");
  const hidden = await starter.start(
    Array.from({ length: 35 }, () => ({ text: "A zebrafinch.", calls: [noopCall] })),
    PRIVATE,
  );
  await hidden.reach("completed");
  const found = async (person: Person) => [
    ...new Set((await person.items<SearchHit>("/search?q=zebrafinch")).map(({ taskId }) => taskId)),
  ];
  expect([await found(other), await found(starter), await found(owner)]).toEqual([
    [await shared.id()],
    [await hidden.id()],
    [await hidden.id()],
  ]);
});

test("repeating a private task's id gives nothing of it, even with the same content", async () => {
  const order = { id: "taken", agent: "worker", prompt: rig.plan().prompt, ...PRIVATE };
  expect([await starter.status("POST", "/tasks", order), await starter.status("POST", "/tasks", order)]).toEqual([
    201, 200,
  ]);
  const refusal = await other.api("POST", "/tasks", order);
  expect(refusal.body).toEqual({ error: { code: "id_conflict", message: expect.any(String) } });
  expect(await other.api("POST", "/tasks", { ...order, prompt: "Else.", private: false })).toEqual(refusal);
  expect(await starter.status("POST", "/tasks", { ...order, private: false })).toBe(409);
});

test("others' sockets and streams show no trace of a private run: no frame, no gap in the numbers, no draft", async () => {
  const since = `?since=${new Date().toISOString()}`;
  const theirs = await other.connect();
  const mine = await starter.connect();
  const owners = await owner.connect();
  const gate = new Gate();
  const streams = [await other.stream(), await starter.stream()];
  const hidden = await starter.start([{ text: ["Secret", " draft."], gate }], PRIVATE);
  const id = await hidden.id();
  for (const { socket } of [theirs, mine]) socket.emit("watch", id);
  await until(
    "the draft, and a pulse that names it",
    () =>
      mine.transcripts.some(({ draft }) => draft?.text.delta) &&
      [mine, owners].every(({ frames }) => frames.some(({ lastStreamed }) => lastStreamed?.[id])),
  );
  const late = await other.connect();
  streams.push(await other.stream(since));
  gate.open();
  await hidden.reach("completed");
  await starter.ok("DELETE", await hidden.path());

  const shared = await (await starter.start()).id();
  const hasShared = (heard: unknown) => JSON.stringify(heard).includes(shared);
  await until("the shared task", () =>
    [theirs.frames, late.frames, mine.frames, owners.frames, ...streams].every(hasShared),
  );
  const gapsIn = ({ frames }: typeof mine) =>
    frames.slice(1).filter(({ number }, index) => number !== (frames[index]?.number ?? 0) + 1).length;
  // The one gap is how a page learns of the deletion.
  expect([theirs, late, mine, owners].map(gapsIn)).toEqual([0, 0, 1, 1]);
  expect(theirs.frames.filter(({ tasks, lastStreamed }) => tasks.length === 0 && !lastStreamed)).toEqual([]);
  expect(
    JSON.stringify([theirs.frames, theirs.transcripts, theirs.viewers, late.frames, streams[0], streams[2]]),
  ).not.toContain(id);
  expect(streams[1]?.text).toContain(id);
});

test("a screen that was on a deleted task gets nothing of a private one that takes its id", async () => {
  await (await starter.start([], { id: "reused" })).reach("completed");
  const theirs = await other.connect();
  const stream = await other.stream("?task=reused");
  const gate = new Gate();
  theirs.socket.emit("watch", "reused");
  await until("the transcript", () => theirs.transcripts.length > 0);
  await starter.ok("DELETE", "/tasks/reused");
  const hidden = await starter.start([{ text: ["Secret", " draft."], gate }], { id: "reused", ...PRIVATE });
  await rig.watchDraft(hidden, "Secret");
  gate.open();
  await hidden.reach("completed");
  const shared = await (await starter.start()).id();
  await until("the shared task", () => JSON.stringify(theirs.frames).includes(shared));
  expect(JSON.stringify([theirs.transcripts, stream])).not.toContain("Secret");
});

test("what a token attaches or delegates is its maker's, and an attached run can be private", async () => {
  const maker = await join(rig, "Maker", "owner");
  const agent = await maker.withNewToken("attach");
  const mcpClient = await maker.withNewToken("mcp");
  await owner.ok("PATCH", `/people/${maker.id}`, { role: "operator" });
  const register = (id: string, more: object) =>
    agent.status("POST", "/attach/tasks", { id, stream: "s", agent: "mine", prompt: "Go.", ...more });
  expect([
    await register("top", PRIVATE),
    await register("under", { parentId: "top" }),
    await register("open", {}),
  ]).toEqual([200, 200, 200]);
  expect([await register("half", { parentId: "open", ...PRIVATE }), await register("open", PRIVATE)]).toEqual([
    400, 409,
  ]);
  for (const id of ["top", "under"])
    expect([await maker.status("GET", `/tasks/${id}`), await other.status("GET", `/tasks/${id}`)]).toEqual([200, 404]);

  const delegate = rig.plan();
  const [name, input] = delegate.spawn("sync");
  const headers = {
    ...mcpClient.headers,
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } });
  await (await fetch(`${rig.server.url}/mcp`, { method: "POST", headers, body })).text();
  expect([(await delegate.task()).account, (await other.ok<Task>("GET", "/tasks/open")).account]).toEqual([
    maker.id,
    maker.id,
  ]);
});

const posts: string[] = [];
const mock = await listen(async (request, response) => response.end(void posts.push(request.url ?? "")));
afterAll(() => mock.close());

test("a private run notifies its starter and the owners, and no webhook", async () => {
  const own = await ownRig({
    config: () => ({ push_origins: [mock.url], webhooks: [{ url: `${mock.url}/hook`, secret: "dummy" }] }),
  });
  const mine = await join(own, "Starter", "operator");
  const theirs = await join(own, "Other", "viewer");
  const gone = await join(own, "Gone", "owner");
  for (const person of [mine, theirs, gone, builtInOwner(own)]) {
    const keys = {
      p256dh: createECDH("prime256v1").generateKeys("base64url"),
      auth: randomBytes(16).toString("base64url"),
    };
    await person.ok("POST", "/push", { endpoint: `${mock.url}/${person.name}`, keys });
  }
  await theirs.ok("DELETE", "/push", { endpoint: `${mock.url}/Starter` });
  await own.ok("DELETE", `/people/${gone.id}`);

  await mine.start([], PRIVATE);
  await until("two pushes", () => posts.length >= 2);
  await mine.start();
  await until("four more", () => posts.length >= 6);
  expect(posts.toSorted()).toEqual(["/Other", "/Owner", "/Owner", "/Starter", "/Starter", "/hook"]);
});
