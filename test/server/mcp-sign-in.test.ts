import { globSync, readFileSync, statSync } from "node:fs";
import { join as joinPath } from "node:path";
import { afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import type { McpSignIn } from "@/server/core/mcp-sign-ins";
import { Gate, until } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import type { ScriptedCall } from "@/test/support/model";
import { answerFor, ProtectedMcp, REGISTERED_CLIENT } from "@/test/support/protected-mcp";
import { builtInOwner, join, type Person } from "@/test/support/team";
import { UnrulyMcp } from "@/test/support/unruly-mcp";
import { resultsOf, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  fakeClock: true,
  env: { DOCS_SECRET: REGISTERED_CLIENT.client_secret },
  agents: [{ name: "named", tools: ["docs__*"] }],
});

const whoami: ScriptedCall = ["docs__whoami"];
const MASKED = "Bearer [masked]";
const TO_THE_BUTTON = 'An owner can choose Sign in beside "docs" in Tiller\'s Settings, under MCP servers.';

let docs: ProtectedMcp;
let owner: Person;

const configure = async (entry: object = {}) =>
  rig.reconfigure({ mcp_servers: { docs: { url: await docs.url(), ...entry } }, permissions: { allow: ["docs__*"] } });
const signIn = async () => owner.ok("POST", "/mcp-sign-ins", await answerFor(owner, "docs"));
const state = async () => (await owner.items<McpSignIn>("/mcp-sign-ins"))[0]?.state;
const refusalOf = async (person: Person, path: string, body?: object) =>
  (await person.api("POST", path, body)).body.error?.message;

/** Lists the tools, so that a later task has them whatever becomes of the sign-in. */
async function startHeld(calls: ScriptedCall[]) {
  const gate = new Gate();
  const task = await rig.start([{ gate, calls }], { agent: "named" });
  await gate.reached;
  return async () => {
    gate.open();
    return (await task.last()).results;
  };
}

beforeAll(async () => void (owner = await join(rig, "First owner", "owner")));
beforeEach(async () => {
  docs = await new ProtectedMcp().open(rig.server.url);
  await configure();
});
afterEach(() => docs.close());

test("a task leads to the button, and a sign-in outlasts a restart, is never shown, and ends with Sign out", async () => {
  expect(await state()).toBe("signed_out");
  const early = await rig.start([], { agent: "named" });
  expect(JSON.stringify(await early.reach("failed"))).toContain(JSON.stringify(TO_THE_BUTTON).slice(1, -1));
  expect(await state()).toBe("needed");

  await signIn();
  expect(await owner.items("/mcp-sign-ins")).toEqual([{ server: "docs", state: "signed_in", by: "First owner" }]);
  await rig.restart();
  rig.write("leaked.txt", docs.issued.join("\n"));
  const task = await rig.start([{ calls: [whoami, ["read_file", { path: "leaked.txt" }]] }]);
  expect((await task.last()).results[0]).toBe(MASKED);
  const stored = globSync(joinPath(rig.folder, ".tiller/*")).filter((path) => statSync(path).isFile());
  const seen = [JSON.stringify([task.requests, await task.events()]), ...stored.map((path) => readFileSync(path))];
  expect([docs.issued.length, stored.length > 0]).toEqual([2, true]);
  for (const token of docs.issued) expect(seen.filter((each) => each.includes(token))).toEqual([]);

  const call = await startHeld([whoami]);
  await owner.ok("DELETE", "/mcp-servers/docs/sign-in");
  expect(await call()).toEqual([
    `Not run. The MCP server "docs" is not available: it needs a sign-in. ${TO_THE_BUTTON}`,
  ]);
  expect([docs.ran.length, await Promise.all(docs.issued.map((each) => docs.isValid(each)))]).toEqual([
    1,
    [false, false],
  ]);
  const audit = (await owner.items<AuditEntry>("/audit")).filter(({ action }) => action.startsWith("mcp."));
  expect(audit.map(({ by, action, detail }) => `${by.name} ${action} ${detail}`)).toEqual([
    "First owner mcp.signed_out docs",
    "First owner mcp.signed_in docs",
  ]);
});

test("an answer works once, for ten minutes, for the person who began and from the server that they were sent to", async () => {
  const finish = (answer: object, person = owner) => refusalOf(person, "/mcp-sign-ins", answer);
  const gone = expect.stringContaining("has expired, was already used, or is not yours");
  const late = await answerFor(owner, "docs");
  await rig.server.skipTime(601);
  expect(await finish(late)).toEqual(gone);
  expect(await finish(await answerFor(owner, "docs", "deny"))).toContain("access was denied there");
  const mixedUp = { ...(await answerFor(owner, "docs")), iss: "https://other.invalid" };
  expect(await finish(mixedUp)).toContain("not from the authorization server");
  expect([docs.grants, await state()]).toEqual([[], "signed_out"]);

  const answer = await answerFor(owner, "docs");
  expect(await finish({ ...answer, state: "made up" })).toEqual(gone);
  expect(await finish(answer, builtInOwner(rig))).toEqual(gone);
  expect(await Promise.all([finish(answer), finish(answer)])).toEqual(expect.arrayContaining([undefined, gone]));
  expect([docs.grants, await state()]).toEqual([["authorization_code"], "signed_in"]);
});

