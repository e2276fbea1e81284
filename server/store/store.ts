import type { EventOf, TaskEvent } from "@/server/core/events";
import type { QuestionQuery, TaskQuery } from "@/server/core/inputs";
import type { Message, Page, Question, SavedRule, Task } from "@/server/core/shapes";
import { rootOf, type TaskState } from "@/server/core/state";
import type { Reader } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import { taskView } from "@/server/core/views";
import { AttachmentTable, deleteAttachmentsOf } from "./attachments";
import { redactAuditOf } from "./audit";
import { statementsOf, type Change } from "./commit";
import type { Database, Db } from "./database";
import { below, changedFrom, startingWith, visibleTo } from "./filters";
import { toEvent, toState } from "./formats";
import type { Message as MessageRow, Prisma } from "./generated/sqlite/client";
import { outageIn } from "./outage";
import { pageOf } from "./paging";
import { ReadMarkTable } from "./read-marks";
import { encode, toMessage, toQuestion } from "./rows";
import { RunIds } from "./run-ids";
import { SpendTable } from "./spend";

const PAGE = 100;
const EVENT_PAGE = 1000;
const LAST_SEQ = 2 ** 31 - 1;

const seqAndSize = { seq: true, size: true } as const;
const bySeq = ({ seq, size }: { seq: number; size: number }) => ({ cursor: seq, size });
const stateOnly = { state: true, version: true } as const;
const withPrompt = { ...stateOnly, events: { where: { seq: 1 }, select: { data: true, version: true } } } as const;

function toTask(row: Prisma.TaskGetPayload<{ select: typeof withPrompt }>): Task {
  const [created] = row.events.map(toEvent);
  return taskView(toState(row), created?.type === "task.created" ? created.prompt : "");
}

/** Every query of tasks, events, messages and questions. */
export class Store {
  private readonly db: Db;
  /** Other servers write it too. */
  readonly isShared: boolean;
  readonly runIds: RunIds;
  readonly attachments: AttachmentTable;
  readonly spend: SpendTable;
  readonly readMarks: ReadMarkTable;

  constructor(private readonly database: Database) {
    this.db = database.db;
    this.isShared = database.provider === "postgresql";
    this.runIds = new RunIds(database);
    this.attachments = new AttachmentTable(database);
    this.spend = new SpendTable(database);
    this.readMarks = new ReadMarkTable(database);
  }

  /** Decides on changes to the tasks of one run, and stores all or none. Null means that another writer came first. */
  async transact<T extends { changes: Change[] }>(rootId: string, decide: () => Promise<T>): Promise<T | null> {
    let decided: T | null = null;
    try {
      const stored = await this.database.inRun(rootId, async () => {
        decided = await decide();
        return statementsOf(decided.changes);
      });
      return stored ? decided : null;
    } catch (error) {
      throw outageIn(error) ?? error;
    }
  }

  /** Whether these changes were stored. They commit together, so one event tells. */
  async has([change]: Change[]): Promise<boolean> {
    const event = change?.events[0];
    if (!event) return false;
    return (await this.db.event.count({ where: { taskId: change.task.id, seq: event.seq, data: encode(event) } })) > 0;
  }

  async state(id: string): Promise<TaskState | null> {
    const [row] = await this.database.rows<{ state: string; version: number }>(
      'SELECT state, version FROM "Task" WHERE id = ?',
      id,
    );
    return row ? toState(row) : null;
  }

  async task(id: string): Promise<Task | null> {
    const [task, created] = await Promise.all([this.state(id), this.event(id, 1, "task.created")]);
    return task && created && taskView(task, created.prompt);
  }

  async tasks(reader: Reader, { root, status, prefix, order, cursor }: TaskQuery): Promise<Page<Task>> {
    const beyond = cursor === 0 ? undefined : order === "newest" ? { lt: cursor } : { gt: cursor };
    const where = { ...visibleTo(reader), rootId: root, status, id: startingWith(prefix), position: beyond };
    const orderBy = { position: order === "newest" ? "desc" : "asc" } as const;
    const select = { position: true, size: true, events: { where: { seq: 1 }, select: { size: true } } };
    const rows = await this.db.task.findMany({ where, select, orderBy, take: PAGE + 1 });
    const candidates = rows.map(({ position, size, events }) => ({
      cursor: position,
      size: size + (events[0]?.size ?? 0),
    }));
    // By position, since a task may have left the filter between the two reads, and the next must not take its place.
    const upTo = (take: number) => ({ ...where, position: { in: candidates.slice(0, take).map((row) => row.cursor) } });
    return pageOf(candidates, PAGE, async (take) =>
      (await this.db.task.findMany({ where: upTo(take), select: withPrompt, orderBy })).map(toTask),
    );
  }

  private async states(where: Prisma.TaskWhereInput): Promise<TaskState[]> {
    const rows = await this.db.task.findMany({ where, select: stateOnly, orderBy: { position: "asc" } });
    return rows.map(toState);
  }

