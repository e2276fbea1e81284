import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RequestError } from "@agentclientprotocol/sdk";
import { Mutex } from "async-mutex";
import type { AdoptionPort, TaskPort, WorkerTask } from "@/server/core/ports";
import { dueMail, isDone } from "@/server/core/readiness";
import { folderOf, isOver } from "@/server/core/state";
import { headline } from "@/server/core/text";
import type { Assignment } from "@/server/core/vocabulary";
import { askAndWait } from "@/server/drivers/external-agent";
import { AgentFault, Connection } from "./connection";
import { faultIn } from "./faults";
import type { AgentProcess } from "./process";
import { profileOf, type Habits } from "./profiles";
import { CALL_DENIED, CALL_SKIPPED, heardIn, opening, RESTARTED } from "./prompts";
import { callIn, CANCELLED, equivalentsOf, fillIn, proposalFor, replyFor } from "./questions";
import { greet, openSession } from "./session";
import { SessionRecorder, type Masks } from "./session-recorder";
import { Subagents } from "./subagents";
import { Turns } from "./turns";
import { textIn, type Elicitation, type Notification, type PermissionRequest } from "./wire";

const START_SECONDS = 120;
const GRACE_MS = 1500;

export type ConversationDeps = {
  adoption: AdoptionPort;
  masks: Masks;
  mode: string | undefined;
  isDenied: (tool: string, subject: string) => boolean;
};

/** One run of an agent's process, from its start until its task ends or the server stops. */
export class Conversation {
  private readonly recorder: SessionRecorder;
  private readonly subagents: Subagents;
  private readonly connection: Connection;
  private readonly order = new Mutex();
  private turns: Turns | undefined;
  private habits: Habits = {};
  private sessionId: string | undefined;
  /** What the agent says that it was told, while it plays its history back. */
  private replay = "";
  private asking = 0;
  private strayed = false;
  private over = false;
  private fault: unknown;
  private wake = Promise.withResolvers<void>();

  constructor(
    private readonly task: WorkerTask,
    private readonly assignment: Assignment,
    private readonly process: AgentProcess,
    private readonly deps: ConversationDeps,
  ) {
    this.recorder = new SessionRecorder(task, deps.masks);
    this.subagents = new Subagents(deps.adoption, deps.masks, (child) => this.follow(child));
    this.follow(task);
    this.connection = new Connection(process, {
      update: async (notification) => void (await this.inOrder(() => this.hear(notification))),
      permission: (request) => this.whileAsking(() => this.askPermission(request)),
      elicitation: (request) => this.whileAsking(() => this.askForm(request)),
      junk: (line) => void this.inOrder(() => this.noteJunk(line)),
    });
    void this.connection.broken.then((fault) => this.inOrder(() => Promise.reject(fault)));
  }

  async run(): Promise<void> {
    const late = setTimeout(
      () => this.fail(new AgentFault(`did not start within ${START_SECONDS} seconds.${this.process.lastWords}`)),
      START_SECONDS * 1000,
    );
    this.connect()
      .catch((error: unknown) => this.fail(error))
      .finally(() => clearTimeout(late))
      .catch(() => {});
    try {
      while (true) {
        const changed = this.wake.promise;
        if (this.isEnding) break;
        await this.order.runExclusive(() => this.advance()).catch((error: unknown) => this.fail(error));
        await changed;
      }
    } finally {
      clearTimeout(late);
      await this.close();
    }
  }

  private get isEnding(): boolean {
    const { state, stopping } = this.task;
    return stopping || this.fault !== undefined || isOver(state) || isDone(state);
  }

