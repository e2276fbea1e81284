import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BACKLOG_PAGE } from "@/server/core/attention";
import type { TaskSummary } from "@/server/core/shapes";
import { second, summary, USAGE } from "@/test/support/logs";
import { marksForAll, tasksIn, withMarks } from "./backlogs";
import { flatten, forestOf, lineageOf, pruned, withNews, type Board, type Wanted } from "./board";

const boardOf = (...tasks: TaskSummary[]): Board => ({
  tasks: withNews(new Map(), tasks),
  reader: "owner",
  read: new Map(),
  overflows: [],
  missing: [],
  more: false,
  others: false,
});

const ended = (id: string, seq: number, more = {}) => summary(id, seq, { status: "completed", ...more });

const under = (parentId: string, rootId = parentId) => ({ parentId, rootId });

const wanting = (more: Partial<Wanted>): Wanted => ({ runs: 1, archived: false, shown: new Set(), ...more });

const idsOn = ({ tasks }: Board) => [...tasks.keys()];

test("the newest of each task wins, however the news is batched, ordered or repeated", async () => {
  const news = fc.array(fc.tuple(fc.constantFrom("a", "b", "c"), fc.integer({ min: 1, max: 9 })));
  await fc.assert(
    fc.property(fc.array(news), (batches) => {
      let tasks = new Map<string, TaskSummary>();
      for (const batch of batches)
        tasks = withNews(
          tasks,
          batch.map(([id, seq]) => summary(id, seq)),
        );
      const oldestFirst = batches.flat().toSorted((a, b) => a[1] - b[1]);
      expect(tasks).toEqual(new Map(oldestFirst.map(([id, seq]) => [id, summary(id, seq)])));
    }),
    { seed: 1 },
  );
});

test("a repeat keeps the same object, so that its row is not drawn again, and the earlier map is left alone", () => {
  const { tasks } = boardOf(summary("a", 1));
  expect(withNews(tasks, [summary("a", 1), summary("b", 1)]).get("a")).toBe(tasks.get("a"));
  expect(tasks.size).toBe(1);
});

test("only the latest finished runs are kept, each whole, and the board says that there are more", () => {
  const board = boardOf(
    ended("new", 9),
    ended("kid", 1, under("new")),
    ended("old", 2),
    ended("gone", 20, under("old")),
  );
  expect(idsOn(pruned(board, wanting({})))).toEqual(["new", "kid"]);
  expect([1, 2].map((runs) => pruned(board, wanting({ runs })).more)).toEqual([true, false]);
});

test("an old run stays while any of its tasks is live or on screen", () => {
  const board = boardOf(
    ended("a", 1),
    summary("continued", 1, under("a")),
    ended("b", 1),
    ended("opened", 1, under("b")),
    ended("c", 1),
  );
  expect(idsOn(pruned(board, wanting({ runs: 0, shown: new Set(["opened"]) })))).toEqual([
    "a",
    "continued",
    "b",
    "opened",
  ]);
});

test("an old run stays while the list asks for what one of its tasks has", () => {
  const board = boardOf(
    ended("new", 9),
    ended("plain", 5),
    ended("old", 2),
    summary("kid", 1, { ...under("old"), status: "failed" }),
  );
  const failed = pruned(board, wanting({ having: "failed" }));
  expect([idsOn(failed), failed.more]).toEqual([["new", "old", "kid"], false]);
  expect(idsOn(pruned(board, wanting({ having: "unmerged" })))).toEqual(["new"]);
});

test("a run on the other side of the archive is dropped, and the board says that there is one", () => {
  const board = boardOf(ended("current", 1), ended("archived", 2, { archived: true }));
  expect(idsOn(pruned(board, wanting({})))).toEqual(["current"]);
  expect(idsOn(pruned(board, wanting({ archived: true })))).toEqual(["archived"]);
  expect(pruned(board, wanting({}))).toMatchObject({ others: true, more: false });
});

