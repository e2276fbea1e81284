import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { io, type Socket } from "socket.io-client";
import type { TaskEvent } from "@/server/core/events";
import type { ClientFrames, ServerFrames } from "@/server/core/frames";
import { applyPatch, type Draft } from "@/server/core/live";
import type { Answer } from "@/server/core/questions";
import type { Refusal } from "@/server/core/refusal";
import type { Message, Page, Question, Task } from "@/server/core/shapes";
import type { TaskStatus, Timing } from "@/server/core/vocabulary";
import { until } from "./gate";
import { GatedMcpServer } from "./gated-mcp";
import { ScriptedModel, type Request, type Script, type ScriptedCall } from "./model";
import { newDatabase, TEST_POSTGRES } from "./postgres";
import { ServerProcess, TOKEN } from "./process";

export type RigOptions = {
  /** Keys of `tiller.yaml` that replace the usual ones. */
  config?: (modelUrl: string) => Record<string, unknown>;
  /** Keys of the agent `worker` that replace the usual ones. */
  worker?: object;
  agents?: object[];
  /** Agents that need the addresses of the model and the lab. */
  moreAgents?: (urls: [model: string, lab: string]) => object[];
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** Lets the test call `server.skipTime` in place of waiting. */
  fakeClock?: boolean;
};

export const ask = (question: string, choices?: string[]): ScriptedCall => ["ask_parent", { question, choices }];

/** A call that needs nothing and changes nothing. */
export const noopCall: ScriptedCall = ["list_active_tasks"];

export const hasEnded = ({ status }: Task): boolean => ["completed", "failed", "cancelled"].includes(status);

/** A real server on a real database in a scratch folder, with a scripted model and an MCP server. */
export class Rig {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "tiller-test-")));
  readonly model = new ScriptedModel();
  readonly lab = new GatedMcpServer();
  server: ServerProcess;
  private keys = 0;
  private supervised = false;

  constructor(private readonly options: RigOptions = {}) {
    this.server = new ServerProcess(this.folder, { ...options.env });
    this.server.hasFakeClock = options.fakeClock ?? false;
  }

  /** Gives the server a new PostgreSQL database if the tests are running on PostgreSQL. */
  async chooseDatabase(): Promise<void> {
    if (TEST_POSTGRES) this.server.env.TILLER_DATABASE_URL ??= await newDatabase(TEST_POSTGRES);
  }

  async open(): Promise<this> {
    await this.chooseDatabase();
    await this.configure();
    await this.server.start();
    return this;
  }

  async configure(more: object = {}): Promise<void> {
    const [model, lab] = await Promise.all([this.model.server, this.lab.server]);
    const config = {
      providers: { test: { type: "openai-compatible", base_url: `${model.url}/v1` } },
      default_model: "test:scripted",
      prices: { "test:scripted": { input: 1000, output: 1000 } },
      mcp_servers: { lab: { url: lab.url } },
      permissions: { allow: ["lab__work"] },
      subagents: [
        {
          name: "worker",
          description: "Does the work",
          tools: ["*"],
          retry_initial_delay: 0.01,
          ...this.options.worker,
        },
        ...(this.options.agents ?? []),
        ...(this.options.moreAgents?.([model.url, lab.url]) ?? []),
      ],
      ...this.options.config?.(model.url),
      ...more,
    };
    for (const [path, text] of Object.entries({ "tiller.yaml": JSON.stringify(config), ...this.options.files }))
      this.write(path, text);
  }

  /** Sets keys that need the address of the running server. */
  async reconfigure(more: object): Promise<void> {
    await this.configure(more);
    await this.ok("POST", "/setup/reload");
  }

  /** Makes a request that cannot carry an id. After a crash, its repeat may find that the first took effect. */
  async okOrConflict(method: string, path: string, body?: unknown): Promise<void> {
    const { status, body: reply } = await this.api(method, path, body);
    if (status >= 300 && status !== 409) throw new Error(`${method} ${path} gave ${status}: ${JSON.stringify(reply)}`);
  }

  /** Throws if the server died, or the model refused any request. */
  async close(): Promise<void> {
    const died = !this.supervised && (this.server.child?.exitCode ?? this.server.child?.signalCode);
    await this.server.stop("SIGTERM");
    for (const server of await Promise.all([this.model.server, this.lab.server])) server.close();
    rmSync(this.folder, { recursive: true, force: true });
    if (died) throw new Error(`The server died with ${died}: ${this.server.output}`);
    if (this.model.faults.length > 0) throw new Error(`The model refused a request: ${this.model.faults.join("; ")}`);
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.server.stop(signal);
    await this.server.start();
  }

  write(path: string, content: string | Uint8Array): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  /** From now on a server that dies is started again, and a request that it dropped is repeated. */
  supervise(): void {
    this.supervised = true;
  }

  private async fetch(path: string, init: RequestInit): Promise<{ status: number; body: Partial<Refusal> }> {
    for (let tries = 1; ; tries += 1) {
      try {
        const response = await fetch(`${this.server.url}/api${path}`, init);
        const reply = { status: response.status, body: (await response.json()) as Partial<Refusal> };
        if (!this.supervised || reply.status !== 503) return reply;
      } catch (error) {
        if (!this.supervised || tries > 1000) throw error;
      }
      await this.server.revive();
    }
  }

  api(method: string, path: string, body?: unknown): Promise<{ status: number; body: Partial<Refusal> }> {
    const headers = { authorization: `Bearer ${TOKEN}` };
    return this.fetch(path, { method, headers, body: body === undefined ? body : JSON.stringify(body) });
  }

  async ok<T>(method: string, path: string, body?: unknown): Promise<T> {
    const reply = await this.api(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body as T;
  }

  /** The status and code of a request that is expected to be refused. */
  async refusal(method: string, path: string, body?: unknown): Promise<string> {
    const reply = await this.api(method, path, body);
    return `${reply.status} ${reply.body.error?.code}`;
  }

  async list<T>(path: string, cursor = "0"): Promise<T[]> {
    const page = await this.ok<Page<T>>("GET", `${path}${path.includes("?") ? "&" : "?"}cursor=${cursor}`);
    return page.next ? [...page.items, ...(await this.list<T>(path, page.next))] : page.items;
  }

  /** Resolves once the server has read this much of a task's streaming reply, or of its command's output. */
  async watchDraft(task: ScriptedTask, text: string): Promise<void> {
    const socket: Socket<ServerFrames, ClientFrames> = io(this.server.url, {
      transports: ["websocket"],
      extraHeaders: { authorization: `Bearer ${TOKEN}` },
      forceNew: true,
    });
    let draft: Draft | null = null;
    let output = "";
    socket.on("transcript", (frame) => {
      draft = frame.draft ? applyPatch(draft, frame.draft) : draft;
      output = frame.output?.tail ?? output;
    });
    socket.emit("watch", await task.id());
    await until(`the draft "${text}"`, () => `${draft?.text}${output}`.includes(text)).finally(() => socket.close());
  }

  /** A task to be, with its script. A parent starts it with `spawn()`. */
  plan(script: Script = []): ScriptedTask {
    const key = `task${(this.keys += 1)}`;
    this.model.script(key, script);
    return new ScriptedTask(this, key);
  }

  async start(script: Script = [], fields: object = {}): Promise<ScriptedTask> {
    const task = this.plan(script);
    await this.ok("POST", "/tasks", { agent: "worker", prompt: task.prompt, ...fields });
    await task.id();
    return task;
  }
}