  private async connect(): Promise<void> {
    const { task, assignment, recorder, connection } = this;
    const greeting = await greet(connection);
    const { route, can, habits } = profileOf(greeting);
    const earlier = task.state.step > 0 ? (task.state.external?.session.id as string | undefined) : undefined;
    const { id, model, replayed } = await openSession(connection, greeting, {
      cwd: folderOf(task.state),
      earlier,
      mode: this.deps.mode ?? habits.askingMode,
    });
    this.habits = habits;
    await this.inOrder(async () => {
      await recorder.observe({ type: "link", can, session: { id }, model });
      const inOrder = (work: () => Promise<void>) => void this.inOrder(work);
      const turns = new Turns({
        task,
        assignment,
        recorder,
        connection,
        sessionId: id,
        v2: greeting.v2,
        route,
        inOrder,
      });
      const first = opening(assignment);
      // A crash, or a failure that is now retried, may have come before the agent stored its job.
      const unanswered = task.state.phase === "repeat" || task.state.lastText === "";
      const lost = replayed && unanswered && task.state.step <= 1 && !this.replay.includes(first.trim());
      if (!earlier || lost) turns.preface = first;
      else if (task.state.mail.every(({ sent }) => sent) && task.state.schemaError === null) turns.preface = RESTARTED;
      if (earlier && replayed) turns.heard = heardIn(this.replay, await task.messages());
      else if (earlier) {
        const ids = task.state.mail.filter(({ sent }) => sent).map((message) => message.id);
        await recorder.observe({
          type: "unconfirmed",
          ids,
          reason: "Tiller stopped before the agent had replied to it.",
        });
      }
      this.turns = turns;
      this.sessionId = id;
      this.replay = "";
    });
  }

  private async advance(): Promise<void> {
    if (this.isEnding) return;
    for (const sessionId of this.subagents.takeCancelled()) this.connection.notify("session/cancel", { sessionId });
    await this.turns?.advance({ asking: this.asking > 0, delegating: this.subagents.size > 0 });
  }

  private async hear({ sessionId, update, _meta }: Notification): Promise<void> {
    const { turns, subagents } = this;
    if (!turns) {
      if (update.sessionUpdate === "user_message" || update.sessionUpdate === "user_message_chunk")
        this.replay += textIn(update.content);
      return;
    }
    const isOwn = sessionId === this.sessionId;
    const recorder = isOwn ? this.recorder : subagents.recorderOf(sessionId);
    if (!recorder) return;
    // A greeting or an afterthought would open a step that no turn's end closes.
    if (isOwn && !turns.open && /^(agent|tool)_/.test(update.sessionUpdate)) return;
    if (_meta?.source === "gptme" && update.sessionUpdate === "agent_message_chunk")
      recorder.noteAside(textIn(update.content));
    else if (update.sessionUpdate === "subagent_update") await subagents.hear(recorder, update);
    else if (update.sessionUpdate === "session_message") {
      const to = update.recipientSessionId;
      const text = textIn(update.content);
      if (to && text) await subagents.hearMessage(recorder, sessionId, to, text);
    } else if (update.sessionUpdate !== "state_update") await recorder.hear(update);
    else if (isOwn) await turns.noteState(update.state, update);
    else if (update.state === "idle") await subagents.end(sessionId, update);
  }

  private async noteJunk(line: string): Promise<void> {
    if (this.strayed) return;
    this.strayed = true;
    const text = `It wrote a line that is not ACP: ${headline(this.deps.masks.whole(line), 200)}`;
    await this.recorder.observe({ type: "progress", text });
  }

