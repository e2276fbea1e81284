import type { Question } from "tiller-client";
import type { TaskEvent } from "@/server/core/events";
import { headline } from "@/server/core/text";
import { indented } from "./output";

const WIDTH = 160;

export const brief = (text: string): string => headline(text, WIDTH);

type Asked = Pick<Question, "id" | "kind" | "text" | "choices" | "proposal" | "limit">;

/** With all that it asks to do, and the command that answers it. */
export function describeQuestion({ id, kind, text, choices = [], proposal, limit }: Asked): string {
  const flag = limit?.name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const answer = { question: "TEXT", approval: "--allow, or --deny", limit: `--${flag} NUMBER` }[kind];
  const title = proposal
    ? `needs approval for ${brief(proposal.tool)}${proposal.unsandboxed ? ", with no sandbox" : ""}`
    : { question: "asks", approval: "needs approval", limit: "has stopped at its limit" }[kind];
  const body = [proposal?.detail ?? text, ...choices.map((choice) => `- ${choice}`)].join("\n");
  return `${title}:\n${indented(body)}\n  tiller answer ${id} ${answer}`;
}

/** What an event says to a person, a line each. Most events are bookkeeping, and say nothing. */
export function describeEvent(event: TaskEvent): string[] {
  // oxlint-disable-next-line typescript/switch-exhaustiveness-check
  switch (event.type) {
    case "task.created":
      return [`starts: ${brief(event.prompt)}`];
    case "reply.recorded":
      return event.parts.flatMap((part) =>
        part.type === "call" ? `calls ${brief(`${part.tool} ${part.input}`)}` : [],
      );
    case "call.observed":
      return [`calls ${brief(`${event.tool} ${event.input}`)}`];
    case "call.finished":
      return [`gets${event.outcome === "ok" ? "" : ` (${event.outcome})`}: ${brief(event.output)}`];
    case "progress.reported":
      return [`notes: ${brief(event.text)}`];
    case "request.failed":
      return [`will retry: ${brief(event.error)}`];
    case "warning.reported":
      return [`has a warning: ${brief(event.text)}`];
    case "empty_reply.rejected":
      return ["gave an empty reply, and is asked again"];
    case "result.restored":
      return ["gave only empty replies, so its earlier result stands"];
    case "model.changed":
      return [`now uses ${brief(event.model)}`];
    case "reply.interrupted":
      return ["is interrupted"];
    case "message.queued":
      return [`has a message from ${brief(event.author.name)}: ${brief(event.text)}`];
    case "message.delivered":
      return [event.ids.length > 1 ? `has read ${event.ids.length} messages` : "has read a message"];
    case "message.undelivered":
      return [`did not get a message: ${brief(event.reason)}`];
    case "question.opened":
      return [describeQuestion(event.question)];
    case "question.answered":
      return [
        `is answered by ${brief(event.by.name)}: ${brief(event.answer.decision ?? event.answer.text ?? "new limits")}`,
      ];
    case "task.paused":
      return [`is paused by ${brief(event.by.name)}`];
    case "task.resumed":
    case "task.continued":
      return ["carries on"];
    case "task.completed":
      return ["has completed"];
    case "task.failed":
      return [`has failed: ${brief(event.error)}`];
    case "task.cancelled":
      return ["is cancelled"];
    default:
      return [];
  }
}