test("calls that are refused together share one renewal, and each runs once", async () => {
  await signIn();
  const tasks = [await startHeld([whoami, whoami]), await startHeld([whoami, whoami])];
  const gate = (docs.tokenEndpoint = new Gate());
  const before = docs.refusals;
  docs.refuseTokens();
  const results = Promise.all(tasks.map((call) => call()));
  await until("every call to be refused", () => docs.refusals === before + 4);
  gate.open();
  expect((await results).flat()).toEqual([MASKED, MASKED, MASKED, MASKED]);
  expect([docs.grants, docs.ran.length]).toEqual([["authorization_code", "refresh_token"], 4]);

  await rig.server.skipTime(3590);
  expect(await resultsOf(rig, [whoami])).toEqual([MASKED]);
  expect([docs.grants.length, docs.refusals], "a token is renewed before it expires").toEqual([3, before + 4]);
});

test("a sign-in survives an outage of its authorization server, and says when it lacks a scope or has lapsed", async () => {
  await signIn();
  const [inOutage, afterIt, lacking, widened] = [
    await startHeld([whoami]),
    await startHeld([whoami]),
    await startHeld([whoami]),
    await startHeld([whoami]),
  ];
  docs.tokenEndpoint = "down";
  docs.refuseTokens();
  expect(await inOutage()).toEqual([expect.stringMatching(/did not run the call: .*could not be renewed just now/)]);
  docs.tokenEndpoint = undefined;
  expect([await state(), await afterIt()]).toEqual(["signed_in", [MASKED]]);

  docs.neededScope = "write";
  expect(await lacking()).toEqual([
    expect.stringMatching(/did not run the call: .*"write".*Sign out and then Sign in/),
  ]);
  await signIn();
  expect(await widened()).toEqual([MASKED]);

  const lapsed = await startHeld([whoami]);
  await docs.revokeAll();
  expect(await lapsed()).toEqual([
    `The MCP server "docs" did not run the call: its sign-in has lapsed. ${TO_THE_BUTTON}`,
  ]);
  expect([await state(), docs.ran.length]).toEqual(["lapsed", 2]);
});

test("a configured client signs in with its scopes, and its tokens do not follow an edit of the url", async () => {
  docs.metadata = { registration_endpoint: undefined };
  expect(await refusalOf(owner, "/mcp-servers/docs/sign-in")).toContain(
    `${rig.server.url}/settings, and set oauth.client_id`,
  );
  docs.neededScope = "write";
  await configure({ oauth: { ...REGISTERED_CLIENT, client_secret: "${DOCS_SECRET}", scopes: ["write"] } });
  expect(await state()).toBe("needed");
  await signIn();
  expect(await resultsOf(rig, [whoami])).toEqual([MASKED]);

  const underWay = await answerFor(owner, "docs");
  const other = new UnrulyMcp();
  onTestFinished(async () => (await other.server).close());
  await configure({ url: (await other.server).url });
  expect(await refusalOf(owner, "/mcp-sign-ins", underWay)).toContain("was changed or removed");
  expect([await resultsOf(rig, [["docs__echo"]]), await state()]).toEqual([["echo"], "signed_out"]);
  expect(await refusalOf(owner, "/mcp-servers/docs/sign-in")).toContain("neither asks for a sign-in nor offers one");
  expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

test("a server that speaks only SSE leads to the button too, and one that refuses a key does not", async () => {
  const old = await listen(async ({ method }, response) => response.writeHead(method === "GET" ? 401 : 404).end());
  onTestFinished(() => old.close());
  await configure({ url: old.url, headers: { "X-Api-Key": "wrong" } });
  expect([await refusalOf(owner, "/mcp-servers/docs/check"), await state()]).toEqual([
    expect.stringContaining("401"),
    "signed_out",
  ]);
  await configure({ url: old.url });
  expect([await refusalOf(owner, "/mcp-servers/docs/check"), await state()]).toEqual([
    expect.stringContaining(TO_THE_BUTTON),
    "needed",
  ]);
});

test.each(["javascript:alert(1)", "app://open"])("the browser is never sent to %s", async (authorization_endpoint) => {
  docs.metadata = { authorization_endpoint };
  expect(await refusalOf(owner, "/mcp-servers/docs/sign-in")).toMatch(/not an http or https address|not what OAuth/);
});
