import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RequestError } from "@agentclientprotocol/sdk";
import { Mutex } from "async-mutex";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { AdoptionPort, TaskPort, WatchFiles, WorkerTask } from "@/server/core/ports";
import { dueMail, isDone } from "@/server/core/readiness";
import { folderOf, isOver } from "@/server/core/state";
import { headline } from "@/server/core/text";
import type { Assignment } from "@/server/core/vocabulary";
import { askAndWait, type NewQuestion } from "@/server/drivers/external-agent";
import { ChangeWatcher } from "./change-watcher";
import { AgentError, Connection } from "./connection";
import type { AgentProcess } from "./process";
import { profileOf, type AgentQuirks } from "./profiles";
import { Prompter } from "./prompter";
import { CALL_DENIED, CALL_SKIPPED, messagesInReplay, firstPrompt, RESTARTED } from "./prompts";
import { callIn, CANCELLED, equivalentsOf, fillInForm, proposalFor, replyFor } from "./questions";
import { initialize, openSession } from "./session";
import { SessionOptions } from "./session-options";
import { SessionRecorder, type Masks } from "./session-recorder";
import { errorInStop } from "./stop-errors";
import { Subagents } from "./subagents";
import { textIn, type Elicitation, type Notification, type PermissionRequest } from "./wire";

const START_SECONDS = 120;
const GRACE_MS = 1500;

export type AgentRunDeps = {
  adoption: AdoptionPort;
  attachments: AttachmentsPort;
  masks: Masks;
  watchFiles: WatchFiles;
  mode: string | undefined;
  isDenied: (tool: string, subject: string) => boolean;
  hasDenyRules: () => boolean;
};

/** One run of an agent's process, from its start until its task ends or the server stops. */
export class AgentRun {
  private readonly recorder: SessionRecorder;
  private readonly subagents: Subagents;
  private readonly changes: ChangeWatcher;
  private readonly connection: Connection;
  private readonly mutex = new Mutex();
  private prompter: Prompter | undefined;
  private options: SessionOptions | undefined;
  private quirks: AgentQuirks = {};
  private sessionId: string | undefined;
  /** The user messages that a resumed agent replays from its history, joined. They show which messages it has. */
  private replay = "";
  private openRequests = 0;
  private hasReportedJunk = false;
  private closed = false;
  private failure: unknown;
  private wake = Promise.withResolvers<void>();

  constructor(
    private readonly task: WorkerTask,
    private readonly assignment: Assignment,
    private readonly process: AgentProcess,
    private readonly deps: AgentRunDeps,
  ) {
    this.changes = new ChangeWatcher(task, deps.watchFiles, () => [this.recorder, ...this.subagents.recorders]);
    this.recorder = this.follow(task);
    this.subagents = new Subagents(deps.adoption, deps.masks, (child) => this.follow(child));
    this.connection = new Connection(process, {
      update: async (notification) => void (await this.inOrder(() => this.handleUpdate(notification))),
      permission: (request) => this.whileAsking(() => this.askPermission(request)),
      elicitation: (request) => this.whileAsking(() => this.askForm(request)),
      junk: (line) => void this.inOrder(() => this.noteJunk(line)),
    });
    void this.connection.broken.then((failure) => this.inOrder(() => Promise.reject(failure)));
  }

  async run(): Promise<void> {
    await this.inOrder(() => this.changes.begin());
    const startTimeout = setTimeout(
      () => this.fail(new AgentError(`did not start within ${START_SECONDS} seconds.${this.process.stderrNote}`)),
      START_SECONDS * 1000,
    );
    this.connect()
      .catch((error: unknown) => this.fail(error))
      .finally(() => clearTimeout(startTimeout))
      .catch(() => {});
    try {
      while (true) {
        const changed = this.wake.promise;
        if (this.isEnding) break;
        await this.mutex.runExclusive(() => this.advance()).catch((error: unknown) => this.fail(error));
        await changed;
      }
    } finally {
      clearTimeout(startTimeout);
      await this.close();
    }
  }

  private follow(task: TaskPort): SessionRecorder {
    this.wakeOnCommits(task);
    return new SessionRecorder(task, this.deps.masks, () => this.changes.split());
  }

  private get isEnding(): boolean {
    const { state, stopping } = this.task;
    return stopping || this.failure !== undefined || isOver(state) || isDone(state);
  }

