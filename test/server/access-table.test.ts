import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { io } from "socket.io-client";
import { beforeAll, expect, test } from "vitest";
import type { ClientFrames } from "@/server/core/live";
import { createApi } from "@/server/transport/api";
import { ROOT, TOKEN } from "@/test/support/process";
import { ask, type Actor } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

/** Who may make each request. Something that is not listed here fails the first test. */
const ROUTES = {
  anyone: ["GET /health", "GET /openapi.json", "POST /login"],
  attach: [
    "POST /attach/tasks",
    "POST /attach/tasks/:id/reports",
    "GET /attach/tasks/:id",
    "POST /attach/tasks/:id/questions",
  ],
  mcp: ["ALL /mcp"],
  owner: [
    "GET /questions/:id",
    "GET /stream",
    ...["/overview", "/search", "/setup", "/sandbox", "/push", "/questions", "/rules", "/tokens", "/tasks"].map(
      (path) => `GET ${path}`,
    ),
    ...[
      "",
      "/events",
      "/outputs/:seq",
      "/messages",
      "/messages/:message",
      "/transcript",
      "/timeline",
      "/requests/:step",
      "/export",
    ].map((path) => `GET /tasks/:id${path}`),
    ...[
      "/tasks",
      "/broadcasts",
      "/demo",
      "/pause",
      "/resume",
      "/setup/reload",
      "/tokens",
      "/push",
      "/notifications/test",
      "/logout",
    ].map((path) => `POST ${path}`),
    ...["messages", "cancel", "pause", "resume", "wrap-up", "continue", "archive", "unarchive"].map(
      (verb) => `POST /tasks/:id/${verb}`,
    ),
    ...["/questions/:id/answer", "/questions/:id/take-over", "/providers/:name/check", "/mcp-servers/:name/check"].map(
      (path) => `POST ${path}`,
    ),
    ...["/tasks/:id", "/tasks/:id/messages/:message", "/rules/:id", "/tokens/:id", "/push"].map(
      (path) => `DELETE ${path}`,
    ),
    "PATCH /tasks/:id/messages/:message",
  ],
};
const ACTIONS = { owner: ["answerQuestion", "continueTask", "editMessage", "sendMessage", "withdrawMessage"] };
/** A new socket event fails the type check until it is here. */
const SOCKET_EVENTS = { watch: "owner", unwatch: "owner" } satisfies Record<keyof ClientFrames, "owner">;

const rig = sharedRig();

const manifest = JSON.parse(readFileSync(join(ROOT, ".next/server/server-reference-manifest.json"), "utf8")) as {
  node: Record<string, { exportedName: string }>;
};
const actionIds = new Map(Object.entries(manifest.node).map(([id, { exportedName }]) => [exportedName, id]));

type Headers = Record<string, string>;

async function send(method: string, path: string, headers: Headers, body?: unknown): Promise<IncomingMessage> {
  const sent = request(rig.server.url + path, { method, headers }).end(
    body === undefined ? undefined : JSON.stringify(body),
  );
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  await once(response.resume(), "end");
  return response;
}

async function signIn(): Promise<Headers> {
  const { headers } = await send("POST", "/api/login", {}, { token: TOKEN });
  return { cookie: headers["set-cookie"]?.[0]?.split(";")[0] ?? "", origin: rig.server.url };
}

const STRANGERS: Record<string, { status: number; headers: () => Promise<Headers> }> = {
  "no credential": { status: 401, headers: async () => ({ origin: rig.server.url }) },
  "a wrong token": { status: 401, headers: async () => ({ authorization: "Bearer tiller_wrong" }) },
  "a revoked token": {
    status: 401,
    async headers() {
      const { id, token } = await rig.ok<{ id: string; token: string }>("POST", "/tokens", { name: "Old" });
      const headers = { authorization: `Bearer ${token}` };
      await send("GET", "/api/tasks", headers);
      return rig.ok("DELETE", `/tokens/${id}`).then(() => headers);
    },
  },
  "a session that has ended": {
    status: 401,
    headers: () => signIn().then((headers) => send("POST", "/api/logout", headers).then(() => headers)),
  },
  "another site's page": { status: 403, headers: async () => ({ ...(await signIn()), origin: "http://127.0.0.1:1" }) },
  "another host name": {
    status: 403,
    headers: async () => ({ authorization: `Bearer ${TOKEN}`, host: "rebound.invalid" }),
  },
};

