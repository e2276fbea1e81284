import { observed } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import type { DraftKind } from "@/server/core/live";
import type { Observation } from "@/server/core/observations";
import type { TaskPort } from "@/server/core/ports";
import { NO_USAGE } from "@/server/core/state";
import { TrackedCall } from "./calls";
import { fromConfigOptions } from "./offered-options";
import { textIn, type TurnEnd, type ToolCall, type Update } from "./wire";

/**
 * Functions that hide secrets. `tail` is for an excerpt, and also hides a secret that either end of it cuts through.
 */
export type Masks = { whole: (text: string) => string; tail: (text: string) => string };

const SECRET_LOOK_BACK = 200;

/** Writes what one ACP session does into its task's log. */
export class SessionRecorder {
  private reply = { text: "", reasoning: "" };
  /** The ids of the agent's messages that make up the reply. */
  private readonly parts = new Set<string>();
  private draftSuppressed = false;
  private readonly calls = new Map<string, TrackedCall>();
  private context: { used: number; size: number | null } | undefined;
  /** The session's cost as the agent last gave it, and how much of that the log lacks. */
  private cost: { total: number; unrecorded: number | null };
  private plan = "";
  private systemTexts: string[] = [];
  /** A call has ended, and nothing shows that the model has been given its result. */
  hasUnreadResult = false;

  constructor(
    readonly task: TaskPort,
    private readonly masks: Masks,
    /** Records what has changed in the folder so far. */
    private readonly recordChanges: () => Promise<void>,
  ) {
    this.cost = { total: task.state.usage.costUsd ?? 0, unrecorded: null };
  }

  get lastText(): string {
    return this.reply.text || this.task.state.lastText;
  }

  /**
   * Whether a call that can write may be running. Some agents never say that a call has started, so one that came
   * before a call that is being asked about counts too.
   */
  get mayBeWriting(): boolean {
    const calls = [...this.calls.values()];
    const asked = calls.findLastIndex(({ hasOwnResult }) => hasOwnResult);
    return calls.some(({ mayWrite, wasAllowed, hasOwnResult, fields }, place) => {
      const hasStarted = !hasOwnResult && (fields.status === "in_progress" || place < asked);
      return mayWrite && (wasAllowed || hasStarted);
    });
  }

  noteAllowed(ref: string): void {
    const call = this.calls.get(ref);
    if (call) call.wasAllowed = true;
  }

  async recordUpdate(update: Update): Promise<void> {
    switch (update.sessionUpdate) {
      case "agent_message":
      case "agent_thought":
      case "agent_message_chunk":
      case "agent_thought_chunk": {
        const kind = update.sessionUpdate.startsWith("agent_message") ? "text" : "reasoning";
        const part = `${kind} ${update.messageId}`;
        const isNew = !this.parts.has(part);
        if (!isNew && !update.sessionUpdate.endsWith("_chunk")) return;
        // A new message id starts a new reply. An agent that reads a message just as it finishes makes no call between
        // its two replies.
        if (isNew && this.reply.text) await this.observe(...this.takeReply());
        this.parts.add(part);
        return this.write(kind, (isNew && this.reply[kind] ? "\n\n" : "") + textIn(update.content));
      }
      case "tool_call":
        // Some agents use an id again.
        if (this.calls.get(update.toolCallId)?.hasOwnResult) this.calls.delete(update.toolCallId);
        return void (await this.noteCall(update));
      case "tool_call_update":
        // A late update of a call that has ended must not be recorded as a new call.
        if (this.calls.has(update.toolCallId) || (update.title && update.status !== undefined) || update.kind)
          await this.noteCall(update);
        return;
      case "tool_call_content_chunk": {
        const { toolCallId, content = [] } = this.calls.get(update.toolCallId)?.fields ?? {};
        if (toolCallId) await this.noteCall({ toolCallId, content: [...content, update.content] });
        return;
      }
      case "terminal_update":
        return update.output && this.print(update.terminalId, update.output.data, true);
      case "terminal_output_chunk":
        return this.print(update.terminalId, update.data, false);
      case "plan":
      case "plan_update": {
        const entries = ("plan" in update ? update.plan : update).entries
          .slice(0, 200)
          .map(({ content, status }) => ({ text: this.masks.whole(content).slice(0, 4000), status }));
        const plan = JSON.stringify(entries);
        if (plan === this.plan) return;
        this.plan = plan;
        return this.observe(...this.takeReply(), { type: "plan", entries });
      }
      case "usage_update": {
        if (update.used !== undefined) this.context = { used: update.used, size: update.size || null };
        if (!update.cost) return;
        const { amount } = update.cost;
        const { total, unrecorded } = this.cost;
        // An agent that was restarted may count its cost from zero again.
        this.cost = { total: amount, unrecorded: (unrecorded ?? 0) + amount - (amount < total ? 0 : total) };
        return;
      }
      case "config_option_update": {
        // This is a subagent's, of which only the model is shown.
        const model = fromConfigOptions(update.configOptions ?? []).find(({ kind }) => kind === "model")?.value;
        if (model && model !== this.task.state.model) await this.observe({ type: "link", model });
        return;
      }
      // The conversation handles these itself.
      case "user_message":
      case "user_message_chunk":
      case "session_message":
      case "subagent_update":
      case "state_update":
      case "current_mode_update":
        return;
    }
  }

