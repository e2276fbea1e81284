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
import { Recollection, timesTold, withoutQuotes } from "./memory";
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

  const records: TaskRecord[] = [];
  for (const task of tasks) records.push(await recordOf(rig, task));

  for (const record of records) {
    const { task, events, messages } = record;
    const asked = questions.filter(({ taskId }) => taskId === task.id);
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
    checkMessages(record);
    checkResent(record);
    assert.ok(task.status !== "completed" || task.result?.trim(), "a task that has completed has a result");
    checkChildren(record, records);
    for (const above of records.filter((other) => isBelow(task, other.task, tasks))) checkStanding(record, above);
  }
}

/** A task's log and its messages, beside what its model received. */
type TaskRecord = {
  task: Task;
  events: TaskEvent[];
  messages: Message[];
  /** Empty for a fork, whose requests only `recollection` can tell from those of the other forks. */
  requests: Request[];
  /** The last request of the history as it stands. Undefined if that is not known. */
  last: Request | undefined;
  recollection: Recollection;
};

/** Making the recollection checks each request that it can match with a step. */
async function recordOf(rig: Rig, task: Task): Promise<TaskRecord> {
  const events = await rig.list<TaskEvent>(`/tasks/${task.id}/events`);
  const messages = await rig.list<Message>(`/tasks/${task.id}/messages`);
  const all = rig.model.requests(/\[([\w-]+)\]/.exec(task.prompt)?.[1] ?? "").filter(({ tools }) => tools.length > 0);
  const { forkedFrom } = task;
  const source = forkedFrom && (await recordOf(rig, await rig.ok<Task>("GET", `/tasks/${forkedFrom.taskId}`)));
  const inherited = source?.recollection.atStep.get(forkedFrom?.step ?? 0);
  try {
    const recollection = new Recollection(events, messages, all, inherited);
    const requests = forkedFrom ? [] : all.filter((request) => !request.count("made you as a fork"));
    const last = forkedFrom || task.lastRewind ? recollection.lastRequest : requests.at(-1);
    return { task, events, messages, requests, last, recollection };
  } catch (cause) {
    throw new Error(`The model of ${task.id} got the wrong history.`, { cause });
  }
}

const isBelow = ({ parentId }: Task, above: Task, tasks: Task[]): boolean =>
  parentId === above.id || tasks.some((parent) => parent.id === parentId && isBelow(parent, above, tasks));

const endingsOf = (events: TaskEvent[]) =>
  events.filter(({ type }) => /^task\.(completed|failed|cancelled)/.test(type));

const isCompacted = (events: TaskEvent[]) => events.some(({ type }) => type === "history.compacted");

function checkChildren({ task, events, last, recollection }: TaskRecord, records: TaskRecord[]): void {
  for (const { task: child, events: ofChild } of records.filter((other) => other.task.parentId === task.id)) {
    const survives = recollection.memory.children.has(child.id);
    assert.ok(survives || child.undone, `${child.id} says that it is undone`);
    if (!survives || !last || task.status !== "completed" || isCompacted(events)) continue;
    const outcome = new RegExp(`subagent ${child.id} \\S+ (?!asks)`, "g");
    const told = last.items.flatMap((item) => ("text" in item && item.text.match(outcome)) || []).length;
    // A child that a person has rewound ends again.
    const most = child.lastRewind ? endingsOf(ofChild).length : 1;
    assert.ok(told >= 1 && told <= most, `the outcome of ${child.id} reaches its parent once, and not ${told} times`);
  }
}

/** Checks a task against the standing messages that were sent to one above it. */
function checkStanding({ task, events, messages, last }: TaskRecord, above: TaskRecord): void {
  for (const { id, text, at } of above.messages.filter(({ standing, original }) => standing && !original)) {
    const copies = messages.filter(({ original }) => original?.taskId === above.task.id && original.id === id);
    const ended = above.events.find((event) => event.type === "standing.ended" && event.id === id);
    if (ended) {
      const later = events.flatMap((event) =>
        event.type === "step.opened" && event.at > ended.at ? event.messageIds : [],
      );
      assert.ok(!copies.some((copy) => later.includes(copy.id)), `"${text}" is sent to nobody once it is withdrawn`);
    } else if (task.status === "completed" && endingsOf(events).some((ending) => ending.at > at)) {
      const read = copies.filter(({ status }) => status === "delivered");
      const forgotten = events.flatMap((event) => (event.type === "rewind.requested" ? event.order.forget : []));
      // A person can take one task's copy away, without ending the message for the others.
      if (copies.some((copy) => forgotten.includes(copy.id))) continue;
      assert.equal(read.length, 1, `${task.id} has one receipt for the standing "${text}"`);
      if (last) assert.equal(timesTold(last, text), 1, `the standing "${text}" reaches ${task.id} once`);
    }
  }
}

/** A rewind of a task that ended with mail unread sends that again, unless the person drops it. */
function checkResent({ events, messages }: TaskRecord): void {
  const rewind = events.find((event) => event.type === "rewind.requested");
  if (!rewind) return;
  const before = events.slice(0, rewind.seq);
  const from = before.findLastIndex((event) => event.type === "step.opened" && event.step === rewind.step);
  const unread = before.slice(from).flatMap((event) => (event.type === "message.undelivered" ? event.ids : []));
  for (const { id, text, author, standing } of messages) {
    if (!unread.includes(id) || author.kind === "rule" || standing || rewind.order.forget.includes(id)) continue;
    const hasCopy = events.some((event) => event.type === "message.queued" && event.copyOf === id);
    assert.ok(hasCopy, `the unread "${text}" is sent again`);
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
  const replayed = rest.reduce(reduce, initialState(id, created));
  // Format 1 stored no highlights, so those of its tasks start empty at the upgrade.
  const highlights = stored?.beforeCheckpoints ? stored.highlights : replayed.highlights;
  assert.deepEqual(asStored(stored), asStored({ ...replayed, highlights }));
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

function checkMessages({ task, events, messages, requests }: TaskRecord): void {
  const last = withoutQuotes(requests.at(-1)?.userText ?? "");
  const wasCutShort = events.some(({ type }) => /^task\.(failed|cancelled|rewound)/.test(type));
  const afterTurn = new Set(
    events.flatMap((event) => ("when" in event && event.when === "after_turn" ? event.id : [])),
  );
  const places: number[] = [];
  for (const { id, text, status, reason } of messages.filter(({ author }) => author.kind !== "rule")) {
    const counts = requests.map((request) => withoutQuotes(request.userText).split(text).length - 1);
    assert.ok(
      counts.every((count) => count <= 1),
      `"${text}" is never in a request twice`,
    );
    const wasSentAgain = messages.some((other) => other.text === text && other.status !== "withdrawn");
    if (status === "withdrawn")
      assert.ok(wasSentAgain || !counts.includes(1), `the withdrawn "${text}" is in no request`);
    else if (status === "undelivered") assert.ok(reason && wasCutShort, `"${text}" is undelivered only with a reason`);
    else {
      assert.equal(status, "delivered");
      // Where a history has gone back, the recollection knows which requests must have it.
      if (task.forkedFrom) continue;
      assert.ok(counts.includes(1), `the delivered "${text}" is in a request`);
      if (task.lastRewind) continue;
      assert.ok(!counts.slice(counts.indexOf(1)).includes(0), `the delivered "${text}" is in every later request`);
      if (!afterTurn.has(id)) places.push(last.indexOf(text));
    }
  }
  assert.deepEqual(
    places,
    places.toSorted((a, b) => a - b),
    "messages are read in the order accepted",
  );
}
