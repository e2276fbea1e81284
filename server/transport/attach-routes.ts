import * as attach from "@/server/core/attach";
import { Question } from "@/server/core/shapes";
import type { AttachedAgents } from "@/server/drivers/attached/attached";
import { route } from "./route";

export function attachRoutes(attached: AttachedAgents) {
  const scope = "attach";
  return [
    route(
      "POST /attach/tasks",
      ["operator", "attached"],
      {
        scope,
        doc: ["registerTask", "Register a task that runs in your own process"],
        body: attach.Registration,
        reply: attach.Standing,
      },
      ({ credential, member, body }) => attached.register(credential, member.id, body),
    ),
    route(
      "POST /attach/tasks/:id/reports",
      ["operator", "attached"],
      {
        scope,
        doc: ["report", "Report what it has done, and take its messages or finish"],
        body: attach.Batch,
        reply: attach.Mail,
      },
      ({ credential, param, body }) => attached.report(credential, param("id"), body),
    ),
    route(
      "GET /attach/tasks/:id",
      ["operator", "attached"],
      {
        scope,
        doc: ["watchTask", "Wait for a pause, a resume or a cancel"],
        query: attach.WatchQuery,
        reply: attach.Standing,
      },
      ({ credential, param, query, callerSignal }) => attached.watch(credential, param("id"), query, callerSignal()),
    ),
    route(
      "POST /attach/tasks/:id/questions",
      ["operator", "attached"],
      {
        scope,
        doc: ["ask", "Ask a question, and wait for its answer"],
        body: attach.NewQuestion,
        query: attach.WatchQuery.pick({ wait: true }),
        reply: Question,
      },
      ({ credential, param, body, query, callerSignal }) =>
        attached.ask(credential, param("id"), body, query.wait, callerSignal()),
    ),
  ];
}
