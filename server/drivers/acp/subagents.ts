import { hash } from "node:crypto";
import { LIMITS } from "@/server/core/limits";
import type { Guest, Outside } from "@/server/core/ports";
import { authorOf, folderOf } from "@/server/core/state";
import { cutToBytes, headline } from "@/server/core/text";
import { faultIn } from "./faults";
import { Scribe, type Masks } from "./scribe";
import type { Stop, Update } from "./wire";

type Announcement = Extract<Update, { sessionUpdate: "subagent_update" }>;

const WATCH_ONLY = { steer: null, confirm: false, interrupt: false, pause: false, resume: false };

/** The subagents that an agent has started itself, by session. They can be watched and cancelled. */
export class Subagents {
  private readonly live = new Map<string, { guest: Guest; scribe: Scribe; cancelled: boolean }>();
  private readonly jobs = new Map<string, string>();

  constructor(
    private readonly outside: Outside,
    private readonly masks: Masks,
  ) {}

  get size(): number {
    return this.live.size;
  }

  scribeOf(sessionId: string): Scribe | undefined {
    return this.live.get(sessionId)?.scribe;
  }

  changes(): Promise<void>[] {
    return [...this.live.values()].map(({ guest }) => guest.changed());
  }

  /** What a subagent was told before it began. It stands in for a missing title. */
  noteJob(sessionId: string, text: string): void {
    if (text && !this.live.has(sessionId)) this.jobs.set(sessionId, cutToBytes(text, LIMITS.textBytes));
  }

  /** The sessions that someone has cancelled since the last call. */
  takeCancelled(): string[] {
    const cancelled = [...this.live].filter(([, child]) => child.guest.state.cancel && !child.cancelled);
    for (const [, child] of cancelled) child.cancelled = true;
    return cancelled.map(([sessionId]) => sessionId);
  }

  async hear(parent: Scribe, { sessionId, title, description, state }: Announcement): Promise<void> {
    if (state?.state === "idle") return this.end(sessionId, state);
    if (this.live.has(sessionId) || (state && state.state !== "running")) return;
    const above = parent.task.state;
    const id = hash("sha256", `${above.id} ${sessionId}`).slice(0, 16);
    // Codex describes a subagent before it has given it its job, and again after it has ended.
    if (!state && (!title || (await this.outside.state(id)))) return;
    const job = this.jobs.get(sessionId);
    this.jobs.delete(sessionId);
    await parent.record(...parent.takeReply());
    const adopted = await this.outside.adopt(id, {
      driver: "acp-subagent",
      can: WATCH_ONLY,
      parentId: above.id,
      agent: above.agent,
      name: title && headline(this.masks.whole(title), 64),
      prompt: this.masks.whole([title, description].filter(Boolean).join("\n")) || job || "A subagent",
      workspace: folderOf(above),
      by: authorOf(above),
    });
    // Past the limits of a run it goes unlisted, and its approvals are asked as its parent's.
    if (adopted.error) return;
    this.live.set(sessionId, { guest: adopted.value, scribe: new Scribe(adopted.value, this.masks), cancelled: false });
  }

  async end(sessionId: string, stop: Stop): Promise<void> {
    const child = this.live.get(sessionId);
    if (!child) return;
    this.live.delete(sessionId);
    const { scribe, guest } = child;
    const fault = faultIn(stop);
    try {
      await scribe.record(...scribe.takeUsage(stop));
      if (guest.state.cancel || stop.stopReason === "cancelled")
        await scribe.record(scribe.takeCutOff(), { type: "stopped" });
      else if (fault)
        await scribe.record(scribe.takeCutOff(), { type: "fail", error: this.masks.whole(`It ${fault}`) });
      else await scribe.record(...scribe.takeReply(), { type: "end" });
    } finally {
      guest.dispose();
    }
  }

  /** The agent's process has gone. The deepest end first. */
  async endAll(): Promise<void> {
    const error = { message: "The agent that ran it has stopped." };
    for (const sessionId of [...this.live.keys()].toReversed()) await this.end(sessionId, { error });
  }
}
