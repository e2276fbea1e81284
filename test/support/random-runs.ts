import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { TaskEvent } from "@/server/core/events";
import type { ForkPreview } from "@/server/core/rewinds";
import type { Message, Question, Task } from "@/server/core/shapes";
import { Gate, until } from "./gate";
import { checkInvariants } from "./invariants";
import { numbering } from "./memory";
import type { Reply, Request, ScriptedCall } from "./model";
import { ask, hasEnded, noopCall, type ScriptedTask, type Rig } from "./rig";

type CallKind = "noop" | "tool" | "deploy" | "ask" | "malformed" | { child: Plan; mode: "sync" | "async" | "waited" };
type Plan = { acts: CallKind[]; fault: "overloaded" | "dropped" | "refused" | "empty" | "cut off" | "loops" | null }[];

function plans(depth: number): fc.Arbitrary<Plan> {
  const simple = fc.constantFrom<CallKind>("noop", "tool", "deploy", "ask", "malformed");
  const act =
    depth === 0
      ? simple
      : fc.oneof(simple, fc.record({ child: plans(depth - 1), mode: fc.constantFrom("sync", "async", "waited") }));
  const fault = fc.constantFrom(
    ...Array<null>(14).fill(null),
    "overloaded",
    "overloaded",
    "dropped",
    "dropped",
    "refused",
    "empty",
    "empty",
    "cut off",
    "loops",
  );
  return fc.array(fc.record({ acts: fc.array(act, { maxLength: 3 }), fault }), { minLength: 1, maxLength: depth + 1 });
}

/** How often each action is made. */
const ACTIONS = {
  advance: 28,
  send: 10,
  "send standing": 4,
  "end standing": 1,
  answer: 6,
  edit: 3,
  withdraw: 3,
  pause: 2,
  resume: 3,
  "wrap-up": 1,
  cancel: 1,
  retry: 4,
  "change model": 1,
  restart: 1,
  rewind: 5,
  undo: 2,
  fork: 1,
};
type Action = { kind: keyof typeof ACTIONS; pick: number };

const kinds = Object.entries(ACTIONS).flatMap(([kind, weight]) =>
  Array<Action["kind"]>(weight).fill(kind as Action["kind"]),
);

export const scenarios = fc.record({
  plan: plans(2),
  limits: fc.constantFrom({}, {}, { maxSteps: 2 }, { maxTokens: 60 }),
  actions: fc.array(fc.record({ kind: fc.constantFrom(...kinds), pick: fc.nat(999) }), {
    minLength: 20,
    maxLength: 60,
    size: "max",
  }),
});

type Acknowledged = { taskId: string; id: string; text: string; withdrawn: boolean };

const CUT_OFF = "Half a sen";

/** The checkout that a task worked in may be closed. A repeated request may have taken what was to be forgotten. */
const MAY_BE_REFUSED = /Continue that task instead|^forget:/;

/** As many steps as it takes to be asked about, each with the same call and the same result. */
const LOOP: Plan = Array.from({ length: 8 }, () => ({ acts: ["malformed"], fault: "loops" }));

const choose = <T>(items: T[], pick: number): T | undefined => items[pick % items.length];

/** Plays one random run against the real server, beside a model of what it has acknowledged. */
export class RandomRun {
  /** The first task, and then the forks. */
  private readonly rootIds: string[] = [];
  private texts = 0;
  /** Every reply and every slow tool waits at one of these until an action opens it. */
  private readonly gates: Gate[] = [];
  private readonly opened = new Set<Gate>();
  private readonly unsafeCalls: Gate[] = [];
  private readonly acknowledged: Acknowledged[] = [];
  private readonly standing: Acknowledged[] = [];
  private readonly scripted: ScriptedTask[] = [];
  private readonly denied = new Set<string>();

  /** `counts` has how often each of the rarer actions has taken effect. */
  constructor(
    private readonly rig: Rig,
    private readonly counts: Map<string, number>,
  ) {}

  async play({ plan, limits, actions }: { plan: Plan; limits: object; actions: Action[] }): Promise<void> {
    const { prompt } = this.cast(plan);
    this.rootIds.push((await this.rig.ok<Task>("POST", "/tasks", { agent: "worker", prompt, limits })).id);
    for (const action of actions) await this.make(action);
    await until("the run to end", () => this.pushToEnd(), 90);

    for (const id of this.rootIds) await checkInvariants(this.rig, id);
    const results = (await this.look()).tasks.flatMap(({ result, earlierResults }) => [result, ...earlierResults]);
    assert.ok(!results.includes(CUT_OFF), "a reply that was cut off is no result");
    assert.ok(
      this.unsafeCalls.every(({ arrivals }) => arrivals <= 1),
      "no unsafe tool runs twice",
    );
    for (const request of this.scripted.flatMap(({ requests }) => requests))
      assert.equal(request.count("You already have a subagent named"), 0, "an undone subagent frees its name");
    for (const name of this.denied) assert.equal(this.rig.lab.arrivalsAt(name), 0, "a denied call never runs");
    for (const { taskId, id, text, withdrawn } of this.acknowledged) {
      const stored = await this.rig.ok<Message>("GET", `/tasks/${taskId}/messages/${id}`);
      assert.deepEqual(
        [stored.text, stored.status === "withdrawn"],
        [text, withdrawn],
        "what was acknowledged is what is stored",
      );
    }
  }

