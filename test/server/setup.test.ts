import { existsSync, readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { AuditEntry } from "@/server/core/audit";
import type { Setup } from "@/server/core/setup";
import type { SavedChange } from "@/server/core/setup-changes";
import { listen } from "@/test/support/http";
import { builtInOwner, join, type Person } from "@/test/support/team";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const KEY = "dummy-pasted-key-0123456789";

const rig = sharedRig({ files: { "shop/tiller.yaml": "" } });
rig.server.flags = ["--workspace", "shop"];

let owner: Person;
let address: string;
beforeAll(async () => {
  owner = await join(rig, "Second owner", "owner");
  address = `${(await rig.model.server).url}/v1`;
});

const files = () =>
  ["tiller.yaml", ".env"]
    .map((name) => joinPath(rig.folder, name))
    .map((path) => existsSync(path) && readFileSync(path, "utf8"));

test("a pasted key is tested, serves the next task, and is never shown again", async () => {
  rig.write(".env", `ANTHROPIC_BASE_URL=${address}\n`);
  const body = { key: ` export ANTHROPIC_API_KEY="${KEY}"\n`, shownAddress: address };
  const saved = await owner.ok<SavedChange>("POST", "/providers/anthropic/key", body);
  expect(saved.test).toEqual({ provider: "anthropic", models: ["scripted", "listed"], error: null });
  const chosen = await owner.ok<SavedChange>("POST", "/default-model", { model: "anthropic:misspelt" });
  expect(chosen.notes).toEqual([expect.stringContaining('does not list a model named "misspelt"')]);
  const request = await (await rig.start([{ text: "Done." }])).last();
  expect([request.headers["x-api-key"], request.body.model]).toEqual([KEY, "misspelt"]);

  const audit = await owner.items<AuditEntry>("/audit");
  expect(audit.map(({ action, detail }) => `${action} ${detail}`)).toEqual(
    expect.arrayContaining([`key.saved anthropic, for ${address}`, "default_model.changed anthropic:misspelt"]),
  );
  expect(JSON.stringify([saved, chosen, audit, rig.server.output])).not.toContain(KEY);
});

test("neither a test nor a task follows a redirect with a key", async () => {
  let arrivals = 0;
  const elsewhere = await listen(async (_, response) => response.end(String((arrivals += 1))));
  const redirecting = await listen(async (_, response) => response.writeHead(307, { location: elsewhere.url }).end());
  onTestFinished(() => [elsewhere, redirecting].forEach((server) => server.close()));
  const saved = await owner.ok<SavedChange>("POST", "/providers", {
    name: "moved",
    address: redirecting.url,
    key: KEY,
  });
  expect(saved.test?.error).toContain("redirects to another address");
  await (await rig.start([], { model: "moved:model" })).reach("failed");
  expect(arrivals).toBe(0);
});

test("no error repeats a password that is written into an address", async () => {
  const gone = await listen(async (_, response) => response.end());
  gone.close();
  const base_url = gone.url.replace("//", "//me:hunter2@");
  const guarded = await ownRig({
    config: () => ({ providers: { test: { type: "openai-compatible", base_url } } }),
    worker: { max_retries: 0 },
  });
  const task = await guarded.start();
  expect((await task.reach("failed")).error).toContain(gone.url);
  const replies = [
    await task.events(),
    await guarded.api("POST", "/providers/test/check"),
    await guarded.ok("GET", "/setup"),
  ];
  expect(JSON.stringify(replies)).not.toContain("hunter2");
});

test("an address is completed, and a change of it outdates the provider's test", async () => {
  const revisionIn = ({ setup }: SavedChange) => setup.providers.find(({ name }) => name === "local")?.revision;
  const added = await owner.ok<SavedChange>("POST", "/providers", { name: "local", address: new URL(address).host });
  const same = await owner.ok<SavedChange>("PATCH", "/providers/local", {
    shownAddress: address,
    address: `${address}/chat/completions`,
  });
  const moved = await owner.ok<SavedChange>("PATCH", "/providers/local", {
    shownAddress: address,
    address: `${address}/other`,
  });
  expect([added.test?.error, revisionIn(same)]).toEqual([null, revisionIn(added)]);
  expect(revisionIn(moved)).not.toBe(revisionIn(added));
  const changes = (await owner.items<AuditEntry>("/audit")).filter(({ action }) => action === "provider.changed");
  expect(changes.map(({ detail }) => detail)).toEqual([`local, at ${address}/other`]);
});

test("no value adds a line, a reference or a setting, and no refusal repeats it", async () => {
  const before = files();
  const server = { name: "crafted", address };
  const attempts: [path: string, body: object][] = [
    ...[`${KEY}\nTILLER_TOKEN=x`, `${KEY}\rA=1`, `${KEY}\${HOME}`, `${KEY}' A='1`, `${KEY}\u200B`].map(
      (key): [string, object] => ["/providers", { ...server, key }],
    ),
    ["/providers", { ...server, name: "a: {}\nmcp_servers" }],
    ["/providers", { ...server, name: "__proto__" }],
    ["/providers", { ...server, command: "true" }],
    ["/providers", { ...server, api_key_env: "TILLER_TOKEN" }],
    ["/providers", { ...server, address: `${address}/\${TILLER_TOKEN}` }],
    ["/providers", { ...server, address: `${address}?key=${KEY}` }],
    ["/providers", { ...server, address: "file:///absent" }],
    ["/default-model", { model: "test:a\nworktree: { setup: 'true' }" }],
    ["/workspaces", { path: rig.folder, worktree: { setup: "true" } }],
  ];
  for (const [path, body] of attempts) {
    const reply = await owner.api("POST", path, body);
    expect([reply.status, JSON.stringify(reply.body).includes(KEY)], JSON.stringify(body)).toEqual([400, false]);
  }
  expect(files()).toEqual(before);
});

test("TILLER_TOKEN cannot change the configuration, and an owner's API token cannot sign in to do so", async () => {
  expect(await builtInOwner(rig).status("POST", "/default-model", { model: "test:listed" })).toBe(403);
  const { token } = await owner.ok<{ token: string }>("POST", "/tokens", { name: "Script" });
  expect(await rig.refusal("POST", "/login", { token })).toBe("401 unauthenticated");
});

test("only an owner is shown the lines that a syntax error quotes, which may hold a key", async () => {
  const operator = await join(rig, "Member", "operator");
  onTestFinished(() => rig.configure());
  rig.write("tiller.yaml", `mcp_servers:\n  docs:\n    headers: { Authorization: ${KEY}\n    url: ${address}\n`);
  for (const [method, path] of [
    ["GET", "/setup"],
    ["POST", "/setup/reload"],
  ] as const) {
    const [problem] = (await operator.ok<Setup>(method, path)).problems;
    expect([problem?.text.includes("line 4"), problem?.text.includes(KEY)]).toEqual([true, false]);
  }
  expect((await owner.ok<Setup>("GET", "/setup")).problems[0]?.text).toContain("headers: {");
});

test("a tiller.yaml in the folder of --workspace is said to be unread, at the start and in Settings", async () => {
  const advice = `start Tiller with --config ${joinPath(rig.folder, "shop/tiller.yaml")}`;
  expect(rig.server.output).toContain(advice);
  expect((await rig.ok<Setup>("GET", "/setup")).problems).toMatchObject([{ text: expect.stringContaining(advice) }]);
});
