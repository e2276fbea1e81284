import { z } from "zod";
import type { Auth } from "@/server/auth";
import type { ChangesPort } from "@/server/core/changes";
import { TaskEvent } from "@/server/core/events";
import * as input from "@/server/core/inputs";
import { rulesIn } from "@/server/core/questions";
import { accept, noSuchTask, refuse, type Refusal } from "@/server/core/refusal";
import {
  BroadcastResult,
  ControlledAll,
  ControlledTask,
  Message,
  pageOf,
  Question,
  SavedRule,
  StandingMessage,
  Task,
} from "@/server/core/shapes";
import type { Reader } from "@/server/core/team";
import { findAttachments } from "@/server/tasks/attachments/files";
import type { DailyLimit } from "@/server/tasks/daily-limit";
import { withQuotes } from "@/server/tasks/quoting";
import type { Idempotent, TaskService } from "@/server/tasks/service";
import { listStanding } from "@/server/tasks/standing";
import { problemInSchema } from "@/server/tools/output-schema";
import { refuseCaller } from "./guard";
import { numberIn, route, type Reply } from "./route";

/** The reply to a request with an id: `status` the first time, and 200 when it is repeated. */
export const createdOnce = <Item>(status: 201 | 202, once: Idempotent<Item>): Reply<Item> =>
  once.error ? once : { value: once.value.item, ...(!once.value.repeated && { status }) };

export type TaskDeps = Pick<Auth, "audit"> & {
  tasks: TaskService;
  dailyLimit: DailyLimit;
  changes: ChangesPort;
  refuseUnknownBase: (order: input.NewTask) => Promise<Refusal | undefined>;
  installation: { mask: (text: string) => string };
};

