// The races between fetches and frames. The test stands in for the network, so it decides which arrives first.
import { EventEmitter } from "node:events";
import { QueryObserver } from "@tanstack/react-query";
import { expect, onTestFinished, test, vi } from "vitest";
import { BACKLOG_PAGE } from "@/server/core/attention";
import type { DraftPatch } from "@/server/core/frames";
import { patchFrom } from "@/server/core/live";
import type { Overview } from "@/server/core/reports";
import type { TaskSummary } from "@/server/core/shapes";
import { BUILT_IN_OWNER, type Me } from "@/server/core/team";
import { until } from "@/test/support/gate";
import { steps, stretchOf, summary } from "@/test/support/logs";
import { Live } from "./live";
import { logOf } from "./log";

const io = vi.hoisted(() => vi.fn());
vi.mock("socket.io-client", () => ({ io }));

const ME: Me = { ...BUILT_IN_OWNER, alone: true, hasPassword: false, oidc: null };

const EVENTS = steps(3);

const draft = (text: string) => ({ step: 1, attempt: 1, text, reasoning: "" });

/** A page that shows the board, and whose socket has just connected. */
function openPage() {
  const incoming = new EventEmitter();
  const socket = { connected: true, emit: vi.fn(), on: incoming.on.bind(incoming) };
  io.mockReturnValue(socket);
  const fetches: { path: string; signal?: AbortSignal | null; answer: (body: object) => void }[] = [];
  vi.stubGlobal("fetch", (path: string, { signal }: RequestInit) =>
    path === "/api/me"
      ? Promise.resolve(Response.json(ME))
      : new Promise((resolve) => fetches.push({ path, signal, answer: (body) => resolve(Response.json(body)) })),
  );
  const live = new Live(ME);
  live.connect();
  incoming.emit("connect");
  onTestFinished(new QueryObserver(live.queries, live.board).subscribe(() => {}));
  onTestFinished(() => void vi.unstubAllGlobals());

  /** Answers the fetch that is in flight, and waits until the cache has taken the answer in. */
  async function answer(queryKey: readonly unknown[], path: string, body: object): Promise<void> {
    await nextTurn();
    const index = fetches.findIndex((each) => each.path.includes(path) && !each.signal?.aborted);
    expect(index, `a fetch of ${path}`).not.toBe(-1);
    fetches.splice(index, 1)[0]?.answer(body);
    await until("the answer", () => !live.queries.isFetching({ queryKey }));
  }
  const answerOverview = (overview: Partial<Overview>) =>
    answer(live.board.queryKey, "/overview", { more: false, others: false, overflows: [], read: [], ...overview });
  /** A reload begins after a chain of promises, with no timer, so it has begun by the next turn of the event loop. */
  const nextTurn = () => new Promise(setImmediate);

  return {
    live,
    socket,
    incoming,
    fetches,
    nextTurn,
    hearTasks: (number: number, ...tasks: TaskSummary[]) => incoming.emit("tasks", { number, tasks, outage: null }),
    hearEvents: (from: number, to: number) =>
      incoming.emit("transcript", { taskId: "t", events: EVENTS.slice(from - 1, to), draft: null, output: null }),
    hearDraft: (patch: DraftPatch) =>
      incoming.emit("transcript", { taskId: "t", events: [], draft: patch, output: null }),
    answerBoard: (...tasks: TaskSummary[]) => answerOverview({ tasks }),
    answerOverview,
    answerLog: (from: number, to: number) => answer(live.log("t").queryKey, "/transcript", stretchOf(EVENTS, from, to)),
    fetchLog: () => void live.queries.fetchQuery({ ...live.log("t"), staleTime: 0 }),
    async reloadsBoard() {
      await nextTurn();
      return live.queries.isFetching(live.board) > 0;
    },
    board: () =>
      [...(live.queries.getQueryData(live.board.queryKey)?.tasks.values() ?? [])].map(({ id, seq }) => `${id} ${seq}`),
    log: () => live.queries.getQueryData(live.log("t").queryKey),
  };
}

test("frames that overtake the board's fetch outlast its older answer, and a newer answer outlasts them", async () => {
  const page = openPage();
  await page.nextTurn();
  page.hearTasks(1, summary("a", 5), summary("b", 1), summary("new", 1));
  await page.answerBoard(summary("a", 4), summary("b", 2));
  expect(page.board()).toEqual(["a 5", "b 2", "new 1"]);
});

