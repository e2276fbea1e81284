import { io, type Socket } from "socket.io-client";
import type { ClientFrames, ServerFrames, TasksFrame, TranscriptFrame } from "@/server/core/frames";
import type { Refusal } from "@/server/core/refusal";
import type { Viewer, MadeLink, Me, Role } from "@/server/core/team";
import { until } from "./gate";
import type { Script } from "./model";
import { TOKEN } from "./process";
import type { ScriptedTask, Rig } from "./rig";

export const PASSWORD = "a dummy password for tests";

export const tokenIn = ({ url }: Pick<MadeLink, "url">): string => new URL(url).hash.slice(1);

export const invite = async (rig: Rig, role: Role, hours?: number): Promise<string> =>
  tokenIn(await rig.ok<MadeLink>("POST", "/invitations", { role, hours }));

/** A browser, or with a token a script, at whichever server the rig is using. */
export class Person {
  id = "";
  private readonly cookies = new Map<string, string>();

  constructor(
    private readonly rig: Rig,
    readonly name = "",
    private readonly token?: string,
  ) {}

  get email(): string {
    return `${this.name.toLowerCase().replaceAll(" ", ".")}@example.com`;
  }

  get headers(): Record<string, string> {
    return this.token
      ? { authorization: `Bearer ${this.token}` }
      : { cookie: [...this.cookies.values()].join("; "), origin: this.rig.server.url };
  }

  async api(method: string, path: string, body?: unknown): Promise<{ status: number; body: Partial<Refusal> }> {
    const init = { method, body: body === undefined ? body : JSON.stringify(body) };
    const response = await this.fetch(`${this.rig.server.url}/api${path}`, init);
    return { status: response.status, body: (await response.json()) as Partial<Refusal> };
  }

  /** Gives the address that it is sent on to. */
  async follow(url: string): Promise<string | null> {
    return (await this.fetch(url, { redirect: "manual" })).headers.get("location");
  }

  private async fetch(url: string, init: RequestInit): Promise<Response> {
    const response = await fetch(url, { ...init, headers: this.headers });
    for (const [cookie = ""] of response.headers.getSetCookie().map((each) => each.split(";")))
      this.cookies.set(cookie.split("=")[0] ?? "", cookie);
    return response;
  }

  async status(method: string, path: string, body?: unknown): Promise<number> {
    return (await this.api(method, path, body)).status;
  }

  async ok<T>(method: string, path: string, body?: unknown): Promise<T> {
    const reply = await this.api(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body as T;
  }

  async items<T = { id: string }>(path: string): Promise<T[]> {
    return (await this.ok<{ items: T[] }>("GET", path)).items;
  }

  async start(script: Script = [], fields: object = {}): Promise<ScriptedTask> {
    const task = this.rig.plan(script);
    await this.ok("POST", "/tasks", { agent: "worker", prompt: task.prompt, ...fields });
    return task;
  }

  /** A script with a new token of theirs. */
  async withNewToken(scope = "api"): Promise<Person> {
    const { id, token } = await this.ok<{ id: string; token: string }>("POST", "/tokens", { name: "Script", scope });
    return Object.assign(new Person(this.rig, this.name, token), { id });
  }

  /** Keeps all that a socket is sent. It closes with the server. */
  async connect() {
    const options = { transports: ["websocket"], extraHeaders: this.headers, reconnection: false, forceNew: true };
    const socket: Socket<ServerFrames, ClientFrames> = io(this.rig.server.url, options);
    const heard = { socket, frames: [] as TasksFrame[], transcripts: [] as TranscriptFrame[], viewers: [] as Viewer[] };
    socket.on("tasks", (frame) => heard.frames.push(frame));
    socket.on("transcript", (frame) => heard.transcripts.push(frame));
    socket.on("viewers", ({ people }) => (heard.viewers = people));
    await until("the first frame", () => heard.frames.length > 0);
    return heard;
  }

  /** Keeps all that a stream sends. */
  async stream(query = "") {
    const response = await fetch(`${this.rig.server.url}/api/stream${query}`, { headers: this.headers });
    const heard = { text: "", ended: false };
    const keep = new WritableStream<string>({ write: (text) => void (heard.text += text) });
    const end = () => (heard.ended = true);
    void response.body?.pipeThrough(new TextDecoderStream()).pipeTo(keep).then(end, end);
    await until("the first pulse", () => heard.text.includes("pulse"));
    return heard;
  }
}

export const builtInOwner = (rig: Rig): Person => new Person(rig, "Owner", TOKEN);

/** Someone who has been invited, and has joined. */
export async function join(rig: Rig, name: string, role: Role): Promise<Person> {
  const person = new Person(rig, name);
  await person.ok("POST", "/login/join", {
    token: await invite(rig, role),
    name,
    email: person.email,
    password: PASSWORD,
  });
  person.id = (await person.ok<Me>("GET", "/me")).id;
  return person;
}
