import { expect, test } from "vitest";
import { messageOf, PERSON, PureTask, replyOf } from "@/test/support/pure-task";
import { lineageOf, requestEventOf } from "./lineage";
import { RewindPlan, targetIn } from "./rewind-plan";

/** A live task whose every reply has its step's number for its text. */
class Rewindable extends PureTask {
  constructor() {
    super();
    this.do({ type: "claim", host: "here" });
  }

  /** Takes a step for each id, with that message in its request. */
  steps(...messageIds: string[]): this {
    for (const id of messageIds) {
      this.do(messageOf(id), { type: "openStep" }, replyOf(`${this.state.step + 1}`, "tool"));
      this.do({ type: "finishCall", call: 0, outcome: "ok", output: id });
    }
    return this;
  }

  rewind(step: number | null, dropped: string[] = []): RewindPlan {
    const target = targetIn(this.log, step);
    if (target.error) throw new Error(target.error.message);
    const { keepsUpTo, moment, drops } = target.value;
    const plan = new RewindPlan(this.state, [...this.log], keepsUpTo, step);
    const forget = [...dropped, ...drops];
    const messages = plan.readMessages.map(({ id }) => id).filter((id) => !forget.includes(id));
    const order = { id: "rewind", keepsUpTo, moment, files: false, forget, startedSince: [], waitsFor: [] };
    this.do(
      { type: "rewind", by: PERSON, step, order, copies: [] },
      {
        type: "finishRewind",
        undoneSteps: plan.allUndoneSteps,
        files: null,
        forgotten: plan.forgotten(forget, messages),
        retold: { messages, answers: [] },
        note: "",
        state: plan.state,
      },
    );
    return plan;
  }

  /** The steps whose replies the history has, those that count as undone, and the messages that are forgotten. */
  get standing(): string[] {
    const replies = lineageOf(this.log).flatMap((event) => (event.type === "reply.recorded" ? event.step : []));
    const undone = this.state.undoneSteps.map(({ from, to }) => `${from}-${to}`);
    return [replies.join(), undone.join(), this.state.forgotten.join()];
  }
}

test("the undone steps are just those whose replies the history lacks, through rewinds and undos", () => {
  const task = new Rewindable().steps("a", "b", "c");
  expect(task.rewind(3).steps).toEqual([{ from: 3, to: 3 }]);
  expect(task.steps("d", "e").standing).toEqual(["1,2,4,5", "3-3", ""]);
  expect(task.rewind(2).steps).toEqual([
    { from: 2, to: 2 },
    { from: 4, to: 5 },
  ]);
  expect([task.steps("f").standing, task.state.lastText]).toEqual([["1,6", "2-5", ""], "6"]);
  task.rewind(5);
  expect([task.standing, task.state.lastText]).toEqual([["1,2,4", "3-3,5-6", ""], "4"]);
  task.rewind(null);
  expect(task.standing).toEqual(["1,6", "2-5", ""]);
});

test("a dropped message stays forgotten until a rewind brings back the request that had it", () => {
  const task = new Rewindable().steps("a", "b", "c");
  expect(task.rewind(1, ["b"]).said.map(({ id }) => id)).toEqual(["b", "c"]);
  task.steps("d");
  expect(task.rewind(1).said.map(({ id }) => id)).toEqual(["c", "d"]);
  const forgottenAfter = (step: number | null) => (task.rewind(step), task.state.forgotten);
  expect([2, null, null].map(forgottenAfter)).toEqual([[], ["b"], []]);
});

test("a step's request is that of its last attempt, after any summary", () => {
  const task = new Rewindable().steps("a");
  task.do({ type: "openStep" }, { type: "retryRequest", error: "Busy", delaySeconds: 1 });
  task.wait(1);
  task.do({ type: "openStep" });
  expect(requestEventOf(task.log, 2)).toMatchObject({ type: "step.opened", attempt: 2 });
  task.do({ type: "compact", summary: "So far", usage: replyOf("").usage, keepsUnread: false });
  expect([1, 2, 3].map((step) => requestEventOf(task.log, step)?.type)).toEqual([
    "step.opened",
    "history.compacted",
    undefined,
  ]);
});