/** One scripted task, as a test drives it. */
export class ScriptedTask {
  readonly prompt: string;
  /** Set by hand for a task whose prompt does not carry its key. */
  knownId: string | undefined;

  constructor(
    private readonly rig: Rig,
    readonly key: string,
  ) {
    this.prompt = `[${key}] Do the work.`;
  }

  spawn(mode: string, fields: object = {}): ScriptedCall {
    return ["task", { description: this.prompt, subagent_type: "worker", name: this.key, mode, ...fields }];
  }

  async id(): Promise<string> {
    const find = async () =>
      (await this.rig.list<Task>("/tasks")).find(({ prompt }) => prompt.startsWith(this.prompt))?.id;
    return (this.knownId ??= await until(`${this.key} to exist`, find));
  }

  async path(rest = ""): Promise<string> {
    return `/tasks/${await this.id()}${rest}`;
  }

  get requests(): Request[] {
    return this.rig.model.requests(this.key);
  }

  request(number: number): Promise<Request> {
    return until(`request ${number} of ${this.key}`, () => this.requests.find((request) => request.number === number));
  }

  async get<T>(rest: string): Promise<T> {
    return this.rig.ok("GET", await this.path(rest));
  }

  task(): Promise<Task> {
    return this.get("");
  }

  /** Why a control or the like is refused. */
  async refused(verb: string, body: object = {}): Promise<Refusal["error"] | undefined> {
    return (await this.rig.api("POST", await this.path(`/${verb}`), body)).body.error;
  }

  async reach(status: TaskStatus): Promise<Task> {
    let task: Task | undefined;
    return until(status, async () => (task = await this.task()).status === status && task).catch((cause: unknown) => {
      throw new Error(`${this.key} is ${task?.status} (${task?.activity.text}), not ${status}.`, { cause });
    });
  }

  /** Resolves once no worker has the task, and it shows this activity. */
  waitsWith(activity: RegExp): Promise<Task> {
    return until(`${this.key} to show ${activity}`, async () => {
      const task = await this.task();
      const events = await this.events();
      return (
        activity.test(task.activity.text) &&
        events.findLast(({ type }) => /^task\.(claimed|released)/.test(type))?.type !== "task.claimed" &&
        task
      );
    });
  }

  /** The last request, once the task has completed. */
  async last(): Promise<Request> {
    await this.reach("completed");
    return this.request(this.requests.length);
  }

  async send(text: string, when?: Timing): Promise<Message> {
    return this.rig.ok("POST", await this.path("/messages"), { text, when });
  }

  async control(verb: string, body: object = {}): Promise<Task> {
    return this.rig.ok("POST", await this.path(`/${verb}`), body);
  }

  async messages(): Promise<Message[]> {
    return this.rig.list(await this.path("/messages"));
  }

  async receipts(): Promise<string[]> {
    return (await this.messages()).map(({ status, step }) => (step ? `${status} in ${step}` : status));
  }

  async events(): Promise<TaskEvent[]> {
    return this.rig.list(await this.path("/events"));
  }

  async questions(): Promise<Question[]> {
    const id = await this.id();
    return (await this.rig.list<Question>("/questions")).filter(({ taskId }) => taskId === id);
  }

  question(to?: Question["to"]): Promise<Question> {
    return until(`a question from ${this.key}`, async () =>
      (await this.questions()).find((each) => each.status === "open" && (!to || each.to === to)),
    );
  }

  async answer(answer: Answer): Promise<Question> {
    return this.rig.ok("POST", `/questions/${(await this.question()).id}/answer`, answer);
  }
}