  /** A step that is taken again makes its calls afresh, and gives its subagents the names that the undone ones had. */
  private cast(plan: Plan): ScriptedTask {
    const turns = plan.flatMap((turn) => (turn.fault === "loops" ? [...LOOP, { ...turn, fault: null }] : { ...turn }));
    const script = (request: Request): Reply => {
      const place = request.texts("assistant").length;
      const turn = turns[place];
      const fault = turn?.fault;
      const calls = turn?.acts.flatMap((act, index) => this.callsFor(act, `child-${place}-${index}`));
      if (fault === "loops") return { calls };
      if (turn) turn.fault = null;
      if (fault === "overloaded" || fault === "refused") return { refuse: { status: fault === "refused" ? 400 : 529 } };
      const gate = new Gate();
      this.gates.push(gate);
      if (fault === "empty") return { text: [], gate };
      if (fault === "cut off") return { text: CUT_OFF, truncated: true, gate };
      return { calls, gate, drop: fault === "dropped" ? "socket" : undefined };
    };
    const task = this.rig.plan(numbering(script));
    this.scripted.push(task);
    return task;
  }

  private callsFor(act: CallKind, name: string): ScriptedCall[] {
    if (act === "noop") return [noopCall];
    if (act === "ask") return [ask("Which?")];
    if (act === "malformed") return [["grep", "{"]];
    if (typeof act === "string") {
      const gate = this.rig.lab.gate("Done.", act === "tool" ? "work" : "deploy");
      this.gates.push(gate);
      this.unsafeCalls.push(gate);
      return [gate.call];
    }
    const child = this.cast(act.child);
    const waiting: ScriptedCall[] = act.mode === "waited" ? [["wait_tasks", { task_ids: [name] }]] : [];
    return [child.spawn(act.mode === "sync" ? "sync" : "async", { name }), ...waiting];
  }

  private async look() {
    const tasks = (await Promise.all(this.rootIds.map((id) => this.rig.list<Task>(`/tasks?root=${id}`)))).flat();
    const live = tasks.filter((task) => !hasEnded(task));
    return {
      tasks,
      live,
      questions: live.flatMap((task) => task.questions),
      waiting: this.gates.filter((gate) => gate.arrivals > 0 && !this.opened.has(gate)),
    };
  }

  /** An action does not wait for the server to come to rest, so it races with what the earlier ones set off. */
  private async make({ kind, pick }: Action): Promise<void> {
    const { tasks, live, questions, waiting } = await this.look();
    const task = choose(pick % 10 === 0 ? tasks : live, pick);
    const message = choose(this.acknowledged.slice(-4), pick);
    const text = this.newText();
    const when = choose(["next_step", "next_step", "now", "after_turn"], Math.floor(pick / 10));

    if (kind === "advance") this.open(choose(waiting, pick));
    else if (kind === "answer") await this.answer(choose(questions, pick), pick);
    else if (kind === "restart") await (task && this.rig.restart(pick % 3 === 0 ? "SIGTERM" : "SIGKILL"));
    else if (kind === "retry") await this.rig.okOrConflict("POST", `/tasks/${choose(this.rootIds, pick)}/retry`);
    else if (kind === "change model")
      await (task && this.rig.ok("PATCH", `/tasks/${task.id}`, { model: `test:${pick}` }));
    else if (kind === "edit") await this.edit(message, { text, when });
    else if (kind === "withdraw") await this.withdraw(message);
    else if (kind === "end standing") await this.withdraw(choose(this.standing, pick));
    else if (kind === "rewind" || kind === "undo" || kind === "fork") {
      const able = tasks.filter(({ step, lastRewind }) => (kind === "undo" ? lastRewind : step > 0));
      await this.goBack(kind, choose(able, pick), pick);
    } else if (task && (kind === "send" || kind === "send standing")) {
      const standing = kind === "send standing";
      const id = `m${this.texts}`;
      // Most standing messages go to the top, where they have the most tasks to reach.
      const taskId = standing && pick % 3 > 0 ? task.rootId : task.id;
      const { status } = await this.rig.api("POST", `/tasks/${taskId}/messages`, { id, text, when, standing });
      assert.ok(status === 202 || status === 409);
      if (status !== 202) return;
      const sent = { taskId, id, text, withdrawn: false };
      this.acknowledged.push(sent);
      if (standing) this.standing.push(sent);
      this.count(kind);
    } else if (task) await this.rig.okOrConflict("POST", `/tasks/${task.id}/${kind}`);
  }

  private newText(): string {
    return `<message ${(this.texts += 1)}>`;
  }

  private count(kind: string): void {
    this.counts.set(kind, (this.counts.get(kind) ?? 0) + 1);
  }

