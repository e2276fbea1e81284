import { RequestError } from "@agentclientprotocol/sdk";
import type { WorkerTask } from "@/server/core/ports";
import { dueMail } from "@/server/core/readiness";
import { isOver } from "@/server/core/state";
import type { Assignment } from "@/server/core/vocabulary";
import { CARRY_ON, schemaErrorNotice, NOTES } from "@/server/core/wording";
import { takeMail } from "@/server/drivers/external-agent";
import { checkResult } from "@/server/tools/output-schema";
import { AgentFault, type Connection } from "./connection";
import { faultIn } from "./faults";
import type { Route } from "./profiles";
import { joined, SUBAGENTS_ENDED } from "./prompts";
import type { SessionRecorder } from "./session-recorder";
import { Stop } from "./wire";

const NO_EVIDENCE = "This agent does not say when it has read a message.";

const WAKE_MS = 3000;

type Setting = {
  task: WorkerTask;
  assignment: Assignment;
  recorder: SessionRecorder;
  connection: Connection;
  sessionId: string;
  v2: boolean;
  route: Route;
  /** Runs work in turn with all else that the agent's output causes. */
  inOrder: (work: () => Promise<void>) => void;
};

/** Gives one session its prompts and messages, each by the best route that the agent has. */
export class Turns {
  /** What the next prompt begins with, and the messages that a resumed agent has already. */
  preface = "";
  heard = new Set<string>();
  /** A turn has begun, and its end is not in the log yet. */
  open = false;
  /** The requests that have no reply yet. */
  private pending = 0;
  /** A version 2 agent says so itself. */
  private running = false;
  private cancelling = false;
  /** It went idle before its subagents ended, and has not worked since. */
  private dozing = false;
  private stop: Stop = {};

  constructor(private readonly setting: Setting) {}

  get busy(): boolean {
    return this.pending > 0 || this.running;
  }

  async noteState(state: string, stop: Stop): Promise<void> {
    this.running = state !== "idle";
    if (!this.running) return this.noteStop(stop);
    this.dozing = false;
    // It may take a turn unprompted, which does not stand in for a prompt that it is owed.
    this.open ||= !this.preface;
  }

  /** Ends the turn early. The next begins with the preface, and whatever is due then. */
  cancel(preface = this.preface): void {
    if (!this.cancelling) this.setting.connection.notify("session/cancel", { sessionId: this.setting.sessionId });
    this.expectStop(preface);
  }

  /** The turn is about to end early, and its work is not done. */
  expectStop(preface: string): void {
    this.cancelling = true;
    this.preface = preface;
  }

  /** Does what is due. `asking` says that a request of the agent's is open, and `delegating` that it has subagents. */
  async advance({ asking, delegating }: { asking: boolean; delegating: boolean }): Promise<void> {
    const { task, route } = this.setting;
    if (!this.busy && !delegating) return this.dozing ? this.rouse() : this.nextTurn();
    this.dozing ||= !this.busy && !this.cancelling && !faultIn(this.stop);
    // Claude Code keeps a message that it gets during a permission request until its final answer.
    if (asking || this.cancelling) return;
    const { state } = task;
    const due = dueMail(state);
    const atLimit = state.heldBy !== null || state.questions.some(({ kind }) => kind === "limit");
    const interrupts = state.external?.can.interrupt && !delegating;
    if (interrupts && (atLimit || due.some(({ when }) => when === "now"))) return this.cancel();
    if (atLimit || due.length === 0 || (this.busy && (route === "approval" || route === "turn"))) return;

    const messages = await takeMail(task);
    const ids = messages.map(({ id }) => id);
    const text = joined(messages);
    if (ids.length === 0) return;
    if (!this.busy || route === "insert") return this.prompt(text, ids);
    if (route === "steering") return this.steer(text, ids);
    await task.observe({ type: "unconfirmed", ids, reason: NO_EVIDENCE });
    return this.prompt(text, []);
  }

