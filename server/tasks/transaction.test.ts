import { describe, expect, test } from "vitest";
import { auditEntriesOf } from "@/server/core/audit";
import { observed } from "@/server/core/commands";
import { statusOf, type TaskState } from "@/server/core/state";
import type { Assignment } from "@/server/core/vocabulary";
import { Store } from "@/server/store/store";
import {
  adopted,
  assignmentWith,
  CLOSE_WORKTREE,
  OPEN_WORKTREE,
  PARENT,
  PERSON,
  replyOf,
} from "@/test/support/pure-task";
import { temporaryDatabase } from "@/test/support/temporary-database";
import { controlSubtree } from "./controls";
import { Transaction } from "./transaction";

const database = temporaryDatabase();

const CANCEL = { type: "cancel", by: PERSON, reason: "Enough." } as const;
const PAUSE = { type: "pause", by: PERSON } as const;
const CLAIM = { type: "claim", host: "here" } as const;

/** A run whose transactions are never committed. A task's path names its ancestors, as in `root/child`. */
class Run {
  private readonly earlier = new Map<string, TaskState>();
  tx = this.begin();

  static async of(tasks: Record<string, Partial<Assignment>>): Promise<Run> {
    const run = new Run();
    for (const [path, fields] of Object.entries(tasks)) await run.start(path, fields);
    return run;
  }

  async start(path: string, fields: Partial<Assignment> = {}): Promise<void> {
    const ancestors = path.split("/");
    const id = ancestors.pop() ?? "";
    const task = this.tx.create(id, assignmentWith({ ancestors, ordinal: this.tx.changes.length, ...fields }));
    if (fields.external) await this.tx.apply(id, { type: "reopen", by: PARENT });
    await this.tx.joinParent(task, { call: null, inherits: true });
  }

  async complete(id: string): Promise<void> {
    for (const command of [CLAIM, { type: "openStep" } as const, replyOf("Done.")]) await this.tx.apply(id, command);
  }

  /** Goes on in a new transaction, which finds the tasks as this one has left them. */
  nextTransaction(): void {
    for (const { task } of this.tx.changes) this.earlier.set(task.id, task);
    this.tx = this.begin();
  }

  private begin(): Transaction {
    return new Transaction("root", new Store(database), async (id) => this.earlier.get(id) ?? null);
  }

  get statuses(): Record<string, string> {
    return Object.fromEntries(this.tx.changes.map(({ task }) => [task.id, statusOf(task)]));
  }

  eventsOf(id: string): string[] {
    return this.tx.changes.flatMap(({ task, events }) => (task.id === id ? events.map(({ type }) => type) : []));
  }
}

const TREE = { root: {}, "root/a": {}, "root/a/deep": {}, "root/b": {} };

describe("a control", () => {
  test("reaches every live task under its target, and no other", async () => {
    const run = await Run.of(TREE);
    await run.tx.control("a", CANCEL);
    expect(run.statuses).toEqual({ root: "pending", a: "cancelled", deep: "cancelled", b: "pending" });
    expect(run.eventsOf("root").filter((type) => type === "child.finished")).toHaveLength(1);
  });

  test("goes past a task that refuses it, and says which one did", async () => {
    const run = await Run.of({ ...TREE, "root/a": adopted({ stop: false }) });
    const results = await run.tx.control("a", CANCEL);
    expect(results.map(({ taskId, error }) => [taskId, error?.code])).toEqual([
      ["a", "unsupported"],
      ["deep", undefined],
    ]);
    expect(run.statuses).toMatchObject({ a: "running", deep: "cancelled" });
  });

  test("is refused only if no task took it", async () => {
    const run = await Run.of(TREE);
    await run.tx.control("a", CANCEL);
    expect((await controlSubtree(run.tx, "a", PAUSE)).error?.code).toBe("task_finished");
    await run.tx.apply("deep", { type: "continue", id: "m", text: "More.", author: PERSON });
    expect(await controlSubtree(run.tx, "a", PAUSE)).toEqual({ value: [{ taskId: "deep" }] });
  });

  test("that no task took is refused in words about its target, and not about a task below that is ending", async () => {
    const run = await Run.of({ root: {}, "root/a": adopted() });
    await run.tx.apply("root", { type: "fail", error: "No." });
    expect(run.statuses).toEqual({ root: "failed", a: "cancelling" });
    expect((await controlSubtree(run.tx, "root", PAUSE)).error).toMatchObject({ status: "failed" });
  });

  test("closes a child's question without first passing it on to people", async () => {
    const run = await Run.of(TREE);
    const question = { kind: "question", to: "parent", text: "Which?", call: null } as const;
    await run.tx.apply("a", { type: "ask", question });
    await run.tx.control("root", CANCEL);
    expect(run.eventsOf("a").filter((type) => type.startsWith("question"))).toEqual([
      "question.opened",
      "question.cancelled",
    ]);
  });
});