export function taskRoutes({ tasks, dailyLimit, audit, changes, installation, refuseUnknownBase }: TaskDeps) {
  const { store } = tasks;

  /** A message's body, with the quotations of its line comments and the attachments that its ids name. */
  async function completed<Body extends z.output<typeof input.Continuation>>(
    sender: Reader,
    taskId: string,
    body: Body,
  ) {
    const { attachments: ids, comments: written, ...rest } = body;
    const attachments = await findAttachments(store.attachments, sender, ids);
    if (attachments.error) return attachments;
    const comments = await withQuotes({ changes, mask: (text) => installation.mask(text) }, taskId, written);
    return accept({ ...rest, comments, attachments: attachments.value });
  }

  return [
    route(
      "POST /tasks",
      ["operator", "runs"],
      { doc: ["startTask", "Start a task"], created: 201, body: input.NewTask, reply: Task },
      async ({ member, person, body }) => {
        const problem = body.outputSchema && problemInSchema(body.outputSchema);
        if (problem) return refuse("invalid_input", `outputSchema: ${problem}`);
        const unknownBase = await refuseUnknownBase(body);
        if (unknownBase) return unknownBase;
        const attachments = await findAttachments(store.attachments, member, body.attachments);
        if (attachments.error) return attachments;
        return createdOnce(201, await tasks.start(person, { ...body, attachments: attachments.value }));
      },
    ),
    route(
      "GET /tasks",
      ["viewer", "runs"],
      { doc: ["listTasks", "List tasks, oldest first"], query: input.TaskQuery, reply: pageOf(Task) },
      async ({ member, query }) => accept(await store.tasks(member, query)),
    ),
    route("GET /tasks/:id", ["viewer", "task"], { doc: ["getTask", "Get a task"], reply: Task }, ({ param }) =>
      tasks.task(param("id")),
    ),
    route(
      "PATCH /tasks/:id",
      ["operator", "task"],
      {
        doc: ["editTask", "Change a task's name, its approvals, or the model of its next request"],
        body: input.TaskEdit,
        reply: Task,
      },
      ({ person, member, param, body }) => tasks.editTask(person, param("id"), body, member.role),
    ),
    route(
      "GET /tasks/:id/events",
      ["viewer", "task"],
      { doc: ["listEvents", "List a task's events"], query: input.EventQuery, reply: pageOf(TaskEvent) },
      ({ param, query }) =>
        tasks.about(param("id"), () => store.eventPage(param("id"), Math.max(query.after, query.cursor))),
    ),
    route(
      "GET /tasks/:id/outputs/:seq",
      ["viewer", "task"],
      { doc: ["getOutput", "Get the whole result of a call"], reply: z.object({ output: z.string() }) },
      async ({ param }) => {
        const output = await store.output(param("id"), numberIn(param("seq")));
        return output === null ? refuse("not_found", "That event is not a tool's result.") : accept({ output });
      },
    ),

    route(
      "POST /tasks/:id/messages",
      ["operator", "task"],
      {
        doc: ["sendMessage", "Steer a task"],
        created: 202,
        body: input.NewMessage,
        query: input.WaitQuery,
        reply: Message,
      },
      async ({ member, person, param, body, query, callerSignal }) => {
        const message = await completed(member, param("id"), body);
        if (message.error) return message;
        const sent = await tasks.send(person, param("id"), message.value);
        if (sent.error || query.wait === 0) return createdOnce(202, sent);
        const signal = AbortSignal.any([callerSignal(), AbortSignal.timeout(Math.ceil(query.wait * 1000))]);
        return createdOnce(202, accept({ ...sent.value, item: await tasks.receipt(sent.value.item, signal) }));
      },
    ),
    route(
      "GET /tasks/:id/messages",
      ["viewer", "task"],
      {
        doc: ["listMessages", "List a task's messages, in the order accepted"],
        query: input.PageQuery,
        reply: pageOf(Message),
      },
      ({ param, query }) => tasks.about(param("id"), () => store.messagePage(param("id"), query.cursor)),
    ),
    route(
      "GET /tasks/:id/messages/:message",
      ["viewer", "task"],
      { doc: ["getMessage", "Get a message and its receipt"], reply: Message },
      ({ param }) => tasks.message(param("id"), param("message")),
    ),
    route(
      "PATCH /tasks/:id/messages/:message",
      ["operator", "task"],
      { doc: ["editMessage", "Edit a queued message"], body: input.MessageEdit, reply: Message },
      ({ person, param, body }) => tasks.edit(person, param("id"), param("message"), body),
    ),
    route(
      "DELETE /tasks/:id/messages/:message",
      ["operator", "task"],
      { doc: ["withdrawMessage", "Withdraw a queued message, or a standing one at any time"], reply: Message },
      ({ person, param }) => tasks.withdraw(person, param("id"), param("message")),
    ),
    route(
      "GET /tasks/:id/standing",
      ["viewer", "task"],
      {
        doc: ["listStandingMessages", "List the standing messages in force on a task, with their receipts"],
        reply: pageOf(StandingMessage),
      },
      async ({ param }) => {
        const task = await store.state(param("id"));
        return task ? accept({ items: await listStanding(store, task), next: null }) : noSuchTask(param("id"));
      },
    ),
    route(
      "POST /broadcasts",
      ["operator", "runs"],
      {
        doc: ["broadcast", "Send one message to several tasks"],
        body: input.Broadcast,
        reply: z.object({ items: z.array(BroadcastResult) }),
      },
      async ({ member, body }) => accept({ items: await tasks.broadcast(member, body) }),
    ),

    route(
      "GET /questions",
      ["viewer", "runs"],
      { doc: ["listQuestions", "List questions, oldest first"], query: input.QuestionQuery, reply: pageOf(Question) },
      async ({ member, query }) => {
        await dailyLimit.caughtUp();
        const { items, next } = await store.questionPage(member, query);
        return accept({ items: await Promise.all(items.map((item) => dailyLimit.withGauge(member, item))), next });
      },
    ),
    route(
      "GET /questions/:id",
      ["viewer", "question"],
      { doc: ["getQuestion", "Get a question"], reply: Question },
      async ({ member, param }) => {
        const question = await tasks.question(param("id"));
        return question.error ? question : accept(await dailyLimit.withGauge(member, question.value));
      },
    ),
    route(
      "POST /questions/:id/answer",
      ["operator", "question"],
      {
        doc: ["answerQuestion", "Answer a question, an approval, a limit or a task that is stuck"],
        body: input.NewAnswer,
        reply: Question,
        forOwners: (answer) => answer.always === true || (answer.ruleScope !== "run" && rulesIn(answer).length > 0),
      },
      async (call) => {
        const { person, param, body } = call;
        const question = await store.question(param("id"));
        if (!question?.daily) return tasks.answer(person, param("id"), body);
        // An agent may hold an API token, and no agent may raise the limit.
        const raised =
          (await refuseCaller(store, call, ["owner", "keys"])) ?? (await dailyLimit.raise(person, question, body));
        return raised.error ? raised : tasks.question(question.id);
      },
    ),
    route(
      "POST /questions/:id/take-over",
      ["operator", "question"],
      {
        doc: ["takeOverQuestion", "Move a question from a parent agent to people"],
        body: input.Nothing,
        reply: Question,
      },
      ({ param }) => tasks.takeOver(param("id")),
    ),

    route(
      "GET /rules",
      ["owner", "server"],
      { doc: ["listRules", "List the rules made from approvals"], reply: pageOf(SavedRule) },
      async () => accept({ items: await store.rules(), next: null }),
    ),
    route(
      "DELETE /rules/:id",
      ["owner", "server"],
      { doc: ["revokeRule", "Revoke a rule"], reply: input.Nothing },
      async ({ person, param }) => {
        const revoked = await tasks.revokeRule(param("id"));
        if (revoked.error) return revoked;
        await audit.add(person, "rule.revoked", revoked.value.rule);
        return accept({});
      },
    ),

    route(
      "POST /tasks/:id/cancel",
      ["operator", "task"],
      { doc: ["cancelTask", "Cancel a task and all under it"], body: input.Cancellation, reply: ControlledTask },
      ({ person, param, body }) =>
        tasks.control(param("id"), { type: "cancel", by: person, reason: body.reason ?? null }),
    ),
    route(
      "POST /tasks/:id/pause",
      ["operator", "task"],
      {
        doc: ["pauseTask", "Pause a task and all under it at their next step"],
        body: input.Nothing,
        reply: ControlledTask,
      },
      ({ person, param }) => tasks.control(param("id"), { type: "pause", by: person }),
    ),
    route(
      "POST /tasks/:id/resume",
      ["operator", "task"],
      { doc: ["resumeTask", "Resume a task and all under it"], body: input.Nothing, reply: ControlledTask },
      ({ person, param }) => tasks.control(param("id"), { type: "resume", by: person }),
    ),
    route(
      "POST /tasks/:id/wrap-up",
      ["operator", "task"],
      { doc: ["wrapUpTask", "Have a task write up what it has"], body: input.Nothing, reply: ControlledTask },
      ({ person, param }) => tasks.control(param("id"), { type: "wrapUp", by: person }),
    ),
    route(
      "POST /tasks/:id/continue",
      ["operator", "task"],
      { doc: ["continueTask", "Run a finished task again, with its history"], body: input.Continuation, reply: Task },
      async ({ member, person, param, body }) => {
        const message = await completed(member, param("id"), body);
        return message.error ? message : tasks.continue(person, param("id"), message.value);
      },
    ),
    route(
      "POST /tasks/:id/retry",
      ["operator", "task"],
      {
        doc: ["retryTask", "Have a failed task take its next step, with no new message"],
        body: input.Nothing,
        reply: Task,
      },
      ({ person, param }) => tasks.retry(person, param("id")),
    ),
    route(
      "POST /tasks/:id/dismiss",
      ["operator", "task"],
      { doc: ["dismissFailure", "Take a failed task out of everyone's inbox"], body: input.Nothing, reply: Task },
      ({ person, param }) => tasks.dismissFailure(person, param("id")),
    ),
    route(
      "POST /tasks/:id/archive",
      ["operator", "task"],
      { doc: ["archiveRun", "Archive a run that has ended"], body: input.Nothing, reply: Task },
      ({ param }) => tasks.archive(param("id"), true),
    ),
    route(
      "POST /tasks/:id/unarchive",
      ["operator", "task"],
      { doc: ["unarchiveRun", "Restore a run from the archive"], body: input.Nothing, reply: Task },
      ({ param }) => tasks.archive(param("id"), false),
    ),
    route(
      "DELETE /tasks/:id",
      ["operator", "task"],
      { doc: ["deleteRun", "Delete a run that has ended"], reply: input.Nothing },
      async ({ person, param }) => {
        const deleted = await tasks.delete(param("id"));
        if (!deleted.error) await audit.add(person, "run.deleted", param("id"));
        return deleted;
      },
    ),
    route(
      "POST /pause",
      ["operator", "runs"],
      { doc: ["pauseAll", "Pause every live task"], body: input.Nothing, reply: ControlledAll },
      async ({ member, person }) => accept(await tasks.controlAll(member, { type: "pause", by: person })),
    ),
    route(
      "POST /resume",
      ["operator", "runs"],
      { doc: ["resumeAll", "Resume every paused task"], body: input.Nothing, reply: ControlledAll },
      async ({ member, person }) => accept(await tasks.controlAll(member, { type: "resume", by: person })),
    ),
  ];
}
