// Generated from the server's OpenAPI document by `npm run client-types`.

export type TaskStatus =
  "pending" | "running" | "waiting_for_answer" | "paused" | "cancelling" | "completed" | "failed" | "cancelled";
export type Timing = "next_step" | "now" | "after_turn";
export type StreamFrame =
  | {
      type: "events";
      task: TaskSummary;
      events: Event[];
    }
  | {
      type: "draft";
      taskId: string;
      step: number;
      attempt: number;
      offset: number;
      /**
       * Belongs at that offset of the reply that is streaming
       */
      text: string;
    }
  | {
      type: "pulse";
      /**
       * All before this has been sent. Reconnect with it
       */
      since: string;
    };
export type Report =
  | {
      type: "text" | "reasoning";
      delta: string;
    }
  | {
      type: "done";
      result?: string;
    }
  | {
      type: "failed";
      error: string;
    }
  | {
      type: "step";
      /**
       * @maxItems 1000
       */
      read?: string[];
    }
  | {
      type: "reply";
      text: string;
      reasoning?: string;
    }
  | {
      type: "cutOff";
      text: string;
    }
  | {
      type: "call";
      ref: string;
      tool: string;
      input: string;
      diff?: string;
    }
  | {
      type: "result";
      ref: string;
      outcome: "ok" | "error" | "denied" | "stopped" | "unknown";
      output: string;
      /**
       * How long the call took, if it is reported only now that it has ended
       */
      seconds?: number;
    }
  | {
      type: "answered";
      ref: string;
      text: string;
      by: string;
    }
  | {
      type: "usage";
      usage: Usage;
      context?: {
        used: number;
        size: number | null;
      };
      spentAt?: string;
    }
  | {
      type: "plan";
      /**
       * @maxItems 200
       */
      entries: {
        text: string;
        status: "pending" | "in_progress" | "completed" | "cancelled";
      }[];
    }
  | {
      type: "progress";
      text: string;
    }
  | {
      type: "input";
      text: string;
    }
  | {
      type: "unconfirmed";
      /**
       * @maxItems 1000
       */
      ids: string[];
      reason: string;
    }
  | {
      type: "undelivered";
      /**
       * @maxItems 1000
       */
      ids: string[];
      reason: string;
    }
  | {
      type: "stopped";
      reason?: string;
    };
/**
 * An event of a type that this version of Tiller writes
 */
export type KnownEvent =
  | TaskCreatedEvent
  | TaskBriefedEvent
  | TaskClaimedEvent
  | HostNotedEvent
  | TaskReleasedEvent
  | TaskRecoveredEvent
  | TaskPausedEvent
  | TaskResumedEvent
  | TaskHeldEvent
  | TaskUnheldEvent
  | TaskContinuedEvent
  | RewindRequestedEvent
  | TaskRewoundEvent
  | TaskUndoneEvent
  | HistoryInheritedEvent
  | TaskRenamedEvent
  | ModelChangedEvent
  | ApprovalsChangedEvent
  | OptionChosenEvent
  | RulesAddedEvent
  | RuleRevokedEvent
  | RunArchivedEvent
  | TaskCompletedEvent
  | TaskFailedEvent
  | FailureDismissedEvent
  | TaskCancelledEvent
  | CancelRequestedEvent
  | FailureDetectedEvent
  | WrapUpRequestedEvent
  | LimitWarnedEvent
  | WarningReportedEvent
  | ProgressReportedEvent
  | AgentCreatedEvent
  | WorktreeOpenedEvent
  | WorktreePreparingEvent
  | WorktreePreparedEvent
  | WorktreeClosedEvent
  | WorktreeAssessedEvent
  | WorktreeMergedEvent
  | WorktreeDiscardedEvent
  | FilesChangedEvent
  | FilesRevertedEvent
  | ProcessStartedEvent
  | ProcessEndedEvent
  | NetworkReachedEvent
  | AgentLinkedEvent
  | InputObservedEvent
  | UsageReportedEvent
  | PlanReportedEvent
  | TurnEndedEvent
  | StepOpenedEvent
  | StepInterruptedEvent
  | RequestFailedEvent
  | RequestChargedEvent
  | RequestDueEvent
  | ReplyRecordedEvent
  | ResultRejectedEvent
  | EmptyReplyRejectedEvent
  | ResultSupersededEvent
  | ResultRestoredEvent
  | NoteQueuedEvent
  | CompactionStartedEvent
  | HistoryCompactedEvent
  | ResultsShortenedEvent
  | AttachmentsRefusedEvent
  | ReplyInterruptedEvent
  | CallStartedEvent
  | CallObservedEvent
  | CallWaitingEvent
  | CallWokenEvent
  | CallFinishedEvent
  | MessageQueuedEvent
  | MessageEditedEvent
  | MessageWithdrawnEvent
  | StandingEndedEvent
  | MessageHandedEvent
  | MessageUnconfirmedEvent
  | MessageDeliveredEvent
  | MessageUndeliveredEvent
  | QuestionOpenedEvent
  | QuestionEscalatedEvent
  | QuestionAnsweredEvent
  | QuestionExpiredEvent
  | QuestionCancelledEvent
  | ChildStartedEvent
  | ChildAskedEvent
  | ChildQuestionClosedEvent
  | ChildFinishedEvent
  | DescendantFinishedEvent;