  async noteCall(update: ToolCall): Promise<TrackedCall> {
    const known = this.calls.get(update.toolCallId);
    const call = known ?? new TrackedCall(update);
    const { whole } = this.masks;
    call.merge({ ...update, title: update.title && whole(update.title) });
    this.calls.set(update.toolCallId, call);
    const changes = call
      .takeChanges()
      .map((seen) => ({ ...seen, input: whole(seen.input), diff: seen.diff && whole(seen.diff) }));
    const { outcome } = call;
    const seen: Observation[] = [...(known ? [] : this.takeReply()), ...changes];
    if (outcome && call.mayWrite) {
      // The call comes first, since it may open the step that the changes belong to.
      await this.observe(...seen.splice(0));
      await this.recordChanges();
    }
    if (outcome)
      seen.push(...this.takeUsage(), { type: "result", ref: update.toolCallId, outcome, output: whole(call.output) });
    await this.observe(...seen);
    this.hasUnreadResult ||= outcome !== undefined;
    if (outcome) this.calls.delete(update.toolCallId);
    else if (call.fields.status === "in_progress") this.show(call);
    return call;
  }

  /** Keeps text that is not the model's. gptme sends its tools' output and its errors as such text, after its turn. */
  noteSystemText(text: string): void {
    if (!text.startsWith("ℹ️") && this.systemTexts.length < LIMITS.observedCalls)
      this.systemTexts.push(this.masks.whole(text));
  }

  get lastSystemText(): string | undefined {
    return this.systemTexts.at(-1);
  }

  takeSystemTexts(): Observation[] {
    return this.systemTexts.splice(0).flatMap((output): Observation[] => [
      { type: "call", ref: "aside", tool: "output", input: "{}" },
      { type: "result", ref: "aside", outcome: "ok", output },
    ]);
  }

  /**
   * The reply so far, as an observation. Call it once something, such as a tool call, shows that the reply is complete.
   */
  takeReply(): Observation[] {
    const { text, reasoning } = this.takeText();
    return text || reasoning ? [{ type: "reply", text, reasoning }] : [];
  }

  takeCutOff(): Observation {
    this.calls.clear();
    this.hasUnreadResult = false;
    return { type: "cutOff", text: this.takeText().text };
  }

  takeUsage({ usage }: TurnEnd = {}): Observation[] {
    const { context, cost } = this;
    if (!usage && !context && cost.unrecorded === null) return [];
    this.context = undefined;
    this.cost = { ...cost, unrecorded: null };
    const { inputTokens = 0, outputTokens = 0, cachedReadTokens = 0, cachedWriteTokens = 0 } = usage ?? {};
    const spent = { ...NO_USAGE, inputTokens: inputTokens + cachedReadTokens + cachedWriteTokens, outputTokens };
    return [{ type: "usage", usage: { ...spent, cachedTokens: cachedReadTokens, costUsd: cost.unrecorded }, context }];
  }

  async observe(...seen: Observation[]): Promise<void> {
    if (seen.length > 0 && !this.task.state.outcome) await this.task.observe(...seen);
  }

  /** Fails the task, in one commit with what was last seen of it. */
  async fail(error: string, ...seen: Observation[]): Promise<void> {
    if (!this.task.state.outcome)
      await this.task.record(...seen.map(observed), { type: "fail", error: this.masks.whole(error) });
  }

  private takeText(): Record<DraftKind, string> {
    const { text, reasoning } = this.reply;
    this.reply = { text: "", reasoning: "" };
    this.parts.clear();
    this.draftSuppressed = false;
    return { text: this.masks.whole(text), reasoning: this.masks.whole(reasoning) };
  }

  private async write(kind: DraftKind, delta: string): Promise<void> {
    if (!delta || this.reply[kind].length > LIMITS.resultBytesStored) return;
    this.hasUnreadResult = false;
    if (this.task.state.phase !== "request") await this.observe({ type: "step" });
    const recent = this.reply[kind].slice(-SECRET_LOOK_BACK) + delta;
    this.reply[kind] += delta;
    // An agent can read keys, and one may be split over chunks. So streaming stops at the first sign of a key, and the
    // rest shows in the stored reply, masked.
    this.draftSuppressed ||= this.masks.tail(recent) !== recent;
    if (!this.draftSuppressed) this.task.draft(kind, delta);
  }

  private print(terminalId: string, base64: string, replaces: boolean): void {
    for (const call of this.calls.values()) {
      if (!call.fields.content?.some((content) => content.terminalId === terminalId)) continue;
      call.addTerminalOutput(base64, replaces);
      this.show(call);
    }
  }

  private show(call: TrackedCall): void {
    const open = this.task.state.calls.find(({ ref }) => ref === call.fields.toolCallId);
    if (open) this.task.showOutput(open.index, this.masks.tail(call.tail));
  }
}
