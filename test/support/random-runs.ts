import assert from "node:assert/strict";
import * as fc from "fast-check";
import type { Message, Question, Task } from "@/server/core/shapes";
import { Gate, until } from "./gate";
import { checkInvariants } from "./invariants";
import type { Reply, ScriptedCall } from "./model";
import { ask, noopCall, type ScriptedTask, type Rig } from "./rig";

type CallKind = "noop" | "tool" | "deploy" | "ask" | "malformed" | { child: Plan; mode: "sync" | "async" | "waited" };
type Plan = { acts: CallKind[]; fault: "overloaded" | "dropped" | "refused" | "empty" | "cut off" | null }[];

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
  );
  return fc.array(fc.record({ acts: fc.array(act, { maxLength: 3 }), fault }), { minLength: 1, maxLength: depth + 1 });
}

/** How often each action is made. */
const ACTIONS = {
  advance: 24,
  send: 12,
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

const CUT_OFF = "Half a sen";

const choose = <T>(items: T[], pick: number): T | undefined => items[pick % items.length];

/** Plays one random run against the real server, beside a model of what it has acknowledged. */
export class RandomRun {
  private rootId = "";
  private texts = 0;
  /** Every reply and every slow tool waits at one of these until an action opens it. */
  private readonly gates: Gate[] = [];
  private readonly opened = new Set<Gate>();
  private readonly unsafeCalls: Gate[] = [];
  private readonly acknowledged: { taskId: string; id: string; text: string; withdrawn: boolean }[] = [];
  private readonly denied = new Set<string>();

  constructor(private readonly rig: Rig) {}

  async play({ plan, limits, actions }: { plan: Plan; limits: object; actions: Action[] }): Promise<void> {
    const root = this.cast(plan);
    this.rootId = (await this.rig.ok<Task>("POST", "/tasks", { agent: "worker", prompt: root.prompt, limits })).id;
    for (const action of actions) await this.make(action);
    await until("the run to end", () => this.pushToEnd(), 30);

    await checkInvariants(this.rig, this.rootId);
    const results = (await this.look()).tasks.flatMap(({ result, earlierResults }) => [result, ...earlierResults]);
    assert.ok(!results.includes(CUT_OFF), "a reply that was cut off is no result");
    assert.ok(
      this.unsafeCalls.every(({ arrivals }) => arrivals <= 1),
      "no unsafe tool runs twice",
    );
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

  private cast(plan: Plan): ScriptedTask {
    const turns = plan.map(({ acts, fault }) => ({ fault, calls: acts.flatMap((act) => this.callsFor(act)) }));
    return this.rig.plan((request): Reply => {
      const turn = turns[request.texts("assistant").length];
      const fault = turn?.fault;
      if (turn) turn.fault = null;
      if (fault === "overloaded" || fault === "refused") return { refuse: { status: fault === "refused" ? 400 : 529 } };
      const gate = new Gate();
      this.gates.push(gate);
      if (fault === "empty") return { text: [], gate };
      if (fault === "cut off") return { text: CUT_OFF, truncated: true, gate };
      return { calls: turn?.calls, gate, drop: fault === "dropped" ? "socket" : undefined };
    });
  }

  private callsFor(act: CallKind): ScriptedCall[] {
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
    const waiting: ScriptedCall[] = act.mode === "waited" ? [["wait_tasks", { task_ids: [child.key] }]] : [];
    return [child.spawn(act.mode === "sync" ? "sync" : "async"), ...waiting];
  }

  private async look() {
    const tasks = await this.rig.list<Task>(`/tasks?root=${this.rootId}`);
    const live = tasks.filter(({ status }) => !["completed", "failed", "cancelled"].includes(status));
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
    const text = `<message ${(this.texts += 1)}>`;
    const when = choose(["next_step", "next_step", "now", "after_turn"], Math.floor(pick / 10));

    if (kind === "advance") this.open(choose(waiting, pick));
    else if (kind === "answer") await this.answer(choose(questions, pick), pick);
    else if (kind === "restart") await (task && this.rig.restart(pick % 3 === 0 ? "SIGTERM" : "SIGKILL"));
    else if (kind === "retry") await this.rig.okOrConflict("POST", `/tasks/${this.rootId}/retry`);
    else if (kind === "change model")
      await (task && this.rig.ok("PATCH", `/tasks/${task.id}`, { model: `test:${pick}` }));
    else if (kind === "edit" || kind === "withdraw") {
      if (!message) return;
      const path = `/tasks/${message.taskId}/messages/${message.id}`;
      const { status } = await (kind === "edit"
        ? this.rig.api("PATCH", path, { text, when })
        : this.rig.api("DELETE", path));
      assert.ok(status === 200 || status === 409);
      if (status === 200) Object.assign(message, kind === "edit" ? { text } : { withdrawn: true });
    } else if (task && kind === "send") {
      const id = `m${this.texts}`;
      const { status } = await this.rig.api("POST", `/tasks/${task.id}/messages`, { id, text, when });
      assert.ok(status === 202 || status === 409);
      if (status === 202) this.acknowledged.push({ taskId: task.id, id, text, withdrawn: false });
    } else if (task) await this.rig.okOrConflict("POST", `/tasks/${task.id}/${kind}`);
  }

  private open(gate: Gate | undefined): void {
    if (gate) this.opened.add(gate);
    gate?.open();
  }

  private async answer(question: Pick<Question, "id" | "limit" | "proposal"> | undefined, pick: number): Promise<void> {
    if (!question) return;
    const { id, limit, proposal } = question;
    const decision = pick % 3 === 0 ? "deny" : "allow";
    const answer = limit
      ? { limits: { [limit.name]: limit.spent * 2 } }
      : proposal
        ? { decision }
        : { text: "That one." };
    const { status } = await this.rig.api("POST", `/questions/${id}/answer`, answer);
    assert.ok(status === 200 || status === 409);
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
