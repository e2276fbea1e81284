const KIB = 1024;
const MIB = 1024 * KIB;

/** The fixed bounds of the product. `docs/limits.md` lists them for users. */
export const LIMITS = {
  textBytes: MIB,
  bodyBytes: 8 * MIB,
  lineComments: 200,
  attachmentBytes: 20 * MIB,
  /** On one prompt or message. */
  attachments: 10,
  /** How long an upload is kept before it is sent, and how much of such uploads one account has. */
  unsentDays: 7,
  unsentBytes: 1024 * MIB,
  /** In pixels. Anthropic refuses a longer side in a request with many images, and providers scale larger ones down anyway. */
  imageSideForModel: 2000,
  /** The files of a folder that `@` offers. */
  namedFiles: 200_000,
  backgroundProcesses: 8,
  fetchedBytes: 5 * MIB,
  fetchSeconds: 30,
  /** The questions about hosts that one task may have open. A further host is refused. */
  openHostQuestions: 10,
  /** How many characters of its line a line comment quotes. */
  quoteLength: 500,
  queuedMessages: 1000,
  /** Those that were sent to one task, and are in force. */
  standingMessages: 50,
  queuedBytes: 16 * MIB,
  /** The text of a broadcast, times its recipients. */
  broadcastBytes: 32 * MIB,
  /** A list ends its page once its items pass this size. */
  pageBytes: 4 * MIB,
  /** A provider's whole response, framing included. */
  responseBytes: 64 * MIB,
  /** One line of an ACP agent's output. */
  agentLineBytes: 16 * MIB,
  callsAtOnce: 64,
  /** The calls of an external agent that may be without a result. */
  observedCalls: 256,
  depth: 5,
  tasksInRun: 500,
  concurrentTasks: 32,
  steps: 500,
  resultBytesForModel: 50 * KIB,
  resultBytesStored: 10 * MIB,
  requestsPerSecond: 1000,
  failedSignInsPerMinute: 10,
  crashesInARow: 5,
  /** How often one write is decided again because another writer came first. */
  writeTries: 10,
  /** How often an empty reply, or a result that does not fit its schema, is sent back. */
  corrections: 2,
  outputSchemaBytes: 64 * KIB,
  createdAgents: 50,
  /** A larger file is left out of checkpoints and branches. */
  checkpointFileBytes: 10 * MIB,
  /** The new files that one checkpoint takes in, and their size in all. */
  checkpointFiles: 200_000,
  checkpointBytes: 4096 * MIB,
  /** The page shows a larger patch only when asked to. */
  shownPatchBytes: MIB,
  patchBytes: 32 * MIB,
  setupSeconds: 1800,
  /** The longest wait or time limit, a year, which keeps every deadline a valid date. */
  seconds: 365 * 24 * 3600,
} as const;

export const OVER_ATTACHMENT_LIMIT = `over the limit of ${LIMITS.attachmentBytes / MIB} MiB`;