  private async edit(message: Acknowledged | undefined, change: { text: string; when?: string }): Promise<void> {
    if (!message) return;
    const { status } = await this.rig.api("PATCH", `/tasks/${message.taskId}/messages/${message.id}`, change);
    assert.ok(status === 200 || status === 409);
    if (status === 200) message.text = change.text;
  }

  private async withdraw(message: Acknowledged | undefined): Promise<void> {
    if (!message) return;
    const { status } = await this.rig.api("DELETE", `/tasks/${message.taskId}/messages/${message.id}`);
    assert.ok(status === 200 || status === 409);
    if (status !== 200) return;
    if (!this.standing.includes(message)) message.withdrawn = true;
    else {
      this.count("end standing");
      await this.noteIfWithdrawn(message);
    }
  }

  /** A standing message can be ended, and any can be forgotten, whether or not it is still queued. */
  private async noteIfWithdrawn(message: Acknowledged): Promise<void> {
    const { status } = await this.rig.ok<Message>("GET", `/tasks/${message.taskId}/messages/${message.id}`);
    assert.notEqual(status, "queued");
    message.withdrawn = status === "withdrawn";
  }

  /** Goes back to any step, undone ones too. The person may drop one thing that they have said, and may say another. */
  private async goBack(kind: "rewind" | "undo" | "fork", task: Task | undefined, pick: number): Promise<void> {
    if (!task) return;
    const path = `/tasks/${task.id}/${kind === "fork" ? "fork" : "rewind"}`;
    const step = 1 + (Math.floor(pick / 7) % task.step);
    const preview = await this.rig.api("GET", `${path}?${kind === "undo" ? "undo=true" : `step=${step}`}`);
    if (preview.status === 409) return;
    assert.equal(preview.status, 200, preview.body.error?.message);
    const { kept } = preview.body as ForkPreview;
    const dropped = pick % 2 === 0 ? choose(kept, Math.floor(pick / 2)) : undefined;
    const forget = dropped ? [dropped.id] : [];
    const text = pick % 5 < 2 ? this.newText() : undefined;
    const id = `${task.id.slice(-8)}-${this.texts}`;
    const target = kind === "undo" ? { undo: true } : { step };
    const { status, body } = await this.rig.api("POST", path, { id, ...target, text, forget });
    if (status === 409 || MAY_BE_REFUSED.test(body.error?.message ?? "")) return;
    assert.ok(status < 300, body.error?.message);
    this.count(kind);
    if (dropped) this.count("forget");

    if (kind === "fork") {
      this.rootIds.push(id);
      const given = JSON.stringify(await this.rig.list<TaskEvent>(`/tasks/${id}/events`));
      for (const said of kept) assert.equal(given.includes(said.text), said !== dropped, `the fork and "${said.text}"`);
      return;
    }
    const events = await this.rig.list<TaskEvent>(`/tasks/${task.id}/events`);
    const [earlier, latest] = [undefined, ...events.filter((event) => event.type === "rewind.requested")].slice(-2);
    // An undo takes with it what the rewind sent, and what was forgotten before the rewind stays so.
    const before = events.slice(0, earlier?.seq).findLast((event) => event.type === "task.rewound");
    const goesToo = kind === "undo" ? [...(earlier?.sends ?? []), ...(before?.forgotten ?? [])] : [];
    assert.deepEqual(
      new Set(latest?.order.forget),
      new Set([...forget, ...goesToo]),
      "only what the person chose is forgotten",
    );
    const message = this.acknowledged.find((each) => each.id === dropped?.id);
    if (message) await this.noteIfWithdrawn(message);
  }

  private open(gate: Gate | undefined): void {
    if (gate) this.opened.add(gate);
    gate?.open();
  }

  private async answer(
    question: Pick<Question, "id" | "kind" | "limit" | "proposal"> | undefined,
    pick: number,
  ): Promise<void> {
    if (!question) return;
    const { id, kind, limit, proposal } = question;
    const decision = pick % 3 === 0 ? "deny" : "allow";
    const answer = limit
      ? { limits: { [limit.name]: limit.spent * 2 } }
      : proposal
        ? { decision }
        : { text: this.newText() };
    const { status } = await this.rig.api("POST", `/questions/${id}/answer`, answer);
    assert.ok(status === 200 || status === 409);
    if (status === 200 && kind === "stuck") this.count("answer stuck");
    if (status === 200 && proposal && decision === "deny")
      this.denied.add((JSON.parse(proposal.detail) as { gate: string }).gate);
  }

  /** Does all that a person could, so that a task which is still live afterwards is stuck. */
  private async pushToEnd(): Promise<boolean> {
    const { live, questions, waiting } = await this.look();
    for (const gate of waiting) this.open(gate);
    for (const question of questions) await this.answer(question, 1);
    for (const { id } of live.filter(({ paused }) => paused))
      await this.rig.okOrConflict("POST", `/tasks/${id}/resume`);
    return live.length === 0;
  }
}