export interface Operations {
  /**
   * Start a task
   */
  startTask: {
    body: StartTaskBody;
    reply: Task;
  };
  /**
   * List tasks, oldest first
   */
  listTasks: {
    query?: {
      /**
       * @default 0
       */
      cursor?: number;
      root?: string;
      status?:
        "pending" | "running" | "waiting_for_answer" | "paused" | "cancelling" | "completed" | "failed" | "cancelled";
      /**
       * Only those whose ids start with this
       */
      prefix?: string;
      /**
       * Which come first. By default, the oldest
       */
      order?: "oldest" | "newest";
    };
    reply: ListTasksReply;
  };
  /**
   * Get a task
   */
  getTask: {
    path: {
      id: string;
    };
    reply: Task;
  };
  /**
   * Change a task's name, its approvals, or the model of its next request
   */
  editTask: {
    path: {
      id: string;
    };
    body?: EditTaskBody;
    reply: Task;
  };
  /**
   * Delete a run that has ended
   */
  deleteRun: {
    path: {
      id: string;
    };
    reply: TakeOverQuestionBody;
  };
  /**
   * List a task's events
   */
  listEvents: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default 0
       */
      cursor?: number;
      /**
       * @default 0
       */
      after?: number;
    };
    reply: ListEventsReply;
  };
  /**
   * Get the whole result of a call
   */
  getOutput: {
    path: {
      id: string;
      seq: string;
    };
    reply: GetOutputReply;
  };
  /**
   * Steer a task
   */
  sendMessage: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default 0
       */
      wait?: number;
    };
    body: SendMessageBody;
    reply: Message;
  };
  /**
   * List a task's messages, in the order accepted
   */
  listMessages: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default 0
       */
      cursor?: number;
    };
    reply: ListMessagesReply;
  };
  /**
   * Get a message and its receipt
   */
  getMessage: {
    path: {
      id: string;
      message: string;
    };
    reply: Message;
  };
  /**
   * Edit a queued message
   */
  editMessage: {
    path: {
      id: string;
      message: string;
    };
    body?: EditMessageBody;
    reply: Message;
  };
  /**
   * Withdraw a queued message, or a standing one at any time
   */
  withdrawMessage: {
    path: {
      id: string;
      message: string;
    };
    reply: Message;
  };
  /**
   * List the standing messages in force on a task, with their receipts
   */
  listStandingMessages: {
    path: {
      id: string;
    };
    reply: ListStandingMessagesReply;
  };
  /**
   * Send one message to several tasks
   */
  broadcast: {
    body: BroadcastBody;
    reply: BroadcastReply;
  };
  /**
   * List questions, oldest first
   */
  listQuestions: {
    query?: {
      /**
       * @default 0
       */
      cursor?: number;
      status?: "open" | "answered" | "expired" | "cancelled";
      /**
       * Only those whose ids start with this
       */
      prefix?: string;
    };
    reply: ListQuestionsReply;
  };
  /**
   * Get a question
   */
  getQuestion: {
    path: {
      id: string;
    };
    reply: Question;
  };
  /**
   * Answer a question, an approval, a limit or a task that is stuck
   */
  answerQuestion: {
    path: {
      id: string;
    };
    body?: AnswerQuestionBody;
    reply: Question;
  };
  /**
   * Move a question from a parent agent to people
   */
  takeOverQuestion: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: Question;
  };
  /**
   * List the rules made from approvals
   */
  listRules: {
    reply: ListRulesReply;
  };
  /**
   * Revoke a rule
   */
  revokeRule: {
    path: {
      id: string;
    };
    reply: TakeOverQuestionBody;
  };
  /**
   * Cancel a task and all under it
   */
  cancelTask: {
    path: {
      id: string;
    };
    body?: CancelTaskBody;
    reply: ControlledTask;
  };
  /**
   * Pause a task and all under it at their next step
   */
  pauseTask: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: ControlledTask;
  };
  /**
   * Resume a task and all under it
   */
  resumeTask: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: ControlledTask;
  };
  /**
   * Have a task write up what it has
   */
  wrapUpTask: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: ControlledTask;
  };
  /**
   * Run a finished task again, with its history
   */
  continueTask: {
    path: {
      id: string;
    };
    body: ContinueTaskBody;
    reply: Task;
  };
  /**
   * Have a failed task take its next step, with no new message
   */
  retryTask: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: Task;
  };
  /**
   * Take a failed task out of everyone's inbox
   */
  dismissFailure: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: Task;
  };
  /**
   * Archive a run that has ended
   */
  archiveRun: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: Task;
  };
  /**
   * Restore a run from the archive
   */
  unarchiveRun: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: Task;
  };
  /**
   * Pause every live task
   */
  pauseAll: {
    body?: TakeOverQuestionBody;
    reply: PauseAllReply;
  };
  /**
   * Resume every paused task
   */
  resumeAll: {
    body?: TakeOverQuestionBody;
    reply: PauseAllReply;
  };
  /**
   * Upload an image or a text file, to send with a prompt or a message
   */
  uploadAttachment: {
    query: {
      /**
       * The file's name
       */
      name: string;
    };
    body: string;
    reply: Attachment;
  };
  /**
   * Get an attachment's bytes
   */
  getAttachment: {
    path: {
      id: string;
    };
    reply: string;
  };
  /**
   * List the files that a task has changed
   */
  getChanges: {
    path: {
      id: string;
    };
    query?: {
      /**
       * The first step. By default, the task's first
       */
      from?: number;
      /**
       * The last step. By default, its latest
       */
      to?: number;
    };
    reply: Changes;
  };
  /**
   * Get a task's changes as a patch
   */
  getPatch: {
    path: {
      id: string;
    };
    query?: {
      /**
       * The first step. By default, the task's first
       */
      from?: number;
      /**
       * The last step. By default, its latest
       */
      to?: number;
      /**
       * Only this file, or the files in this folder
       */
      path?: string;
      /**
       * From an earlier list of these changes, to get the same diff
       */
      version?: string;
    };
    reply: GetPatchReply;
  };
  /**
   * Take back a task's changes to files
   */
  revertChanges: {
    path: {
      id: string;
    };
    body?: RevertChangesBody;
    reply: Task;
  };
  /**
   * Merge the work in an ended task's checkout
   */
  mergeTask: {
    path: {
      id: string;
    };
    body?: MergeTaskBody;
    reply: Task;
  };
  /**
   * Continue a task, to resolve the conflicts of its merge
   */
  resolveConflicts: {
    path: {
      id: string;
    };
    body?: ResolveConflictsBody;
    reply: Task;
  };
  /**
   * Remove an ended task's checkout and branch
   */
  discardTask: {
    path: {
      id: string;
    };
    body?: DiscardTaskBody;
    reply: Task;
  };
  /**
   * Say what a rewind would do, and change nothing
   */
  previewRewind: {
    path: {
      id: string;
    };
    query?: {
      step?: number;
      /**
       * @default false
       */
      undo?: boolean;
    };
    reply: PreviewRewindReply;
  };
  /**
   * Take a task's history and files back to a step, or undo that
   */
  rewindTask: {
    path: {
      id: string;
    };
    body: RewindTaskBody;
    reply: Task;
  };
  /**
   * Say what a fork would be told, and make none
   */
  previewFork: {
    path: {
      id: string;
    };
    query: {
      step: number;
    };
    reply: PreviewForkReply;
  };
  /**
   * Start a new run from a step of a task, in a checkout
   */
  forkTask: {
    path: {
      id: string;
    };
    body: ForkTaskBody;
    reply: Task;
  };
  /**
   * List a task's background processes, running and ended
   */
  listProcesses: {
    path: {
      id: string;
    };
    reply: ListProcessesReply;
  };
  /**
   * Get the latest output of a background process
   */
  getProcessOutput: {
    path: {
      id: string;
      processId: string;
    };
    reply: GetProcessOutputReply;
  };
  /**
   * Stop a background process, and tell the task's model
   */
  stopProcess: {
    path: {
      id: string;
      processId: string;
    };
    reply: GetProcessOutputReply;
  };
  /**
   * Revoke a rule of the task's run, or its answer about a host
   */
  revokeRunRule: {
    path: {
      id: string;
    };
    body: RevokeRunRuleBody;
    reply: Task;
  };
  /**
   * List the files that several live tasks have changed
   */
  listOverlaps: {
    reply: ListOverlapsReply;
  };
  /**
   * Search all transcripts
   */
  search: {
    query: {
      /**
       * @default 0
       */
      cursor?: number;
      q: string;
    };
    reply: SearchReply;
  };
  /**
   * Follow events as they happen
   */
  streamEvents: {
    query?: {
      /**
       * Only this task and all under it, from their first events
       */
      task?: string;
      /**
       * From this time, as a pulse gave it
       */
      since?: string;
    };
    reply: StreamFrame;
  };
  /**
   * List the project's instruction files and skills that were found for a task
   */
  listInstructions: {
    path: {
      id: string;
    };
    reply: ListInstructionsReply;
  };
  /**
   * Export a task and all under it, as JSON or as Markdown
   */
  exportTask: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default "json"
       */
      format?: "markdown" | "json";
    };
    reply: ExportTaskReply;
  };
  /**
   * Get what was spent on each of the last days
   */
  getSpend: {
    query?: {
      /**
       * How many, ending with today
       *
       * @default 14
       */
      days?: number;
      /**
       * What each item's key is
       *
       * @default "model"
       */
      by?: "model" | "agent" | "account" | "workspace";
    };
    reply: GetSpendReply;
  };
  /**
   * Get the providers, agents and folders, and the problems in their files
   */
  getSetup: {
    reply: GetSetupReply;
  };
  /**
   * Read the configuration again
   */
  reloadSetup: {
    body?: TakeOverQuestionBody;
    reply: GetSetupReply;
  };
  /**
   * Say why the sandbox does not work, or null
   */
  checkSandbox: {
    reply: CheckSandboxReply;
  };
  /**
   * Connect to a provider, and list its models
   */
  checkProvider: {
    path: {
      name: string;
    };
    body?: TakeOverQuestionBody;
    reply: CheckProviderReply;
  };
  /**
   * Start the demo
   */
  startDemo: {
    body?: TakeOverQuestionBody;
    reply: Task;
  };
  /**
   * Send a test notification everywhere
   */
  testNotifications: {
    body?: TakeOverQuestionBody;
    reply: TestNotificationsReply;
  };
  /**
   * Connect to an MCP server, and list its tools
   */
  checkMcpServer: {
    path: {
      name: string;
    };
    body?: TakeOverQuestionBody;
    reply: CheckMcpServerReply;
  };
  /**
   * Get the account that you act as
   */
  getMe: {
    reply: GetMeReply;
  };
  /**
   * List the accounts
   */
  listPeople: {
    reply: ListPeopleReply;
  };
  /**
   * Change a person's role
   */
  setRole: {
    path: {
      id: string;
    };
    body: SetRoleBody;
    reply: SetRoleReply;
  };
  /**
   * Remove a person, with their sessions and tokens
   */
  removePerson: {
    path: {
      id: string;
    };
    reply: TakeOverQuestionBody;
  };
  /**
   * Make a link that sets a new password
   */
  createResetLink: {
    path: {
      id: string;
    };
    body?: TakeOverQuestionBody;
    reply: CreateResetLinkReply;
  };
  /**
   * List the open invitations
   */
  listInvitations: {
    reply: ListInvitationsReply;
  };
  /**
   * Make an invitation link
   */
  createInvitation: {
    body: CreateInvitationBody;
    reply: CreateResetLinkReply;
  };
  /**
   * Revoke an invitation
   */
  revokeInvitation: {
    path: {
      id: string;
    };
    reply: TakeOverQuestionBody;
  };
  /**
   * List your API tokens, or as an owner, everyone's
   */
  listTokens: {
    reply: ListTokensReply;
  };
  /**
   * Make an API token that acts as you
   */
  createToken: {
    body: CreateTokenBody;
    reply: CreateTokenReply;
  };
  /**
   * Revoke an API token of yours, or as an owner, anyone's
   */
  revokeToken: {
    path: {
      id: string;
    };
    reply: TakeOverQuestionBody;
  };
  /**
   * List what people have done, newest first
   */
  listAudit: {
    query?: {
      /**
       * @default 0
       */
      cursor?: number;
    };
    reply: ListAuditReply;
  };
  /**
   * Register a task that runs in your own process
   */
  registerTask: {
    body: RegisterTaskBody;
    reply: Standing;
  };
  /**
   * Report what it has done, and take its messages or finish
   */
  report: {
    path: {
      id: string;
    };
    body: ReportBody;
    reply: Mail;
  };
  /**
   * Wait for a pause, a resume or a cancel
   */
  watchTask: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default 0
       */
      wait?: number;
      /**
       * As the agent last heard
       *
       * @default false
       */
      paused?: boolean;
      /**
       * As the agent last heard
       *
       * @default false
       */
      cancelled?: boolean;
    };
    reply: Standing;
  };
  /**
   * Ask a question, and wait for its answer
   */
  ask: {
    path: {
      id: string;
    };
    query?: {
      /**
       * @default 0
       */
      wait?: number;
    };
    body: AskBody;
    reply: Question;
  };
}
export interface StartTaskBody {
  id?: string;
  /**
   * @default "general"
   */
  agent?: string;
  prompt: string;
  /**
   * The ids that uploadAttachment gave
   *
   * @maxItems 10
   */
  attachments?: string[];
  name?: string;
  model?: string;
  workspace?: string;
  limits?: Limits;
  priority?: number;
  /**
   * How much it and its subagents may do without asking. By default, ask
   */
  approvals?: "ask" | "auto" | "read_only";
  isolation?: "worktree";
  /**
   * The branch that its checkout starts from, and merges into
   */
  base?: string;
  /**
   * Only you and the owners may know of the run
   */
  private?: boolean;
  outputSchema?: {
    [k: string]: unknown;
  };
}
export interface Limits {
  maxSteps?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  maxSeconds?: number;
}
export interface Task {
  id: string;
  parentId: string | null;
  rootId: string;
  agent: string;
  name: string | null;
  /**
   * The start of its prompt
   */
  title: string;
  model: string;
  /**
   * An external agent's own choices, with the values that it offers
   */
  agentOptions: {
    id: string;
    name: string;
    kind: "model" | "mode" | "other";
    /**
     * The one that the agent has confirmed
     */
    value: string;
    valueName: string;
    /**
     * A value that a person has chosen, and the agent has yet to confirm
     */
    pending: string | null;
    values: {
      value: string;
      name: string;
      description?: string;
      /**
       * The agent may ask less than it was set up to. Only an owner can choose it
       */
      widens?: boolean;
      /**
       * Why nobody can choose it
       */
      unavailable?: string;
    }[];
  }[];
  driver: "acp" | "acp-subagent" | "attached" | "gptme" | "mcp" | "model";
  /**
   * Its agent has a loop of its own
   */
  external: boolean;
  can: Abilities;
  /**
   * If not, a message that has any is refused
   */
  takesAttachments: boolean;
  /**
   * If not, its model gets a note in place of each image
   */
  takesImages: boolean;
  /**
   * Whose run it is
   */
  account: string;
  private: boolean;
  status: TaskStatus;
  activity: {
    /**
     * What it is doing, for people
     */
    text: string;
    since: string;
    [k: string]: unknown;
  };
  step: number;
  /**
   * The number of its latest event
   */
  seq: number;
  /**
   * It works in a checkout of its own
   */
  isolated: boolean;
  /**
   * The git branch that has its changes, if it works in a checkout
   */
  branch: string | null;
  /**
   * The size of its changes to files. Null until it has made one
   */
  changes: {
    files: number;
    additions: number;
    deletions: number;
  } | null;
  /**
   * Null unless it has worked in a checkout of its own, and has ended
   */
  mergeState: {
    status: "unchanged" | "unmerged" | "conflicts" | "merged" | "discarded";
    /**
     * The branch that it merges into
     */
    into: string;
    /**
     * How many pieces of work only the checkout has, since a branch cannot hold them
     */
    skipped: number;
    /**
     * The checkout still exists
     */
    onDisk: boolean;
  } | null;
  /**
   * The task that it is a fork of, which may have been deleted since
   */
  forkedFrom: {
    taskId: string;
    step: number;
  } | null;
  /**
   * The steps that rewinds have taken out of its history
   */
  undoneSteps: {
    from: number;
    to: number;
  }[];
  /**
   * How much it may do without asking
   */
  approvals: "ask" | "auto" | "read_only";
  /**
   * The rules that hold for its run alone. Only a root has any
   */
  runRules?: {
    allow: string[];
    deny: string[];
  };
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  prompt: string;
  result: string | null;
  /**
   * The replies that would have been the result had no message come
   */
  earlierResults: string[];
  error: string | null;
  [k: string]: unknown;
}
export interface Abilities {
  steer: "step" | "approval" | "turn" | null;
  confirm: boolean;
  interrupt: boolean;
  pause: boolean;
  resume: boolean;
  stop?: boolean;
  attachments?: boolean;
  images?: boolean;
}
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  /**
   * The part of the input that was read from a cache. A task's total has none
   */
  cachedTokens?: number;
  /**
   * No provider reported these figures or, in a task's total, part of them
   */
  estimated?: boolean;
}
export interface ListTasksReply {
  items: Task[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface EditTaskBody {
  name?: string | null;
  model?: string;
  /**
   * Values for an external agent's own options, by their ids
   */
  agentOptions?: {
    [k: string]: string;
  };
  /**
   * It applies to the task and all under it
   */
  approvals?: "ask" | "auto" | "read_only";
}
export interface TakeOverQuestionBody {
  [k: string]: never;
}
export interface ListEventsReply {
  items: Event[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
/**
 * An entry of a task's log: a KnownEvent, or one of a type that a later version adds
 */
export interface Event {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: string;
  [k: string]: unknown;
}
export interface GetOutputReply {
  output: string;
}
export interface SendMessageBody {
  id?: string;
  /**
   * It may be left out if there are comments or attachments
   *
   * @default ""
   */
  text?: string;
  /**
   * @maxItems 200
   * @default []
   */
  comments?: NewLineComment[];
  /**
   * The ids that uploadAttachment gave
   *
   * @maxItems 10
   */
  attachments?: string[];
  /**
   * It also goes to every descendant, present and future
   */
  standing?: boolean;
  /**
   * @default "next_step"
   */
  when?: Timing;
}
export interface NewLineComment {
  /**
   * From the task's folder
   */
  path: string;
  /**
   * From 1
   */
  line: number;
  /**
   * The file after its changes, or before them
   *
   * @default "new"
   */
  side?: "new" | "old";
  text: string;
  /**
   * The line as you saw it. By default, Tiller reads it from the file
   */
  quote?: string | null;
  [k: string]: unknown;
}
export interface Message {
  id: string;
  taskId: string;
  /**
   * It may be empty if there are comments or attachments
   */
  text: string;
  comments: LineComment[];
  attachments: Attachment[];
  when: Timing;
  status: "queued" | "sent" | "delivered" | "withdrawn" | "undelivered" | "unconfirmed";
  step: number | null;
  /**
   * Why it was not delivered, or what the model did not get of its attachments
   */
  reason: string | null;
  author: Author;
  withdrawnBy: Author | null;
  /**
   * Who changed its timing to now
   */
  hurriedBy: Author | null;
  /**
   * The question that it was withdrawn to answer
   */
  answerTo: string | null;
  /**
   * It was sent as a standing message, or is a copy of one
   */
  standing: boolean;
  /**
   * The standing message that it is a copy of
   */
  original: {
    taskId: string;
    id: string;
  } | null;
  at: string;
  [k: string]: unknown;
}
export interface LineComment {
  path: string;
  /**
   * From 1
   */
  line: number;
  /**
   * The file after its changes, or before them
   */
  side: "new" | "old";
  text: string;
  /**
   * The line's text, cut if it is long. Null if the line was not found
   */
  quote: string | null;
  [k: string]: unknown;
}
export interface Attachment {
  id: string;
  name: string;
  /**
   * A raster image's type, or text/plain
   */
  mediaType: string;
  bytes: number;
  /**
   * An image's, in pixels
   */
  width?: number;
  /**
   * An image's, in pixels
   */
  height?: number;
}
export interface Author {
  kind: "person" | "agent" | "rule";
  name: string;
  /**
   * A person's account. What was done before there were accounts has none
   */
  id?: string;
}
export interface ListMessagesReply {
  items: Message[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface EditMessageBody {
  /**
   * It may be blank if the message has comments or attachments, which stay as they are
   */
  text?: string;
  when?: Timing;
}
export interface ListStandingMessagesReply {
  items: {
    /**
     * The original. Withdraw this to end it
     */
    message: Message;
    receipts: {
      taskId: string;
      /**
       * Null for a live task that takes no messages
       */
      status: "queued" | "sent" | "delivered" | "withdrawn" | "undelivered" | "unconfirmed" | null;
      step: number | null;
    }[];
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface BroadcastBody {
  id?: string;
  text: string;
  /**
   * @default "next_step"
   */
  when?: Timing;
  /**
   * @minItems 1
   * @maxItems 1000
   */
  taskIds: string[];
}
export interface BroadcastReply {
  items: {
    taskId: string;
    message?: Message;
    error?: {
      code: string;
      message: string;
      status?: TaskStatus;
      /**
       * The files that are in conflict, or in the way
       */
      paths?: string[];
      /**
       * What is wrong with each field of the input
       */
      fields?: {
        path: string;
        message: string;
      }[];
    };
  }[];
}
export interface ListQuestionsReply {
  items: Question[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface Question {
  id: string;
  kind: "question" | "approval" | "limit" | "stuck";
  to: "people" | "parent";
  text: string;
  choices?: string[];
  proposal?: {
    tool: string;
    format: "json" | "command" | "diff";
    detail: string;
    subject?: string;
    unsandboxed?: boolean;
    alwaysAsks?: boolean;
    /**
     * Why the agent says that it needs to leave the sandbox, in its own words
     */
    reason?: string;
    /**
     * Why Tiller asks, where the task's mode does not explain that
     */
    why?: string;
    /**
     * Rules that would allow this call and those like it
     */
    suggestedRules?: string[];
    external?: {
      always: string | null;
      once?: false;
    };
    [k: string]: unknown;
  };
  /**
   * Why a call that was already allowed is asked about again
   */
  again?: string;
  limit?: {
    name: "maxSteps" | "maxTokens" | "maxCostUsd" | "maxSeconds";
    value: number;
    spent: number;
    /**
     * Part of the day's spend is an estimate. Only the daily limit says so
     */
    estimated?: boolean;
  };
  /**
   * It is about the daily limit of all runs. Only an owner who gets or lists it is given its limit
   */
  daily?: boolean;
  repetition?: {
    rounds: number;
    /**
     * The first step of the first round
     */
    fromStep: number;
    /**
     * The first few calls of a round, with their texts cut
     */
    calls: {
      tool: string;
      input: string;
      outcome: "ok" | "error" | "denied" | "stopped" | "unknown";
      output: string;
    }[];
    /**
     * The task waits for the answer. An agent that Tiller does not run goes on meanwhile
     */
    held: boolean;
  };
  /**
   * A background process asks, so the task goes on meanwhile
   */
  background?: boolean;
  expiresAt?: string;
  at: string;
  taskId: string;
  status: "open" | "answered" | "expired" | "cancelled";
  answer: Answer | null;
  answeredBy: Author | null;
  [k: string]: unknown;
}
export interface Answer {
  text?: string;
  decision?: "allow" | "deny";
  limits?: Limits;
  rule?: string;
  /**
   * With allow: several rules, as a pipeline may need
   *
   * @maxItems 20
   */
  rules?: string[];
  /**
   * Where the rules apply. By default in the workspace, until they are revoked
   */
  ruleScope?: "workspace" | "run";
  always?: boolean;
}
export interface AnswerQuestionBody {
  text?: string;
  decision?: "allow" | "deny";
  limits?: Limits;
  rule?: string;
  /**
   * With allow: several rules, as a pipeline may need
   *
   * @maxItems 20
   */
  rules?: string[];
  /**
   * Where the rules apply. By default in the workspace, until they are revoked
   */
  ruleScope?: "workspace" | "run";
  always?: boolean;
  /**
   * In place of text: a queued message of yours, which becomes the answer
   */
  messageId?: string;
}
export interface ListRulesReply {
  items: {
    id: string;
    rule: string;
    workspace: string;
    by: string;
    at: string;
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface CancelTaskBody {
  reason?: string;
}
export interface ControlledTask {
  id: string;
  parentId: string | null;
  rootId: string;
  agent: string;
  name: string | null;
  /**
   * The start of its prompt
   */
  title: string;
  model: string;
  /**
   * An external agent's own choices, with the values that it offers
   */
  agentOptions: {
    id: string;
    name: string;
    kind: "model" | "mode" | "other";
    /**
     * The one that the agent has confirmed
     */
    value: string;
    valueName: string;
    /**
     * A value that a person has chosen, and the agent has yet to confirm
     */
    pending: string | null;
    values: {
      value: string;
      name: string;
      description?: string;
      /**
       * The agent may ask less than it was set up to. Only an owner can choose it
       */
      widens?: boolean;
      /**
       * Why nobody can choose it
       */
      unavailable?: string;
    }[];
  }[];
  driver: "acp" | "acp-subagent" | "attached" | "gptme" | "mcp" | "model";
  /**
   * Its agent has a loop of its own
   */
  external: boolean;
  can: Abilities;
  /**
   * If not, a message that has any is refused
   */
  takesAttachments: boolean;
  /**
   * If not, its model gets a note in place of each image
   */
  takesImages: boolean;
  /**
   * Whose run it is
   */
  account: string;
  private: boolean;
  status: TaskStatus;
  activity: {
    /**
     * What it is doing, for people
     */
    text: string;
    since: string;
    [k: string]: unknown;
  };
  step: number;
  /**
   * The number of its latest event
   */
  seq: number;
  /**
   * It works in a checkout of its own
   */
  isolated: boolean;
  /**
   * The git branch that has its changes, if it works in a checkout
   */
  branch: string | null;
  /**
   * The size of its changes to files. Null until it has made one
   */
  changes: {
    files: number;
    additions: number;
    deletions: number;
  } | null;
  /**
   * Null unless it has worked in a checkout of its own, and has ended
   */
  mergeState: {
    status: "unchanged" | "unmerged" | "conflicts" | "merged" | "discarded";
    /**
     * The branch that it merges into
     */
    into: string;
    /**
     * How many pieces of work only the checkout has, since a branch cannot hold them
     */
    skipped: number;
    /**
     * The checkout still exists
     */
    onDisk: boolean;
  } | null;
  /**
   * The task that it is a fork of, which may have been deleted since
   */
  forkedFrom: {
    taskId: string;
    step: number;
  } | null;
  /**
   * The steps that rewinds have taken out of its history
   */
  undoneSteps: {
    from: number;
    to: number;
  }[];
  /**
   * How much it may do without asking
   */
  approvals: "ask" | "auto" | "read_only";
  /**
   * The rules that hold for its run alone. Only a root has any
   */
  runRules?: {
    allow: string[];
    deny: string[];
  };
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  prompt: string;
  result: string | null;
  /**
   * The replies that would have been the result had no message come
   */
  earlierResults: string[];
  error: string | null;
  /**
   * One for each live task that the request reached
   */
  results: ControlResult[];
  [k: string]: unknown;
}
export interface ControlResult {
  taskId: string;
  /**
   * Why the task goes on as it was
   */
  error?: {
    code: string;
    message: string;
    status?: TaskStatus;
    /**
     * The files that are in conflict, or in the way
     */
    paths?: string[];
    /**
     * What is wrong with each field of the input
     */
    fields?: {
      path: string;
      message: string;
    }[];
  };
}
export interface ContinueTaskBody {
  id?: string;
  /**
   * It may be left out if there are comments or attachments
   *
   * @default ""
   */
  text?: string;
  /**
   * @maxItems 200
   * @default []
   */
  comments?: NewLineComment[];
  /**
   * The ids that uploadAttachment gave
   *
   * @maxItems 10
   */
  attachments?: string[];
  /**
   * It also goes to every descendant, present and future
   */
  standing?: boolean;
}
export interface PauseAllReply {
  /**
   * How many it changed
   */
  tasks: number;
  /**
   * Those that it could not
   */
  refusals: ControlResult[];
}
export interface Changes {
  files: ChangedFile[];
  /**
   * What the files leave out, and why
   */
  skipped: {
    /**
     * A dot stands for no one file
     */
    path: string;
    reason: string;
  }[];
  /**
   * Null unless the task has unmerged work in a checkout
   */
  merge: {
    /**
     * The branch that a merge would land on
     */
    into: string;
    conflicts: string[];
    /**
     * The ignored paths made since set-up. A merge keeps the checkout unless deleteIgnored names them all
     */
    ignored: string[];
    /**
     * Of all the task's changes, whatever range was asked for. A merge takes it
     */
    version: string;
    [k: string]: unknown;
  } | null;
  /**
   * Names this very diff. A request for its patch that passes it on gets the same one
   */
  version: string;
  [k: string]: unknown;
}
export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /**
   * Its path before it was renamed
   */
  oldPath?: string;
  additions: number;
  deletions: number;
  binary: boolean;
  /**
   * The task's steps that changed it
   */
  steps: number[];
  [k: string]: unknown;
}
export interface GetPatchReply {
  /**
   * git apply takes it
   */
  patch: string;
}
export interface RevertChangesBody {
  /**
   * By default, every file that it changed
   *
   * @minItems 1
   * @maxItems 10000
   */
  paths?: string[];
}
export interface MergeTaskBody {
  /**
   * With none, the merge is a fast-forward where it can be
   */
  message?: string;
  /**
   * Land the work as one commit
   *
   * @default false
   */
  squash?: boolean;
  /**
   * The ignored paths that may go with the checkout
   *
   * @maxItems 10000
   * @default []
   */
  deleteIgnored?: string[];
  /**
   * From the list of changes. The merge is refused if they differ by now
   */
  version?: string;
}
export interface ResolveConflictsBody {
  /**
   * Of the message that continues the task
   */
  id?: string;
}
export interface DiscardTaskBody {
  /**
   * From the list of changes. The discard is refused if they differ by now
   */
  version?: string;
}
export interface PreviewRewindReply {
  /**
   * The files that go back
   */
  files: {
    path: string;
    action: "restore" | "delete" | "recreate";
  }[];
  /**
   * Someone else has changed the same lines since, so the rewind is refused
   */
  conflicts: string[];
  /**
   * What the steps changed that cannot go back, and why
   */
  skipped: {
    /**
     * A dot stands for no one file
     */
    path: string;
    reason: string;
  }[];
  /**
   * The commits that were made in its checkout since are taken off its branch
   */
  movesHead: boolean;
  /**
   * Why no file can go back. Only a rewind without files is taken
   */
  filesProblem: string | null;
  /**
   * For an undo: the id of the rewind that it takes back
   */
  undoes?: string;
  /**
   * The steps that it undoes
   */
  steps: {
    from: number;
    to: number;
  }[];
  /**
   * Those that were started in these steps. The live ones are cancelled
   */
  subagents: {
    id: string;
    name: string;
    live: boolean;
  }[];
  /**
   * What the model gets again, word for word
   */
  kept: {
    /**
     * Pass it in forget to drop it
     */
    id: string;
    text: string;
    /**
     * What it answers. Null for a message
     */
    question: string | null;
    author: Author;
    /**
     * Dropping it also ends it, if this is the task that it was sent to
     */
    standing: boolean;
  }[];
  /**
   * For an undo: what the rewind itself had sent, which goes with it
   */
  dropped: {
    /**
     * Pass it in forget to drop it
     */
    id: string;
    text: string;
    /**
     * What it answers. Null for a message
     */
    question: string | null;
    author: Author;
    /**
     * Dropping it also ends it, if this is the task that it was sent to
     */
    standing: boolean;
  }[];
  lasting: {
    /**
     * The task, or one of the subagents that are undone
     */
    taskId: string;
    step: number;
    /**
     * subagent: it acted on one that is not undone. network: a command or web_fetch reached the host in input
     */
    kind: "mcp" | "unsandboxed" | "subagent" | "network";
    tool: string;
    /**
     * Its start
     */
    input: string;
  }[];
  /**
   * How many other commands ran. What they did to files that git ignores stays
   */
  commands: number;
}
export interface RewindTaskBody {
  /**
   * A rewind that is sent again with the same id is done once
   */
  id?: string;
  /**
   * The step to take again
   */
  step?: number;
  /**
   * In place of step: take back the latest rewind
   *
   * @default false
   */
  undo?: boolean;
  /**
   * With undo: the id of the rewind to take back, as the preview gives it. If that is no longer the latest, nothing changes
   */
  undoes?: string;
  /**
   * Whether the files go back too
   *
   * @default true
   */
  files?: boolean;
  /**
   * A message for the model to read first
   */
  text?: string;
  model?: string;
  /**
   * The ids of those messages and answers of the undone steps that the model is not to get again
   *
   * @maxItems 1000
   * @default []
   */
  forget?: string[];
}
export interface PreviewForkReply {
  /**
   * What the model gets again, word for word
   */
  kept: {
    /**
     * Pass it in forget to drop it
     */
    id: string;
    text: string;
    /**
     * What it answers. Null for a message
     */
    question: string | null;
    author: Author;
    /**
     * Dropping it also ends it, if this is the task that it was sent to
     */
    standing: boolean;
  }[];
}
export interface ForkTaskBody {
  /**
   * Of the new task
   */
  id?: string;
  /**
   * The step that the fork takes in its own way
   */
  step: number;
  name?: string;
  /**
   * A message for the model to read first
   */
  text?: string;
  model?: string;
  /**
   * The ids of those messages and answers of the undone steps that the model is not to get again
   *
   * @maxItems 1000
   * @default []
   */
  forget?: string[];
}
export interface ListProcessesReply {
  items: {
    /**
     * From 1, in each task
     */
    id: number;
    command: string;
    sandboxed: boolean;
    startedAt: string;
    /**
     * Null while it runs
     */
    ending: {
      /**
       * file_replaced: a file that its sandbox kept read-only was replaced, and so was no longer protected
       */
      cause:
        "exited" | "stopped" | "task_ended" | "restart" | "mode_narrowed" | "key_file" | "file_replaced" | "rewind";
      /**
       * If it exited by itself, and not by a signal
       */
      exitCode?: number;
      /**
       * Who stopped it
       */
      by?: Author;
    } | null;
  }[];
}
export interface GetProcessOutputReply {
  /**
   * The end of what it has printed
   */
  output: string;
  /**
   * Null while it runs
   */
  ending: {
    /**
     * file_replaced: a file that its sandbox kept read-only was replaced, and so was no longer protected
     */
    cause: "exited" | "stopped" | "task_ended" | "restart" | "mode_narrowed" | "key_file" | "file_replaced" | "rewind";
    /**
     * If it exited by itself, and not by a signal
     */
    exitCode?: number;
    /**
     * Who stopped it
     */
    by?: Author;
  } | null;
}
export interface RevokeRunRuleBody {
  rule: string;
}
export interface ListOverlapsReply {
  items: {
    workspace: string;
    path: string;
    taskIds: string[];
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface SearchReply {
  items: {
    taskId: string;
    seq: number;
    step: number;
    /**
     * The name of its run, if the task has a parent, and then its own
     */
    path: string[];
    excerpt: string[];
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface TaskSummary {
  id: string;
  parentId: string | null;
  rootId: string;
  agent: string;
  name: string | null;
  /**
   * The start of its prompt
   */
  title: string;
  model: string;
  /**
   * An external agent's own choices, such as its model and its mode
   */
  agentOptions: {
    id: string;
    name: string;
    kind: "model" | "mode" | "other";
    /**
     * The one that the agent has confirmed
     */
    value: string;
    valueName: string;
    /**
     * A value that a person has chosen, and the agent has yet to confirm
     */
    pending: string | null;
  }[];
  driver: "acp" | "acp-subagent" | "attached" | "gptme" | "mcp" | "model";
  /**
   * Its agent has a loop of its own
   */
  external: boolean;
  can: Abilities;
  /**
   * If not, a message that has any is refused
   */
  takesAttachments: boolean;
  /**
   * If not, its model gets a note in place of each image
   */
  takesImages: boolean;
  /**
   * Whose run it is
   */
  account: string;
  private: boolean;
  status: TaskStatus;
  activity: {
    /**
     * What it is doing, for people
     */
    text: string;
    since: string;
    [k: string]: unknown;
  };
  step: number;
  /**
   * The number of its latest event
   */
  seq: number;
  /**
   * It works in a checkout of its own
   */
  isolated: boolean;
  /**
   * The git branch that has its changes, if it works in a checkout
   */
  branch: string | null;
  /**
   * The size of its changes to files. Null until it has made one
   */
  changes: {
    files: number;
    additions: number;
    deletions: number;
  } | null;
  /**
   * Null unless it has worked in a checkout of its own, and has ended
   */
  mergeState: {
    status: "unchanged" | "unmerged" | "conflicts" | "merged" | "discarded";
    /**
     * The branch that it merges into
     */
    into: string;
    /**
     * How many pieces of work only the checkout has, since a branch cannot hold them
     */
    skipped: number;
    /**
     * The checkout still exists
     */
    onDisk: boolean;
  } | null;
  /**
   * The task that it is a fork of, which may have been deleted since
   */
  forkedFrom: {
    taskId: string;
    step: number;
  } | null;
  /**
   * The steps that rewinds have taken out of its history
   */
  undoneSteps: {
    from: number;
    to: number;
  }[];
  /**
   * How much it may do without asking
   */
  approvals: "ask" | "auto" | "read_only";
  /**
   * The rules that hold for its run alone. Only a root has any
   */
  runRules?: {
    allow: string[];
    deny: string[];
  };
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  [k: string]: unknown;
}
export interface ListInstructionsReply {
  items: {
    /**
     * From the task's folder
     */
    path: string;
    kind: "instructions" | "skill";
    /**
     * A skill counts as loaded once the model has its description
     */
    status: "loaded" | "partial" | "skipped" | "refused";
    /**
     * Why it is not loaded in full
     */
    reason?: string;
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface ExportTaskReply {
  version: number;
  rootId: string;
  tasks: {
    id: string;
    parentId: string | null;
    rootId: string;
    agent: string;
    name: string | null;
    /**
     * The start of its prompt
     */
    title: string;
    model: string;
    /**
     * An external agent's own choices, with the values that it offers
     */
    agentOptions: {
      id: string;
      name: string;
      kind: "model" | "mode" | "other";
      /**
       * The one that the agent has confirmed
       */
      value: string;
      valueName: string;
      /**
       * A value that a person has chosen, and the agent has yet to confirm
       */
      pending: string | null;
      values: {
        value: string;
        name: string;
        description?: string;
        /**
         * The agent may ask less than it was set up to. Only an owner can choose it
         */
        widens?: boolean;
        /**
         * Why nobody can choose it
         */
        unavailable?: string;
      }[];
    }[];
    driver: "acp" | "acp-subagent" | "attached" | "gptme" | "mcp" | "model";
    /**
     * Its agent has a loop of its own
     */
    external: boolean;
    can: Abilities;
    /**
     * If not, a message that has any is refused
     */
    takesAttachments: boolean;
    /**
     * If not, its model gets a note in place of each image
     */
    takesImages: boolean;
    /**
     * Whose run it is
     */
    account: string;
    private: boolean;
    status: TaskStatus;
    activity: {
      /**
       * What it is doing, for people
       */
      text: string;
      since: string;
      [k: string]: unknown;
    };
    step: number;
    /**
     * The number of its latest event
     */
    seq: number;
    /**
     * It works in a checkout of its own
     */
    isolated: boolean;
    /**
     * The git branch that has its changes, if it works in a checkout
     */
    branch: string | null;
    /**
     * The size of its changes to files. Null until it has made one
     */
    changes: {
      files: number;
      additions: number;
      deletions: number;
    } | null;
    /**
     * Null unless it has worked in a checkout of its own, and has ended
     */
    mergeState: {
      status: "unchanged" | "unmerged" | "conflicts" | "merged" | "discarded";
      /**
       * The branch that it merges into
       */
      into: string;
      /**
       * How many pieces of work only the checkout has, since a branch cannot hold them
       */
      skipped: number;
      /**
       * The checkout still exists
       */
      onDisk: boolean;
    } | null;
    /**
     * The task that it is a fork of, which may have been deleted since
     */
    forkedFrom: {
      taskId: string;
      step: number;
    } | null;
    /**
     * The steps that rewinds have taken out of its history
     */
    undoneSteps: {
      from: number;
      to: number;
    }[];
    /**
     * How much it may do without asking
     */
    approvals: "ask" | "auto" | "read_only";
    /**
     * The rules that hold for its run alone. Only a root has any
     */
    runRules?: {
      allow: string[];
      deny: string[];
    };
    limits: Limits;
    /**
     * Its own. The cost is null where the price is unknown
     */
    usage: Usage;
    createdAt: string;
    updatedAt: string;
    questions: Question[];
    prompt: string;
    result: string | null;
    /**
     * The replies that would have been the result had no message come
     */
    earlierResults: string[];
    error: string | null;
    events: Event[];
    messages: Message[];
    [k: string]: unknown;
  }[];
  attachments: {
    id: string;
    name: string;
    /**
     * A raster image's type, or text/plain
     */
    mediaType: string;
    bytes: number;
    /**
     * An image's, in pixels
     */
    width?: number;
    /**
     * An image's, in pixels
     */
    height?: number;
    /**
     * Its bytes, as they were uploaded
     */
    base64: string | null;
  }[];
}
export interface GetSpendReply {
  /**
   * One for each day and key with any usage, oldest first
   */
  items: SpendItem[];
  /**
   * Every day that was asked for. The last is today
   */
  days: string[];
  /**
   * Today's limit, with any raise. Only an owner is told it
   */
  dailyLimitUsd: number | null;
}
export interface SpendItem {
  day: string;
  /**
   * The model, the agent's name, the account's id or the workspace's path
   */
  key: string;
  /**
   * The key as people know it, such as an account's name
   */
  label: string;
  /**
   * It leaves out the models that have no price
   */
  costUsd: number;
  /**
   * The part of the cost that is an estimate, since no provider reported it
   */
  estimatedCostUsd: number;
  inputTokens: number;
  /**
   * The part of the input that was read from a provider's cache
   */
  cachedTokens: number;
  outputTokens: number;
  /**
   * The input and output tokens whose cost is unknown
   */
  unpricedTokens: number;
}
export interface GetSetupReply {
  defaultModel: string | null;
  providers: {
    name: string;
    ready: boolean;
    models: string[];
    [k: string]: unknown;
  }[];
  mcpServers: {
    name: string;
    [k: string]: unknown;
  }[];
  problems: {
    file: string;
    text: string;
    broken: boolean;
  }[];
  workspaces: {
    path: string;
    agents: {
      name: string;
      description: string;
      [k: string]: unknown;
    }[];
  }[];
  [k: string]: unknown;
}
export interface CheckSandboxReply {
  unavailableBecause: string | null;
}
export interface CheckProviderReply {
  models: string[];
}
export interface TestNotificationsReply {
  items: {
    to: string;
    error: string | null;
  }[];
}
export interface CheckMcpServerReply {
  tools: string[];
}
export interface GetMeReply {
  id: string;
  name: string;
  email: string;
  role: "viewer" | "operator" | "owner";
  /**
   * Nobody else has an account
   */
  alone: boolean;
  hasPassword: boolean;
  oidc: {
    name: string;
    linked: boolean;
  } | null;
}
export interface ListPeopleReply {
  items: SetRoleReply[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface SetRoleReply {
  id: string;
  name: string;
  email: string;
  role: "viewer" | "operator" | "owner";
}
export interface SetRoleBody {
  role: "viewer" | "operator" | "owner";
}
export interface CreateResetLinkReply {
  id: string;
  /**
   * It works once, and is not shown again
   */
  url: string;
  expiresAt: string;
}
export interface ListInvitationsReply {
  items: {
    id: string;
    role: "viewer" | "operator" | "owner";
    by: string;
    expiresAt: string;
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface CreateInvitationBody {
  role: "viewer" | "operator" | "owner";
  /**
   * How long the link works
   *
   * @default 168
   */
  hours?: number;
}
export interface ListTokensReply {
  items: {
    id: string;
    name: string;
    scope: "api" | "attach" | "mcp";
    start: string;
    /**
     * The name of its maker, whom it acts as
     */
    by: string;
    createdAt: string;
    usedAt: string | null;
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface CreateTokenBody {
  name: string;
  /**
   * @default "api"
   */
  scope?: "api" | "attach" | "mcp";
}
export interface CreateTokenReply {
  id: string;
  token: string;
}
export interface ListAuditReply {
  items: {
    id: number;
    at: string;
    action:
      | "task.started"
      | "task.continued"
      | "task.retried"
      | "failure.dismissed"
      | "task.rewound"
      | "task.forked"
      | "task.renamed"
      | "model.changed"
      | "option.chosen"
      | "approvals.changed"
      | "task.paused"
      | "task.resumed"
      | "task.wrapped_up"
      | "task.cancelled"
      | "run.deleted"
      | "worktree.merged"
      | "worktree.discarded"
      | "files.reverted"
      | "message.sent"
      | "message.edited"
      | "message.withdrawn"
      | "question.answered"
      | "call.allowed"
      | "call.denied"
      | "limit.raised"
      | "rule.revoked"
      | "token.made"
      | "token.revoked"
      | "invitation.made"
      | "invitation.revoked"
      | "person.joined"
      | "person.changed"
      | "person.removed"
      | "role.changed"
      | "password.changed"
      | "password.reset"
      | "reset_link.made"
      | "oidc.linked"
      | "mcp.signed_in"
      | "mcp.signed_out"
      | "key.saved"
      | "key.removed"
      | "provider.added"
      | "provider.changed"
      | "provider.removed"
      | "default_model.changed"
      | "workspace.added"
      | "workspace.changed"
      | "workspace.removed";
    by: Author;
    /**
     * The address that the account behind it had at the time
     */
    email: string | null;
    /**
     * The id of the run's root task
     */
    runId: string | null;
    /**
     * The run's present name, unless it has been deleted
     */
    run: string | null;
    taskId: string | null;
    /**
     * The task's name, unless its run has been deleted
     */
    task: string | null;
    /**
     * The start of the call, the question or the message that was acted on
     */
    about: string | null;
    /**
     * The start of what was said, or what was changed
     */
    detail: string;
  }[];
  /**
   * The cursor of the next page
   */
  next: string | null;
}
export interface RegisterTaskBody {
  id: string;
  /**
   * New each time that the agent's process starts. It shuts out the one before
   */
  stream: string;
  agent: string;
  prompt: string;
  name?: string;
  model?: string;
  /**
   * Only you and the owners may know of the run
   */
  private?: boolean;
  parentId?: string;
  /**
   * The ref of the parent's open call that started it
   */
  parentCall?: string;
}
export interface Standing {
  paused: boolean;
  cancelled: {
    by: Author;
    reason: string | null;
  } | null;
  /**
   * It takes no more messages, so the agent may go
   */
  finished: boolean;
}
export interface ReportBody {
  /**
   * New each time that the agent's process starts. It shuts out the one before
   */
  stream: string;
  /**
   * Higher than the last one's. A batch that is sent again is stored once
   */
  number: number;
  /**
   * @maxItems 1000
   * @default []
   */
  reports?: Report[];
  /**
   * What the agent is about to do. Either gives its messages
   */
  next?: "step" | "finish";
  /**
   * With finish. By default, the text of the last reply
   */
  result?: string;
}
export interface Mail {
  paused: boolean;
  cancelled: {
    by: Author;
    reason: string | null;
  } | null;
  /**
   * It takes no more messages, so the agent may go
   */
  finished: boolean;
  messages: {
    id: string;
    author: Author;
    text: string;
    /**
     * For the model: the text behind a line that names its sender
     */
    content: string;
  }[];
}
export interface AskBody {
  id: string;
  text: string;
  /**
   * @maxItems 10
   */
  choices?: string[];
  /**
   * The open call that asks, if it has been reported
   */
  ref?: string;
}
export interface Failure {
  error: {
    code: string;
    message: string;
    status?: TaskStatus;
    /**
     * The files that are in conflict, or in the way
     */
    paths?: string[];
    /**
     * What is wrong with each field of the input
     */
    fields?: {
      path: string;
      message: string;
    }[];
  };
}
/**
 * The task was started. This is always its first event
 */
export interface TaskCreatedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.created";
  name: string | null;
  prompt: string;
  attachments?: Attachment[];
  model: string;
  approvals?: "ask" | "auto" | "read_only";
  limits: Limits;
  by: Author;
  [k: string]: unknown;
}
/**
 * The system prompt and the tools of the model's requests were fixed
 */
export interface TaskBriefedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.briefed";
  [k: string]: unknown;
}
/**
 * A worker took the task
 */
export interface TaskClaimedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.claimed";
  [k: string]: unknown;
}
/**
 * The only host that can run the task has gone, or is back
 */
export interface HostNotedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "host.noted";
  gone: boolean;
  [k: string]: unknown;
}
/**
 * Its worker gave the task up, until there is more to do
 */
export interface TaskReleasedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.released";
  [k: string]: unknown;
}
/**
 * The task was picked up again after its worker crashed
 */
export interface TaskRecoveredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.recovered";
  [k: string]: unknown;
}
/**
 * The task was told to take no further step
 */
export interface TaskPausedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.paused";
  by: Author;
  [k: string]: unknown;
}
/**
 * The task's pause was ended
 */
export interface TaskResumedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.resumed";
  by: Author;
  [k: string]: unknown;
}
/**
 * A limit above the task keeps it from its next step
 */
export interface TaskHeldEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.held";
  /**
   * The id of the task that has the limit, or "daily limit"
   */
  holderId: string;
  [k: string]: unknown;
}
/**
 * No limit above the task keeps it from its next step any more
 */
export interface TaskUnheldEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.unheld";
  [k: string]: unknown;
}
/**
 * The task had ended, and was started again
 */
export interface TaskContinuedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.continued";
  by: Author;
  limits?: Limits;
  /**
   * It had failed, and goes on with its wrap-up and its earlier results
   */
  retry: boolean;
  /**
   * A rewind has started it again
   */
  rewinds?: boolean;
  [k: string]: unknown;
}
/**
 * The task was told to go back. Its calls stop, and its files are restored
 */
export interface RewindRequestedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "rewind.requested";
  by: Author;
  /**
   * The step to take again. Null takes back the latest rewind
   */
  step: number | null;
  [k: string]: unknown;
}
/**
 * The task's history, and its files unless it was told otherwise, went back
 */
export interface TaskRewoundEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.rewound";
  by: Author;
  /**
   * The step that it takes again. Null if the latest rewind was taken back
   */
  step: number | null;
  /**
   * All the steps that are not in its history now
   */
  undoneSteps: {
    from: number;
    to: number;
  }[];
  /**
   * How many were restored. Null if they were to stay as they were
   */
  files: number | null;
  /**
   * The ids of all the messages and answers that its history lacks now
   */
  forgotten: string[];
  [k: string]: unknown;
}
/**
 * A task above was rewound to before it started this one, or that rewind was taken back
 */
export interface TaskUndoneEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.undone";
  /**
   * The id of the task that was rewound. Null once that is taken back
   */
  undoneBy: string | null;
  [k: string]: unknown;
}
/**
 * The task is a fork, and got the history of its source
 */
export interface HistoryInheritedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "history.inherited";
  taskId: string;
  step: number;
  [k: string]: unknown;
}
/**
 * The task's name was changed or removed
 */
export interface TaskRenamedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.renamed";
  by: Author;
  name: string | null;
  [k: string]: unknown;
}
/**
 * The next request goes to this model, or to the same one with a corrected window or price
 */
export interface ModelChangedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "model.changed";
  by: Author;
  model: string;
  priced: boolean;
  contextWindow: number | null;
  maxImages?: number;
  [k: string]: unknown;
}
/**
 * The task's calls are allowed by this mode from now on
 */
export interface ApprovalsChangedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "approvals.changed";
  by: Author;
  approvals: "ask" | "auto" | "read_only";
  [k: string]: unknown;
}
/**
 * A value was chosen for one of an external agent's options. It has yet to confirm that
 */
export interface OptionChosenEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "option.chosen";
  by: Author;
  option: string;
  name: string;
  value: string;
  valueName: string;
  [k: string]: unknown;
}
/**
 * These permission rules hold for the run. Only its root has this event
 */
export interface RulesAddedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "rules.added";
  by: Author;
  allow: string[];
  deny: string[];
  [k: string]: unknown;
}
/**
 * A rule of the run, or its answer about a host, holds no longer
 */
export interface RuleRevokedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "rule.revoked";
  by: Author;
  rule: string;
  [k: string]: unknown;
}
/**
 * The run was archived, or restored from the archive
 */
export interface RunArchivedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "run.archived";
  archived: boolean;
  [k: string]: unknown;
}
/**
 * The task ended with a result
 */
export interface TaskCompletedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.completed";
  [k: string]: unknown;
}
/**
 * The task ended with an error
 */
