import * as input from "@/server/core/inputs";
import { accept, refuse } from "@/server/core/refusal";
import type { Once, TaskService } from "@/server/tasks/service";
import { faultInSchema } from "@/server/tools/output-schema";
import { numberIn, route, type Reply, type Route } from "./route";

export const firstTime = (status: 201 | 202, once: Once<unknown>): Reply =>
  once.error ? once : { value: once.value.item, ...(!once.value.repeated && { status }) };

export function taskRoutes(tasks: TaskService): Route[] {
  const { store } = tasks;
  const nothing = { body: input.Nothing };
  return [
    route("POST /tasks", { body: input.NewTask }, async ({ person, body }) => {
      const fault = body.outputSchema && faultInSchema(body.outputSchema);
      return fault
        ? refuse("invalid_input", `outputSchema: ${fault}`)
        : firstTime(201, await tasks.start(person, body));
    }),
    route("GET /tasks", { query: input.TaskQuery }, async ({ query }) => accept(await store.tasks(query))),
    route("GET /tasks/:id", {}, ({ param }) => tasks.task(param("id"))),
    route("GET /tasks/:id/events", { query: input.EventQuery }, ({ param, query }) =>
      tasks.about(param("id"), () => store.eventPage(param("id"), Math.max(query.after, query.cursor))),
    ),
    route("GET /tasks/:id/outputs/:seq", {}, async ({ param }) => {
      const output = await store.output(param("id"), numberIn(param("seq")));
      return output === null ? refuse("not_found", "That event is not a tool's result.") : accept({ output });
    }),

    route(
      "POST /tasks/:id/messages",
      { body: input.NewMessage, query: input.WaitQuery },
      async ({ person, param, body, query, request }) => {
        const sent = await tasks.send(person, param("id"), body);
        if (sent.error || query.wait === 0) return firstTime(202, sent);
        const signal = AbortSignal.any([request.signal, AbortSignal.timeout(Math.ceil(query.wait * 1000))]);
        return firstTime(202, accept({ ...sent.value, item: await tasks.receipt(sent.value.item, signal) }));
      },
    ),
    route("GET /tasks/:id/messages", { query: input.PageQuery }, ({ param, query }) =>
      tasks.about(param("id"), () => store.messagePage(param("id"), query.cursor)),
    ),
    route("GET /tasks/:id/messages/:message", {}, ({ param }) => tasks.message(param("id"), param("message"))),
    route("PATCH /tasks/:id/messages/:message", { body: input.MessageEdit }, ({ param, body }) =>
      tasks.edit(param("id"), param("message"), body),
    ),
    route("DELETE /tasks/:id/messages/:message", {}, ({ param }) => tasks.withdraw(param("id"), param("message"))),
    route("POST /broadcasts", { body: input.Broadcast }, async ({ person, body }) =>
      accept({ items: await tasks.broadcast(person, body) }),
    ),

    route("GET /questions", { query: input.QuestionQuery }, async ({ query }) =>
      accept(await store.questionPage(query)),
    ),
    route("POST /questions/:id/answer", { body: input.NewAnswer }, ({ person, param, body }) =>
      tasks.answer(person, param("id"), body),
    ),
    route("POST /questions/:id/take-over", nothing, ({ param }) => tasks.takeOver(param("id"))),

    route("GET /rules", {}, async () => accept({ items: await store.rules(), next: null })),
    route("DELETE /rules/:id", {}, ({ param }) => tasks.revokeRule(param("id"))),

    route("POST /tasks/:id/cancel", { body: input.Cancellation }, ({ person, param, body }) =>
      tasks.control(param("id"), { type: "cancel", by: person, reason: body.reason ?? null }),
    ),
    route("POST /tasks/:id/pause", nothing, ({ person, param }) =>
      tasks.control(param("id"), { type: "pause", by: person }),
    ),
    route("POST /tasks/:id/resume", nothing, ({ person, param }) =>
      tasks.control(param("id"), { type: "resume", by: person }),
    ),
    route("POST /tasks/:id/wrap-up", nothing, ({ person, param }) =>
      tasks.control(param("id"), { type: "wrapUp", by: person }),
    ),
    route("POST /tasks/:id/continue", { body: input.Continuation }, ({ person, param, body }) =>
      tasks.continue(person, param("id"), body),
    ),
    route("POST /tasks/:id/archive", nothing, ({ param }) => tasks.archive(param("id"), true)),
    route("POST /tasks/:id/unarchive", nothing, ({ param }) => tasks.archive(param("id"), false)),
    route("DELETE /tasks/:id", {}, ({ param }) => tasks.delete(param("id"))),
    route("POST /pause", nothing, async ({ person }) =>
      accept({ tasks: await tasks.controlAll({ type: "pause", by: person }) }),
    ),
    route("POST /resume", nothing, async ({ person }) =>
      accept({ tasks: await tasks.controlAll({ type: "resume", by: person }) }),
    ),
  ];
}
