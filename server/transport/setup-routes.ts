import { z } from "zod";
import { Nothing, PushAddress, PushSubscription } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { Task } from "@/server/core/shapes";
import { DEMO_TASK } from "@/server/demo/agents";
import { writeSample } from "@/server/demo/sample";
import type { Installation } from "@/server/installation";
import type { Notifier } from "@/server/notify/notifier";
import type { Push } from "@/server/notify/push";
import type { TaskService } from "@/server/tasks/service";
import { route, type Route } from "./route";
import { firstTime } from "./task-routes";

const names = z.array(z.string());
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
  push: Push;
  notifier: Notifier;
  checkMcpServer: (name: string) => Promise<Result<{ tools: string[] }>>;
  sandboxFault: () => Promise<string | null>;
};

export function setupRoutes({
  installation,
  host,
  tasks,
  push,
  notifier,
  checkMcpServer,
  sandboxFault,
}: Parts): Route[] {
  const nothing = { body: Nothing };
  return [
    route(
      "GET /setup",
      ["viewer", "server"],
      { doc: ["getSetup", "Get the providers, agents and folders, and the problems in their files", Setup] },
      () => accept(installation.describe()),
    ),
    route(
      "POST /setup/reload",
      ["operator", "server"],
      { ...nothing, doc: ["reloadSetup", "Read the configuration again", Setup] },
      () => accept(installation.reload()),
    ),
    route(
      "GET /sandbox",
      ["viewer", "server"],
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
      ["operator", "server"],
      { ...nothing, doc: ["checkProvider", "Connect to a provider, and list its models", z.object({ models: names })] },
      ({ param }) => installation.modelsOf(param("name")),
    ),
    route(
      "POST /demo",
      ["operator", "runs"],
      { ...nothing, doc: ["startDemo", "Start the demo", Task], created: 201 },
      async ({ person }) => {
        if (!host)
          return refuse("unsupported", "The demo runs on the server that starts it, and this one runs no tasks.");
        await writeSample(installation.demoFolder);
        return firstTime(201, await tasks.start(person, { ...DEMO_TASK, workspace: installation.demoFolder, host }));
      },
    ),
    route("GET /push", ["viewer", "server"], {}, () => accept({ publicKey: push.publicKey })),
    route("POST /push", ["viewer", "keys"], { body: PushSubscription }, ({ member, body }) =>
      push.subscribe(member.id, body),
    ),
    route("DELETE /push", ["viewer", "server"], { body: PushAddress }, ({ member, body }) =>
      push.unsubscribe(member.id, body.endpoint),
    ),
    route(
      "POST /notifications/test",
      ["owner", "server"],
      {
        ...nothing,
        doc: ["testNotifications", "Send a test notification everywhere", z.object({ items: z.array(Delivery) })],
      },
      async () => accept({ items: await notifier.test() }),
    ),
    route(
      "POST /mcp-servers/:name/check",
      ["owner", "server"],
      {
        ...nothing,
        doc: ["checkMcpServer", "Connect to an MCP server, and list its tools", z.object({ tools: names })],
      },
      ({ param }) => checkMcpServer(param("name")),
    ),
  ];
}