export interface TaskFailedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.failed";
  error: string;
  [k: string]: unknown;
}
/**
 * A person took the task's failure out of the inbox
 */
export interface FailureDismissedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "failure.dismissed";
  by: Author;
  [k: string]: unknown;
}
/**
 * The task ended because it was cancelled
 */
export interface TaskCancelledEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "task.cancelled";
  [k: string]: unknown;
}
/**
 * The task was told to stop, and ends once its work in flight has
 */
export interface CancelRequestedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "cancel.requested";
  by: Author;
  reason: string | null;
  [k: string]: unknown;
}
/**
 * The task has failed, and stays live only until its checkout is saved
 */
export interface FailureDetectedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "failure.detected";
  error: string;
  [k: string]: unknown;
}
/**
 * The task was told to write up what it has
 */
export interface WrapUpRequestedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "wrap_up.requested";
  by: Author;
  [k: string]: unknown;
}
/**
 * The task came near a limit. A message warns the model
 */
export interface LimitWarnedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "limit.warned";
  limit: "maxSteps" | "maxTokens" | "maxCostUsd" | "maxSeconds";
  [k: string]: unknown;
}
/**
 * People should know this of the task, though it goes on
 */
export interface WarningReportedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "warning.reported";
  text: string;
  /**
   * The messages that it is about. It becomes their reason
   */
  messageIds?: string[];
  [k: string]: unknown;
}
/**
 * The agent said how far it has come
 */