test("runs are newest first and tasks in the order started, whatever order they were heard in", () => {
  const board = boardOf(
    summary("second", 1, { ...under("old"), ordinal: 2 }),
    summary("grandchild", 1, { ...under("first", "old"), ordinal: 3 }),
    summary("first", 1, { ...under("old"), ordinal: 1 }),
    summary("old", 1),
    summary("new", 1, { createdAt: second(5) }),
    summary("orphan", 1, under("not heard of yet")),
  );
  const ids = forestOf(board).roots.flatMap((root) => flatten(root).map(({ task }) => task.id));
  expect(ids).toEqual(["new", "old", "first", "grandchild", "second"]);
  expect(lineageOf(board, "grandchild").map(({ id }) => id)).toEqual(["old", "first", "grandchild"]);
});

test("a task's totals cover its subtree, and one unknown price makes the cost unknown", () => {
  const costing = (costUsd: number | null) => ({ usage: { ...USAGE, costUsd } });
  const activity = { kind: "needs_you", text: "Asks you", since: second(1) } as const;
  const priced = [
    summary("root", 1, { ...costing(1), activity }),
    ended("child", 1, { ...under("root"), ...costing(2) }),
    summary("asking", 1, { ...under("child", "root"), ...costing(4), activity }),
  ];
  expect(forestOf(boardOf(...priced)).roots).toMatchObject([{ costUsd: 7, tokens: 36, live: 2, needYouBelow: 1 }]);
  const { nodes } = forestOf(boardOf(...priced, summary("unpriced", 1, { ...under("root"), ...costing(null) })));
  expect([nodes.get("root")?.costUsd, nodes.get("child")?.costUsd]).toEqual([null, 6]);
});

test("an old run stays while it is unread, unmerged or failed, and only a page of each is kept", () => {
  const ending = (at: number, knownTo: string | null = null) => ({ endingToRead: { at: second(at), knownTo } });
  const mergeState = { status: "unmerged", into: "main", skipped: 0, onDisk: true };
  const board = boardOf(
    ended("unread", 1, ending(1)),
    ended("read", 1, ending(1)),
    ended("ended again", 1, ending(2)),
    ended("own cancel", 1, ending(1, "owner")),
    ended("failed", 1, { openFailure: "No credit" }),
    ended("parent", 1),
    ended("unmerged", 1, { ...under("parent"), mergeState }),
  );
  board.read = withMarks(
    board.read,
    ["read", "ended again"].map((taskId) => ({ taskId, step: 0, endedAt: second(1) })),
  );
  expect(idsOn(pruned(board, wanting({ runs: 0 })))).toEqual(["unread", "ended again", "failed", "parent", "unmerged"]);

  const many = Array.from({ length: BACKLOG_PAGE + 1 }, (_, index) => ended(`run ${index}`, 1, ending(1)));
  const { tasks, overflows } = pruned(boardOf(...many), wanting({ runs: 0 }));
  expect([tasks.size, overflows]).toEqual([BACKLOG_PAGE, ["unread"]]);
});

test("to mark all read reaches back from the end of the page, though the board has an older task too", () => {
  const endedAt = (seq: number) => ended(`run ${seq}`, seq, { endingToRead: { at: second(seq), knownTo: null } });
  const listed = [endedAt(1), ...Array.from({ length: BACKLOG_PAGE }, (_, index) => endedAt(50 + index))];
  const { marks, allBefore } = marksForAll({ ...boardOf(...listed), overflows: ["unread"] }, listed);
  expect([marks.length, allBefore]).toEqual([BACKLOG_PAGE + 1, second(50)]);
});

test("a subagent's failure waits for nobody while its run is archived", () => {
  const board = boardOf(ended("root", 1, { archived: true }), ended("kid", 1, { ...under("root"), openFailure: "No" }));
  expect(tasksIn(board, "failed")).toEqual([]);
});