  private async connect(): Promise<void> {
    const { task, assignment, recorder, changes, connection } = this;
    const initialized = await initialize(connection);
    const { steeringMethod, can, quirks } = profileOf(initialized);
    const earlier = task.state.step > 0 ? (task.state.external?.session.id as string | undefined) : undefined;
    const { id, opened, replayed } = await openSession(connection, initialized, { cwd: folderOf(task.state), earlier });
    const { masks, hasDenyRules, mode, attachments } = this.deps;
    const inOrder = (work: () => Promise<void>) => this.inOrder(work);
    const session = { task, connection, sessionId: id, v2: initialized.v2, inOrder };
    this.quirks = quirks;
    this.sessionId = id;
    this.options = new SessionOptions(opened, { ...session, quirks, mask: masks.whole, hasDenyRules });
    await this.options.start(mode);
    await this.inOrder(async () => {
      await recorder.observe({ type: "link", can, session: { id } });
      const prompter = new Prompter({ ...session, assignment, recorder, changes, attachments, steeringMethod });
      const first = firstPrompt(assignment, folderOf(task.state));
      // A crash, or a failure that is now retried, may have come before the agent stored its first prompt.
      const unanswered = task.state.phase === "repeat" || task.state.lastText === "";
      const lost = replayed && unanswered && task.state.step <= 1 && !this.replay.includes(first.trim());
      prompter.prefaceIsJob = !earlier || lost;
      if (prompter.prefaceIsJob) prompter.preface = first;
      else if (task.state.mail.every(({ sent }) => sent) && task.state.schemaError === null)
        prompter.preface = RESTARTED;
      if (earlier && replayed) prompter.alreadyReceived = messagesInReplay(this.replay, await task.messages());
      else if (earlier) {
        const ids = task.state.mail.filter(({ sent }) => sent).map((message) => message.id);
        await recorder.observe({
          type: "unconfirmed",
          ids,
          reason: "Tiller stopped before the agent had replied to it.",
        });
      }
      this.prompter = prompter;
      this.replay = "";
    });
  }

  private async advance(): Promise<void> {
    if (this.isEnding) return;
    for (const sessionId of this.subagents.takeCancelled()) this.connection.notify("session/cancel", { sessionId });
    await this.changes.adjust();
    this.options?.advance();
    // A prompt waits for a change of model or mode that was chosen before it.
    if (this.options?.busy && !this.prompter?.busy) return;
    await this.prompter?.advance({ asking: this.openRequests > 0, delegating: this.subagents.size > 0 });
  }

  private async handleUpdate({ sessionId, update, _meta }: Notification): Promise<void> {
    const { prompter, subagents } = this;
    const isOwn = sessionId === this.sessionId;
    if (isOwn && (update.sessionUpdate === "config_option_update" || update.sessionUpdate === "current_mode_update"))
      return this.options?.noteUpdate(update);
    if (!prompter) {
      if (update.sessionUpdate === "user_message" || update.sessionUpdate === "user_message_chunk")
        this.replay += textIn(update.content);
      return;
    }
    const recorder = isOwn ? this.recorder : subagents.recorderOf(sessionId);
    if (!recorder) return;
    // Output between turns, such as a greeting, is dropped: it would open a step that nothing closes.
    if (isOwn && !prompter.turnOpen && /^(agent|tool)_/.test(update.sessionUpdate)) return;
    if (_meta?.source === "gptme" && update.sessionUpdate === "agent_message_chunk")
      recorder.noteSystemText(textIn(update.content));
    else if (update.sessionUpdate === "subagent_update") await subagents.handleUpdate(recorder, update);
    else if (update.sessionUpdate === "session_message") {
      const to = update.recipientSessionId;
      const text = textIn(update.content);
      if (to && text) await subagents.handleMessage(recorder, sessionId, to, text);
    } else if (update.sessionUpdate !== "state_update") await recorder.recordUpdate(update);
    else if (isOwn) await prompter.noteState(update.state, update);
    else if (update.state === "idle") await subagents.end(sessionId, update);
  }

  private async noteJunk(line: string): Promise<void> {
    if (this.hasReportedJunk) return;
    this.hasReportedJunk = true;
    const text = `It wrote a line that is not ACP: ${headline(this.deps.masks.whole(line), 200)}`;
    await this.recorder.observe({ type: "progress", text });
  }

  private async askPermission(request: PermissionRequest): Promise<object> {
    const recorder = this.subagents.recorderOf(request.sessionId) ?? this.recorder;
    const call = await this.inOrder(async () =>
      this.prompter?.turnOpen ? recorder.noteCall({ ...callIn(request), status: "pending" }) : undefined,
    );
    if (!call || this.isEnding) return CANCELLED;
    const ref = call.fields.toolCallId;
    const recordResult = (outcome: "denied" | "stopped", output: string) =>
      this.inOrder(() => recorder.observe({ type: "result", ref, outcome, output }));
    const { isDenied, masks } = this.deps;
    // A cancel makes Gemini forget the results of the earlier calls in the same reply.
    const shouldCancelForMail = () =>
      this.task.state.external?.can.steer === "approval" &&
      !recorder.hasUnreadResult &&
      dueMail(this.task.state).length > 0;
    const deny = () => {
      if (this.quirks.denialEndsTurn && request.sessionId === this.sessionId) this.prompter?.expectStop(CALL_DENIED);
      return replyFor(request, { decision: "deny" });
    };

    const isDeniedByRule = () =>
      equivalentsOf(call, folderOf(recorder.task.state)).some(([tool, subject]) => isDenied(tool, subject));
    const denyByRule = () => recordResult("denied", "Not run: the operator's rules deny this call.").then(deny);

    call.hasOwnResult = true;
    if (isDeniedByRule()) return denyByRule();
    if (this.prompter && shouldCancelForMail()) {
      await recordResult("stopped", "Not run: a message came first.");
      this.prompter.cancel(CALL_SKIPPED);
      return CANCELLED;
    }
    const proposal = proposalFor(call, request, recorder, masks);
    const answer = await this.ask(recorder, ref, { kind: "approval", text: `Allow ${proposal.tool}?`, proposal });
    // The rule may have been added while the question was open.
    if (answer?.decision === "allow" && isDeniedByRule()) return denyByRule();
    call.hasOwnResult = answer?.decision !== "allow";
    if (this.options) this.options.mayWiden = answer?.always === true;
    if (answer && !call.hasOwnResult) return replyFor(request, answer);
    if (shouldCancelForMail()) this.prompter?.cancel(CALL_DENIED);
    else if (answer || !(this.isEnding || recorder.task.state.ending)) return deny();
    return CANCELLED;
  }

