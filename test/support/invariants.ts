import assert from "node:assert/strict";
import { join } from "node:path";
import Database from "better-sqlite3";
import { TaskEvent } from "@/server/core/events";
import { project } from "@/server/core/projections";
import { reduce } from "@/server/core/reduce";
import { Message, Question, Task } from "@/server/core/shapes";
import { initialState, type TaskState } from "@/server/core/state";
import { toState } from "@/server/store/formats";
import type { Task as TaskRow } from "@/server/store/generated/sqlite/client";
import type { Request } from "./model";
import { query } from "./postgres";
import { hasEnded, type Rig } from "./rig";
import { assertFits } from "./schemas";

const asStored = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

/** Checks what must be true of any run that has ended, whatever happened to it. Each message's text must be its own. */
export async function checkInvariants(rig: Rig, rootId: string): Promise<void> {
  const tasks = await rig.list<Task>(`/tasks?root=${rootId}`);
  const questions = await rig.list<Question>("/questions");
  assert.deepEqual(rig.model.faults, [], "every request is valid");

  for (const task of tasks) {
    const events = await rig.list<TaskEvent>(`/tasks/${task.id}/events`);
    const messages = await rig.list<Message>(`/tasks/${task.id}/messages`);
    const asked = questions.filter(({ taskId }) => taskId === task.id);
    const requests = rig.model
      .requests(/\[([\w-]+)\]/.exec(task.prompt)?.[1] ?? "")
      .filter(({ tools }) => tools.length > 0);
    assert.ok(hasEnded(task), `${task.id} has ended`);
    assert.ok(
      asked.every(({ status }) => status !== "open"),
      "no question outlives its task",
    );
    assertFits(Task, task);
    for (const event of events) assertFits(TaskEvent, event);
    for (const message of messages) assertFits(Message, message);
    for (const question of asked) assertFits(Question, question);
    checkStateReplays(task.id, events, await storedState(rig, task.id));
    checkProjections(task.id, events, messages, asked);
    if (task.driver !== "model") continue;
    checkMessages(events, messages, requests);
    assert.ok(task.status !== "completed" || task.result?.trim(), "a task that has completed has a result");
    if (task.status !== "completed" || events.some(({ type }) => type === "history.compacted")) continue;
    for (const child of tasks.filter(({ parentId }) => parentId === task.id)) {
      const told = requests
        .at(-1)
        ?.items.flatMap(
          (item) => ("text" in item && item.text.match(new RegExp(`subagent ${child.id} \\S+ (?!asks)`, "g"))) || [],
        );
      assert.equal(told?.length, 1, `the outcome of ${child.id} reaches its parent once`);
    }
  }
}

async function storedState({ folder, server }: Rig, id: string): Promise<TaskState | null> {
  const url = server.env.TILLER_DATABASE_URL;
  if (url) return (await query<TaskRow>(url, 'SELECT * FROM "Task" WHERE id = $1', [id])).map(toState)[0] ?? null;
  const db = new Database(join(folder, ".tiller/tiller.db"), { readonly: true });
  const row = db.prepare<[string], TaskRow>("SELECT * FROM Task WHERE id = ?").get(id);
  db.close();
  return row ? toState(row) : null;
}

export function checkStateReplays(id: string, events: TaskEvent[], stored: TaskState | null): void {
  const [created, ...rest] = events;
  assert.equal(created?.type, "task.created");
  assert.deepEqual(
    events.map(({ seq }) => seq),
    events.map((_, index) => index + 1),
    "the log has no gaps",
  );
  assert.deepEqual(asStored(stored), asStored(rest.reduce(reduce, initialState(id, created))));
}

function checkProjections(id: string, events: TaskEvent[], messages: Message[], questions: Question[]): void {
  const replayed = { messages: new Map<string, Message>(), questions: new Map<string, Question>() };
  for (const event of events) project(id, replayed, event);
  assert.deepEqual(
    asStored([[...replayed.messages.values()], [...replayed.questions.values()]]),
    [messages, questions],
    "the log replays to the stored messages and questions",
  );
}

function checkMessages(events: TaskEvent[], messages: Message[], requests: Request[]): void {
  const last = requests.at(-1)?.userText ?? "";
  const endedBadly = events.some(({ type }) => type === "task.failed" || type === "task.cancelled");
  const afterTurn = new Set(
    events.flatMap((event) => ("when" in event && event.when === "after_turn" ? event.id : [])),
  );
  const places: number[] = [];
  for (const { id, text, status, reason } of messages.filter(({ author }) => author.kind !== "rule")) {
    const counts = requests.map((request) => request.userText.split(text).length - 1);
    assert.ok(
      counts.every((count) => count <= 1),
      `"${text}" is never in a request twice`,
    );
    if (status === "withdrawn") assert.ok(!counts.includes(1), `the withdrawn "${text}" is in no request`);
    else if (status === "undelivered") assert.ok(reason && endedBadly, `"${text}" is undelivered only with a reason`);
    else {
      assert.equal(status, "delivered");
      assert.ok(
        counts.includes(1) && !counts.slice(counts.indexOf(1)).includes(0),
        `the delivered "${text}" is in a request, and in every later one`,
      );
      if (!afterTurn.has(id)) places.push(last.indexOf(text));
    }
  }
  assert.deepEqual(
    places,
    places.toSorted((a, b) => a - b),
    "messages are read in the order accepted",
  );
}