let task: Actor;
beforeAll(async () => {
  task = await rig.start([{ calls: [ask("Private?")] }]);
  await task.rest(/Asks you/);
});

const statusOf = async (route: string, headers: Headers, id: string) => {
  const [method = "", path = ""] = route.split(" ");
  if (method === "ALL") return (await send("POST", path, headers)).statusCode;
  return (await send(method, `/api${path.replaceAll(/:\w+/g, id)}?task=${id}`, headers)).statusCode;
};
const act = async (name: string, headers: Headers) =>
  (
    await send("POST", "/", { ...headers, "next-action": actionIds.get(name) ?? "" }, [
      await task.id(),
      { text: "From an action." },
    ])
  ).statusCode;

/** Whether the server answers a socket that sends every event. */
async function isHeard(extraHeaders: Headers): Promise<boolean> {
  const socket = io(rig.server.url, { transports: ["websocket"], extraHeaders, reconnection: false, forceNew: true });
  for (const event of Object.keys(SOCKET_EVENTS)) socket.emit(event, await task.id());
  return new Promise<boolean>((resolve) =>
    socket.on("transcript", () => resolve(true)).on("connect_error", () => resolve(false)),
  ).finally(() => socket.close());
}

test("every route and every server action has a rule", () => {
  const anything: never = new Proxy({}, { get: () => anything }) as never;
  const served = createApi(anything, anything).routes.map(
    ({ method, path }) => `${method} ${path.replace(/^\/api/, "")}`,
  );
  expect(served.toSorted()).toEqual(Object.values(ROUTES).flat().toSorted());
  expect([...actionIds.keys()].toSorted()).toEqual(ACTIONS.owner);
});

test.each(Object.entries(STRANGERS))(
  "a caller with %s is refused everywhere, and changes nothing",
  async (_, stranger) => {
    const [headers, before] = [await stranger.headers(), await task.events()];
    for (const route of [...ROUTES.owner, ...ROUTES.attach, ...ROUTES.mcp])
      expect(await statusOf(route, headers, await task.id()), route).toBe(stranger.status);
    for (const action of ACTIONS.owner) expect(await act(action, headers), action).toBe(stranger.status);
    expect([await isHeard(headers), await task.events()]).toEqual([false, before]);
  },
);

test.each(["attach", "mcp"] as const)("a token for %s gets through there, and nowhere else", async (scope) => {
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Narrow", scope });
  const [headers, before, id] = [{ authorization: `Bearer ${token}` }, await task.events(), await task.id()];
  for (const route of [...ROUTES.owner, ...ROUTES.attach, ...ROUTES.mcp])
    expect((await statusOf(route, headers, id)) === 403, route).toBe(!ROUTES[scope].includes(route));
  for (const action of ACTIONS.owner) expect(await act(action, headers), action).toBe(403);
  expect([await isHeard(headers), await task.events()]).toEqual([false, before]);
});

test("the same requests get through for the owner, so the refusals above are the guard's", async () => {
  const headers = await signIn();
  expect([await act("sendMessage", headers), await task.receipts(), await isHeard(headers)]).toEqual([
    200,
    ["queued"],
    true,
  ]);
  for (const route of ROUTES.owner.filter((each) => each !== "POST /logout"))
    expect([200, 201, 400, 404], route).toContain(await statusOf(route, headers, "absent"));
});