  private async askPermission(request: PermissionRequest): Promise<object> {
    const recorder = this.subagents.recorderOf(request.sessionId) ?? this.recorder;
    const call = await this.inOrder(async () =>
      this.turns?.open ? recorder.noteCall({ ...callIn(request), status: "pending" }) : undefined,
    );
    if (!call || this.isEnding) return CANCELLED;
    const ref = call.known.toolCallId;
    const settle = (outcome: "denied" | "stopped", output: string) =>
      this.inOrder(() => recorder.observe({ type: "result", ref, outcome, output }));
    const { isDenied, masks } = this.deps;
    // A cancel makes Gemini forget the results of the earlier calls in the same reply.
    const isDue = () =>
      this.task.state.external?.can.steer === "approval" &&
      !recorder.hasUnreadResult &&
      dueMail(this.task.state).length > 0;
    const deny = () => {
      if (this.habits.denialEndsTurn && request.sessionId === this.sessionId) this.turns?.expectStop(CALL_DENIED);
      return replyFor(request, { decision: "deny" });
    };

    const breaksRule = () =>
      equivalentsOf(call, folderOf(recorder.task.state)).some(([tool, subject]) => isDenied(tool, subject));
    const denyByRule = () => settle("denied", "Not run: the operator's rules deny this call.").then(deny);

    call.settled = true;
    if (breaksRule()) return denyByRule();
    if (this.turns && isDue()) {
      await settle("stopped", "Not run: a message came first.");
      this.turns.cancel(CALL_SKIPPED);
      return CANCELLED;
    }
    const proposal = proposalFor(call, request, recorder, masks);
    const timeout = this.assignment.agent.askTimeoutSeconds;
    const answer = await askAndWait(recorder.task, ref, {
      kind: "approval",
      text: `Allow ${proposal.tool}?`,
      proposal,
      timeout,
    });
    // The rule may have been added while the question was open.
    if (answer?.decision === "allow" && breaksRule()) return denyByRule();
    call.settled = answer?.decision !== "allow";
    if (answer && !call.settled) return replyFor(request, answer);
    if (isDue()) this.turns?.cancel(CALL_DENIED);
    else if (answer || !(this.isEnding || recorder.task.state.ending)) return deny();
    return CANCELLED;
  }

  private askForm(request: Elicitation): Promise<object> {
    const recorder = this.subagents.recorderOf(request.sessionId ?? "") ?? this.recorder;
    const { whole } = this.deps.masks;
    return fillIn(request, async (text, choices) => {
      const ref = randomUUID();
      const input = JSON.stringify({ question: whole(text) });
      await this.inOrder(() =>
        recorder.observe(...recorder.takeReply(), { type: "call", ref, tool: "ask_parent", input }),
      );
      const timeout = this.assignment.agent.askTimeoutSeconds;
      return (
        (
          await askAndWait(recorder.task, ref, {
            kind: "question",
            text: whole(text),
            choices: choices.map(whole),
            timeout,
          })
        )?.text ?? null
      );
    });
  }

  private async whileAsking(ask: () => Promise<object>): Promise<object> {
    this.asking += 1;
    try {
      return await ask();
    } finally {
      // After the reply has been written, so that no message overtakes it.
      setImmediate(() => void this.inOrder(async () => void (this.asking -= 1)));
    }
  }

  /** Runs work after all that came before it. A failure ends the conversation, and gives undefined. */
  private async inOrder<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.order.runExclusive(() => (this.over ? undefined : work()));
    } catch (error) {
      return void this.fail(error);
    } finally {
      this.alert();
    }
  }

  private fail(error: unknown): void {
    this.fault ??= error instanceof RequestError ? new AgentFault(faultIn({ error })) : error;
    this.alert();
  }

  /** Waits once for each commit. A race with it at every update would keep them all while a command only prints. */
  private follow(task: Pick<TaskPort, "changed">): void {
    void task.changed().then(() => (this.alert(), this.follow(task)));
  }

  private alert(): void {
    this.wake.resolve();
    this.wake = Promise.withResolvers();
  }

  private async close(): Promise<void> {
    const { task, recorder, turns, fault } = this;
    const { ending, outcome, external } = task.state;
    const isCutShort = ending !== null && !outcome;
    // Where a cancel can erase the turn, the agent is only ended.
    if (isCutShort && turns?.busy && !fault && (external?.can.steer !== "approval" || this.asking > 0)) {
      turns.cancel();
      const patience = sleep(GRACE_MS, true, { ref: false });
      while (turns.busy && !(await Promise.race([this.wake.promise, patience])));
    }
    await this.order.runExclusive(() => void (this.over = true));
    await this.process.end(turns && !turns.busy && !isCutShort ? GRACE_MS : 0);
    await this.subagents.endAll();
    if (task.state.outcome || isDone(task.state)) return;
    if (task.stopping && !isCutShort) return;
    await recorder.observe(recorder.takeCutOff(), ...recorder.takeUsage());
    if (isCutShort || !fault) return;
    if (!(fault instanceof AgentFault)) throw fault;
    await recorder.fail(`${task.state.agent} ${fault.message}`);
  }
}
