import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import type { Question } from "@/server/core/shapes";
import { BareAgent } from "@/test/support/attached";
import { ask, noopCall } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

type Content = { content?: Record<string, { schema: object } | undefined> };
type Operation = { operationId: string; requestBody?: Content; responses: Record<string, Content | undefined> };
type Document = { paths: Record<string, Record<string, Operation>>; components: object };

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
    untried.delete(name);
    return reply.body as T;
  }

  const task = rig.plan([
    { calls: [noopCall, ask("Go?")] },
    { calls: [rig.lab.deploy().call] },
    { calls: [ask("More?")] },
  ]);
  const { id } = await call("startTask", [], { agent: "worker", prompt: task.prompt, limits: { maxSteps: 9 } });
  const question = await task.question();
  const message = await call("sendMessage", [id], { text: "First." });
  await call("editMessage", [id, message.id], { text: "Second." });
  for (const name of ["getMessage", "withdrawMessage"]) await call(name, [id, message.id]);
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
  await call("editTask", [await failed.id()], { name: "Second try", model: "test:other" });
  await call("retryTask", [await failed.id()]);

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
