import { roomForNews } from "@/server/core/context-window";
import type { TaskEvent } from "@/server/core/events";
import { tillerLine } from "@/server/core/wording";
import { shortenToFit, type UserText } from "./turns";

/** Which of a task's children are live, and the notices of their questions and ends. */
export class SubagentNews {
  readonly live = new Set<string>();
  private readonly notices = new Map<number, string>();

  add(event: TaskEvent): void {
    if (event.type === "child.started") this.live.add(event.childId);
    if (event.type === "child.finished") this.live.delete(event.childId);
    if (event.type === "child.asked" || event.type === "child.finished") this.notices.set(event.seq, event.notice);
  }

  /** The notices that a step takes, cut to fit. They are the newest content, which no compaction can shrink. */
  texts(notices: number[], contextWindow: number | null): UserText[] {
    const whole = notices.map((seq) => this.notices.get(seq) ?? "");
    const told = shortenToFit(whole, roomForNews(contextWindow));
    if (told.some((text, index) => text !== whole[index]))
      told.push(tillerLine("Some of these are cut. check_task gives a subagent's whole outcome"));
    return told.map((text) => ({ text }));
  }
}
