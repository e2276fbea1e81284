import { execFileSync } from "node:child_process";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { Attachment } from "@/server/core/attachments";
import { SERVER_FRAMES } from "@/server/core/frames";
import type { Question } from "@/server/core/shapes";
import { guardedRoutes } from "@/server/transport/routes";
import { BareAgent } from "@/test/support/attached";
import { download, tryUpload } from "@/test/support/attachments";
import { write } from "@/test/support/files";
import { Gate, until } from "@/test/support/gate";
import { background } from "@/test/support/processes";
import { ask, noopCall } from "@/test/support/rig";
import { assertFits } from "@/test/support/schemas";
import { builtInOwner, join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file"] } }),
  files: { "repo/a.txt": "one\n" },
});

const git = (...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], {
    cwd: `${rig.folder}/repo`,
  });

function commitAll(): void {
  git("add", "--all");
  git("commit", "--quiet", "--message", "Save");
}

beforeAll(() => {
  git("init", "--quiet");
  commitAll();
});

// Only the routes' schemas are used, so nothing that their handlers depend on need be real.
const anything: never = new Proxy({}, { get: () => anything }) as never;
const routes = guardedRoutes(anything);

type Content = { content?: Record<string, { schema: object } | undefined> };
type Operation = { operationId: string; requestBody?: Content; responses: Record<string, Content | undefined> };
type Document = {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, { properties?: object }> };
};

const read = async () => (await (await fetch(`${rig.server.url}/api/openapi.json`)).json()) as Document;

test("the document is valid OpenAPI, and needs no token", async () => {
  expect(await new Validator().validate(await read())).toEqual({ valid: true });
});

test("real requests and replies fit it, for every operation", async () => {
  const { paths, components } = await read();
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  );
  const untried = new Set(operations.map(({ operationId }) => operationId));
  async function call<T = { id: string }>(
    name: string,
    params: (string | number)[] = [],
    body?: object,
    query = "",
  ): Promise<T> {
    const {
      path = "",
      method = "",
      requestBody,
      responses,
    } = operations.find(({ operationId }) => operationId === name) ?? {};
    const reply = await rig.api(
      method,
      path.slice(4).replaceAll(/\{\w+\}/g, () => String(params.shift())) + query,
      body,
    );
    const faults = (part: Content | undefined, value: unknown) =>
      ajv.validate({ ...part?.content?.["application/json"]?.schema, components }, value) ? null : ajv.errorsText();
    expect(
      [responses?.[reply.status], body && faults(requestBody, body), faults(responses?.[reply.status], reply.body)],
      name,
    ).toEqual([expect.anything(), body && null, null]);
    for (const route of routes.filter(({ doc }) => doc?.[0] === name)) assertFits(route.reply, reply.body);
    untried.delete(name);
    return reply.body as T;
  }

  const task = rig.plan([
    { calls: [noopCall, ask("Go?")] },
    { calls: [rig.lab.deploy().call] },
    { calls: [ask("More?")] },
  ]);
  // These two carry a file's bytes, and not JSON.
  const { body: attachment } = await tryUpload(rig, "notes.txt", "A note.");
  assertFits(Attachment, attachment);
  expect(await (await download(rig, attachment.id)).text()).toBe("A note.");
  for (const name of ["uploadAttachment", "getAttachment"]) untried.delete(name);
  const attachments = [attachment.id];
  const { id } = await call("startTask", [], {
    agent: "worker",
    prompt: task.prompt,
    attachments,
    limits: { maxSteps: 9 },
  });
  const question = await task.question();
  const message = await call("sendMessage", [id], {
    text: "First.",
    attachments,
    comments: [{ path: "a.txt", line: 1, text: "Why?" }],
  });
  await call("editMessage", [id, message.id], { text: "Second." });
  for (const name of ["getMessage", "withdrawMessage"]) await call(name, [id, message.id]);
  await call("sendMessage", [id], { text: "Always.", standing: true });
  await call("listStandingMessages", [id]);
  await call("broadcast", [], { taskIds: [id, "absent"], text: "All." });
  for (const name of ["getQuestion", "takeOverQuestion"]) await call(name, [question.id]);
  await call<Question>("answerQuestion", [question.id], { text: "Go." });
  await call("answerQuestion", [(await task.question()).id], { decision: "allow", rule: "lab__deploy" });
  await task.question();
  await call("getOutput", [id, (await task.events()).find(({ type }) => type === "call.finished")?.seq ?? 0]);
  await call("search", [], undefined, "?q=work");
  const { items } = await call<{ items: { id: string }[] }>("listRules");
  await call("revokeRule", [items[0]?.id ?? ""]);
  const plain =
    "listTasks getTask listEvents listMessages listQuestions exportTask pauseTask resumeTask pauseAll resumeAll wrapUpTask";
  for (const name of [...plain.split(" "), "cancelTask"]) await call(name, [id]);
  await task.reach("cancelled");
  await call("continueTask", [id], { text: "Again." });
  await task.reach("completed");
  for (const name of ["archiveRun", "unarchiveRun", "deleteRun"]) await call(name, [id]);

  const failed = await rig.start([{ refuse: { status: 400 } }]);
  await failed.reach("failed");
  await call("dismissFailure", [await failed.id()]);
  await call("editTask", [await failed.id()], { name: "Second try", model: "test:other" });
  await call("retryTask", [await failed.id()]);

  const isolated = (...files: string[]) =>
    rig.start([{ calls: files.map((path) => write(path, "The agent's.\n")) }], { isolation: "worktree" });
  const clean = await isolated("kept.txt", "reverted.txt");
  const clashing = await isolated("clash.txt");
  const { id: cleanId } = await clean.reach("completed");
  const { id: clashingId } = await clashing.reach("completed");
  for (const name of ["getChanges", "getPatch"]) await call(name, [cleanId]);
  for (const name of ["previewRewind", "previewFork"]) await call(name, [cleanId], undefined, "?step=1");
  await call("forkTask", [cleanId], { step: 2 });
  await call("rewindTask", [cleanId], { step: 2, text: "Again." });
  await clean.reach("completed");
  await call("listOverlaps");
  await call("getSpend");
  await call("revertChanges", [cleanId], { paths: ["reverted.txt"] });
  await call("mergeTask", [cleanId], { message: "Keep it", squash: true });
  rig.write("repo/clash.txt", "The person's.\n");
  commitAll();
  await call("resolveConflicts", [clashingId], {});
  await clashing.reach("completed");
  await call("discardTask", [clashingId]);

  const serving = await rig.start(
    [{ calls: [rig.lab.deploy().call] }, { calls: [background("sleep 600")] }, { calls: [ask("Stop it?")] }],
    { approvals: "auto" },
  );
  await serving.answer({ decision: "allow", rule: "lab__deploy", ruleScope: "run" });
  const { taskId: servingId } = await serving.question();
  for (const name of ["listInstructions", "listProcesses", "getProcessOutput", "stopProcess"])
    await call(name, [servingId, 1]);
  await call("revokeRunRule", [servingId], { rule: "lab__deploy" });

  const token = await call("createToken", [], { name: "One", scope: "attach" });
  for (const name of "listTokens revokeToken getSetup reloadSetup checkSandbox testNotifications".split(" "))
    await call(name, [token.id]);
  const { id: person } = await join(rig, "A viewer", "viewer");
  await call("setRole", [person], { role: "operator" });
  await call("revokeInvitation", [(await call("createInvitation", [], { role: "viewer" })).id]);
  await call("createInvitation", [], { role: "viewer", hours: 1 });
  for (const name of "getMe listPeople listInvitations createResetLink removePerson listAudit".split(" "))
    await call(name, [person]);
  await call("checkProvider", ["test"]);
  await call("checkMcpServer", ["lab"]);
  await call("cancelTask", [(await call("startDemo")).id]);

  const agent = new BareAgent(rig);
  await call("registerTask", [], { id: agent.id, stream: agent.stream, agent: "mine", prompt: agent.task.prompt });
  await agent.task.send("Hello.");
  await call("report", [agent.id], agent.batch([{ type: "text", delta: "Hi" }], "step"));
  await call("watchTask", [agent.id]);
  await call("ask", [agent.id], { id: "q", text: "Which?" });
  expect([...untried]).toEqual(["streamEvents"]);
});