  private askForm(request: Elicitation): Promise<object> {
    const recorder = this.subagents.recorderOf(request.sessionId ?? "") ?? this.recorder;
    const { whole } = this.deps.masks;
    return fillInForm(request, async (text, choices) => {
      const ref = randomUUID();
      const input = JSON.stringify({ question: whole(text) });
      await this.inOrder(() =>
        recorder.observe(...recorder.takeReply(), { type: "call", ref, tool: "ask_parent", input }),
      );
      const answer = await this.ask(recorder, ref, {
        kind: "question",
        text: whole(text),
        choices: choices.map(whole),
      });
      return answer?.text ?? null;
    });
  }

  private async ask(recorder: SessionRecorder, ref: string, question: Omit<NewQuestion, "timeout">) {
    await this.inOrder(() => this.changes.noteQuestion(recorder));
    const timeout = this.assignment.agent.askTimeoutSeconds;
    try {
      const answer = await askAndWait(recorder.task, ref, { ...question, timeout });
      if (answer?.decision === "allow") recorder.noteAllowed(ref);
      return answer;
    } finally {
      await this.inOrder(() => this.changes.noteAnswer(recorder));
    }
  }

  private async whileAsking(ask: () => Promise<object>): Promise<object> {
    this.openRequests += 1;
    try {
      return await ask();
    } finally {
      // Counted down only after the SDK has written the reply, so that no message overtakes it.
      setImmediate(() => void this.inOrder(async () => void (this.openRequests -= 1)));
    }
  }

  /** Runs work after all that came before it. A failure ends the conversation, and gives undefined. */
  private async inOrder<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.mutex.runExclusive(() => (this.closed ? undefined : work()));
    } catch (error) {
      return void this.fail(error);
    } finally {
      this.wakeLoop();
    }
  }

  private fail(error: unknown): void {
    this.failure ??= error instanceof RequestError ? new AgentError(errorInStop({ error })) : error;
    this.wakeLoop();
  }

  /**
   * Wakes the loop at each commit of a task. Racing `changed()` in the loop would leak a listener at every update, for
   * as long as a command prints and nothing commits.
   */
  private wakeOnCommits(task: Pick<TaskPort, "changed">): void {
    void task.changed().then(() => {
      this.wakeLoop();
      return this.wakeOnCommits(task);
    });
  }

  private wakeLoop(): void {
    if (this.task.stopping || isOver(this.task.state)) this.changes.stopBeginning();
    this.wake.resolve();
    this.wake = Promise.withResolvers();
  }

  private async close(): Promise<void> {
    const { task, recorder, prompter, failure } = this;
    const { ending, outcome, external } = task.state;
    const isCutShort = ending !== null && !outcome;
    // The turn is cancelled before the process is ended, unless this is an agent whose history a cancel can erase.
    if (isCutShort && prompter?.busy && !failure && (external?.can.steer !== "approval" || this.openRequests > 0)) {
      prompter.cancel();
      const graceOver = sleep(GRACE_MS, true, { ref: false });
      while (prompter.busy) {
        const timedOut = await Promise.race([this.wake.promise, graceOver]);
        if (timedOut) break;
      }
    }
    await this.mutex.runExclusive(() => void (this.closed = true));
    await this.process.end(prompter && !prompter.busy && !isCutShort ? GRACE_MS : 0).finally(() => this.changes.end());
    await this.subagents.endAll();
    if (task.state.outcome || isDone(task.state)) return;
    if (task.stopping && !isCutShort) return;
    await recorder.observe(recorder.takeCutOff(), ...recorder.takeUsage());
    if (isCutShort || !failure) return;
    if (!(failure instanceof AgentError)) throw failure;
    await recorder.fail(`${task.state.agent} ${failure.message}`);
  }
}
