import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { io } from "socket.io-client";
import { expect, onTestFinished, test } from "vitest";
import { TOKEN } from "@/test/support/process";
import { ownRig, sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();
const bearer = { authorization: `Bearer ${TOKEN}` };

async function send(
  method: string,
  path: string,
  headers: Record<string, string>,
  body?: string | Buffer,
  base = rig.server.url,
) {
  const request = httpRequest(base + path, { method, headers }).end(body);
  const [response] = (await once(
    request.on("error", () => {}),
    "response",
  )) as [IncomingMessage];
  return response.resume();
}
const status = async (...args: Parameters<typeof send>) => (await send(...args)).statusCode;

async function signIn(token = TOKEN): Promise<string> {
  const { headers } = await send("POST", "/api/login", {}, JSON.stringify({ token }));
  expect(headers["set-cookie"]?.[0]).toMatch(/HttpOnly; SameSite=Lax/);
  return headers["set-cookie"]?.[0]?.split(";")[0] ?? "";
}

function connect(extraHeaders: Record<string, string>) {
  const socket = io(rig.server.url, { transports: ["websocket"], extraHeaders, reconnection: false, forceNew: true });
  onTestFinished(() => void socket.close());
  const admitted = new Promise((resolve) =>
    socket.on("connect", () => resolve(true)).on("connect_error", () => resolve(false)),
  );
  return { socket, admitted };
}

test("the printed link signs in once, and the cookie outlasts a restart", async () => {
  const token = new URL(rig.server.link).hash.slice(1);
  const cookie = await signIn(token);
  expect(await status("POST", "/api/login", {}, JSON.stringify({ token }))).toBe(401);
  await rig.restart();
  expect(await status("GET", "/api/tasks", { cookie })).toBe(200);
});

test("without a credential there is only the health check and the sign-in page", async () => {
  expect(await status("GET", "/api/health", {})).toBe(200);
  expect(await status("GET", "/login", {})).toBe(200);
  expect((await send("GET", "/tasks/x", {})).headers.location).toBe("/login?next=%2Ftasks%2Fx");
  for (const path of ["/api/tasks", "/api/setup", "/api/overview", "/api/unknown"])
    expect(await status("GET", path, {})).toBe(401);
  for (const path of ["/", "/login", "/_next/static/x"])
    expect(await status("POST", path, { "next-action": "x", origin: rig.server.url }, "[]")).toBe(401);
  expect(await status("GET", "/api/tasks", { authorization: "Bearer wrong" })).toBe(401);
});

test("another host name is refused everywhere", async () => {
  for (const path of ["/api/health", "/api/tasks", "/login"])
    expect(await status("GET", path, { ...bearer, host: "rebound.invalid" })).toBe(403);
  expect(await connect({ ...bearer, host: "rebound.invalid" }).admitted).toBe(false);
});

test("a cookie writes, and opens a socket, only from the exact origin", async () => {
  const cookie = await signIn();
  for (const headers of [{ cookie }, { cookie, origin: "null" }, { cookie, origin: "http://127.0.0.1:1" }] as Record<
    string,
    string
  >[]) {
    expect([
      await status("POST", "/api/resume", headers),
      await status("POST", "/", headers),
      await connect(headers).admitted,
    ]).toEqual([403, 403, false]);
  }
  const own = { cookie, origin: rig.server.url };
  expect([await status("POST", "/api/resume", own), await connect(own).admitted, await connect({}).admitted]).toEqual([
    200,
    true,
    false,
  ]);
});

test("signing out ends the session and closes its sockets", async () => {
  const headers = { cookie: await signIn(), origin: rig.server.url };
  const { socket, admitted } = connect(headers);
  await admitted;
  const closed = new Promise((resolve) => socket.on("disconnect", resolve));
  await send("POST", "/api/logout", headers);
  await closed;
  expect(await status("GET", "/api/tasks", headers)).toBe(401);
});

test("pages carry a strict content policy", async () => {
  const policy = (await send("GET", "/", bearer)).headers["content-security-policy"];
  expect(policy).toMatch(
    /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval' 'nonce-[^']+';.*img-src 'self'.*frame-ancestors 'none'/,
  );
});

test("bad input is refused with its cause", async () => {
  const messageOf = async (body: object) =>
    (await rig.api("POST", "/tasks", { agent: "worker", prompt: "x", ...body })).body.error?.message;
  expect(await messageOf({ prompt: " \n" })).toBe("prompt: must not be blank");
  expect(await messageOf({ limits: { maxStep: 3 } })).toContain('"maxStep"');
  expect(await messageOf({ model: "anthropic:claude" })).toContain("set ANTHROPIC_API_KEY");
  expect(await messageOf({ model: "gpt" })).toContain("provider:model");
  expect(await messageOf({ workspace: "/" })).toContain("configured folders");
  expect(await rig.refusal("POST", "/tasks", { agent: "worker", prompt: "é".repeat(2 ** 19 + 1) })).toBe(
    "413 too_large",
  );
  expect(await rig.refusal("GET", "/tasks?status=asleep")).toBe("400 invalid_input");
  expect(await status("POST", "/api/tasks", bearer, Buffer.from([0x22, 0xff, 0x22]))).toBe(400);
  expect(await status("POST", "/api/tasks", { ...bearer, "content-length": String(2 ** 30) })).toBe(413);
  expect(
    await status("POST", "/api/tasks", { ...bearer, "transfer-encoding": "chunked" }, " ".repeat(2 ** 23 + 1)),
  ).toBe(413);
  expect(await rig.list("/tasks")).toEqual([]);
});

test("ten failed sign-ins in a minute stop the next", async () => {
  const { server } = await ownRig();
  const tries = await Promise.all(
    Array.from({ length: 12 }, () => status("POST", "/api/login", {}, '{"token":"guess"}', server.url)),
  );
  expect([tries.filter((code) => code === 401).length, tries.filter((code) => code === 429).length]).toEqual([10, 2]);
});

test("an API token works until it is revoked, which closes its sockets, and it cannot make another", async () => {
  const { id, token } = await rig.ok<{ id: string; token: string }>("POST", "/tokens", { name: "CI" });
  const headers = { authorization: `Bearer ${token}` };
  const { socket, admitted } = connect(headers);
  expect([
    await status("GET", "/api/tasks", headers),
    await admitted,
    await status("POST", "/api/tokens", headers, '{"name":"Spare"}'),
  ]).toEqual([200, true, 403]);
  expect(await rig.list("/tokens")).toEqual([
    {
      id,
      name: "CI",
      scope: "api",
      by: "Owner",
      start: token.slice(0, 17),
      createdAt: expect.any(String),
      usedAt: expect.any(String),
    },
  ]);

  const closed = new Promise((resolve) => socket.on("disconnect", resolve));
  await rig.ok("DELETE", `/tokens/${id}`);
  await closed;
  expect(await status("GET", "/api/tasks", headers)).toBe(401);
});

test("the public address is accepted as a host and as an origin", async () => {
  const { server } = await ownRig({ config: () => ({ public_url: "https://tiller.example" }) });
  const headers = { ...bearer, host: "tiller.example" };
  expect(await status("POST", "/api/resume", { ...headers, origin: "https://tiller.example" }, "", server.url)).toBe(
    200,
  );
  expect(await status("POST", "/api/resume", { ...headers, origin: "https://other.example" }, "", server.url)).toBe(
    403,
  );
});