export interface ProgressReportedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "progress.reported";
  text: string;
  [k: string]: unknown;
}
/**
 * The task defined a new agent to delegate to
 */
export interface AgentCreatedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "agent.created";
  [k: string]: unknown;
}
/**
 * The task got a checkout of its own, or went back to work in it
 */
export interface WorktreeOpenedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.opened";
  worktree: {
    folder: string;
    branch: string;
    base: string;
  };
  [k: string]: unknown;
}
/**
 * The checkout's files are being written, and its set-up command run
 */
export interface WorktreePreparingEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.preparing";
  [k: string]: unknown;
}
/**
 * The checkout is ready for work
 */
export interface WorktreePreparedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.prepared";
  /**
   * The end of what the set-up command printed
   */
  setupOutput?: string;
  [k: string]: unknown;
}
/**
 * The work in the checkout was saved, at the end of the task
 */
export interface WorktreeClosedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.closed";
  /**
   * Its branch was kept
   */
  kept: boolean;
  note: string;
  [k: string]: unknown;
}
/**
 * The task's branch, or whether its work is merged, has changed
 */
export interface WorktreeAssessedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.assessed";
  branch: string | null;
  state: {
    status: "unchanged" | "unmerged" | "conflicts" | "merged" | "discarded";
    /**
     * The branch that it merges into
     */
    into: string;
    /**
     * How many pieces of work only the checkout has, since a branch cannot hold them
     */
    skipped: number;
    /**
     * The checkout still exists
     */
    onDisk: boolean;
  };
  [k: string]: unknown;
}
/**
 * The task's work was merged
 */
