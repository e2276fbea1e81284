import { EVENT_VERSION, type TaskEvent } from "@/server/core/events";
import { beginsStep } from "@/server/core/live";
import { messageChange, newMessage, questionChange } from "@/server/core/projections";
import { rootOf, type TaskState } from "@/server/core/state";
import { auditChanges } from "./audit";
import type { Database } from "./database";
import type { Prisma } from "./generated/sqlite/client";
import { outageIn } from "./outage";
import { encode, pathOf, plain, sized, taskColumns } from "./rows";

/** A task's new events, and its state after them. */
export type Change = {
  task: TaskState;
  events: TaskEvent[];
  /** Whole tool results, by the sequence number of the event that holds their start. */
  outputs?: Map<number, string>;
};

const FEW = 3;

const CONFLICT = new Error("A task changed since it was read.");

/** Decides on changes to the tasks of one run, and stores all or none. Null means that another writer came first. */
export async function transact<T extends { changes: Change[] }>(
  database: Database,
  rootId: string,
  decide: () => Promise<T>,
): Promise<T | null> {
  async function writeAll(tx: Prisma.TransactionClient, { changes }: T): Promise<void> {
    for (const change of changes) {
      await write(tx, change).catch((error: unknown) => {
        throw isNew(change) && error instanceof Error && "code" in error && error.code === "P2002" ? CONFLICT : error;
      });
    }
    await auditChanges(tx, changes);
  }
  try {
    return await database.inRun(rootId, decide, writeAll, ({ changes }) => changes.length > 0);
  } catch (error) {
    if (error === CONFLICT) return null;
    throw outageIn(error) ?? error;
  }
}

const isNew = ({ task, events }: Change): boolean => task.seq === events.length;

async function write(tx: Prisma.TransactionClient, change: Change): Promise<void> {
  const { task, events, outputs } = change;
  const { id, name, ancestors } = task;
  if (isNew(change)) {
    await tx.task.createMany({
      data: { id, name: name && plain(name), rootId: rootOf(task), path: pathOf(ancestors), ...taskColumns(task) },
    });
  } else {
    const { count } = await tx.task.updateMany({
      where: { id, seq: task.seq - events.length },
      data: taskColumns(task),
    });
    if (count === 0) throw CONFLICT;
  }
  // Prisma keeps the plan of a `create`, and compiles each `createMany` afresh, which costs more than a few inserts.
  const rows = events.map((event) => ({
    taskId: id,
    seq: event.seq,
    version: EVENT_VERSION,
    step: beginsStep(event) ? event.step : null,
    ...sized("data", event),
  }));
  if (rows.length > FEW) await tx.event.createMany({ data: rows });
  else for (const data of rows) await tx.event.create({ data, select: { seq: true } });
  for (const [seq, text] of outputs ?? [])
    await tx.output.createMany({ data: { taskId: id, seq, text: encode(text) } });
  for (const event of events) {
    await projectMessages(tx, id, event);
    await projectQuestion(tx, id, event);
    if (event.type === "question.answered" && event.answer.rule !== undefined) {
      const { answer, by, at } = event;
      await tx.rule.createMany({
        data: {
          id: `${event.id}-${Date.parse(at)}`,
          rule: encode(answer.rule),
          workspace: task.workspace,
          by: by.name,
          at,
        },
      });
    }
  }
}

async function projectMessages(tx: Prisma.TransactionClient, taskId: string, event: TaskEvent): Promise<void> {
  if (event.type === "message.queued") {
    const message = newMessage(taskId, event);
    await tx.message.createMany({
      data: { ...message, seq: event.seq, ...sized("text", message.text), author: encode(message.author) },
    });
  }
  const changed = messageChange(event);
  if (!changed) return;
  const { text, reason, ...columns } = changed.change;
  const data = { ...columns, reason: reason && plain(reason), ...(text && sized("text", text)) };
  // One statement takes fewer than 1,000 values.
  for (let from = 0; from < changed.ids.length; from += 500) {
    await tx.message.updateMany({ where: { taskId, id: { in: changed.ids.slice(from, from + 500) } }, data });
  }
}

async function projectQuestion(tx: Prisma.TransactionClient, taskId: string, event: TaskEvent): Promise<void> {
  if (event.type === "question.opened") {
    const { question, at } = event;
    await tx.question.createMany({
      data: { id: question.id, taskId, to: question.to, status: "open", ...sized("asked", { ...question, at }) },
    });
  }
  const changed = questionChange(event);
  if (!changed) return;
  const { answer, answeredBy, ...columns } = changed.change;
  const data = {
    ...columns,
    answer: answer && encode(answer),
    size: { increment: answer?.text?.length ?? 0 },
    answeredBy: answeredBy && encode(answeredBy),
  };
  await tx.question.updateMany({ where: { id: changed.id }, data });
}
