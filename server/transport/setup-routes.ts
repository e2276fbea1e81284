import { z } from "zod";
import { Nothing, PushAddress, PushSubscription } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import { Delivery, DriverInfo, Setup } from "@/server/core/setup";
import { Task } from "@/server/core/shapes";
import type { Reader } from "@/server/core/team";
import { demoTask } from "@/server/demo/agents";
import { resetSample, type CommitFolder } from "@/server/demo/sample";
import { DRIVER_INFO } from "@/server/drivers/registry";
import type { Installation } from "@/server/installation";
import type { Notifier } from "@/server/notify/notifier";
import type { Push } from "@/server/notify/push";
import type { TaskService } from "@/server/tasks/service";
import { mcpSignInRoutes, type McpSignInDeps } from "./mcp-sign-in-routes";
import { route } from "./route";
import { createdOnce } from "./task-routes";

const names = z.array(z.string());

export type SetupDeps = McpSignInDeps & {
  installation: Installation;
  /** The name of this host, if this server runs tasks. */
  host: string | undefined;
  tasks: TaskService;
  push: Push;
  notifier: Notifier;
  checkMcpServer: (name: string) => Promise<Result<{ tools: string[] }>>;
  commitOwnFolder: CommitFolder;
  sandboxProblem: () => Promise<string | null>;
};

/** The lines of a file that a YAML syntax error quotes, down to the mark under the mistake. */
const QUOTED_LINES = /:\n\n[^]*\^\n/;

/** Only an owner is shown lines of the configuration, since a key may be written there. */
function setupFor({ role }: Reader, setup: Setup): Setup {
  if (role === "owner") return setup;
  const problems = setup.problems.map((problem) => ({ ...problem, text: problem.text.replace(QUOTED_LINES, ".") }));
  return { ...setup, problems };
}

export function setupRoutes({
  installation,
  host,
  tasks,
  push,
  notifier,
  checkMcpServer,
  commitOwnFolder,
  sandboxProblem,
  audit,
  mcpSignIns,
}: SetupDeps) {
  return [
    route(
      "GET /setup",
      ["viewer", "server"],
      { doc: ["getSetup", "Get the providers, agents and folders, and the problems in their files"], reply: Setup },
      ({ member }) => accept(setupFor(member, installation.describe())),
    ),
    route(
      "POST /setup/reload",
      ["operator", "server"],
      { doc: ["reloadSetup", "Read the configuration again"], body: Nothing, reply: Setup },
      ({ member }) => accept(setupFor(member, installation.reload())),
    ),
    route("GET /drivers", ["viewer", "server"], { reply: z.array(DriverInfo) }, () => accept(DRIVER_INFO)),
    route(
      "GET /sandbox",
      ["viewer", "server"],
      {
        doc: ["checkSandbox", "Say why the sandbox does not work, or null"],
        reply: z.object({ unavailableBecause: z.string().nullable() }),
      },
      async () => accept({ unavailableBecause: await sandboxProblem() }),
    ),
    route(
      "POST /providers/:name/check",
      ["operator", "server"],
      {
        doc: ["checkProvider", "Connect to a provider, and list its models"],
        body: Nothing,
        reply: z.object({ models: names }),
      },
      ({ param }) => installation.modelsOf(param("name")),
    ),
    route(
      "POST /demo",
      ["operator", "runs"],
      { doc: ["startDemo", "Start the demo"], body: Nothing, created: 201, reply: Task },
      async ({ person }) => {
        if (!host)
          return refuse("unsupported", "The demo runs on the server that starts it, and this one runs no tasks.");
        const workspace = installation.demoFolder;
        const canMerge = await resetSample(workspace, commitOwnFolder);
        return createdOnce(201, await tasks.start(person, { ...demoTask(canMerge), workspace, host }));
      },
    ),
    route("GET /push", ["viewer", "server"], { reply: z.object({ publicKey: z.string() }) }, () =>
      accept({ publicKey: push.publicKey }),
    ),
    route("POST /push", ["viewer", "keys"], { body: PushSubscription, reply: Nothing }, ({ member, body }) =>
      push.subscribe(member.id, body),
    ),
    route("DELETE /push", ["viewer", "server"], { body: PushAddress, reply: Nothing }, ({ member, body }) =>
      push.unsubscribe(member.id, body.endpoint),
    ),
    route(
      "POST /notifications/test",
      ["owner", "server"],
      {
        doc: ["testNotifications", "Send a test notification everywhere"],
        body: Nothing,
        reply: z.object({ items: z.array(Delivery) }),
      },
      async () => accept({ items: await notifier.test() }),
    ),
    route(
      "POST /mcp-servers/:name/check",
      ["owner", "server"],
      {
        doc: ["checkMcpServer", "Connect to an MCP server, and list its tools"],
        body: Nothing,
        reply: z.object({ tools: names }),
      },
      ({ param }) => checkMcpServer(param("name")),
    ),
    ...mcpSignInRoutes({ audit, mcpSignIns }),
  ];
}