  /** Claude Code wakes by itself to read what its subagents found. Codex has to be prompted. */
  private rouse(): void {
    this.pending += 1;
    const check = async () => {
      this.pending -= 1;
      if (this.dozing) await this.prompt(SUBAGENTS_ENDED, []);
    };
    setTimeout(() => this.setting.inOrder(check), WAKE_MS).unref();
  }

  private async nextTurn(): Promise<void> {
    const { task } = this.setting;
    if (this.open) await this.closeTurn();
    if (isOver(task.state)) return;
    const { schemaError, rejections, phase, lastReply } = task.state;
    if (!(await task.openStep())) return;

    const ids = task.state.mail.filter(({ id, sent }) => sent && !this.heard.has(id)).map(({ id }) => id);
    const rejection =
      schemaError !== null && rejections > 0 && phase === "boundary" ? schemaErrorNotice(schemaError) : "";
    const standAlone = lastReply === "result" && ids.length > 0 ? NOTES.standAlone : "";
    const text = [this.preface, rejection, joined(await task.messages(ids)), standAlone].filter(Boolean).join("\n\n");
    this.preface = "";
    this.heard = new Set();
    await this.prompt(text || CARRY_ON, []);
  }

  private async closeTurn(): Promise<void> {
    const { recorder, assignment } = this.setting;
    const stop = this.stop;
    const interrupted = this.cancelling;
    this.open = false;
    this.cancelling = false;
    this.stop = {};
    if (interrupted) return recorder.observe(recorder.takeCutOff());
    // Nobody has asked it to stop. gptme ends so after an error.
    const fault =
      stop.stopReason === "cancelled"
        ? faultIn({ error: { message: recorder.lastAside ?? "It cancelled its own turn." } })
        : faultIn(stop);
    if (fault) throw new AgentFault(fault);
    const checked = assignment.outputSchema ? checkResult(assignment.outputSchema, recorder.lastText) : undefined;
    await recorder.observe(...recorder.takeReply(), ...recorder.takeAsides(), { type: "end", checked });
  }

  /** `read` are messages that no step has yet. */
  private async prompt(text: string, read: string[]): Promise<void> {
    const { recorder, v2 } = this.setting;
    const place = () =>
      recorder.observe(...(read.length > 0 ? [...recorder.takeReply(), { type: "step", read } as const] : []));
    if (!v2) await place();
    this.open = true;
    this.dozing = false;
    this.send("session/prompt", text, {}, async (reply) => {
      // A cancel turns away the prompts that are not yet in the history. Their messages stay for the next one.
      if (reply instanceof RequestError) this.stop = this.cancelling ? this.stop : { error: reply };
      else if (!v2) await this.noteStop(Stop.catch({}).parse(reply));
      else {
        this.running = true;
        await place();
      }
    });
  }

  private steer(text: string, ids: string[]): void {
    const options = { _meta: { steering: { idleBehavior: "promptRequired" } } };
    this.send("_session/steering", text, options, async (reply) => {
      if (reply instanceof RequestError || JSON.stringify(reply ?? null).match(/"(promptRequired|failed)"/)) return;
      await this.setting.recorder.observe({ type: "unconfirmed", ids, reason: NO_EVIDENCE });
    });
  }

  private send(method: string, text: string, options: object, onReply: (reply: unknown) => Promise<void>): void {
    const { connection, sessionId, inOrder } = this.setting;
    const settle = (reply: unknown) =>
      inOrder(async () => {
        if (reply instanceof AgentFault) throw reply;
        this.pending -= 1;
        await onReply(reply);
      });
    this.pending += 1;
    connection.request(method, { sessionId, prompt: [{ type: "text", text }], ...options }).then(settle, settle);
  }

  private async noteStop(stop: Stop): Promise<void> {
    const { recorder } = this.setting;
    if (!faultIn(this.stop)) this.stop = stop;
    // Prompts that ran side by side each report the one turn.
    if (this.setting.v2 || this.pending === 0) await recorder.observe(...recorder.takeUsage(stop));
  }
}
