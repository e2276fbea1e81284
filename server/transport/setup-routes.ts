import { z } from "zod";
import type { Access } from "@/server/auth/access";
import { NewToken, Nothing, PushAddress, PushSubscription, TokenScope } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { listOf, Task } from "@/server/core/shapes";
import { DEMO_ORDER } from "@/server/demo/agents";
import { laySample } from "@/server/demo/sample";
import type { Installation } from "@/server/installation";
import type { Notifier } from "@/server/notify/notifier";
import type { Push } from "@/server/notify/push";
import type { TaskService } from "@/server/tasks/service";
import { route, type Route } from "./route";
import { firstTime } from "./task-routes";

const names = z.array(z.string());
const Token = z.object({
  id: z.string(),
  name: z.string(),
  scope: TokenScope,
  start: z.string(),
  createdAt: z.string(),
  usedAt: z.string().nullable(),
});
const Delivery = z.object({ to: z.string(), error: z.string().nullable() });
const Setup = z.looseObject({
  defaultModel: z.string().nullable(),
  providers: z.array(z.looseObject({ name: z.string(), ready: z.boolean(), models: names })),
  mcpServers: z.array(z.looseObject({ name: z.string() })),
  problems: z.array(z.object({ file: z.string(), text: z.string(), broken: z.boolean() })),
  workspaces: z.array(
    z.object({ path: z.string(), agents: z.array(z.looseObject({ name: z.string(), description: z.string() })) }),
  ),
});

export type Parts = {
  installation: Installation;
  /** This server's host, if it runs tasks. */
  host: string | undefined;
  tasks: TaskService;
  access: Access;
  push: Push;
  notifier: Notifier;
  checkMcpServer: (name: string) => Promise<Result<{ tools: string[] }>>;
  sandboxFault: () => Promise<string | null>;
  disconnect: (credential: string) => void;
};

export function setupRoutes({
  installation,
  host,
  tasks,
  access,
  push,
  notifier,
  checkMcpServer,
  sandboxFault,
  disconnect,
}: Parts): Route[] {
  const nothing = { body: Nothing };
  return [
    route(
      "GET /setup",
      { doc: ["getSetup", "Get the providers, agents and folders, and the problems in their files", Setup] },
      () => accept(installation.describe()),
    ),
    route("POST /setup/reload", { ...nothing, doc: ["reloadSetup", "Read the configuration again", Setup] }, () =>
      accept(installation.reload()),
    ),
    route(
      "GET /sandbox",
      {
        doc: [
          "checkSandbox",
          "Say why the sandbox does not work, or null",
          z.object({ unavailableBecause: z.string().nullable() }),
        ],
      },
      async () => accept({ unavailableBecause: await sandboxFault() }),
    ),
    route(
      "POST /providers/:name/check",
      { ...nothing, doc: ["checkProvider", "Connect to a provider, and list its models", z.object({ models: names })] },
      ({ param }) => installation.modelsOf(param("name")),
    ),
    route(
      "POST /demo",
      { ...nothing, doc: ["startDemo", "Start the demo", Task], created: 201 },
      async ({ person }) => {
        if (!host)
          return refuse("unsupported", "The demo runs on the server that starts it, and this one runs no tasks.");
        await laySample(installation.demoFolder);
        return firstTime(201, await tasks.start(person, { ...DEMO_ORDER, workspace: installation.demoFolder, host }));
      },
    ),
    route("GET /tokens", { doc: ["listTokens", "List API tokens", listOf(Token)] }, async () =>
      accept({ items: await access.tokens.list(), next: null }),
    ),
    route(
      "POST /tokens",
      {
        doc: ["createToken", "Make an API token", z.object({ id: z.string(), token: z.string() })],
        created: 201,
        body: NewToken,
      },
      async ({ body, credential }) => ({
        ...(await access.tokens.create(body, credential)),
        status: 201,
      }),
    ),
    route("DELETE /tokens/:id", { doc: ["revokeToken", "Revoke an API token", Nothing] }, async ({ param }) => {
      const revoked = await access.tokens.revoke(param("id"));
      if (revoked.error) return revoked;
      disconnect(revoked.value);
      return accept({});
    }),
    route("GET /push", {}, () => accept({ publicKey: push.publicKey })),
    route("POST /push", { body: PushSubscription }, ({ body }) => push.subscribe(body)),
    route("DELETE /push", { body: PushAddress }, ({ body }) => push.unsubscribe(body.endpoint)),
    route(
      "POST /notifications/test",
      {
        ...nothing,
        doc: ["testNotifications", "Send a test notification everywhere", z.object({ items: z.array(Delivery) })],
      },
      async () => accept({ items: await notifier.test() }),
    ),
    route(
      "POST /mcp-servers/:name/check",
      {
        ...nothing,
        doc: ["checkMcpServer", "Connect to an MCP server, and list its tools", z.object({ tools: names })],
      },
      ({ param }) => checkMcpServer(param("name")),
    ),
    route("POST /logout", nothing, async ({ request, credential }) => {
      const headers = await access.signOut(request.headers);
      disconnect(credential);
      return { value: {}, headers };
    }),
  ];
}