test("frames in order, repeated or late need no fetch, and a gap in their numbers does", async () => {
  const page = openPage();
  await page.answerBoard(summary("a", 1));
  // A page that joins late starts at any number.
  for (const number of [7, 8, 9, 9, 7, 10]) page.hearTasks(number, summary("a", number));
  expect([page.board(), await page.reloadsBoard()]).toEqual([["a 10"], false]);
  page.hearTasks(12);
  expect(await page.reloadsBoard()).toBe(true);
});

test("a fetch that began before a gap is made again, since it may lack what was missed", async () => {
  const page = openPage();
  await page.nextTurn();
  const inFlight = page.fetches.at(-1);
  page.hearTasks(1);
  page.hearTasks(3);
  await page.nextTurn();
  expect([inFlight?.signal?.aborted, page.fetches.at(-1)?.signal?.aborted]).toEqual([true, false]);
});

test.each([
  ["a run that the page lacks is continued", summary("old", 9, { revived: true })],
  ["a run is archived", summary("a", 2, { status: "completed", archived: true })],
])("the board loads again when %s", async (_, news) => {
  const page = openPage();
  await page.answerBoard(summary("a", 1, { status: "completed" }));
  page.hearTasks(1, news);
  expect(await page.reloadsBoard()).toBe(true);
});

test("a long backlog is loaded again each time that it shrinks, also while it is being loaded", async () => {
  const page = openPage();
  const failedFrom = (first: number) =>
    Array.from({ length: BACKLOG_PAGE }, (_, index) =>
      summary(`run ${first + index}`, 1, { status: "failed", openFailure: "No credit" }),
    );
  const dismissed = (index: number) => summary(`run ${index}`, 2, { status: "failed" });
  await page.answerOverview({ tasks: failedFrom(0), overflows: ["failed"] });
  page.hearTasks(1, dismissed(0));
  await page.nextTurn();
  const inFlight = page.fetches.at(-1);
  page.hearTasks(2, dismissed(1));
  await page.nextTurn();
  expect([inFlight?.signal?.aborted, await page.reloadsBoard()]).toEqual([true, true]);
});

test("after a reconnect the page watches its tasks again, and is live only once it has loaded afresh", async () => {
  const page = openPage();
  await page.answerBoard(summary("deleted", 1));
  page.live.watch("t");
  page.incoming.emit("disconnect");
  page.socket.emit.mockClear();
  page.incoming.emit("connect");
  expect([page.live.connection.value, page.socket.emit.mock.calls]).toEqual(["offline", [["watch", "t"]]]);
  await page.answerBoard(summary("a", 1));
  expect([page.live.connection.value, page.board()]).toEqual(["live", ["a 1"]]);
});

test("a late joiner's log has the events that came while it loaded", async () => {
  const page = openPage();
  page.fetchLog();
  page.hearEvents(8, 9);
  page.hearEvents(5, 7);
  await page.answerLog(2, 6);
  expect(page.log()).toEqual(logOf("t", stretchOf(EVENTS, 2, 9)));
});

test("a log stops at a missed frame, and the next fetch fills the gap and keeps the older steps", async () => {
  const page = openPage();
  page.fetchLog();
  await page.answerLog(1, 4);
  page.hearEvents(5, 6);
  page.hearEvents(9, 10);
  expect(page.log()).toEqual(logOf("t", stretchOf(EVENTS, 1, 6)));
  page.fetchLog();
  await page.answerLog(6, 10);
  expect(page.log()).toEqual(logOf("t", stretchOf(EVENTS, 1, 10)));
});

test("a draft that has missed a patch asks for the whole, and shows no text with a hole in it", () => {
  const page = openPage();
  page.hearDraft(patchFrom(null, draft("One")));
  page.hearDraft(patchFrom(draft("One"), draft("One two")));
  expect(page.socket.emit).not.toHaveBeenCalled();
  page.hearDraft(patchFrom(draft("One two three"), draft("One two three four")));
  expect([page.live.drafts.value.get("t"), page.socket.emit.mock.calls]).toEqual([draft("One two"), [["watch", "t"]]]);
});
