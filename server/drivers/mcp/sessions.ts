import { hash, randomUUID } from "node:crypto";
import { defineAgent } from "@/server/config/agent-spec";
import { observed, type CallResult } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { ClaimLost, type AdoptedTask } from "@/server/core/ports";
import type { Result } from "@/server/core/refusal";
import { WATCH_ONLY, type OpenCall } from "@/server/core/state";
import { AdoptedTasks } from "@/server/drivers/adopted-tasks";
import type { DriverDeps } from "@/server/drivers/definition";
import { until } from "@/server/drivers/waiting";
import { PARENT_TOOLS } from "@/server/tools/delegation";
import { listAgents } from "@/server/tools/delegation/list-agents";
import { settle, type RunTool } from "@/server/tools/tool";

export type Client = { credential: string; name: string; account: string };

/** A client that is silent for this long has ended its turn, so its subagents' questions pass to people. */
const TURN_SECONDS = 120;

/** What an agent that the client defines starts from: the read-only workspace tools. */
const BASE_AGENT = defineAgent({ name: "mcp" });

const CANCELLED: CallResult = { outcome: "stopped", output: "A person cancelled this work in Tiller." };

/**
 * Runs the delegation tools for MCP clients. A task stands for each token, as the parent of what it starts,
 * so a client gets the isolation that every parent has, and people see its calls.
 */
export class McpSessions {
  readonly tools = [...PARENT_TOOLS, listAgents];
  private readonly adopted: AdoptedTasks;
  private readonly followed = new WeakSet<AdoptedTask>();
  private readonly stopped = new AbortController();

  constructor(private readonly deps: DriverDeps) {
    this.adopted = new AdoptedTasks(deps.adoption);
  }

  async takeOver(): Promise<void> {
    for (const { id } of await this.deps.adoption.live()) {
      const found = await this.adopted.get(id);
      if (!found.error) this.endWhenSilent(found.value);
    }
  }

  async stop(): Promise<void> {
    this.stopped.abort();
  }

  async call(
    client: Client,
    tool: RunTool & { name: string },
    input: Record<string, unknown>,
    disconnected: AbortSignal,
  ): Promise<CallResult> {
    const found = await this.sessionOf(client);
    if (found.error) return { outcome: "error", output: found.error.message };
    const session = found.value;
    const ref = randomUUID();
    const find = (calls: OpenCall[]) => calls.find((call) => call.ref === ref);
    let opened = false;
    try {
      while (true) {
        const result = await session.transact(async (scope) => {
          if (!opened)
            await scope.apply(
              scope.self(),
              observed({ type: "call", ref, tool: tool.name, input: JSON.stringify(input) }),
            );
          const call = find(scope.self().calls);
          if (!call || scope.self().ending) return CANCELLED;
          const command = await settle(tool, input, {
            scope,
            call,
            agent: BASE_AGENT,
            offered: BASE_AGENT.tools,
            resultBytes: LIMITS.resultBytesForModel,
            recentContext: () => "",
          });
          await scope.apply(scope.self(), command);
          if (command.type !== "finishCall") return null;
          const { calls, liveChildren } = scope.self();
          if (calls.length === 0)
            await scope.apply(scope.self(), observed({ type: liveChildren.length > 0 ? "rest" : "end" }));
          return command;
        });
        opened = true;
        this.endWhenSilent(session);
        if (result) return result;
        await until(session, () => find(session.state.calls)?.stage !== "waiting", disconnected);
        if (!disconnected.aborted) continue;
        const left = { outcome: "stopped", output: "The client stopped waiting. The subagents carry on." } as const;
        await session.observe({ type: "result", ref, ...left });
        return left;
      }
    } catch (error) {
      if (!(error instanceof ClaimLost)) throw error;
      // The session may have completed between being found and being written to.
      return opened ? CANCELLED : this.call(client, tool, input, disconnected);
    }
  }

  /**
   * The task that stands for a client's token. A run has a bounded size, so the token gets a new task once its last one
   * has ended with the run over half full.
   */
  private async sessionOf({ credential, name, account }: Client): Promise<Result<AdoptedTask>> {
    const live = (await this.deps.adoption.live()).find(({ external }) => external?.session.owner === credential);
    let id = live?.id;
    for (let generation = 0; !id; generation += 1) {
      const next = hash("sha256", `mcp ${credential} ${generation}`).slice(0, 16);
      if ((await this.deps.adoption.runSize(next)) < LIMITS.tasksInRun / 2) id = next;
    }
    return this.adopted.adopt(id, {
      can: WATCH_ONLY,
      session: { owner: credential },
      agent: "MCP client",
      name: `${name}, over MCP`,
      prompt: `The calls that were made over MCP with the token “${name}”.`,
      workspace: this.deps.settings.config.workspaces[0] ?? "",
      by: { kind: "agent", name },
      account,
    });
  }

  /**
   * No worker runs an MCP session, so this ends its task: at once if it is cancelled, and otherwise once its client has
   * been silent for a while.
   */
  private endWhenSilent(session: AdoptedTask): void {
    if (this.followed.has(session)) return;
    this.followed.add(session);
    const { signal } = this.stopped;
    const follow = async () => {
      while (!session.state.outcome && !signal.aborted) {
        const { seq, ending, phase, calls } = session.state;
        if (ending) return session.observe({ type: "stopped" });
        await until(session, () => session.state.seq !== seq, signal, phase === "idle" ? undefined : TURN_SECONDS);
        // A waiting call keeps the session open. If a restart cut off its client, the call is closed once its wait
        // ends.
        const waits = calls.some(({ stage }) => stage === "waiting");
        if (session.state.seq === seq && !waits && !signal.aborted) await session.observe({ type: "end" });
      }
    };
    follow().catch((error: unknown) => {
      if (!(error instanceof ClaimLost)) this.deps.log.error({ err: error }, "An MCP session could not be followed");
    });
  }
}
