import type { CallResult } from "@/server/core/commands";
import type { Scope } from "@/server/core/ports";
import { statusOf, type TaskState } from "@/server/core/state";
import { byteLength, defuse, headline, startWithin } from "@/server/core/text";
import { activityOf } from "@/server/core/views";
import { label, questionNotice } from "@/server/core/wording";
import type { RunToolContext } from "@/server/tools/tool";

/** Kept for the lines that say what did not fit. */
const SPARE_BYTES = 256;

export function statusLine(task: TaskState): string {
  const progress = task.progress ? ` Latest progress: ${headline(task.progress, 200)}` : "";
  const doing = task.outcome ? "" : ` ${activityOf(task).text.replace("Asks you", "Asks a person")}.${progress}`;
  return defuse(`${label(task)}: ${statusOf(task)}.${doing}`);
}

/**
 * A result that tells a parent of other tasks. It knows which of the parent's notices it has told,
 * so those are not announced again, and it tells none that a cut would then take away.
 */
export class Digest {
  private readonly sections: string[] = [];
  private readonly announced: number[] = [];
  private readonly scope: Scope;
  private room: number;

  constructor({ scope, resultBytes }: RunToolContext) {
    this.scope = scope;
    this.room = resultBytes - SPARE_BYTES;
  }

  say(text: string): this {
    this.sections.push(text);
    this.room -= byteLength(text) + 2;
    return this;
  }

  /** A finished task's outcome, or a live one's state and its questions to its parent. */
  async tell(task: TaskState): Promise<this> {
    if (task.outcome) {
      const told = this.announce(await this.scope.outcomeOf(task), task.id, null);
      const follows = this.noticesOf(task.id, null).length > 0 ? "follows these results" : "is given by check_task";
      return told ? this : this.say(`${statusLine(task)} Its outcome ${follows}.`);
    }
    this.say(statusLine(task));
    for (const question of task.questions) {
      if (question.to === "parent") this.announce(questionNotice(task, question), task.id, question.id);
    }
    return this;
  }

  /** A finished task's outcome from an offset on, as far as there is room. */
  async tellPart(task: TaskState, offset: number): Promise<this> {
    const whole = await this.scope.outcomeOf(task);
    if (offset === 0 && this.announce(whole, task.id, null)) return this;
    const part = startWithin(whole.slice(offset), this.room);
    const next = offset + part.length;
    return this.say(next < whole.length ? `${part}\n[Cut here. Read on with offset ${next}.]` : part);
  }

  result(outcome: CallResult["outcome"] = "ok"): CallResult {
    return {
      outcome,
      output: this.sections.join("\n\n"),
      ...(this.announced.length > 0 && { announced: this.announced }),
    };
  }

  private announce(text: string, childId: string, questionId: string | null): boolean {
    if (byteLength(text) > this.room) return false;
    this.say(text);
    // A child that was continued has an earlier outcome too, which this text does not tell.
    this.announced.push(...this.noticesOf(childId, questionId).slice(-1));
    return true;
  }

  private noticesOf(childId: string, questionId: string | null): number[] {
    return this.scope
      .self()
      .notices.flatMap((notice) =>
        notice.childId === childId && notice.questionId === questionId ? [notice.seq] : [],
      );
  }
}