export interface WorktreeMergedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.merged";
  by: Author;
  into: string;
  commit: string;
  [k: string]: unknown;
}
/**
 * The task's checkout was removed
 */
export interface WorktreeDiscardedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "worktree.discarded";
  by: Author;
  note: string;
  [k: string]: unknown;
}
/**
 * The task's changes to files are now these, in all
 */
export interface FilesChangedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "files.changed";
  changes: {
    files: number;
    additions: number;
    deletions: number;
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * The task's changes to some files were taken back
 */
export interface FilesRevertedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "files.reverted";
  by: Author;
  /**
   * The first hundred
   */
  paths: string[];
  files: number;
  [k: string]: unknown;
}
/**
 * A command began to run in the background
 */
export interface ProcessStartedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "process.started";
  /**
   * From 1, in each task
   */
  id: number;
  command: string;
  sandboxed: boolean;
  [k: string]: unknown;
}
/**
 * A background process ended
 */
export interface ProcessEndedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "process.ended";
  id: number;
  /**
   * Its start
   */
  command: string;
  ending: {
    /**
     * file_replaced: a file that its sandbox kept read-only was replaced, and so was no longer protected
     */
    cause: "exited" | "stopped" | "task_ended" | "restart" | "mode_narrowed" | "key_file" | "file_replaced" | "rewind";
    /**
     * If it exited by itself, and not by a signal
     */
    exitCode?: number;
    /**
     * Who stopped it
     */
    by?: Author;
  };
  /**
   * The end of what it printed
   */
  output: string;
  [k: string]: unknown;
}
/**
 * A sandboxed command or web_fetch was let through to a host
 */
