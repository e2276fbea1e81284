import { chargesIn } from "@/server/core/charges";
import type { TaskEvent } from "@/server/core/events";
import { beginsStep } from "@/server/core/live";
import { messageChange, newMessage, questionChange } from "@/server/core/projections";
import { rulesIn } from "@/server/core/questions";
import type { Day } from "@/server/core/spend";
import { rootOf, type TaskState } from "@/server/core/state";
import { attachmentUses } from "./attachments";
import { auditOf } from "./audit";
import { FORMAT } from "./formats";
import { unreadRows } from "./read-marks";
import { contentColumns, encode, pathOf, plain, sized, taskColumns } from "./rows";
import { raiseRow, spendRows } from "./spend";
import { guarding, insert, update, type Statement } from "./statements";

/** A task's new events, and its state before and after them. */
export type Change = {
  before: TaskState | null;
  task: TaskState;
  events: TaskEvent[];
  /** Whole tool results, by the sequence number of the event that has their start. */
  outputs?: Map<number, string>;
  /** The daily limit for one day, if these events answer its question. */
  raise?: { day: Day; limitUsd: number };
};

/** All that stores changes to the tasks of one run. */
export function statementsOf(changes: Change[]): Statement[] {
  const statements = changes.flatMap(({ before, task, events, outputs = [] }) => [
    guarding(taskRow(before, task)),
    ...events.flatMap((event) => [
      eventRow(task.id, event),
      ...messageRows(task.id, event),
      ...questionRows(task, event),
      ...attachmentUses(task.id, event),
    ]),
    ...unreadRows(before, task),
    ...[...outputs].map(([seq, text]) => insert("Output", { taskId: task.id, seq, text: encode(text) })),
  ]);
  const raises = changes.flatMap(({ raise }) => (raise ? raiseRow(raise) : []));
  const charged = changes.map(({ before, task, events }) => ({
    task,
    charges: chargesIn(task, events, before?.model),
  }));
  // Other runs write the same rows of spend, so those come last, and are locked for the shortest time.
  return [...statements, ...auditOf(changes), ...raises, ...spendRows(charged)];
}

function taskRow(before: TaskState | null, task: TaskState): Statement {
  const { id, name, ancestors } = task;
  const columns = taskColumns(task);
  const always = { unindexed: true, version: FORMAT, ...sized("state", task) };
  if (!before) {
    const row = { id, name: name && plain(name), rootId: rootOf(task), path: pathOf(ancestors), ...columns, ...always };
    const { sql, values } = insert("Task", row);
    return { sql: `${sql} ON CONFLICT DO NOTHING`, values };
  }
  // SQLite rewrites the indexes of every column that is set, changed or not.
  const stored: Record<string, unknown> = taskColumns(before);
  const changed = Object.fromEntries(Object.entries(columns).filter(([column, value]) => value !== stored[column]));
  return update("Task", { ...changed, ...always }, { id, seq: before.seq });
}

const eventRow = (taskId: string, event: TaskEvent): Statement =>
  insert("Event", {
    taskId,
    seq: event.seq,
    version: FORMAT,
    step: beginsStep(event) ? event.step : null,
    ...sized("data", event),
  });

function messageRows(taskId: string, event: TaskEvent): Statement[] {
  if (event.type === "message.queued") {
    const { withdrawnBy: _withdrawn, hurriedBy: _hurried, ...message } = newMessage(taskId, event);
    const encoded = { author: encode(message.author), original: message.original && encode(message.original) };
    const attachments = message.attachments.length > 0 ? encode(message.attachments) : null;
    return [insert("Message", { ...message, seq: event.seq, ...contentColumns(message), ...encoded, attachments })];
  }
  const changed = messageChange(event);
  if (!changed) return [];
  const { text, comments, reason, withdrawnBy, hurriedBy, ...columns } = changed.change;
  const data = {
    ...columns,
    reason: reason && plain(reason),
    withdrawnBy: withdrawnBy && encode(withdrawnBy),
    hurriedBy: hurriedBy && encode(hurriedBy),
    ...(text !== undefined && contentColumns({ text, comments })),
  };
  if (Object.values(data).every((value) => value === undefined)) return [];
  return changed.ids.map((id) => update("Message", data, { taskId, id }));
}

function questionRows({ id: taskId, workspace }: TaskState, event: TaskEvent): Statement[] {
  if (event.type === "question.opened") {
    const { question, at } = event;
    return [
      insert("Question", {
        id: question.id,
        taskId,
        to: question.to,
        status: "open",
        ...sized("asked", { ...question, at }),
      }),
    ];
  }
  const changed = questionChange(event);
  if (!changed) return [];
  const { id, change } = changed;
  const { answer, answeredBy, ...columns } = change;
  const rows = [
    update(
      "Question",
      { ...columns, answer: answer && encode(answer), answeredBy: answeredBy && encode(answeredBy) },
      { id },
    ),
  ];
  if (answer?.text)
    rows.push({ sql: 'UPDATE "Question" SET size = size + ? WHERE id = ?', values: [answer.text.length, id] });
  if (answer && answeredBy && answer.ruleScope !== "run") {
    const { at } = event;
    for (const [index, rule] of rulesIn(answer).entries()) {
      const ruleId = `${id}-${Date.parse(at) + index}`;
      rows.push(insert("Rule", { id: ruleId, rule: encode(rule), workspace, by: answeredBy.name, at }));
    }
  }
  return rows;
}
