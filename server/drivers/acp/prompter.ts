import { RequestError } from "@agentclientprotocol/sdk";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { WorkerTask } from "@/server/core/ports";
import { dueMail, hasUrgentMail, isHeld } from "@/server/core/readiness";
import { isOver } from "@/server/core/state";
import type { Assignment } from "@/server/core/vocabulary";
import { CARRY_ON, schemaErrorNotice, NOTES } from "@/server/core/wording";
import { takeMail } from "@/server/drivers/external-agent";
import { checkResult } from "@/server/tools/output-schema";
import { blocksFor, type ContentBlock, type Sent } from "./attachments";
import type { ChangeWatcher } from "./change-watcher";
import { AgentError, type Connection } from "./connection";
import type { SteeringMethod } from "./profiles";
import { joinMessages, SUBAGENTS_ENDED } from "./prompts";
import type { SessionRecorder } from "./session-recorder";
import { errorInStop } from "./stop-errors";
import { TurnEnd } from "./wire";

const NO_EVIDENCE = "This agent does not say when it has read a message.";

const SELF_WAKE_MS = 3000;

type PrompterDeps = {
  task: WorkerTask;
  assignment: Assignment;
  recorder: SessionRecorder;
  changes: ChangeWatcher;
  attachments: AttachmentsPort;
  connection: Connection;
  sessionId: string;
  v2: boolean;
  steeringMethod: SteeringMethod;
  /** Runs work in turn with all else that the agent's output causes. */
  inOrder: (work: () => Promise<void>) => Promise<void>;
};

/** Sends one ACP session its prompts and messages, each by the best method that the agent supports. */
export class Prompter {
  /** Text for the start of the next prompt. */
  preface = "";
  /** The preface is the task's own prompt, whose attachments go with it. */
  prefaceIsJob = false;
  /** The ids of the messages that a resumed agent has in its history, which must not be sent again. */
  alreadyReceived = new Set<string>();
  /** A turn has begun, and its end is not in the log yet. */
  turnOpen = false;
  /** The requests that have no reply yet. */
  private pendingRequests = 0;
  /** Whether a version 2 agent has reported that it is working. */
  private running = false;
  private cancelling = false;
  /** The agent went idle before its subagents ended, and has not worked since, so it has not read their results. */
  private idleBeforeSubagents = false;
  private stop: TurnEnd = {};

  constructor(private readonly deps: PrompterDeps) {}

  get busy(): boolean {
    return this.pendingRequests > 0 || this.running;
  }

  async noteState(state: string, stop: TurnEnd): Promise<void> {
    this.running = state !== "idle";
    if (!this.running) return this.noteStop(stop);
    this.idleBeforeSubagents = false;
    // An agent may start a turn by itself. That is not recorded as one while a preface is still to be sent.
    if (this.turnOpen || this.preface) return;
    this.turnOpen = true;
    await this.deps.changes.begin();
  }

  /** Ends the turn early. The next begins with the preface, and whatever is due then. */
  cancel(preface = this.preface): void {
    if (!this.cancelling) this.deps.connection.notify("session/cancel", { sessionId: this.deps.sessionId });
    this.expectStop(preface);
  }

  /** The turn is about to end early, and its work is not done. */
  expectStop(preface: string): void {
    this.cancelling = true;
    this.preface = preface;
  }

  /**
   * Starts the next turn, sends due messages or interrupts, as the task's state requires. `asking` says that a request
   * of the agent's is open, and `delegating` that it has live subagents.
   */
  async advance({ asking, delegating }: { asking: boolean; delegating: boolean }): Promise<void> {
    const { task, steeringMethod } = this.deps;
    if (!this.busy && !delegating) return this.idleBeforeSubagents ? this.promptAfterSubagents() : this.nextTurn();
    this.idleBeforeSubagents ||= !this.busy && !this.cancelling && !errorInStop(this.stop);
    // Claude Code keeps a message that it gets during a permission request until its final answer.
    if (asking || this.cancelling) return;
    const { state } = task;
    const due = dueMail(state);
    const held = isHeld(state);
    const interrupts = state.external?.can.interrupt && !delegating;
    if (interrupts && (held || hasUrgentMail(state))) return this.cancel();
    if (held || due.length === 0 || (this.busy && (steeringMethod === "approval" || steeringMethod === "turn"))) return;

    const messages = await takeMail(task);
    const ids = messages.map(({ id }) => id);
    if (ids.length === 0) return;
    const content = await this.withAttachments(joinMessages(messages), messages);
    if (!this.busy || steeringMethod === "insert") return this.prompt(content, ids);
    if (steeringMethod === "steering") return this.steer(content, ids);
    await task.observe({ type: "unconfirmed", ids, reason: NO_EVIDENCE });
    return this.prompt(content, []);
  }