export interface NetworkReachedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "network.reached";
  step: number;
  /**
   * With its port
   */
  host: string;
  [k: string]: unknown;
}
/**
 * More became known of an external agent
 */
export interface AgentLinkedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "agent.linked";
  [k: string]: unknown;
}
/**
 * An external agent was told something outside Tiller
 */
export interface InputObservedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "input.observed";
  text: string;
  [k: string]: unknown;
}
/**
 * An external agent said what it has spent since its last report
 */
export interface UsageReportedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "usage.reported";
  usage: Usage;
  context?: {
    used: number;
    size: number | null;
  };
  /**
   * When it was spent, if that may be long before this event
   */
  spentAt?: string;
  [k: string]: unknown;
}
/**
 * The agent gave its whole plan
 */
export interface PlanReportedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "plan.reported";
  /**
   * @maxItems 200
   */
  entries: {
    text: string;
    status: "pending" | "in_progress" | "completed" | "cancelled";
  }[];
  [k: string]: unknown;
}
/**
 * An external agent ended its turn
 */
export interface TurnEndedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "turn.ended";
  /**
   * It stays, and waits to be told more
   */
  rests: boolean;
  [k: string]: unknown;
}
/**
 * A request to the model began
 */
export interface StepOpenedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "step.opened";
  step: number;
  /**
   * From 1. A step whose request is repeated is opened again
   */
  attempt: number;
  /**
   * The messages that this request is the first to carry
   */
  messageIds: string[];
  [k: string]: unknown;
}
/**
 * The step's work in flight was told to stop, for a message that is sent now
 */
