import { z } from "zod";
import { Task } from "@/server/core/shapes";
import type { Ledger } from "@/server/tasks/ledger";
import type { TaskService } from "@/server/tasks/service";
import { route } from "./route";

export type RuleDeps = { tasks: TaskService; ledger: Ledger };

export const ruleRoutes = ({ tasks, ledger }: RuleDeps) => [
  route(
    "POST /tasks/:id/revoke-rule",
    ["operator", "task"],
    {
      doc: ["revokeRunRule", "Revoke a rule of the task's run, or its answer about a host"],
      body: z.strictObject({ rule: z.string().max(10_000) }),
      reply: Task,
    },
    async ({ person, param, body }) => {
      const revoked = await ledger.onTask(param("id"), (tx) =>
        tx.apply(tx.rootId, { type: "revokeRule", by: person, ...body }),
      );
      return revoked.error ? revoked : tasks.task(param("id"));
    },
  ),
];