  /**
   * Prompts the agent to read its subagents' results, unless it soon does so by itself. Claude Code does, and Codex
   * does not.
   */
  private promptAfterSubagents(): void {
    this.pendingRequests += 1;
    const check = async () => {
      this.pendingRequests -= 1;
      if (this.idleBeforeSubagents) await this.prompt([{ type: "text", text: SUBAGENTS_ENDED }], []);
    };
    setTimeout(() => void this.deps.inOrder(check), SELF_WAKE_MS).unref();
  }

  private async nextTurn(): Promise<void> {
    const { task, changes } = this.deps;
    if (this.turnOpen) await this.closeTurn();
    if (isOver(task.state)) return;
    const { schemaError, rejections, phase, lastReply } = task.state;
    if (!(await task.openStep())) return changes.end();
    await changes.begin();
    if (task.stopping || isOver(task.state)) return;

    const ids = task.state.mail.filter(({ id, sent }) => sent && !this.alreadyReceived.has(id)).map(({ id }) => id);
    const rejection =
      schemaError !== null && rejections > 0 && phase === "boundary" ? schemaErrorNotice(schemaError) : "";
    const standAlone = lastReply === "result" && ids.length > 0 ? NOTES.standAlone : "";
    const messages = await task.messages(ids);
    const sent = this.prefaceIsJob ? [{ attachments: this.deps.assignment.attachments }, ...messages] : messages;
    const text = [this.preface, rejection, joinMessages(messages), standAlone].filter(Boolean).join("\n\n");
    this.preface = "";
    this.prefaceIsJob = false;
    this.alreadyReceived = new Set();
    await this.prompt(await this.withAttachments(text || CARRY_ON, sent), []);
  }

  private async withAttachments(text: string, sent: Sent[]): Promise<ContentBlock[]> {
    const { task, attachments } = this.deps;
    const { blocks, warnings } = await blocksFor(sent, attachments, task.state.external?.can.images === true);
    if (warnings.length > 0) await task.record(...warnings);
    return [{ type: "text", text }, ...blocks];
  }

  private async closeTurn(): Promise<void> {
    const { recorder, assignment, changes } = this.deps;
    // This comes first, so that the notice to a parent lists the files.
    await changes.end();
    const stop = this.stop;
    const interrupted = this.cancelling;
    this.turnOpen = false;
    this.cancelling = false;
    this.stop = {};
    if (interrupted) return recorder.observe(recorder.takeCutOff());
    // Tiller did not cancel this turn, so "cancelled" means a failure. gptme reports its errors that way.
    const failure =
      stop.stopReason === "cancelled"
        ? errorInStop({ error: { message: recorder.lastSystemText ?? "It cancelled its own turn." } })
        : errorInStop(stop);
    if (failure) throw new AgentError(failure);
    const checked = assignment.outputSchema ? checkResult(assignment.outputSchema, recorder.lastText) : undefined;
    await recorder.observe(...recorder.takeReply(), ...recorder.takeSystemTexts(), { type: "end", checked });
  }

  /** Sends a prompt. `read` lists the messages in it that are not in a step yet, for which a step is recorded. */
  private async prompt(content: ContentBlock[], read: string[]): Promise<void> {
    const { recorder, v2 } = this.deps;
    const place = () =>
      recorder.observe(...(read.length > 0 ? [...recorder.takeReply(), { type: "step", read } as const] : []));
    if (!v2) await place();
    this.turnOpen = true;
    this.idleBeforeSubagents = false;
    this.send("session/prompt", content, {}, async (reply) => {
      // A cancel turns away the prompts that are not yet in the history. Their messages stay for the next one.
      if (reply instanceof RequestError) this.stop = this.cancelling ? this.stop : { error: reply };
      else if (!v2) await this.noteStop(TurnEnd.catch({}).parse(reply));
      else {
        this.running = true;
        await place();
      }
    });
  }

  private steer(content: ContentBlock[], ids: string[]): void {
    const options = { _meta: { steering: { idleBehavior: "promptRequired" } } };
    this.send("_session/steering", content, options, async (reply) => {
      if (reply instanceof RequestError || JSON.stringify(reply ?? null).match(/"(promptRequired|failed)"/)) return;
      await this.deps.recorder.observe({ type: "unconfirmed", ids, reason: NO_EVIDENCE });
    });
  }

  private send(
    method: string,
    prompt: ContentBlock[],
    options: object,
    onReply: (reply: unknown) => Promise<void>,
  ): void {
    const { connection, sessionId, inOrder } = this.deps;
    const settle = (reply: unknown) =>
      inOrder(async () => {
        if (reply instanceof AgentError) throw reply;
        this.pendingRequests -= 1;
        await onReply(reply);
      });
    this.pendingRequests += 1;
    connection.request(method, { sessionId, prompt, ...options }).then(settle, settle);
  }

  private async noteStop(stop: TurnEnd): Promise<void> {
    const { recorder } = this.deps;
    if (!errorInStop(this.stop)) this.stop = stop;
    // Prompts that ran side by side each report the one turn.
    if (this.deps.v2 || this.pendingRequests === 0) await recorder.observe(...recorder.takeUsage(stop));
  }
}