export interface StepInterruptedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "step.interrupted";
  [k: string]: unknown;
}
/**
 * A request to the model failed, and will be repeated
 */
export interface RequestFailedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "request.failed";
  step: number;
  error: string;
  retryAt: string;
  /**
   * The provider is rate-limited or overloaded, so this counts as no failure
   */
  busy: boolean;
  [k: string]: unknown;
}
/**
 * A request gave no reply that is kept, but its provider bills it
 */
export interface RequestChargedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "request.charged";
  usage: Usage;
  /**
   * The model that was asked, if Tiller made the request
   */
  model?: string;
  [k: string]: unknown;
}
/**
 * The wait after a failed request is over
 */
export interface RequestDueEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "request.due";
  [k: string]: unknown;
}
/**
 * The model's whole reply arrived
 */
export interface ReplyRecordedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "reply.recorded";
  step: number;
  parts: (
    | {
        type: "text" | "reasoning";
        text: string;
        commentary?: boolean;
        [k: string]: unknown;
      }
    | {
        type: "call";
        id: string;
        tool: string;
        input: string;
        [k: string]: unknown;
      }
  )[];
  usage: Usage;
  /**
   * The model that was asked, if Tiller made the request
   */
  model?: string;
  [k: string]: unknown;
}
/**
 * The reply did not fit the output schema, so the model is asked again
 */
export interface ResultRejectedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "result.rejected";
  fault: string;
  [k: string]: unknown;
}
/**
 * The model ended its turn with no text, and is asked again
 */
export interface EmptyReplyRejectedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "empty_reply.rejected";
  [k: string]: unknown;
}
/**
 * The latest reply would have been the result, but the task takes another step
 */
export interface ResultSupersededEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "result.superseded";
  [k: string]: unknown;
}
/**
 * Only empty replies followed an earlier result, so that is the result again
 */
export interface ResultRestoredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "result.restored";
  [k: string]: unknown;
}
/**
 * Tiller has words of its own for the next request. They are no message, and have no receipt
 */
export interface NoteQueuedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "note.queued";
  text: string;
  [k: string]: unknown;
}
/**
 * The model was asked to summarise its history
 */
export interface CompactionStartedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "compaction.started";
  [k: string]: unknown;
}
/**
 * A summary took the place of every reply so far, and of what came before each
 */
export interface HistoryCompactedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "history.compacted";
  summary: string;
  usage: Usage;
  /**
   * The model that was asked, if Tiller made the request
   */
  model?: string;
  [k: string]: unknown;
}
/**
 * The provider refused a request as too long, so the unread results were cut
 */
export interface ResultsShortenedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "results.shortened";
  /**
   * Their new size in all
   */
  bytes: number;
  [k: string]: unknown;
}
/**
 * The provider refused a request for its attachments, so the next has less of them
 */
export interface AttachmentsRefusedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "attachments.refused";
  cause: "no_images" | "bad_image" | "too_many_images" | "too_large";
  [k: string]: unknown;
}
/**
 * A reply was cut short
 */
export interface ReplyInterruptedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "reply.interrupted";
  step: number;
  /**
   * As much as had arrived
   */
  text: string;
  [k: string]: unknown;
}
/**
 * A call that is unsafe to repeat began. Other calls have no such event
 */
export interface CallStartedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "call.started";
  step: number;
  /**
   * The call's position in its reply, from 0
   */
  call: number;
  [k: string]: unknown;
}
/**
 * An external agent made a call. A later event for the same call says more of it
 */
export interface CallObservedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "call.observed";
  step: number;
  /**
   * The call's position in its reply, from 0
   */
  call: number;
  /**
   * The agent's own id for the call
   */
  ref: string;
  tool: string;
  /**
   * JSON text
   */
  input: string;
  diff?: string;
  [k: string]: unknown;
}
/**
 * A call began to wait for other tasks
 */
export interface CallWaitingEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "call.waiting";
  step: number;
  /**
   * The call's position in its reply, from 0
   */
  call: number;
  [k: string]: unknown;
}
/**
 * A call's wait for other tasks ended
 */
export interface CallWokenEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "call.woken";
  step: number;
  /**
   * The call's position in its reply, from 0
   */
  call: number;
  [k: string]: unknown;
}
/**
 * A call got its result
 */
export interface CallFinishedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "call.finished";
  step: number;
  /**
   * The call's position in its reply, from 0
   */
  call: number;
  outcome: "ok" | "error" | "denied" | "stopped" | "unknown";
  /**
   * What the model reads
   */
  output: string;
  /**
   * The images that the result has
   */
  attachments?: Attachment[];
  /**
   * The output is cut, and getOutput gives the whole
   */
  cut?: boolean;
  [k: string]: unknown;
}
/**
 * A message for the task was accepted
 */
export interface MessageQueuedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.queued";
  id: string;
  text: string;
  comments?: LineComment[];
  attachments?: Attachment[];
  when: Timing;
  author: Author;
  /**
   * The undelivered message that a retry or a rewind sends again, or the one of a fork's source
   */
  copyOf?: string;
  /**
   * It is for the task's descendants too, present and future
   */
  standing?: boolean;
  /**
   * The standing message that this is a copy of
   */
  original?: {
    taskId: string;
    id: string;
  };
  [k: string]: unknown;
}
/**
 * A queued message's text or timing was changed
 */
export interface MessageEditedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.edited";
  id: string;
  text?: string;
  /**
   * With a new text: the comments that the message still has
   */
  comments?: LineComment[];
  when?: Timing;
  by?: Author;
  [k: string]: unknown;
}
/**
 * A queued message was taken back
 */
export interface MessageWithdrawnEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.withdrawn";
  id: string;
  by?: Author;
  /**
   * The question that its text has answered instead
   */
  answerTo?: string;
  [k: string]: unknown;
}
/**
 * A standing message was withdrawn, so no more subagents get it
 */
export interface StandingEndedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "standing.ended";
  id: string;
  by?: Author;
  [k: string]: unknown;
}
/**
 * An external agent has the messages, but may not have put them in a request yet
 */
export interface MessageHandedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.handed";
  /**
   * The ids of the messages
   */
  ids: string[];
  [k: string]: unknown;
}
/**
 * An external agent has the messages, and will not say whether its model read them
 */
export interface MessageUnconfirmedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.unconfirmed";
  /**
   * The ids of the messages
   */
  ids: string[];
  reason: string;
  [k: string]: unknown;
}
/**
 * The model replied to a request that carried the messages
 */
export interface MessageDeliveredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.delivered";
  /**
   * The ids of the messages
   */
  ids: string[];
  [k: string]: unknown;
}
/**
 * The messages will not reach the model
 */
export interface MessageUndeliveredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "message.undelivered";
  /**
   * The ids of the messages
   */
  ids: string[];
  reason: string;
  [k: string]: unknown;
}
/**
 * The task asked a question, needs an approval, stopped at a limit, or is stuck
 */
