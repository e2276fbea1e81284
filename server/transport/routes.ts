import type { z } from "zod";
import type { Auth } from "@/server/auth";
import type { RunningDrivers } from "@/server/drivers/registry";
import { attachRoutes } from "./attach-routes";
import { attachmentRoutes } from "./attachment-routes";
import { changeRoutes, type ChangeDeps } from "./change-routes";
import { configurationRoutes, type ConfigurationDeps } from "./configuration-routes";
import { fileNameRoutes, type FileNameDeps } from "./file-name-routes";
import { processRoutes, type ProcessDeps } from "./process-routes";
import { reportRoutes, type ReportDeps } from "./report-routes";
import { rewindRoutes, type RewindRouteDeps } from "./rewind-routes";
import type { ParamName } from "./route";
import { ruleRoutes, type RuleDeps } from "./rule-routes";
import { setupRoutes, type SetupDeps } from "./setup-routes";
import type { signInRoutes } from "./sign-in-routes";
import { spendRoutes, type SpendDeps } from "./spend-routes";
import { taskRoutes, type TaskDeps } from "./task-routes";
import { teamRoutes } from "./team-routes";

export type RouteDeps = SetupDeps &
  ConfigurationDeps &
  ReportDeps &
  ChangeDeps &
  ProcessDeps &
  FileNameDeps &
  RewindRouteDeps &
  RuleDeps &
  SpendDeps &
  TaskDeps &
  Auth & { drivers: RunningDrivers };

/** The table of every request that needs a credential. */
export const guardedRoutes = (deps: RouteDeps) => [
  ...taskRoutes(deps),
  ...attachmentRoutes(deps),
  ...changeRoutes(deps),
  ...fileNameRoutes(deps),
  ...rewindRoutes(deps),
  ...processRoutes(deps),
  ...ruleRoutes(deps),
  ...reportRoutes(deps),
  ...spendRoutes(deps),
  ...setupRoutes(deps),
  ...configurationRoutes(deps),
  ...teamRoutes(deps),
  ...attachRoutes(deps.drivers.attached),
];

type AnyRoute = ReturnType<typeof guardedRoutes | typeof signInRoutes>[number];

/** What each request takes and gives, by its method and path. The dashboard's calls get their types from this. */
export type Api = {
  [Route in AnyRoute as Route["line"]]: {
    params: Record<ParamName<Route["line"]>, string | number>;
    query: z.input<NonNullable<Route["query"]>>;
    body: z.input<NonNullable<Route["body"]>>;
    reply: z.output<Route["reply"]>;
  };
};
