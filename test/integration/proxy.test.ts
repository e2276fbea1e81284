import { readFileSync } from "node:fs";
import { join } from "node:path";
import { io, type Socket } from "socket.io-client";
import { Agent, fetch } from "undici";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import type { ClientFrames, ServerFrames } from "@/server/core/frames";
import type { MadeLink } from "@/server/core/team";
import { Gate, until } from "@/test/support/gate";
import { Nginx } from "@/test/support/nginx";
import { IdentityProvider } from "@/test/support/oidc";
import { ROOT, TOKEN } from "@/test/support/process";
import { Rig } from "@/test/support/rig";
import { invite, tokenIn } from "@/test/support/team";

const nginx = new Nginx();
const provider = new IdentityProvider();
const oidc = await provider.settings();
const rig = new Rig({ config: () => ({ public_url: nginx.url, trusted_proxies: ["127.0.0.1"], oidc }) });
beforeAll(async () => {
  await nginx.prepare();
  await Promise.all([provider.open(nginx.url), rig.open()]);
  await nginx.start(rig.server.url);
});
afterAll(() => Promise.all([nginx.close(), provider.close(), rig.close()]));

/** As a page at the public address would ask. `from` is the loopback address that it connects from. */
const send = (path: string, headers: Record<string, string> = {}, body?: unknown, from = "127.0.0.1") =>
  fetch(new URL(path, nginx.url), {
    ...(body !== undefined && { method: "POST", body: JSON.stringify(body) }),
    headers: { ...(body !== undefined && { origin: nginx.url }), ...headers },
    redirect: "manual",
    dispatcher: new Agent({ localAddress: from, connect: { ca: nginx.certificate, family: 4 } }),
  });

/** It checks that each cookie is secure. */
function cookiesOf({ headers }: Awaited<ReturnType<typeof send>>): { cookie: string } {
  const cookies = headers.getSetCookie();
  expect(cookies).not.toEqual([]);
  for (const cookie of cookies) expect(cookie).toMatch(/HttpOnly.*; Secure$/);
  return { cookie: cookies.map((cookie) => cookie.split(";")[0]).join("; ") };
}
const signIn = async (token = TOKEN) => cookiesOf(await send("/api/login", {}, { token }));

test("links have the public address, cookies are secure, and only the public origin writes", async () => {
  expect(rig.server.link).toMatch(`${nginx.url}/login#`);
  expect((await send("/tasks/x")).headers.get("location")).toBe("/login?next=%2Ftasks%2Fx");
  const session = await signIn(tokenIn({ url: rig.server.link }));
  const invitation = (await (await send("/api/invitations", session, { role: "viewer" })).json()) as MadeLink;
  expect(invitation.url).toMatch(`${nginx.url}/join#`);
  const plain = { ...session, origin: nginx.url.replace("https", "http") };
  expect([(await send("/", session)).status, (await send("/api/resume", plain, {})).status]).toEqual([200, 403]);
});

test("a draft streams over the WebSocket and over SSE, and a server action steers", async () => {
  const session = await signIn();
  const gate = new Gate();
  const task = await rig.start([{ text: ["Half", " done."], gate }]);
  const extraHeaders = { ...session, origin: nginx.url };
  const socket: Socket<ServerFrames, ClientFrames> = io(nginx.url, {
    transports: ["websocket"],
    extraHeaders,
    ca: nginx.certificate,
  });
  onTestFinished(() => void socket.close());
  let draft = "";
  let events = "";
  socket.on("transcript", (frame) => (draft += frame.draft?.text.delta ?? "")).emit("watch", await task.id());
  const stream = await send(`/api/stream?task=${await task.id()}`, session);
  for await (const chunk of stream.body ?? [])
    if ((events += Buffer.from(chunk as Uint8Array).toString()).includes('"Half"')) break;
  await until("the draft", () => draft.includes("Half"));

  const manifest = readFileSync(join(ROOT, ".next/server/server-reference-manifest.json"), "utf8");
  const actions = Object.entries((JSON.parse(manifest) as { node: Record<string, { exportedName: string }> }).node);
  const [action = ""] = actions.find(([, { exportedName }]) => exportedName === "sendMessage") ?? [];
  await (await send("/", { ...session, "next-action": action }, [await task.id(), { text: "Through nginx." }])).text();
  gate.open();
  expect([events.includes('"Half"'), (await task.last()).count("Through nginx.")]).toEqual([true, 1]);
});

test("a prompt of the largest size gets through", async () => {
  const prompt = rig.plan().prompt.padEnd(2 ** 20, "x");
  expect((await send("/api/tasks", await signIn(), { agent: "worker", prompt })).status).toBe(201);
});

test("single sign-on comes back to the public address", async () => {
  provider.identities.set("one", { email: "one@example.com" });
  const started = await send("/api/login/oidc", {}, { invitation: await invite(rig, "operator") });
  const callback = await provider.visit(((await started.json()) as { url: string }).url, "one");
  expect(callback).toMatch(`${nginx.url}/api/auth/callback/oidc?`);
  const finished = await send(callback, cookiesOf(started));
  expect(await (await send("/api/me", cookiesOf(finished))).json()).toMatchObject({
    email: "one@example.com",
    role: "operator",
  });
});

test("one client's failed sign-ins stop that client alone, whatever address it claims", async () => {
  const attempt = async (token: string, from: string, claim: number) =>
    (await send("/api/login", { "x-forwarded-for": `192.0.2.${claim}` }, { token }, from)).status;
  for (let tries = 0; tries < 10; tries += 1) expect(await attempt("wrong", "127.0.0.2", tries)).toBe(401);
  expect([await attempt(TOKEN, "127.0.0.2", 99), await attempt(TOKEN, "127.0.0.3", 0)]).toEqual([429, 200]);
});
