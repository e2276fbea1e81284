import { join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import type { Setup } from "@/server/core/setup";
import { Gate } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import type { Reply, Request } from "@/test/support/model";
import { behindProxy, LOOPBACK_NAMES, startProxy } from "@/test/support/proxy";
import { noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const proxy = await startProxy();
afterAll(() => proxy.close());

const rig = sharedRig({
  env: { SHELL_KEY: "dummy-from-the-shell", http_proxy: proxy.url, ...LOOPBACK_NAMES },
  config: (url) => ({
    providers: {
      test: { type: "openai-compatible", base_url: url, api_key_env: "SAVED_KEY" },
      hidden: { type: "openai-compatible", base_url: url, api_key_env: "SHELL_KEY" },
      far: { type: "openai-compatible", base_url: behindProxy(url) },
    },
  }),
});

const envFile = join(rig.folder, ".env");

beforeEach(async () => {
  rig.write(".env", "SAVED_KEY=dummy-wrong\nSHELL_KEY=dummy-right");
  await rig.reconfigure({});
  proxy.seen.length = 0;
});

const checksKey = ({ headers }: Request): Reply =>
  headers.authorization === "Bearer dummy-right" ? {} : { refuse: { status: 401 } };

const check = async (name: string) => (await rig.api("POST", `/providers/${name}/check`)).body.error?.message;

test("a corrected key is used by Continue", async () => {
  const task = await rig.start(checksKey);
  const { error } = await task.reach("failed");
  rig.write(".env", "SAVED_KEY=dummy-right");
  await task.control("continue", { text: "Again." });
  await task.reach("completed");
  expect(error).toContain(`Check the key in SAVED_KEY, in ${envFile}.`);
});

test("a running task uses a changed key from its next request", async () => {
  const gate = new Gate();
  const task = await rig.start([{ calls: [noopCall], gate }, checksKey]);
  await gate.reached;
  rig.write(".env", "SAVED_KEY=dummy-right");
  gate.open();
  await task.reach("completed");
});

test("Test uses a corrected address, and takes Google's 400 for a wrong key", async () => {
  const google = await listen(async (_, response) =>
    response.writeHead(400).end('{"error":{"message":"API key not valid."}}'),
  );
  onTestFinished(() => google.close());
  await rig.configure({ providers: { test: { type: "google", base_url: google.url, api_key_env: "SAVED_KEY" } } });
  expect(await check("test")).toMatch(/HTTP 400.*Check the key in SAVED_KEY/);
});

test("Test refuses a wrong key for OpenRouter, whose list of models is public", async () => {
  const gateway = await listen(async ({ url }, response) =>
    response.writeHead(url === "/key" ? 401 : 200).end('{"data":[]}'),
  );
  onTestFinished(() => gateway.close());
  await rig.reconfigure({
    providers: { test: { type: "openrouter", base_url: gateway.url, api_key_env: "SAVED_KEY" } },
  });
  expect(await check("test")).toMatch(/refused the key\. Check the key in SAVED_KEY/);
});

test("the lines around a mistake in the file stay out of a task's error", async () => {
  const gate = new Gate();
  const task = await rig.start([() => gate.pass().then(() => ({ refuse: { status: 401 } }))]);
  await gate.reached;
  rig.write("tiller.yaml", "mcp_servers:\n\ta: { headers: { authorization: dummy-new-key } }");
  gate.open();
  const { error } = await task.reach("failed");
  expect(error).toMatch(/tiller\.yaml: Tabs .* at line 2/);
  expect(error).not.toContain("dummy-new-key");
});

test("a file that no longer loads is named by Test, and by a provider's failure", async () => {
  const gate = new Gate();
  const task = await rig.start([{ calls: [noopCall], gate }, checksKey]);
  await gate.reached;
  rig.write("tiller.yaml", "providers:\n  test: { type: openai-compatible, base_uri: oops }");
  expect(await check("test")).toMatch(/tiller\.yaml, line 2: .*base_uri/);
  gate.open();
  expect((await task.reach("failed")).error).toMatch(/answered 401.*did not load: .*tiller\.yaml, line 2/);
});

test("a key in the environment that hides one in .env is named in the error, and in Settings", async () => {
  const task = await rig.start(checksKey, { model: "hidden:scripted" });
  expect((await task.reach("failed")).error).toContain(
    `SHELL_KEY. Its value comes from the server's environment, which hides the one in ${envFile}`,
  );
  expect((await rig.ok<Setup>("GET", "/setup")).problems).toContainEqual(
    expect.objectContaining({ file: envFile, text: expect.stringContaining("SHELL_KEY is ignored") }),
  );
});

test("Test and tasks both go through the proxy, but never to loopback", async () => {
  for (const name of ["far", "test"]) {
    expect(await check(name)).toBeUndefined();
    await (await rig.start([], { model: `${name}:scripted` })).reach("completed");
  }
  const far = behindProxy((await rig.model.server).url);
  expect(proxy.seen).toEqual([`GET ${far}/models`, `POST ${far}/chat/completions`]);
});

test("a proxy that refuses a tunnel is named", async () => {
  const base_url = behindProxy((await rig.model.server).url).replace("http:", "https:");
  await rig.reconfigure({ providers: { test: { type: "openai-compatible", base_url } } });
  const note = `through the proxy at ${new URL(proxy.url).host}`;
  expect((await (await rig.start()).reach("failed")).error).toContain(note);
  expect(await check("test")).toContain(note);
});

test("a webhook goes through the proxy too", async () => {
  const hook = await listen(async (_, response) => response.end());
  onTestFinished(() => hook.close());
  const url = `${behindProxy(hook.url)}/hook`;
  await rig.configure({ webhooks: [{ url, secret: "dummy" }] });
  await rig.ok("POST", "/notifications/test");
  expect(proxy.seen).toContain(`POST ${url}`);
});
