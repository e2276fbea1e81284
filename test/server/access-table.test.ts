import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request, type IncomingMessage } from "node:http";
import { join as joinPath } from "node:path";
import { io } from "socket.io-client";
import { beforeAll, expect, test } from "vitest";
import type { ClientFrames } from "@/server/core/frames";
import { Role } from "@/server/core/team";
import { createApi } from "@/server/transport/api";
import { ROOT, TOKEN } from "@/test/support/process";
import { ask, type ScriptedTask } from "@/test/support/rig";
import { join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const each = (method: string, paths: string) => paths.split(/\s+/).map((path) => `${method} ${path}`);
const ofTask = (method: string, paths: string) => paths.split(" ").map((path) => `${method} /tasks/:id/${path}`);

/** These write tiller.yaml or .env. */
const CONFIGURING = [
  ...each("POST", "/providers /providers/:name/key /default-model /workspaces /default-workspace"),
  ...each("PATCH", "/providers/:name /workspaces"),
  ...each("DELETE", "/providers/:name /providers/:name/key /workspaces"),
];

/** Who may make each request. Something that is not listed here fails the first test. */
const ROUTES = {
  anyone: [
    ...each("GET", "/health /openapi.json /login /auth/callback/oidc"),
    ...each("POST", "/login /login/link /login/join /login/reset /login/oidc"),
  ],
  attach: [
    "GET /attach/tasks/:id",
    ...each("POST", "/attach/tasks /attach/tasks/:id/reports /attach/tasks/:id/questions"),
  ],
  mcp: ["ALL /mcp"],
  viewer: [
    ...each("GET", "/me /overview /search /stream /setup /sandbox /drivers /overlaps /spend /mcp-sign-ins"),
    ...each("GET", "/push /questions /questions/:id /tasks /tasks/:id"),
    ...ofTask(
      "GET",
      "events outputs/:seq messages messages/:message transcript timeline requests/:step export instructions",
    ),
    ...ofTask("GET", "changes patch file standing processes processes/:processId/output"),
    ...each("GET", "/attachments/:id /model-abilities"),
    ...each("POST", "/push /me/password /me/oidc /logout /read"),
    "PATCH /me",
    "DELETE /push",
    "GET /tokens",
    "DELETE /tokens/:id",
  ],
  operator: [
    ...each("POST", "/tasks /broadcasts /demo /pause /resume /setup/reload /providers/:name/check"),
    ...each("POST", "/questions/:id/answer /questions/:id/take-over"),
    ...ofTask("POST", "messages cancel pause resume wrap-up continue retry dismiss archive unarchive"),
    ...ofTask("POST", "revert merge resolve discard processes/:processId/stop rewind fork revoke-rule"),
    ...ofTask("GET", "rewind fork file-names"),
    ...each("GET", "/branches /file-names"),
    "POST /attachments",
    "POST /tokens",
    ...each("DELETE", "/tasks/:id /tasks/:id/messages/:message"),
    ...each("PATCH", "/tasks/:id /tasks/:id/messages/:message"),
  ],
  owner: [
    ...each("GET", "/rules /people /invitations /audit /checkouts"),
    ...each("POST", "/invitations /people/:id/reset-link /notifications/test /mcp-servers/:name/check"),
    ...each("DELETE", "/rules/:id /people/:id /invitations/:id"),
    "PATCH /people/:id",
    ...each("POST", "/mcp-servers/:name/sign-in /mcp-sign-ins"),
    "DELETE /mcp-servers/:name/sign-in",
    ...CONFIGURING,
  ],
};
const GUARDED = [...ROUTES.viewer, ...ROUTES.operator, ...ROUTES.owner, ...ROUTES.attach, ...ROUTES.mcp];
const FORBIDDEN: Record<Role, string[]> = {
  viewer: [...ROUTES.operator, ...ROUTES.owner, ...ROUTES.attach, ...ROUTES.mcp],
  operator: ROUTES.owner,
  owner: [],
};
/** These would give its holder access that outlasts it. */
const NOT_BY_TOKEN = [
  ...each("POST", "/push /me/password /me/oidc /tokens /invitations /people/:id/reset-link"),
  ...each("PATCH", "/me /people/:id"),
  ...each("POST", "/mcp-servers/:name/sign-in /mcp-sign-ins"),
  ...CONFIGURING,
];
const ACTIONS = { operator: ["continueTask", "sendMessage"] };
/** A new socket event fails the type check until it is here. */
const SOCKET_EVENTS = { watch: "viewer", unwatch: "viewer", glance: "viewer" } satisfies Record<
  keyof ClientFrames,
  Role
>;

const rig = sharedRig();

const manifest = JSON.parse(readFileSync(joinPath(ROOT, ".next/server/server-reference-manifest.json"), "utf8")) as {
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
  "an account that has been removed": {
    status: 401,
    async headers() {
      const { id, headers } = await join(rig, "Removed owner", "owner");
      return rig.ok("DELETE", `/people/${id}`).then(() => headers);
    },
  },
  "another site's page": { status: 403, headers: async () => ({ ...(await signIn()), origin: "http://127.0.0.1:1" }) },
  "another host name": {
    status: 403,
    headers: async () => ({ authorization: `Bearer ${TOKEN}`, host: "rebound.invalid" }),
  },
};

let task: ScriptedTask;
beforeAll(async () => {
  task = await rig.start([{ calls: [ask("Private?")] }]);
  await task.waitsWith(/Asks you/);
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
  for (const event of Object.keys(SOCKET_EVENTS).toReversed()) socket.emit(event, await task.id());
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
  expect([...actionIds.keys()].toSorted()).toEqual(ACTIONS.operator);
});

test.each(Object.entries(STRANGERS))(
  "a caller with %s is refused everywhere, and changes nothing",
  async (_, stranger) => {
    const headers = await stranger.headers();
    const before = await task.events();
    for (const route of GUARDED) expect(await statusOf(route, headers, await task.id()), route).toBe(stranger.status);
    for (const action of ACTIONS.operator) expect(await act(action, headers), action).toBe(stranger.status);
    expect([await isHeard(headers), await task.events()]).toEqual([false, before]);
  },
);

test.each(["attach", "mcp"] as const)("a token for %s gets through there, and nowhere else", async (scope) => {
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Narrow", scope });
  const headers = { authorization: `Bearer ${token}` };
  const before = await task.events();
  const id = await task.id();
  for (const route of GUARDED)
    expect((await statusOf(route, headers, id)) === 403, route).toBe(!ROUTES[scope].includes(route));
  for (const action of ACTIONS.operator) expect(await act(action, headers), action).toBe(403);
  expect([await isHeard(headers), await task.events()]).toEqual([false, before]);
});

async function forbiddenTo(headers: Headers): Promise<string[]> {
  const forbidden = [];
  for (const route of GUARDED.filter((one) => one !== "POST /logout")) {
    const status = await statusOf(route, headers, "absent");
    if (status === 403) forbidden.push(route);
    else expect([200, 201, 400, 404, 406], route).toContain(status);
  }
  return forbidden.toSorted();
}

test.each(Role.options)("the role %s is refused all that is above it, and nothing else", async (role) => {
  const { headers } = await join(rig, role, role);
  const before = (await task.messages()).length;
  await act("sendMessage", headers);
  expect([(await task.messages()).length - before, await isHeard(headers)]).toEqual([role === "viewer" ? 0 : 1, true]);
  expect(await forbiddenTo(headers)).toEqual(FORBIDDEN[role].toSorted());
});

test("a token has its maker's present role, and can give no lasting access", async () => {
  const maker = await join(rig, "Token maker", "owner");
  const { headers } = await maker.withNewToken();
  for (const role of Role.options.toReversed()) {
    await rig.ok("PATCH", `/people/${maker.id}`, { role });
    expect(await forbiddenTo(headers), role).toEqual([...new Set([...FORBIDDEN[role], ...NOT_BY_TOKEN])].toSorted());
  }
});
