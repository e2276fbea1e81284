import type { Access } from "@/server/auth/access";
import { NewToken, Nothing, PushAddress, PushSubscription } from "@/server/core/inputs";
import { accept, type Result } from "@/server/core/refusal";
import { DEMO_ORDER } from "@/server/demo/agents";
import { laySample } from "@/server/demo/sample";
import type { Installation } from "@/server/installation";
import type { Notifier } from "@/server/notify/notifier";
import type { Push } from "@/server/notify/push";
import type { TaskService } from "@/server/tasks/service";
import { route, type Route } from "./route";
import { firstTime } from "./task-routes";

export type Parts = {
  installation: Installation;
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
    route("GET /setup", {}, () => accept(installation.describe())),
    route("POST /setup/reload", nothing, () => accept(installation.reload())),
    route("GET /sandbox", {}, async () => accept({ unavailableBecause: await sandboxFault() })),
    route("POST /providers/:name/check", nothing, ({ param }) => installation.modelsOf(param("name"))),
    route("POST /demo", nothing, async ({ person }) => {
      await laySample(installation.demoFolder);
      return firstTime(201, await tasks.start(person, { ...DEMO_ORDER, workspace: installation.demoFolder }));
    }),
    route("GET /tokens", {}, async () => accept({ items: await access.tokens.list(), next: null })),
    route("POST /tokens", { body: NewToken }, async ({ body, credential }) => ({
      ...(await access.tokens.create(body.name, credential)),
      status: 201,
    })),
    route("DELETE /tokens/:id", {}, async ({ param }) => {
      const revoked = await access.tokens.revoke(param("id"));
      if (revoked.error) return revoked;
      disconnect(revoked.value);
      return accept({});
    }),
    route("GET /push", {}, () => accept({ publicKey: push.publicKey })),
    route("POST /push", { body: PushSubscription }, ({ body }) => push.subscribe(body)),
    route("DELETE /push", { body: PushAddress }, ({ body }) => push.unsubscribe(body.endpoint)),
    route("POST /notifications/test", nothing, async () => accept({ items: await notifier.test() })),
    route("POST /mcp-servers/:name/check", nothing, ({ param }) => checkMcpServer(param("name"))),
    route("POST /logout", nothing, async ({ request, credential }) => {
      const headers = await access.signOut(request.headers);
      disconnect(credential);
      return { value: {}, headers };
    }),
  ];
}
