import type { OptionChoice } from "@/server/core/agent-options";
import type { EventOf } from "@/server/core/events";
import { answerOf, textOf } from "@/server/core/reply";
import { awaitsSubagents, type TaskState } from "@/server/core/state";
import { addUsage } from "@/server/core/usage";
import { enter } from "./phases";

type ExternalEvent = EventOf<
  | "agent.linked"
  | "option.chosen"
  | "input.observed"
  | "usage.reported"
  | "turn.ended"
  | "call.observed"
  | "message.handed"
  | "reply.recorded"
>;

/** The part of `reduce` for agents with a loop of their own. */
export function applyExternal(task: TaskState, event: ExternalEvent): void {
  const { external } = task;
  if (!external) return;
  switch (event.type) {
    case "agent.linked":
      task.external = { ...external, can: event.can ?? external.can, session: event.session ?? external.session };
      if (event.lost !== undefined) task.external.lost = event.lost;
      task.model = event.model ?? task.model;
      if (event.options) {
        task.external.options = event.options;
        task.external.chosen = choicesInForce(external.chosen ?? [], event);
      }
      break;
    case "option.chosen": {
      const others = external.chosen?.filter(({ id }) => id !== event.option) ?? [];
      external.chosen = [...others, { id: event.option, value: event.value, pending: true }];
      task.revived ||= task.outcome !== null;
      break;
    }
    case "usage.reported": {
      // Tokens and cost come in separate reports, and the cost is known from the first that has one.
      const known = task.usage.costUsd;
      const added = event.usage.costUsd;
      addUsage(task.usage, event.usage);
      task.usage.costUsd = added === null ? known : (known ?? 0) + added;
      task.contextTokens = event.context?.used ?? task.contextTokens;
      task.contextWindow = event.context?.size ?? task.contextWindow;
      break;
    }
    case "input.observed":
      // Its own user has begun another turn, which is a job of its own.
      task.lastReply = null;
      task.earlierResults = [];
      break;
    case "reply.recorded":
      task.lastText = textOf(event.parts) || task.lastText;
      // Until a call follows, the reply may be its last.
      if (answerOf(event.parts) && !awaitsSubagents(task)) task.lastReply = "result";
      enter(task, "calls", event.at);
      break;
    case "call.observed": {
      const known = task.calls.find(({ index }) => index === event.call);
      if (!known) task.lastReply = null;
      const seen = { tool: event.tool, ...(event.fingerprint !== undefined && { fingerprint: event.fingerprint }) };
      if (known) Object.assign(known, seen);
      else task.calls.push({ index: event.call, ref: event.ref, ...seen, ordered: false, stage: "started" });
      break;
    }
    case "message.handed":
      for (const message of task.mail)
        if (event.ids.includes(message.id)) Object.assign(message, { sent: true, handed: true });
      break;
    case "turn.ended":
      if (event.checked?.valid) task.lastText = event.checked.text;
      task.schemaError = event.checked?.valid === false ? event.checked.text : null;
      if (event.rests || task.schemaError !== null) task.lastReply = null;
      task.crashes = 0;
      enter(task, event.rests ? "resting" : "idle", event.at);
      break;
  }
}

/** The choices that the agent has yet to answer, and those that it keeps to. */
function choicesInForce(chosen: OptionChoice[], { options = [], answered = [] }: EventOf<"agent.linked">) {
  const isAmong = (list: { id: string; value: string }[], choice: OptionChoice) =>
    list.some(({ id, value }) => id === choice.id && value === choice.value);
  return chosen
    .map((choice) => ({ ...choice, pending: choice.pending && !isAmong(answered, choice) }))
    .filter((choice) => choice.pending || isAmong(options, choice));
}
