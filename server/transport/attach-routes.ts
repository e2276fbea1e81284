import * as attach from "@/server/core/attach";
import { Question } from "@/server/core/shapes";
import type { Attached } from "@/server/drivers/attached/attached";
import { route, type Route } from "./route";

export function attachRoutes(attached: Attached): Route[] {
  const scope = "attach";
  return [
    route(
      "POST /attach/tasks",
      ["operator", "attached"],
      {
        scope,
        doc: ["registerTask", "Register a task that runs in your own process", attach.Standing],
        body: attach.Registration,
      },
      ({ credential, member, body }) => attached.register(credential, member.id, body),
    ),
    route(
      "POST /attach/tasks/:id/reports",
      ["operator", "attached"],
      {
        scope,
        doc: ["report", "Report what it has done, and take its messages or finish", attach.Mail],
        body: attach.Batch,
      },
      ({ credential, param, body }) => attached.report(credential, param("id"), body),
    ),
    route(
      "GET /attach/tasks/:id",
      ["operator", "attached"],
      {
        scope,
        doc: ["watchTask", "Wait for a pause, a resume or a cancel", attach.Standing],
        query: attach.WatchQuery,
      },
      ({ credential, param, query, whileHere }) => attached.watch(credential, param("id"), query, whileHere()),
    ),
    route(
      "POST /attach/tasks/:id/questions",
      ["operator", "attached"],
      {
        scope,
        doc: ["ask", "Ask a question, and wait for its answer", Question],
        body: attach.NewQuestion,
        query: attach.WatchQuery.pick({ wait: true }),
      },
      ({ credential, param, body, query, whileHere }) =>
        attached.ask(credential, param("id"), body, query.wait, whileHere()),
    ),
  ];
}