  /** The tasks that had a worker, or wanted one, at the latest commit. */
  activeTasks(): Promise<TaskState[]> {
    return this.states({ active: true });
  }

  changedSince(time: Instant): Promise<TaskState[]> {
    return this.states(changedFrom(time));
  }

  headsSince(time: Instant): Promise<{ id: string; rootId: string; seq: number }[]> {
    return this.db.task.findMany({
      where: changedFrom(time),
      select: { id: true, rootId: true, seq: true },
    });
  }

  /** The number of the last event before a time, looking back from `seq`. */
  async seqBefore(taskId: string, seq: number, time: Instant): Promise<number> {
    const from = Math.max(0, seq - 20);
    const earlier = (await this.events(taskId, from, seq - from)).findLast(({ at }) => at < time);
    return earlier?.seq ?? (from > 0 ? this.seqBefore(taskId, from, time) : 0);
  }

  /** The hosts that live tasks are tied to, each with whether its tasks are marked as having lost it. */
  async hostsInUse(): Promise<{ host: string; hostGone: boolean }[]> {
    const groups = await this.db.task.groupBy({ by: ["host", "hostGone"], where: { host: { not: null } } });
    return groups.flatMap(({ host, hostGone }) => (host ? { host, hostGone } : []));
  }

  tasksOnHost(host: string, hostGone: boolean): Promise<TaskState[]> {
    return this.states({ host, hostGone });
  }

  liveTasks(reader: Reader): Promise<TaskState[]> {
    return this.states({ ...visibleTo(reader), live: true });
  }

  /** It loads no other task, however many wait for something else. */
  tasksWithOpenApprovals(): Promise<TaskState[]> {
    return this.states({
      live: true,
      questions: { some: { status: "open", asked: { contains: '"kind":"approval"' } } },
    });
  }

  liveTasksIn(rootId: string): Promise<TaskState[]> {
    return this.states({ rootId, live: true });
  }

  /** All the tasks of a task's run, in the order made. */
  runOf(task: TaskState): Promise<TaskState[]> {
    return this.states({ rootId: rootOf(task) });
  }

  /** A task and all under it, in the order made. */
  subtree(task: TaskState): Promise<TaskState[]> {
    return this.states({ OR: [{ id: task.id }, below(task)] });
  }

  /** Gives the ids of the tasks that were deleted. */
  deleteRun(rootId: string): Promise<string[]> {
    return this.db.$transaction(async (tx) => {
      const tasks = await tx.task.findMany({ where: { rootId }, select: { id: true } });
      await this.database.text.forget(tx, rootId);
      await redactAuditOf(tx, rootId);
      await deleteAttachmentsOf(tx, rootId);
      await tx.task.deleteMany({ where: { rootId } });
      return tasks.map(({ id }) => id);
    });
  }

  async seqOfStep(taskId: string, step: number): Promise<number | null> {
    return (
      (await this.db.event.findFirst({ where: { taskId, step }, select: { seq: true }, orderBy: { seq: "asc" } }))
        ?.seq ?? null
    );
  }

  /** The step that was the latest when an event was recorded. What comes before the first step counts as part of it. */
  async stepAt(taskId: string, seq: number): Promise<number> {
    const sql =
      'SELECT step FROM "Event" WHERE "taskId" = ? AND seq <= ? AND step IS NOT NULL ORDER BY seq DESC LIMIT 1';
    const [opening] = await this.database.rows<{ step: number }>(sql, taskId, seq);
    return opening?.step ?? 1;
  }

  /** Those that were started with this name, and those that a person has given it since. It reads the whole subtree. */
  async everNamedBelow(task: TaskState, name: string): Promise<TaskState[]> {
    const rows = await this.db.task.findMany({ where: below(task), select: { ...stateOnly, name: true } });
    return rows.filter((row) => row.name === name || toState(row).name === name).map(toState);
  }

  /** Those that were started with this name, which is the one that their parents know. */
  namedBelow(task: TaskState, name: string): Promise<TaskState[]> {
    return this.states({ ...below(task), name });
  }

  runSize(rootId: string): Promise<number> {
    return this.db.task.count({ where: { rootId } });
  }

  async usageBelow(task: TaskState): Promise<{ tokens: number; costUsd: number; priced: boolean }> {
    const { _sum, _count } = await this.db.task.aggregate({
      where: below(task),
      _sum: { tokens: true, costUsd: true },
      _count: { _all: true, costUsd: true },
    });
    return { tokens: _sum.tokens ?? 0, costUsd: _sum.costUsd ?? 0, priced: _count.costUsd === _count._all };
  }

  async liveCounts(): Promise<Map<string, number>> {
    const groups = await this.db.task.groupBy({ by: ["status"], where: { live: true }, _count: true });
    return new Map(groups.map(({ status, _count }) => [status, _count]));
  }

