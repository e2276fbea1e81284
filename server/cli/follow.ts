import {
  hasEnded,
  isKnownEvent,
  TillerError,
  type StreamItem,
  type TaskStatus,
  type TaskSummary,
  type Tiller,
} from "tiller-client";
import { connect } from "./connect";
import { brief, describeEvent } from "./describe";
import { exitWith, indented, note, write } from "./output";

export type Update = Extract<StreamItem, { type: "event" | "text" }>;

export const exitCodeOf = (status: TaskStatus): number => (status === "completed" ? 0 : status === "cancelled" ? 2 : 1);

type Following = {
  /** Only what they have done so far. */
  toPresent?: boolean;
  /** The command fails if the server is away for longer. */
  patienceSeconds?: number;
};

/** Passes on all that a task and those under it do, until they have ended. */
export async function follow(
  tiller: Tiller,
  id: string,
  take: (update: Update) => void,
  { toPresent, patienceSeconds }: Following = {},
): Promise<void> {
  const live = new Set([id]);
  let isCaughtUp = false;
  let givingUp: NodeJS.Timeout | undefined;
  const giveUp = () =>
    exitWith(
      new TillerError("unreachable", `The server has been away for ${patienceSeconds} seconds.`),
      `The task goes on once it is back. To follow it: tiller tail ${id}`,
    );
  for await (const item of withFreshTokens(tiller, id)) {
    clearTimeout(givingUp);
    if (item.type === "disconnected" && patienceSeconds) givingUp = setTimeout(giveUp, patienceSeconds * 1000);
    if (item.type === "disconnected") note("tiller: The server is away. Waiting for it…");
    else if (item.type === "connected") isCaughtUp = true;
    else take(item);
    if (item.type === "event") {
      if (hasEnded(item.task) && item.event.seq === item.task.seq) live.delete(item.task.id);
      else live.add(item.task.id);
    }
    if (isCaughtUp && (toPresent || live.size === 0)) return;
  }
}

/** A restarted server has a new local token, so the stream is opened again with that, and what it repeats is skipped. */
async function* withFreshTokens(first: Tiller, task: string): AsyncGenerator<StreamItem> {
  const latest = new Map<string, number>();
  for (let tiller = first; ; tiller = connect()) {
    let hasConnected = false;
    try {
      for await (const item of tiller.stream({ task })) {
        hasConnected ||= item.type === "connected";
        if (item.type === "event") {
          if (item.event.seq <= (latest.get(item.task.id) ?? 0)) continue;
          latest.set(item.task.id, item.event.seq);
        }
        yield item;
      }
    } catch (error) {
      if (!hasConnected || !(error instanceof TillerError && error.code === "unauthenticated")) throw error;
    }
  }
}

type Named = Pick<TaskSummary, "id" | "agent" | "name">;

/** What a line about a task begins with. A subagent's has its id. */
export const labelOf = ({ id, name, agent }: Named, topId: string): string =>
  `[${brief(name ?? agent)}${id === topId ? "" : ` ${id}`}]`;

/** Writes only the warnings among the updates, such as that the model saw no image. */
export const sayWarnings =
  (top: Named) =>
  (update: Update): void => {
    if (update.type === "event" && isKnownEvent(update.event) && update.event.type === "warning.reported")
      note(`${labelOf(update.task, top.id)} ${describeEvent(update.event).join("\n")}`);
  };

/** Writes updates for a person. The followed task's own reply appears as it is written. */
export function narrator(stream: NodeJS.WriteStream, top: Named) {
  let shown = { key: "", text: "" };
  let isMidLine = false;
  process.once("exit", () => isMidLine && write(stream, "\n"));

  function say(line: string): void {
    write(stream, `${isMidLine ? "\n" : ""}${line}\n`);
    isMidLine = false;
  }

  function extend(text: string): void {
    if (text)
      write(stream, `${isMidLine ? "" : `${labelOf(top, top.id)} says:\n    `}${text.replaceAll("\n", "\n    ")}`);
    isMidLine ||= text !== "";
  }

  return (update: Update): void => {
    if (update.type === "text") {
      const key = `${update.step} ${update.attempt}`;
      shown = { key, text: (key === shown.key ? shown.text : "") + update.text };
      return extend(update.text);
    }
    const { event } = update;
    // A newer server may write events that this command has no words for.
    if (!isKnownEvent(event)) return;
    const label = labelOf(update.task, top.id);
    if (event.type === "reply.recorded") {
      const text = event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      const wasBegun =
        update.task.id === top.id && shown.key.startsWith(`${event.step} `) && text.startsWith(shown.text);
      if (wasBegun) extend(text.slice(shown.text.length));
      else if (text.trim()) say(`${label} says:\n${indented(text)}`);
    }
    for (const line of describeEvent(event)) say(`${label} ${line}`);
  };
}