describe("a task cancels its subtree", () => {
  test("when it fails", async () => {
    const run = await Run.of(TREE);
    await run.tx.apply("a", { type: "fail", error: "No." });
    expect(run.statuses).toEqual({ root: "pending", a: "failed", deep: "cancelled", b: "pending" });
  });

  test("as soon as it begins to fail, since its checkout is saved only after its children have ended", async () => {
    const run = await Run.of(TREE);
    await run.tx.apply("a", OPEN_WORKTREE);
    await run.tx.apply("a", { type: "fail", error: "No." });
    expect(await run.tx.task("a")).toMatchObject({ outcome: null, liveChildren: [] });
    expect((await run.tx.task("deep"))?.ending).toMatchObject({ outcome: "cancelled", reason: "Task a failed." });
  });

  test("again when it has failed, since a person may have continued a child while its checkout was removed", async () => {
    const run = await Run.of(TREE);
    await run.tx.apply("a", OPEN_WORKTREE);
    await run.tx.apply("a", { type: "fail", error: "No." });
    await run.tx.apply("deep", { type: "continue", id: "m", text: "More.", author: PERSON });
    await run.tx.apply("a", CLOSE_WORKTREE);
    expect(run.statuses).toMatchObject({ a: "failed", deep: "cancelled" });
  });

  test("when its agent stops by itself", async () => {
    const run = await Run.of({ ...TREE, "root/a": adopted() });
    await run.tx.apply("a", observed({ type: "stopped" }));
    expect(run.statuses).toMatchObject({ a: "cancelled", deep: "cancelled" });
  });
});

describe("a child", () => {
  test("starts under its parent's pause and wrap-up", async () => {
    const run = await Run.of({ root: adopted() });
    await run.tx.control("root", { type: "wrapUp", by: PERSON });
    await run.tx.control("root", PAUSE);
    await run.start("root/late", adopted());
    expect(await run.tx.task("late")).toMatchObject({ pausedBy: PERSON, wrapUp: { by: PERSON } });
  });

  test("of a parent that is being cancelled is cancelled too", async () => {
    const run = await Run.of({ root: adopted() });
    await run.tx.control("root", CANCEL);
    await run.start("root/late", adopted());
    expect(run.statuses).toEqual({ root: "cancelling", late: "cancelling" });
  });

  test("that is continued inherits a pause when an agent continues it, and not when a person does", async () => {
    const run = await Run.of({ root: {}, "root/a": {}, "root/b": {} });
    await run.complete("a");
    await run.complete("b");
    await run.tx.control("root", PAUSE);
    await run.tx.apply("a", { type: "continue", id: "m", text: "More.", author: PARENT });
    await run.tx.apply("b", { type: "continue", id: "m", text: "More.", author: PERSON });
    expect(run.statuses).toEqual({ root: "paused", a: "paused", b: "running" });
  });

  test("that an agent takes up again inherits a person's controls, which the audit does not list a second time", async () => {
    const run = await Run.of({ root: adopted(), "root/a": adopted() });
    await run.tx.apply("a", observed({ type: "end" }));
    run.nextTransaction();
    await run.tx.control("root", { type: "wrapUp", by: PERSON });
    await run.tx.control("root", PAUSE);
    expect(auditEntriesOf(run.tx.changes).map(({ action }) => action)).toEqual(["task.wrapped_up", "task.paused"]);

    run.nextTransaction();
    await run.tx.apply("a", { type: "reopen", by: PARENT });
    expect(await run.tx.task("a")).toMatchObject({ pausedBy: PERSON, wrapUp: { by: PERSON } });
    expect(auditEntriesOf(run.tx.changes)).toEqual([]);
  });
});
