import { hostOf, NETWORK } from "@/server/core/approvals";
import { LIMITS } from "@/server/core/limits";
import { exactRule } from "@/server/core/permissions";
import type { HostRequest, HostsPort } from "@/server/core/ports";
import { accept, refuse, type Refusal, type Result } from "@/server/core/refusal";
import { permissionFor, suggestRules, type Judged } from "@/server/core/rules";
import { approvalsOf, type TaskState } from "@/server/core/state";
import { secondsAfter } from "@/server/core/time";
import type { Bus } from "@/server/live/bus";
import { waitFor } from "@/server/live/wait-for";
import type { Ledger } from "@/server/tasks/ledger";
import type { Transaction } from "@/server/tasks/transaction";
import { addressesOf, canonicalHost, isPrivate } from "./addresses";
import type { RuleBook } from "./rule-book";

type Deps = { ledger: Ledger; bus: Bus; rules: RuleBook };

/** A connection to `subject`, which is `NAME:PORT`. `why` is what a person is told if they are asked. */
type Connection = Judged & { subject: string; why?: string };

/** An open question about a host, and the task that has it. */
type Pending = { taskId: string; questionId: string };

const NOBODY_ALLOWED = "Nobody has allowed it.";
const RULES_DENY = "The operator's rules deny it.";

const blocked = ({ subject }: Connection, reason: string): Refusal =>
  refuse("forbidden", `${subject} is blocked. ${reason}`);

/** Decides which hosts a task may reach. A new host gets one question in a run, however many connections want it. */
export class Hosts implements HostsPort {
  constructor(private readonly deps: Deps) {}

  async reach(request: HostRequest): Promise<Result<string[]>> {
    const name = canonicalHost(request.host);
    if (!name) return refuse("invalid_input", "That is no host name or IP address.");
    const connection = connectionTo(name, request.port);
    // The name is looked up only afterwards, since a lookup sends it out of this machine.
    const refusal = await this.permit(request, connection);
    if (refusal) return refusal;
    const addresses = await addressesOf(name);
    if (isPrivate(name) || (request.from !== "fetch" && this.isInAllowedDomains(connection))) return accept(addresses);

    const [first] = addresses.toSorted((a, b) => Number(a.includes(":")) - Number(b.includes(":")));
    const open = addresses.filter((address) => !isPrivate(address));
    if (open.length > 0 || !first) return accept(open);
    const literal = connectionTo(canonicalHost(first) ?? first, request.port);
    return (
      (await this.permit(request, { ...literal, why: `${name} leads to this private address.` })) ?? accept([first])
    );
  }

  private isInAllowedDomains(connection: Connection): boolean {
    return permissionFor(connection, "ask", { allow: this.deps.rules.allowedDomains(), deny: [] }) === "rule";
  }

  private async permit(request: HostRequest, connection: Connection): Promise<Refusal | undefined> {
    const { ledger, bus, rules } = this.deps;
    const configured = permissionFor(connection, "ask", rules.configured());
    if (configured === "denied") return blocked(connection, RULES_DENY);
    if (configured === "rule") return undefined;
    while (!request.signal.aborted) {
      const pending = await ledger.onTask(request.taskId, (tx) => this.decideOrAsk(tx, request, connection));
      if (pending.error) return pending;
      if (!pending.value) return undefined;
      const { taskId, questionId } = pending.value;
      const status = await waitFor(bus, {
        taskId,
        read: async () => (await ledger.store.question(questionId))?.status,
        isDone: (latest) => latest !== "open",
        wakesOn: ({ questions }) => questions.every(({ id }) => id !== questionId),
        signal: request.signal,
      });
      // Another task's question may have ended with that task, and then this one asks.
      if (status === "expired" || (status === "cancelled" && taskId === request.taskId))
        return blocked(connection, NOBODY_ALLOWED);
    }
    return blocked(connection, "A person has been asked about it, and has not answered yet.");
  }

  /** Null if the connection is allowed. */
  private async decideOrAsk(
    tx: Transaction,
    request: HostRequest,
    connection: Connection,
  ): Promise<Result<Pending | null>> {
    const task = await tx.task(request.taskId);
    const root = await tx.task(tx.rootId);
    if (!task || !root) return blocked(connection, NOBODY_ALLOWED);
    const { subject } = connection;
    if (root.runRules?.deny.includes(exactRule(NETWORK, subject)))
      return blocked(connection, "A person denied it for this run.");
    const permission = permissionFor(connection, approvalsOf(task), await this.deps.rules.of(task, root));
    if (permission === "rule") return accept(null);
    if (permission === "denied") return blocked(connection, RULES_DENY);
    const pending = [root, ...(await tx.liveDescendants(root.id))]
      .map((each) => pendingIn(each, subject))
      .find(Boolean);
    if (pending) return accept(pending);
    if (task.questions.filter(hostOf).length >= LIMITS.openHostQuestions)
      return blocked(connection, `${LIMITS.openHostQuestions} other hosts are waiting for a person's answer already.`);

    const timeout = (await tx.store.event(task.id, 1, "task.created"))?.agent.askTimeoutSeconds;
    const asked = await tx.apply(task.id, {
      type: "ask",
      question: {
        kind: "approval",
        to: "people",
        call: null,
        text: `Allow connections to ${subject} in this run?`,
        proposal: { ...connection, format: "command", detail: subject, suggestedRules: suggestRules(connection, []) },
        background: request.from === "background" || undefined,
        expiresAt: timeout ? secondsAfter(tx.now, timeout) : undefined,
      },
    });
    const opened = asked.error ? undefined : pendingIn(asked.value, subject);
    return opened ? accept(opened) : blocked(connection, NOBODY_ALLOWED);
  }
}

function connectionTo(name: string, port: number): Connection {
  const connection = { tool: NETWORK, subject: `${name}:${port}` };
  return isPrivate(name)
    ? { ...connection, literal: true, why: "This address is private: it is on Tiller's own machine or network." }
    : connection;
}

function pendingIn(task: TaskState, host: string): Pending | undefined {
  const question = task.questions.find((open) => hostOf(open) === host);
  return question && { taskId: task.id, questionId: question.id };
}
