import type { HostRequest, HostsPort } from "@/server/core/ports";
import { errorText, refuse, type Result } from "@/server/core/refusal";

const NAMED_REFUSALS = 10;

/** Who a command's connections are for. `onReached` is awaited before its first connection to each host. */
export type Connector = Pick<HostRequest, "taskId" | "from"> & {
  onReached: (host: string) => Promise<unknown>;
  onRefused?: (why: string) => void;
};

/** Puts each connection of one command to the hosts' port, and remembers what became of it. */
export class Connections {
  private readonly waiting = new Map<number, { host: string; controller: AbortController }>();
  private readonly reached = new Map<string, Promise<unknown>>();
  private readonly refused = new Map<string, string>();

  constructor(
    private readonly hosts: HostsPort | undefined,
    private readonly connector: Connector | undefined,
  ) {}

  /** Why the command did not get through, for each host that it did not. */
  get refusals(): string[] {
    return [...this.refused.values()];
  }

  async decide(connection: number, name: string, port: number): Promise<Result<string[]>> {
    const { hosts, connector } = this;
    if (!hosts || !connector) return refuse("forbidden", "This command has no network.");
    const host = `${name.includes(":") ? `[${name}]` : name}:${port}`;
    const controller = new AbortController();
    this.waiting.set(connection, { host, controller });
    try {
      const { taskId, from } = connector;
      const addresses = await hosts.reach({ taskId, from, host: name, port, signal: controller.signal });
      if (controller.signal.aborted) return refuse("stale", "The client has gone.");
      if (addresses.error) return this.refuse(host, addresses.error.message);
      if (!this.reached.has(host)) this.reached.set(host, connector.onReached(host));
      await this.reached.get(host);
      this.refused.delete(host);
      return addresses;
    } catch (error) {
      this.reached.delete(host);
      return controller.signal.aborted
        ? refuse("stale", "The client has gone.")
        : this.refuse(host, `${host} was not reached. ${errorText(error)}`);
    } finally {
      this.waiting.delete(connection);
    }
  }

  giveUp(connection: number): void {
    const waiting = this.waiting.get(connection);
    if (!waiting) return;
    waiting.controller.abort();
    this.refuse(waiting.host, `The command stopped waiting for ${waiting.host}, which was not yet allowed.`);
  }

  /** Call it once the command has ended. */
  close(): void {
    for (const connection of this.waiting.keys()) this.giveUp(connection);
  }

  private refuse(host: string, reason: string): Result<never> {
    if (!this.refused.has(host) && this.refused.size < NAMED_REFUSALS) {
      this.refused.set(host, reason);
      this.connector?.onRefused?.(reason);
    }
    return refuse("forbidden", reason);
  }
}
