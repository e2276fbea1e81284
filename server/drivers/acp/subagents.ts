import { hash } from "node:crypto";
import { LIMITS } from "@/server/core/limits";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { authorOf, cancelOf, folderOf, WATCH_ONLY } from "@/server/core/state";
import { cutToBytes, headline } from "@/server/core/text";
import { faultIn } from "./faults";
import { SessionRecorder, type Masks } from "./session-recorder";
import type { Stop, Update } from "./wire";

type Announcement = Extract<Update, { sessionUpdate: "subagent_update" }>;

const idOf = (parent: SessionRecorder, sessionId: string): string =>
  hash("sha256", `${parent.task.state.id} ${sessionId}`).slice(0, 16);

/** The subagents that an agent has started itself, by session. They can be watched and cancelled. */
export class Subagents {
  private readonly live = new Map<
    string,
    { task: AdoptedTask; recorder: SessionRecorder; job: string; cancelled: boolean }
  >();
  private readonly announced = new Set<string>();

  constructor(
    private readonly adoption: AdoptionPort,
    private readonly masks: Masks,
    private readonly onAdopted: (task: AdoptedTask) => void,
  ) {}

  get size(): number {
    return this.live.size;
  }

  recorderOf(sessionId: string): SessionRecorder | undefined {
    return this.live.get(sessionId)?.recorder;
  }

  /** The sessions that someone has cancelled since the last call. */
  takeCancelled(): string[] {
    const cancelled = [...this.live].filter(([, child]) => cancelOf(child.task.state) && !child.cancelled);
    for (const [, child] of cancelled) child.cancelled = true;
    return cancelled.map(([sessionId]) => sessionId);
  }

  async hear(parent: SessionRecorder, { sessionId, title, description, state }: Announcement): Promise<void> {
    if (state?.state === "idle") return this.end(sessionId, state);
    if (this.live.has(sessionId) || (state && state.state !== "running")) return;
    // Codex announces a subagent before its job, with no title, and describes it again after it has ended.
    if (!state && (await this.adoption.state(idOf(parent, sessionId)))) return;
    if (!state && !title) return void this.announced.add(sessionId);
    await this.adopt(parent, sessionId, title, [title, description].filter(Boolean).join("\n"));
  }

  /** A message shows in both sessions: `within` is the one that reports it. */
  async hearMessage(recorder: SessionRecorder, within: string, to: string, text: string): Promise<void> {
    if (this.announced.has(to)) return this.adopt(recorder, to, undefined, text);
    const child = within === to ? this.live.get(to) : undefined;
    if (child && text !== child.job) await recorder.observe({ type: "input", text: this.masks.whole(text) });
  }

  private async adopt(
    parent: SessionRecorder,
    sessionId: string,
    title: string | undefined,
    job: string,
  ): Promise<void> {
    this.announced.delete(sessionId);
    const above = parent.task.state;
    await parent.observe(...parent.takeReply());
    const adopted = await this.adoption.adopt(idOf(parent, sessionId), {
      can: WATCH_ONLY,
      parentId: above.id,
      agent: above.agent,
      name: title && headline(this.masks.whole(title), 64),
      prompt: cutToBytes(this.masks.whole(job), LIMITS.textBytes) || "A subagent",
      workspace: folderOf(above),
      by: authorOf(above),
    });
    // Past the limits of a run it goes unlisted, and its approvals are asked as its parent's.
    if (adopted.error) return;
    this.live.set(sessionId, {
      task: adopted.value,
      recorder: new SessionRecorder(adopted.value, this.masks),
      job,
      cancelled: false,
    });
    this.onAdopted(adopted.value);
  }

  async end(sessionId: string, stop: Stop): Promise<void> {
    const child = this.live.get(sessionId);
    if (!child) return;
    this.live.delete(sessionId);
    const { recorder, task } = child;
    const fault = faultIn(stop);
    try {
      await recorder.observe(...recorder.takeUsage(stop));
      if (cancelOf(task.state) || stop.stopReason === "cancelled")
        await recorder.observe(recorder.takeCutOff(), { type: "stopped" });
      else if (fault) await recorder.fail(`It ${fault}`, recorder.takeCutOff());
      else await recorder.observe(...recorder.takeReply(), { type: "end" });
    } finally {
      task.dispose();
    }
  }

  /** The agent's process has gone. The deepest end first. */
  async endAll(): Promise<void> {
    const error = { message: "The agent that ran it has stopped." };
    for (const sessionId of [...this.live.keys()].toReversed()) await this.end(sessionId, { error });
  }
}
