import { hash } from "node:crypto";
import { LIMITS } from "@/server/core/limits";
import type { AdoptedTask, AdoptionPort } from "@/server/core/ports";
import { authorOf, cancelOf, folderOf, WATCH_ONLY } from "@/server/core/state";
import { cutToBytes, headline } from "@/server/core/text";
import type { Masks, SessionRecorder } from "./session-recorder";
import { errorInStop } from "./stop-errors";
import type { TurnEnd, Update } from "./wire";

type SubagentUpdate = Extract<Update, { sessionUpdate: "subagent_update" }>;

const idOf = (parent: SessionRecorder, sessionId: string): string =>
  hash("sha256", `${parent.task.state.id} ${sessionId}`).slice(0, 16);

/** The subagents that an agent has started itself, by session. They can be watched and cancelled. */
export class Subagents {
  private readonly live = new Map<
    string,
    { task: AdoptedTask; recorder: SessionRecorder; prompt: string; cancelled: boolean }
  >();
  private readonly announced = new Set<string>();

  constructor(
    private readonly adoption: AdoptionPort,
    private readonly masks: Masks,
    /** Starts to follow a subagent's task. */
    private readonly follow: (task: AdoptedTask) => SessionRecorder,
  ) {}

  get size(): number {
    return this.live.size;
  }

  get recorders(): SessionRecorder[] {
    return [...this.live.values()].map(({ recorder }) => recorder);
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

  async handleUpdate(parent: SessionRecorder, { sessionId, title, description, state }: SubagentUpdate): Promise<void> {
    if (state?.state === "idle") return this.end(sessionId, state);
    if (this.live.has(sessionId) || (state && state.state !== "running")) return;
    // Codex announces a subagent before its job, with no title, and describes it again after it has ended.
    if (!state && (await this.adoption.state(idOf(parent, sessionId)))) return;
    if (!state && !title) return void this.announced.add(sessionId);
    await this.adopt(parent, sessionId, title, [title, description].filter(Boolean).join("\n"));
  }

  /** Handles a message between two sessions. Both report it, and `reportedBy` says whose report this is. */
  async handleMessage(recorder: SessionRecorder, reportedBy: string, to: string, text: string): Promise<void> {
    if (this.announced.has(to)) return this.adopt(recorder, to, undefined, text);
    const child = reportedBy === to ? this.live.get(to) : undefined;
    if (child && text !== child.prompt) await recorder.observe({ type: "input", text: this.masks.whole(text) });
  }

  private async adopt(
    parent: SessionRecorder,
    sessionId: string,
    title: string | undefined,
    prompt: string,
  ): Promise<void> {
    this.announced.delete(sessionId);
    const above = parent.task.state;
    await parent.observe(...parent.takeReply());
    const adopted = await this.adoption.adopt(idOf(parent, sessionId), {
      can: WATCH_ONLY,
      parentId: above.id,
      agent: above.agent,
      name: title && headline(this.masks.whole(title), 64),
      prompt: cutToBytes(this.masks.whole(prompt), LIMITS.textBytes) || "A subagent",
      workspace: folderOf(above),
      by: authorOf(above),
    });
    // A subagent beyond the run's limits gets no task, and its approvals are asked under its parent's.
    if (adopted.error) return;
    this.live.set(sessionId, {
      task: adopted.value,
      recorder: this.follow(adopted.value),
      prompt,
      cancelled: false,
    });
  }

  async end(sessionId: string, stop: TurnEnd): Promise<void> {
    const child = this.live.get(sessionId);
    if (!child) return;
    this.live.delete(sessionId);
    const { recorder, task } = child;
    const failure = errorInStop(stop);
    try {
      await recorder.observe(...recorder.takeUsage(stop));
      if (cancelOf(task.state) || stop.stopReason === "cancelled")
        await recorder.observe(recorder.takeCutOff(), { type: "stopped" });
      else if (failure) await recorder.fail(`It ${failure}`, recorder.takeCutOff());
      else await recorder.observe(...recorder.takeReply(), { type: "end" });
    } finally {
      task.dispose();
    }
  }

  /** Ends every subagent, the deepest first, once the agent's process has ended. */
  async endAll(): Promise<void> {
    const error = { message: "The agent that ran it has stopped." };
    for (const sessionId of [...this.live.keys()].toReversed()) await this.end(sessionId, { error });
  }
}
