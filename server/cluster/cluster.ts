import { PgBoss } from "pg-boss";
import type { Logger } from "pino";
import type { ProcessesPort } from "@/server/core/processes-port";
import { isAdopted, losesClaimWithServer } from "@/server/core/state";
import type { RunnerDeps } from "@/server/runner/deps";
import type { Dispatcher } from "@/server/runner/dispatcher";
import { forwardChanges, serveChanges, type ChangePorts, type LocalChanges } from "./changes";
import { shareCommits } from "./commits";
import { shareDrafts } from "./drafts";
import { HostCalls } from "./host-calls";
import { forwardProcesses, serveProcesses } from "./processes";
import { SharedDispatcher } from "./queue";
import { Relay } from "./relay";
import { repeat } from "./repeat";

const RESYNC_MS = 3000;
const SWEEP_MS = 5000;
const TAKE_OVER_MS = 15_000;
const INSTANCE_HEARTBEAT_SECONDS = 5;

export type Cluster = {
  dispatcher: Dispatcher;
  /** The ports for the changes of every task, whichever host has them. */
  changePorts: ChangePorts;
  processes: ProcessesPort;
  /** `takeOver` takes on the timers that a server which has gone was keeping. */
  start(takeOver: () => Promise<unknown>): void;
  stop(): Promise<void>;
};

/** Makes this server one of several on a PostgreSQL database. With no slots it runs no tasks. */
export async function joinCluster(
  url: string,
  deps: RunnerDeps,
  local: LocalChanges & { processes: ProcessesPort },
  slots: number,
  log: Logger,
): Promise<Cluster> {
  const { ledger, bus, drafts, host } = deps;
  const boss = new PgBoss({
    connectionString: url,
    max: 3,
    schedule: false,
    superviseIntervalSeconds: 3,
    monitorIntervalSeconds: 3,
    instanceName: host,
    instanceHeartbeatSeconds: INSTANCE_HEARTBEAT_SECONDS,
    openTelemetry: { enabled: false },
  });
  boss.on("error", (error) => log.debug({ err: error }, "The queue could not be kept"));
  await boss.start();

  const relay = new Relay(url, log);
  bus.relay = (topic, payload) => relay.send("announcement", [topic, payload]);
  relay.on("announcement", ([topic, payload]) => bus.announceLocally(topic, payload));
  const findMissedCommits = shareCommits(relay, ledger, bus);
  const announceFollowed = shareDrafts(relay, drafts, bus);
  const dispatcher = new SharedDispatcher(boss, relay, host, slots, (id) => ledger.state(id), log);
  const calls = new HostCalls(relay, host);
  const stopped = new AbortController();

  /**
   * Queues each active task whose job has failed or was never queued, and marks the tasks whose host has gone or come
   * back. pg-boss ignores the offer of a task that has a job.
   */
  async function sweep(): Promise<void> {
    for (const task of await ledger.store.activeTasks()) if (!isAdopted(task)) dispatcher.offer(task);
    bus.outage = null;
    const hosts = await ledger.store.hostsInUse();
    const instances = hosts.length > 0 ? await boss.getInstances() : [];
    // After an outage of the database, every server looks gone until its next heartbeat. So no host is judged until
    // this one looks live.
    const isLive = (name: string) => instances.some((instance) => instance.name === name && instance.live);
    for (const { host: name, hostGone } of isLive(host) ? hosts : []) {
      if (hostGone !== isLive(name)) continue;
      for (const task of await ledger.store.tasksOnHost(name, hostGone)) {
        await ledger.onTask(task.id, async (tx) => {
          if (!hostGone && losesClaimWithServer(task))
            await tx.apply(task.id, { type: "recover", cause: "its host has gone." });
          return tx.apply(task.id, { type: "noteHost", gone: !hostGone });
        });
      }
    }
  }

  return {
    dispatcher,
    changePorts: forwardChanges(local, calls, deps),
    processes: forwardProcesses(local.processes, calls, deps),
    start(takeOver) {
      const serveChange = serveChanges(local);
      calls.start((call, signal) => serveProcesses(local.processes, call, signal) ?? serveChange(call, signal));
      const options = { log, signal: stopped.signal };
      void repeat("Reading other servers' commits", RESYNC_MS, findMissedCommits, options);
      void repeat("Sharing drafts", RESYNC_MS, announceFollowed, options);
      void repeat("The sweep of active tasks", SWEEP_MS, sweep, options);
      void repeat("Taking on other servers' timers", TAKE_OVER_MS, takeOver, options);
    },
    async stop() {
      stopped.abort();
      await calls.stop();
      await boss.stop({ graceful: false });
    },
  };
}