test("it promises no internal field", async () => {
  const { schemas } = (await read()).components;
  const fieldsOf = (name: string) => Object.keys(schemas[name]?.properties ?? {});
  expect(fieldsOf("Task")).toContain("status");
  expect(fieldsOf("Task")).not.toContain("queuedMessages");
  expect(fieldsOf("TaskClaimedEvent")).toEqual(["seq", "at", "type"]);
  expect(JSON.stringify(schemas)).not.toContain("providerData");
});

test("an event of a known type must have that type's fields, and one of a later type is allowed", async () => {
  const { components } = await read();
  const fits = new Ajv2020({ strict: false, validateFormats: false }).compile({
    $ref: "#/components/schemas/Event",
    components,
  });
  const position = { seq: 2, at: "2026-01-01T00:00:00.000Z" };
  expect(fits({ ...position, type: "task.failed", error: "No key." })).toBe(true);
  expect(fits({ ...position, type: "task.failed" })).toBe(false);
  expect(fits({ ...position, type: "invented.later", size: 1 })).toBe(true);
});

test("what only the dashboard reads fits its schemas too, over HTTP and on the socket", async () => {
  const gate = new Gate();
  const task = await rig.start([
    { calls: [write("b.txt", "two\n")] },
    { calls: [noopCall, ask("Go?")] },
    { text: ["Half", " and half."], gate },
  ]);
  await task.question();
  const id = await task.id();
  const { socket, frames, transcripts } = await builtInOwner(rig).connect();
  onTestFinished(() => void socket.close());
  const viewers = new Promise((resolve) => socket.once("viewers", resolve));
  socket.emit("watch", id);
  assertFits(SERVER_FRAMES.viewers, await viewers);
  await task.send("Hello.");

  const query = new URLSearchParams({ path: "b.txt", workspace: `${rig.folder}/repo`, model: "test:scripted" });
  for (const { line, reply } of routes.filter((route) => !route.doc && route.line.startsWith("GET ")))
    assertFits(reply, await rig.ok("GET", `${line.slice(4).replace(":id", id).replace(":step", "1")}?${query}`));

  await task.answer({ text: "Go." });
  await until("a draft", () => transcripts.some(({ draft }) => draft?.text.delta));
  gate.open();
  await until("the end", () =>
    frames.some(({ tasks }) => tasks.some((each) => each.id === id && each.status === "completed")),
  );
  for (const frame of frames) assertFits(SERVER_FRAMES.tasks, frame);
  for (const frame of transcripts) assertFits(SERVER_FRAMES.transcript, frame);
});
