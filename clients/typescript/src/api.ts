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
   * Change a task's name, or the model of its next request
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
   * Withdraw a queued message
   */
  withdrawMessage: {
    path: {
      id: string;
      message: string;
    };
    reply: Message;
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
   * Answer a question, an approval or a limit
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
   * Hold a task and all under it at their next step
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
   * Search all transcripts
   */
  search: {
    query: {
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
   * List API tokens
   */
  listTokens: {
    reply: ListTokensReply;
  };
  /**
   * Make an API token
   */
  createToken: {
    body: CreateTokenBody;
    reply: CreateTokenReply;
  };
  /**
   * Revoke an API token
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
  agent: string;
  prompt: string;
  name?: string;
  model?: string;
  workspace?: string;
  limits?: Limits;
  priority?: number;
  isolation?: "worktree";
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
  prompt: string;
  model: string;
  driver: "model" | "acp" | "acp-subagent" | "gptme" | "attached" | "mcp";
  can: Abilities;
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
  result: string | null;
  /**
   * The replies that would have been the result had no message come
   */
  earlierResults: string[];
  error: string | null;
  branch: string | null;
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  [k: string]: unknown;
}
export interface Abilities {
  steer: "step" | "approval" | "turn" | null;
  confirm: boolean;
  interrupt: boolean;
  pause: boolean;
  resume: boolean;
  stop?: boolean;
}
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  costUsd: number | null;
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
export interface Event {
  seq: number;
  type: string;
  at: string;
  [k: string]: unknown;
}
export interface GetOutputReply {
  output: string;
}
export interface SendMessageBody {
  id?: string;
  text: string;
  /**
   * @default "next_step"
   */
  when?: Timing;
}
export interface Message {
  id: string;
  taskId: string;
  text: string;
  when: Timing;
  status: "queued" | "sent" | "delivered" | "withdrawn" | "undelivered" | "unconfirmed";
  step: number | null;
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
  at: string;
  [k: string]: unknown;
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
  text?: string;
  when?: Timing;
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
  kind: "question" | "approval" | "limit";
  to: "people" | "parent";
  text: string;
  choices?: string[];
  proposal?: {
    tool: string;
    format: "json" | "command" | "diff";
    detail: string;
    subject?: string;
    unsandboxed?: boolean;
    external?: {
      always: string | null;
      once?: false;
    };
  };
  /**
   * Why a call that was already allowed is asked about again
   */
  again?: string;
  limit?: {
    name: "maxSteps" | "maxTokens" | "maxCostUsd" | "maxSeconds";
    value: number;
    spent: number;
  };
  expiresAt?: string;
  taskId: string;
  status: "open" | "answered" | "expired" | "cancelled";
  answer: Answer | null;
  answeredBy: Author | null;
  at: string;
  [k: string]: unknown;
}
export interface Answer {
  text?: string;
  decision?: "allow" | "deny";
  limits?: Limits;
  rule?: string;
  always?: boolean;
}
export interface AnswerQuestionBody {
  text?: string;
  decision?: "allow" | "deny";
  limits?: Limits;
  rule?: string;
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
  prompt: string;
  model: string;
  driver: "model" | "acp" | "acp-subagent" | "gptme" | "attached" | "mcp";
  can: Abilities;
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
  result: string | null;
  /**
   * The replies that would have been the result had no message come
   */
  earlierResults: string[];
  error: string | null;
  branch: string | null;
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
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
  };
}
export interface ContinueTaskBody {
  id?: string;
  text: string;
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
export interface SearchReply {
  items: {
    taskId: string;
    seq: number;
    step: number;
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
  driver: "model" | "acp" | "acp-subagent" | "gptme" | "attached" | "mcp";
  can: Abilities;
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
  branch: string | null;
  limits: Limits;
  /**
   * Its own. The cost is null where the price is unknown
   */
  usage: Usage;
  createdAt: string;
  updatedAt: string;
  [k: string]: unknown;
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
    prompt: string;
    model: string;
    driver: "model" | "acp" | "acp-subagent" | "gptme" | "attached" | "mcp";
    can: Abilities;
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
    result: string | null;
    /**
     * The replies that would have been the result had no message come
     */
    earlierResults: string[];
    error: string | null;
    branch: string | null;
    limits: Limits;
    /**
     * Its own. The cost is null where the price is unknown
     */
    usage: Usage;
    createdAt: string;
    updatedAt: string;
    messages: Message[];
    questions: Question[];
    events: Event[];
    [k: string]: unknown;
  }[];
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
      | "task.renamed"
      | "model.changed"
      | "task.paused"
      | "task.resumed"
      | "task.wrapped_up"
      | "task.cancelled"
      | "run.deleted"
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
      | "oidc.linked";
    by: Author;
    /**
     * Of the account behind it, unless that has been removed
     */
    email: string | null;
    taskId: string | null;
    /**
     * The task's name, unless its run has been deleted
     */
    task: string | null;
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
  };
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
  archiveRun: ["POST","/api/tasks/{id}/archive"],
  unarchiveRun: ["POST","/api/tasks/{id}/unarchive"],
  pauseAll: ["POST","/api/pause"],
  resumeAll: ["POST","/api/resume"],
  search: ["GET","/api/search"],
  streamEvents: ["GET","/api/stream"],
  exportTask: ["GET","/api/tasks/{id}/export"],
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
