import { expect, test } from "vitest";
import { LIMITS } from "@/server/core/limits";
import { canOpenStep, mustStop } from "@/server/core/readiness";
import { messageOf, PERSON, PureTask, replyOf } from "@/test/support/pure-task";

test("a message goes into the next request, and only that request's reply delivers it", () => {
  const task = PureTask.inRequest();
  task.do(messageOf("a"), messageOf("b"));
  expect(task.do(replyOf("", "grep"))).toEqual(["reply.recorded"]);
  task.do({ type: "finishCall", call: 0, outcome: "ok", output: "" }, { type: "openStep" });
  expect(task.last("step.opened")).toMatchObject({ step: 2, messageIds: ["a", "b"] });
  expect(task.do(replyOf("Done."))).toEqual(["reply.recorded", "message.delivered", "task.completed"]);
});

test("a final reply does not complete a task with unread mail, and is kept as an earlier result", () => {
  const task = PureTask.inRequest();
  task.do(messageOf("a"), replyOf("First."));
  expect(task.state.outcome).toBeNull();
  task.do({ type: "openStep" }, replyOf("Second."));
  expect(task.state).toMatchObject({ outcome: "completed", lastText: "Second.", earlierResults: ["First."] });
});

test("a message for after the turn is in no request until the task would otherwise end", () => {
  const task = PureTask.inRequest();
  task.do(messageOf("late", "after_turn"), replyOf("", "grep"));
  task.do({ type: "finishCall", call: 0, outcome: "ok", output: "" }, { type: "openStep" });
  expect(task.last("step.opened")?.messageIds).toEqual([]);
  task.do(replyOf("Done."), { type: "openStep" });
  expect(task.last("step.opened")?.messageIds).toEqual(["late"]);
});

test("a message that is sent now aborts the request, and a reply that beats the abort runs none of its calls", () => {
  const task = PureTask.inRequest();
  task.do(messageOf("a", "now"));
  expect(mustStop(task.state)).toBe(true);
  task.do(replyOf("", "shell"));
  expect(task.last("call.finished")?.outcome).toBe("stopped");
  expect(canOpenStep(task.state)).toBe(true);
});

test("a message that is sent now ends a back-off, and the same step is tried again with it", () => {
  const task = PureTask.inRequest();
  task.do({ type: "retryRequest", error: "Down.", delaySeconds: 60 }, messageOf("a", "now"), { type: "openStep" });
  expect(task.last("step.opened")).toMatchObject({ step: 1, attempt: 2, messageIds: ["a"] });
});

test("a message can be edited or withdrawn only until a request carries it", () => {
  const task = new PureTask();
  task.do(messageOf("kept"), messageOf("dropped"), { type: "withdrawMessage", id: "dropped" });
  task.do(
    { type: "editMessage", id: "kept", content: { text: "New." } },
    { type: "claim", host: "here" },
    { type: "openStep" },
  );
  expect(task.last("step.opened")?.messageIds).toEqual(["kept"]);
  expect(task.try({ type: "editMessage", id: "kept", content: { text: "Newer." } })).toBe("already_sent");
  expect(task.try({ type: "withdrawMessage", id: "kept" })).toBe("already_sent");
});

test("the mailbox closes in the write that ends the task", () => {
  const task = PureTask.inRequest();
  task.do(messageOf("a"));
  expect(task.do({ type: "fail", error: "No." })).toEqual(["message.undelivered", "task.failed"]);
  expect(task.try(messageOf("b"))).toBe("task_finished");
});

test("a full mailbox refuses the next message", () => {
  const task = new PureTask();
  for (let index = 0; index < LIMITS.queuedMessages; index += 1) task.do(messageOf(`m${index}`));
  expect(task.try(messageOf("over"))).toBe("limit_reached");
  task.do({ type: "withdrawMessage", id: "m0", by: PERSON });
  expect(task.try(messageOf("over"))).toBeNull();
});

test("an external agent's message is delivered only after a step has read it and a reply has followed", () => {
  const task = PureTask.adopted();
  task.do(messageOf("a"), { type: "markMailSent" });
  expect(task.observe({ type: "reply", text: "Not about it." })).not.toContain("message.delivered");
  expect(task.observe({ type: "step", read: ["a"] })).not.toContain("message.delivered");
  expect(task.observe({ type: "reply", text: "About it." })).toContain("message.delivered");
});

test("an agent that takes no messages refuses them", () => {
  expect(PureTask.adopted({ steer: null }).try(messageOf("a"))).toBe("unsupported");
});
