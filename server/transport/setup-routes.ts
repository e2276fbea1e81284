import type { Access } from "@/server/auth/access";
import { Nothing } from "@/server/core/inputs";
import { accept } from "@/server/core/refusal";
import { DEMO_ORDER } from "@/server/demo/agents";
import { laySample } from "@/server/demo/sample";
import type { Installation } from "@/server/installation";
import type { TaskService } from "@/server/tasks/service";
import { route, type Route } from "./route";
import { firstTime } from "./task-routes";

type Parts = {
  installation: Installation;
  tasks: TaskService;
  access: Access;
  sandboxFault: () => Promise<string | null>;
  disconnect: (credential: string) => void;
};

export function setupRoutes({ installation, tasks, access, sandboxFault, disconnect }: Parts): Route[] {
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
    route("POST /logout", nothing, async ({ request, credential }) => {
      const headers = await access.signOut(request.headers);
      disconnect(credential);
      return { value: {}, headers };
    }),
  ];
}
