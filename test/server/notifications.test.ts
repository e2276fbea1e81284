import { createECDH, createHmac, randomBytes } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { until } from "@/test/support/gate";
import { listen } from "@/test/support/http";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const { decrypt } = createRequire(import.meta.url)("http_ece") as {
  decrypt: (body: Buffer, options: object) => Buffer;
};

const SECRET = "a-dummy-signing-secret";
const posts: { path: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
const replies = new Map<string, number[]>();
const mock = await listen(async (request, response) => {
  const path = request.url ?? "";
  posts.push({ path, headers: request.headers, body: await buffer(request) });
  response.writeHead(replies.get(path)?.shift() ?? 200).end();
});
afterAll(() => mock.close());

const rig = sharedRig({
  env: { HOOK_SECRET: SECRET },
  config: () => ({
    public_url: "https://tiller.example",
    push_origins: [mock.url],
    webhooks: [
      { url: `${mock.url}/slack`, secret: "${HOOK_SECRET}" },
      { url: `${mock.url}/ntfy`, secret: SECRET, format: "ntfy" },
    ],
  }),
});

const postsTo = (path: string, id: string) =>
  posts.filter((post) => post.path === path && String(post.headers["webhook-id"]).startsWith(id));
const received = (path: string, id: string, count: number) =>
  until(`${count} posts to ${path}`, () => postsTo(path, id).length >= count && postsTo(path, id));
const jsonOf = ({ body }: { body: Buffer }) => JSON.parse(body.toString()) as { type: string; text: string };

test("a webhook is told, with a signature, when a task needs someone, fails, or a run ends, and at no other time", async () => {
  const asker = rig.plan([{ calls: [ask("Ping <!channel> über?")] }]);
  const failer = rig.plan([{ refuse: { status: 400 } }]);
  const root = await rig.start([{ calls: [asker.spawn("sync"), failer.spawn("sync")] }]);
  await asker.answer({ text: "Yes." });
  await root.reach("completed");
  for (const task of [asker, failer, root]) await received("/slack", await task.id(), 1);
  expect(
    postsTo("/slack", "")
      .map((post) => jsonOf(post).type)
      .toSorted(),
  ).toEqual(["needs_you", "run_ended", "task_failed"]);

  const [slack] = await received("/slack", await asker.id(), 1);
  const [ntfy] = await received("/ntfy", await asker.id(), 1);
  expect(slack && jsonOf(slack).text).toBe(
    `${asker.key} needs you\nPing &lt;!channel&gt; über?\nhttps://tiller.example/inbox`,
  );
  expect([ntfy?.body.toString(), ntfy?.headers.title]).toEqual([
    "Ping <!channel> über?",
    `=?UTF-8?B?${btoa(`${asker.key} needs you`)}?=`,
  ]);
  for (const { headers, body } of posts) {
    const signed = `${String(headers["webhook-id"])}.${String(headers["webhook-timestamp"])}.${body.toString()}`;
    expect(headers["webhook-signature"]).toBe(`v1,${createHmac("sha256", SECRET).update(signed).digest("base64")}`);
  }
});

test("a failing webhook is tried again under the same id", async () => {
  replies.set("/slack", [503]);
  const task = await rig.start();
  const [first, second] = await received("/slack", await task.id(), 2);
  expect(second?.headers["webhook-id"]).toBe(first?.headers["webhook-id"]);
});

test("a push reaches a subscribed browser, encrypted for it, and a subscription that is gone is dropped", async () => {
  const privateKey = createECDH("prime256v1");
  const auth = randomBytes(16).toString("base64url");
  const keys = { p256dh: privateKey.generateKeys("base64url"), auth };
  expect(await rig.refusal("POST", "/push", { endpoint: (await rig.model.server).url, keys })).toBe(
    "400 invalid_input",
  );
  await rig.ok("POST", "/push", { endpoint: `${mock.url}/push`, keys });

  const task = await rig.start([{ text: "All green." }]);
  const push = await until("the push", () => posts.find(({ path }) => path === "/push"));
  const { publicKey } = await rig.ok<{ publicKey: string }>("GET", "/push");
  expect(push.headers.authorization).toContain(`k=${publicKey}`);
  expect(jsonOf({ body: decrypt(push.body, { version: "aes128gcm", privateKey, authSecret: auth }) })).toMatchObject({
    body: "All green.",
    path: await task.path(),
  });

  replies.set("/push", [410]);
  expect(await rig.ok("POST", "/notifications/test")).toMatchObject({
    items: [{ error: null }, { error: null }, { error: "It answered 410." }],
  });
  expect(await rig.ok("POST", "/notifications/test")).toMatchObject({ items: [{}, {}] });
});