  tasksOfRuns(rootIds: string[]): Promise<TaskState[]> {
    return this.db.task
      .findMany({ where: { rootId: { in: rootIds } }, select: stateOnly })
      .then((rows) => rows.map(toState));
  }

  async earliestDeadlines(): Promise<{ id: string; deadline: Instant }[]> {
    const select = { id: true, deadline: true };
    const rows = await this.db.task.findMany({
      where: { deadline: { not: null } },
      select,
      orderBy: { deadline: "asc" },
      take: PAGE,
    });
    return rows.flatMap(({ id, deadline }) => (deadline ? [{ id, deadline }] : []));
  }

  async events(taskId: string, after: number, take = LAST_SEQ): Promise<TaskEvent[]> {
    const sql = 'SELECT data, version FROM "Event" WHERE "taskId" = ? AND seq > ? AND seq <= ? ORDER BY seq';
    return (
      await this.database.rows<{ data: string; version: number }>(sql, taskId, after, Math.min(after + take, LAST_SEQ))
    ).map(toEvent);
  }

  async eventPage(taskId: string, after: number): Promise<Page<TaskEvent>> {
    const candidates = await this.db.event.findMany({
      where: { taskId, seq: { gt: after } },
      select: seqAndSize,
      orderBy: { seq: "asc" },
      take: EVENT_PAGE + 1,
    });
    return pageOf(candidates.map(bySeq), EVENT_PAGE, (take) => this.events(taskId, after, take));
  }

  async event<T extends TaskEvent["type"]>(taskId: string, seq: number, type: T): Promise<EventOf<T> | null> {
    const [event] = await this.events(taskId, seq - 1, 1);
    return event?.seq === seq && event.type === type ? (event as EventOf<T>) : null;
  }

  /** The whole result of a call, of which its `call.finished` event may have only the start. */
  async output(taskId: string, seq: number): Promise<string | null> {
    const row = await this.db.output.findFirst({ where: { taskId, seq } });
    return row ? (JSON.parse(row.text) as string) : ((await this.event(taskId, seq, "call.finished"))?.output ?? null);
  }

  /** A message, and the sequence number of the event that queued it. */
  async message(taskId: string, id: string): Promise<{ message: Message; seq: number } | null> {
    const [row] = await this.database.rows<MessageRow>(
      'SELECT * FROM "Message" WHERE "taskId" = ? AND id = ?',
      taskId,
      id,
    );
    return row ? { message: toMessage(row), seq: row.seq } : null;
  }

  async messagePage(taskId: string, cursor: number): Promise<Page<Message>> {
    const query = { where: { taskId, seq: { gt: cursor } }, orderBy: { seq: "asc" } } as const;
    const candidates = await this.db.message.findMany({ ...query, select: seqAndSize, take: PAGE + 1 });
    return pageOf(candidates.map(bySeq), PAGE, async (take) =>
      (await this.db.message.findMany({ ...query, take })).map(toMessage),
    );
  }

  async messagesOf(taskId: string, ids?: string[]): Promise<Message[]> {
    const rows = await this.db.message.findMany({ where: { taskId, id: ids && { in: ids } } });
    return rows.toSorted((a, b) => a.seq - b.seq).map(toMessage);
  }

  /** The standing messages of a run, with all their copies. Those of each task are in the order accepted. */
  async standingMessagesIn(rootId: string): Promise<Message[]> {
    const where = { standing: true, task: { rootId } };
    return (await this.db.message.findMany({ where, orderBy: { seq: "asc" } })).map(toMessage);
  }

  async question(id: string): Promise<Question | null> {
    const row = await this.db.question.findFirst({ where: { id } });
    return row && toQuestion(row);
  }

  async questionPage(reader: Reader, { status, prefix, cursor }: QuestionQuery): Promise<Page<Question>> {
    const within = (lte?: number) =>
      ({
        where: { task: visibleTo(reader), status, id: startingWith(prefix), position: { gt: cursor, lte } },
        orderBy: { position: "asc" },
      }) as const;
    const rows = await this.db.question.findMany({
      ...within(),
      select: { position: true, size: true },
      take: PAGE + 1,
    });
    const candidates = rows.map(({ position, size }) => ({ cursor: position, size }));
    return pageOf(candidates, PAGE, async (take) =>
      (await this.db.question.findMany(within(candidates[take - 1]?.cursor ?? 0))).map(toQuestion),
    );
  }

  async questionsOf(taskId: string, ids?: string[]): Promise<Question[]> {
    return (
      await this.db.question.findMany({ where: { taskId, id: ids && { in: ids } }, orderBy: { position: "asc" } })
    ).map(toQuestion);
  }

  async rules(workspace?: string): Promise<SavedRule[]> {
    const rows = await this.db.rule.findMany({ where: { workspace }, orderBy: { at: "asc" } });
    return rows.map((row) => ({ ...row, rule: JSON.parse(row.rule) as string }));
  }

  async deleteRule(id: string): Promise<boolean> {
    return (await this.db.rule.deleteMany({ where: { id } })).count > 0;
  }
}