export interface QuestionOpenedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "question.opened";
  question: {
    id: string;
    kind: "question" | "approval" | "limit" | "stuck";
    to: "people" | "parent";
    text: string;
    choices?: string[];
    proposal?: {
      tool: string;
      format: "json" | "command" | "diff";
      detail: string;
      subject?: string;
      unsandboxed?: boolean;
      alwaysAsks?: boolean;
      /**
       * Why the agent says that it needs to leave the sandbox, in its own words
       */
      reason?: string;
      /**
       * Why Tiller asks, where the task's mode does not explain that
       */
      why?: string;
      /**
       * Rules that would allow this call and those like it
       */
      suggestedRules?: string[];
      external?: {
        always: string | null;
        once?: false;
      };
      [k: string]: unknown;
    };
    /**
     * Why a call that was already allowed is asked about again
     */
    again?: string;
    limit?: {
      name: "maxSteps" | "maxTokens" | "maxCostUsd" | "maxSeconds";
      value: number;
      spent: number;
      /**
       * Part of the day's spend is an estimate. Only the daily limit says so
       */
      estimated?: boolean;
    };
    /**
     * It is about the daily limit of all runs. Only an owner who gets or lists it is given its limit
     */
    daily?: boolean;
    repetition?: {
      rounds: number;
      /**
       * The first step of the first round
       */
      fromStep: number;
      /**
       * The first few calls of a round, with their texts cut
       */
      calls: {
        tool: string;
        input: string;
        outcome: "ok" | "error" | "denied" | "stopped" | "unknown";
        output: string;
      }[];
      /**
       * The task waits for the answer. An agent that Tiller does not run goes on meanwhile
       */
      held: boolean;
    };
    /**
     * A background process asks, so the task goes on meanwhile
     */
    background?: boolean;
    expiresAt?: string;
    [k: string]: unknown;
  };
  [k: string]: unknown;
}
/**
 * A question for the parent agent was put to people instead
 */
export interface QuestionEscalatedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "question.escalated";
  id: string;
  [k: string]: unknown;
}
/**
 * A question was answered
 */
export interface QuestionAnsweredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "question.answered";
  id: string;
  answer: Answer;
  by: Author;
  [k: string]: unknown;
}
/**
 * A question got no answer in time
 */
export interface QuestionExpiredEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "question.expired";
  id: string;
  [k: string]: unknown;
}
/**
 * A question no longer needs an answer
 */
export interface QuestionCancelledEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "question.cancelled";
  id: string;
  [k: string]: unknown;
}
/**
 * A subagent of the task was started, or started again
 */
export interface ChildStartedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "child.started";
  childId: string;
  call: number | null;
  [k: string]: unknown;
}
/**
 * A subagent put a question to this task
 */
export interface ChildAskedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "child.asked";
  childId: string;
  questionId: string;
  /**
   * What the model is told
   */
  notice: string;
  [k: string]: unknown;
}
/**
 * A subagent's question is no longer this task's to answer
 */
export interface ChildQuestionClosedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "child.question_closed";
  questionId: string;
  [k: string]: unknown;
}
/**
 * A subagent ended
 */
export interface ChildFinishedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "child.finished";
  childId: string;
  /**
   * What the model is told
   */
  notice: string;
  /**
   * A rewind has undone its start, so the model is told nothing
   */
  undone?: boolean;
  [k: string]: unknown;
}
/**
 * A task further down, for which a call or a rewind waits, ended
 */
export interface DescendantFinishedEvent {
  /**
   * From 1, without gaps
   */
  seq: number;
  at: string;
  type: "descendant.finished";
  taskId: string;
  [k: string]: unknown;
}

export const ROUTES = {
  startTask: ["POST","/api/tasks"],
  listTasks: ["GET","/api/tasks"],
  getTask: ["GET","/api/tasks/{id}"],
  editTask: ["PATCH","/api/tasks/{id}"],
  deleteRun: ["DELETE","/api/tasks/{id}"],
  listEvents: ["GET","/api/tasks/{id}/events"],
  getOutput: ["GET","/api/tasks/{id}/outputs/{seq}"],
  sendMessage: ["POST","/api/tasks/{id}/messages"],
  listMessages: ["GET","/api/tasks/{id}/messages"],
  getMessage: ["GET","/api/tasks/{id}/messages/{message}"],
  editMessage: ["PATCH","/api/tasks/{id}/messages/{message}"],
  withdrawMessage: ["DELETE","/api/tasks/{id}/messages/{message}"],
  listStandingMessages: ["GET","/api/tasks/{id}/standing"],
  broadcast: ["POST","/api/broadcasts"],
  listQuestions: ["GET","/api/questions"],
  getQuestion: ["GET","/api/questions/{id}"],
  answerQuestion: ["POST","/api/questions/{id}/answer"],
  takeOverQuestion: ["POST","/api/questions/{id}/take-over"],
  listRules: ["GET","/api/rules"],
  revokeRule: ["DELETE","/api/rules/{id}"],
  cancelTask: ["POST","/api/tasks/{id}/cancel"],
  pauseTask: ["POST","/api/tasks/{id}/pause"],
  resumeTask: ["POST","/api/tasks/{id}/resume"],
  wrapUpTask: ["POST","/api/tasks/{id}/wrap-up"],
  continueTask: ["POST","/api/tasks/{id}/continue"],
  retryTask: ["POST","/api/tasks/{id}/retry"],
  dismissFailure: ["POST","/api/tasks/{id}/dismiss"],
  archiveRun: ["POST","/api/tasks/{id}/archive"],
  unarchiveRun: ["POST","/api/tasks/{id}/unarchive"],
  pauseAll: ["POST","/api/pause"],
  resumeAll: ["POST","/api/resume"],
  uploadAttachment: ["POST","/api/attachments"],
  getAttachment: ["GET","/api/attachments/{id}"],
  getChanges: ["GET","/api/tasks/{id}/changes"],
  getPatch: ["GET","/api/tasks/{id}/patch"],
  revertChanges: ["POST","/api/tasks/{id}/revert"],
  mergeTask: ["POST","/api/tasks/{id}/merge"],
  resolveConflicts: ["POST","/api/tasks/{id}/resolve"],
  discardTask: ["POST","/api/tasks/{id}/discard"],
  previewRewind: ["GET","/api/tasks/{id}/rewind"],
  rewindTask: ["POST","/api/tasks/{id}/rewind"],
  previewFork: ["GET","/api/tasks/{id}/fork"],
  forkTask: ["POST","/api/tasks/{id}/fork"],
  listProcesses: ["GET","/api/tasks/{id}/processes"],
  getProcessOutput: ["GET","/api/tasks/{id}/processes/{processId}/output"],
  stopProcess: ["POST","/api/tasks/{id}/processes/{processId}/stop"],
  revokeRunRule: ["POST","/api/tasks/{id}/revoke-rule"],
  listOverlaps: ["GET","/api/overlaps"],
  search: ["GET","/api/search"],
  streamEvents: ["GET","/api/stream"],
  listInstructions: ["GET","/api/tasks/{id}/instructions"],
  exportTask: ["GET","/api/tasks/{id}/export"],
  getSpend: ["GET","/api/spend"],
  getSetup: ["GET","/api/setup"],
  reloadSetup: ["POST","/api/setup/reload"],
  checkSandbox: ["GET","/api/sandbox"],
  checkProvider: ["POST","/api/providers/{name}/check"],
  startDemo: ["POST","/api/demo"],
  testNotifications: ["POST","/api/notifications/test"],
  checkMcpServer: ["POST","/api/mcp-servers/{name}/check"],
  getMe: ["GET","/api/me"],
  listPeople: ["GET","/api/people"],
  setRole: ["PATCH","/api/people/{id}"],
  removePerson: ["DELETE","/api/people/{id}"],
  createResetLink: ["POST","/api/people/{id}/reset-link"],
  listInvitations: ["GET","/api/invitations"],
  createInvitation: ["POST","/api/invitations"],
  revokeInvitation: ["DELETE","/api/invitations/{id}"],
  listTokens: ["GET","/api/tokens"],
  createToken: ["POST","/api/tokens"],
  revokeToken: ["DELETE","/api/tokens/{id}"],
  listAudit: ["GET","/api/audit"],
  registerTask: ["POST","/api/attach/tasks"],
  report: ["POST","/api/attach/tasks/{id}/reports"],
  watchTask: ["GET","/api/attach/tasks/{id}"],
  ask: ["POST","/api/attach/tasks/{id}/questions"],
} as const;

export const EVENT_TYPES: ReadonlySet<string> = new Set([
  "task.created",
  "task.briefed",
  "task.claimed",
  "host.noted",
  "task.released",
  "task.recovered",
  "task.paused",
  "task.resumed",
  "task.held",
  "task.unheld",
  "task.continued",
  "rewind.requested",
  "task.rewound",
  "task.undone",
  "history.inherited",
  "task.renamed",
  "model.changed",
  "approvals.changed",
  "option.chosen",
  "rules.added",
  "rule.revoked",
  "run.archived",
  "task.completed",
  "task.failed",
  "failure.dismissed",
  "task.cancelled",
  "cancel.requested",
  "failure.detected",
  "wrap_up.requested",
  "limit.warned",
  "warning.reported",
  "progress.reported",
  "agent.created",
  "worktree.opened",
  "worktree.preparing",
  "worktree.prepared",
  "worktree.closed",
  "worktree.assessed",
  "worktree.merged",
  "worktree.discarded",
  "files.changed",
  "files.reverted",
  "process.started",
  "process.ended",
  "network.reached",
  "agent.linked",
  "input.observed",
  "usage.reported",
  "plan.reported",
  "turn.ended",
  "step.opened",
  "step.interrupted",
  "request.failed",
  "request.charged",
  "request.due",
  "reply.recorded",
  "result.rejected",
  "empty_reply.rejected",
  "result.superseded",
  "result.restored",
  "note.queued",
  "compaction.started",
  "history.compacted",
  "results.shortened",
  "attachments.refused",
  "reply.interrupted",
  "call.started",
  "call.observed",
  "call.waiting",
  "call.woken",
  "call.finished",
  "message.queued",
  "message.edited",
  "message.withdrawn",
  "standing.ended",
  "message.handed",
  "message.unconfirmed",
  "message.delivered",
  "message.undelivered",
  "question.opened",
  "question.escalated",
  "question.answered",
  "question.expired",
  "question.cancelled",
  "child.started",
  "child.asked",
  "child.question_closed",
  "child.finished",
  "descendant.finished",
]);
