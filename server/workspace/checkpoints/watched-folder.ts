import { randomUUID } from "node:crypto";
import { channel } from "node:diagnostics_channel";
import { rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorText } from "@/server/core/refusal";
import { abortable } from "@/server/tools/abortable";
import { removeLeftovers } from "@/server/tools/workspace/disk";
import { CloneReader } from "@/server/workspace/checkouts/clone-reader";
import { statsOf, writeJson } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import { GitError } from "@/server/workspace/git/git";
import type { Entry } from "@/server/workspace/git/trees";
import { Lock } from "@/server/workspace/lock";
import { Checkpointer, NO_CHECKPOINT, type Checkpoint, type FoundChange } from "./checkpointer";
import {
  isCovered,
  type CallChanges,
  type Cause,
  type FileChange,
  type HeadChange,
  type TakenBack,
} from "./file-change";
import type { Place } from "./ignore-rules";
import type { CheckpointStore } from "./store";

/** A call that may change files, from the checkpoint before it until its task's log tells of its changes. */
export type Watch = {
  id: string;
  taskKey: string;
  step: number;
  cause: Cause;
  /** The only paths that it changes. Null if it may change any. */
  paths: string[] | null;
  /** The changes seen since it began that no call that has ended took as its own. Each has the number of its checkpoint. */
  seen: (FileChange & { checkpoint: number })[];
  uncertain: boolean;
  failure?: string;
  reverted?: string[];
  takenBack?: TakenBack;
  heads?: HeadChange;
  /** Set once it has ended. */
  endedAt?: string;
  /** What it sees is no task's change: it is a person's merge, or a revert that was refused. */
  isNobodys?: boolean;
  /** It is of background processes, and gets only what changes while no command runs. */
  isBackground?: boolean;
  /** Set once it has ended: the place of its changes in its task's list. */
  place?: number;
};

/** All that is needed to go on after a crash. */
export type Journal = { place: Place; latest: Checkpoint; checkpoints: number; watches: Watch[] };

/** Announced with the milliseconds that each checkpoint took. Only tests and the benchmark listen. */
const CHECKPOINT_TAKEN = channel("tiller:checkpoint");

const HEARTBEAT_MS = 1000;

/** A command ends within this time of the server's last heartbeat. */
const DYING_MS = 2 * HEARTBEAT_MS;

const WHILE_DOWN = "It changed while Tiller was down, so a change of the task's to it cannot be told apart";

const WAS_IGNORED = "Git ignored it until now, here or where it was moved from, so it is not known to be new";

const WENT_TO_ANOTHER = "It changed while another task was at work here too, and is among that task's changes";

/**
 * Works out which call changed which file of one folder. A file tool gets the changes to its path. Any other change
 * goes to a command that was running, and of several to the first that ends. With none running, it is no task's.
 */
export class WatchedFolder {
  private readonly lock = new Lock();
  private readonly checkpointer: Checkpointer;
  private nextEnd = Promise.withResolvers<void>();
  private heartbeat: NodeJS.Timeout | undefined;

  /** `files` is the start of the names of the folder's files in the store. */
  constructor(
    public journal: Journal,
    readonly store: CheckpointStore,
    private readonly files: string,
    deps: WorkspaceDeps,
  ) {
    this.checkpointer = new Checkpointer(journal.place, store, `${files}.index`, deps);
  }

  /** The way from the top to the folder: empty, or with a slash at its end. */
  get prefix(): string {
    const { top, folder } = this.journal.place;
    return top === folder ? "" : `${relative(top, folder)}/`;
  }

  /** Whether a call is running that may change any file. */
  get hasCommand(): boolean {
    return this.running.some(({ paths }) => !paths);
  }

  /** Takes the checkpoint before a call. If that fails, the watch says why, and the call can go ahead. */
  async begin(
    call: Pick<Watch, "taskKey" | "step" | "cause" | "paths" | "isNobodys" | "isBackground" | "heads">,
    signal?: AbortSignal,
  ): Promise<Watch> {
    while (true) {
      const someoneEnds = this.nextEnd.promise;
      const watch = await this.locked(signal, async () => {
        // Two calls that change one file take turns, or their changes could not be told apart.
        const wanted = new Set(call.paths);
        if (this.running.some(({ paths }) => paths?.some((path) => wanted.has(path)))) return null;
        const failure = await this.checkpoint(call.paths, signal);
        const begun = { ...call, id: randomUUID(), seen: [], uncertain: false, failure };
        this.journal.watches.push(begun);
        await this.save().catch((error: unknown) => {
          this.drop(begun);
          throw error;
        });
        return begun;
      });
      if (watch) return watch;
      await (signal ? abortable(someoneEnds, signal) : someoneEnds);
    }
  }

  /**
   * Takes the checkpoint after a call, and stores the call's changes. With `goesOn`, that checkpoint also begins the
   * next watch of the same task, which is returned.
   */
  end(watch: Watch, goesOn = false): Promise<Watch | null> {
    return this.locked(undefined, async () => {
      const failure = watch.failure && !goesOn ? watch.failure : await this.checkpoint(watch.paths);
      watch.failure ??= failure;
      if (watch.cause === "revert" && watch.isNobodys) this.passOn(watch);
      const heads = watch.heads && { ...watch.heads, before: watch.heads.after };
      const next = goesOn ? { ...watch, id: randomUUID(), seen: [], uncertain: false, failure, heads } : null;
      await this.settle(watch, next).catch((error: unknown) => {
        if (next) this.drop(next);
        throw error;
      });
      return next;
    }).finally(() => {
      this.nextEnd.resolve();
      this.nextEnd = Promise.withResolvers();
    });
  }

  /** Stores a move of HEAD that changed no file, so it takes no checkpoint. */
  async noteHead(call: Pick<Watch, "taskKey" | "step" | "cause" | "heads">): Promise<void> {
    const watch: Watch = { ...call, id: randomUUID(), paths: [], seen: [], uncertain: false };
    await this.locked(undefined, async () => {
      this.store.create();
      await this.settle(watch, null);
    });
  }

  /** Call it once the task's log tells of the watch's changes. */
  forget(watch: Watch): Promise<void> {
    return this.locked(undefined, async () => {
      this.drop(watch);
      await this.save();
    });
  }

  /** Ends the watches that a crash left, clears up after their writes, and gives them. */
  recover(): Promise<Watch[]> {
    const lastAlive = Math.max(...["alive", "json"].map((name) => statsOf(`${this.files}.${name}`)?.mtimeMs ?? 0));
    const isLater = (path: string) =>
      (statsOf(join(this.journal.place.top, path))?.ctimeMs ?? 0) > lastAlive + DYING_MS;
    return this.locked(undefined, async () => {
      const { watches, checkpoints } = this.journal;
      const left = [...watches];
      for (const watch of left) if (watch.place !== undefined) await this.storeChanges(watch);
      const fileToolsFirst = this.running.toSorted((a, b) => Number(!a.paths) - Number(!b.paths));
      for (const watch of fileToolsFirst) {
        if (watch.cause === "fileTool")
          for (const path of watch.paths ?? []) removeLeftovers(join(this.journal.place.top, path));
        watch.failure ??= await this.checkpoint(watch.paths);
        watch.uncertain ||= !watch.paths;
        // It may have moved HEAD and changed no file.
        watch.heads &&= { ...watch.heads, after: new CloneReader(this.journal.place.top).readHeadAndStash() };
        for (const change of watch.seen)
          if (change.checkpoint > checkpoints && isLater(change.path)) change.after = { uncovered: WHILE_DOWN };
        await this.settle(watch, null);
      }
      return left;
    });
  }

  /** What these tasks' running calls have changed so far. */
  changesUnderWay(taskKeys: string[], signal: AbortSignal): Promise<CallChanges[]> {
    return this.locked(signal, async () => {
      const theirs = this.running.filter(({ taskKey }) => taskKeys.includes(taskKey));
      for (const { paths } of theirs) await this.checkpoint(paths, signal);
      if (theirs.length > 0) await this.save();
      return theirs.map((watch) => this.changesOf(watch));
    });
  }

  /** Takes a checkpoint of these paths. It throws if none can be taken. */
  look(paths: string[], signal: AbortSignal): Promise<void> {
    return this.locked(signal, async () => {
      const failure = await this.checkpoint(paths, signal);
      if (failure) throw new Error(`No checkpoint could be taken. ${failure}`);
      await this.save();
    });
  }

  /** The files of the latest checkpoint. */
  entries(): Promise<Map<string, Entry>> {
    return this.locked(undefined, () => this.checkpointer.entries());
  }

  /** Call it only while no call runs here. */
  deleteFiles(): void {
    for (const name of ["json", "index", "alive"]) rmSync(`${this.files}.${name}`, { force: true });
  }

  private get running(): Watch[] {
    return this.journal.watches.filter(({ place }) => place === undefined);
  }

  private locked<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    return this.lock.alone(signal, () => this.store.lock.shared(signal, work));
  }

  /** Gives the reason, if none can be taken. */
  private async checkpoint(paths: string[] | null, signal?: AbortSignal): Promise<string | undefined> {
    const { journal } = this;
    const startedAt = performance.now();
    try {
      this.store.create();
      const { next, changes } = await this.checkpointer.take(journal.latest, paths, signal);
      const listeners = this.running.filter(({ failure }) => !failure);
      const found = listeners.length > 0 ? await changes() : [];
      journal.latest = next;
      journal.checkpoints += 1;
      this.offer(found, listeners, paths !== null);
      CHECKPOINT_TAKEN.publish(performance.now() - startedAt);
      return undefined;
    } catch (error) {
      this.checkpointer.distrustIndex();
      signal?.throwIfAborted();
      // The store may have lost the latest checkpoint, so the next one starts afresh if no call depends on it.
      if (error instanceof GitError && this.running.every(({ failure }) => failure)) journal.latest = NO_CHECKPOINT;
      return errorText(error);
    }
  }

  /** Shows changes to the running calls that may have made them. */
  private offer(changes: FoundChange[], listeners: Watch[], onlyNamed: boolean): void {
    const owners = new Map(listeners.flatMap((watch) => watch.paths?.map((path) => [path, watch] as const) ?? []));
    const open = listeners.filter(({ paths }) => !paths);
    const inForeground = open.filter(({ isBackground }) => !isBackground);
    const commands = inForeground.length > 0 ? inForeground : open;
    for (const { isOld, ...change } of changes) {
      // A file tool's own first checkpoint has shown whether its file was there.
      const owner = owners.get(change.path);
      if (isOld && !owner && onlyNamed) continue;
      if (isOld && !owner && isCovered(change.after)) change.before = { uncovered: WAS_IGNORED };
      for (const watch of owner ? [owner] : commands) {
        watch.seen.push({ ...change, checkpoint: this.journal.checkpoints });
        watch.uncertain ||= !owner && open.some(({ taskKey }) => taskKey !== watch.taskKey);
        // In a shared folder, a person may have saved it.
        watch.uncertain ||= watch.isBackground === true && !this.journal.place.isCheckout;
      }
    }
  }

  /** A revert that was refused wrote nothing, so what it has seen may be a running command's. */
  private passOn(watch: Watch): void {
    const changes = watch.seen.splice(0).map((change) => ({ ...change, isOld: false }));
    const others = this.running.filter((other) => other !== watch && !other.failure);
    this.offer(changes, others, false);
  }

  /** Makes what a watch has seen its own, and stores that. */
  private async settle(watch: Watch, next: Watch | null): Promise<void> {
    const nameOf = ({ checkpoint, path }: Watch["seen"][number]) => `${checkpoint} ${path}`;
    const taken = new Set(watch.seen.map(nameOf));
    // An earlier call's changes are still here if they could not be stored, as on a full disk.
    const stored = this.store.changesOf(watch.taskKey).length;
    const unstored = this.journal.watches
      .filter(({ taskKey, place = -1 }) => taskKey === watch.taskKey && place >= stored)
      .toSorted((a, b) => (a.place ?? 0) - (b.place ?? 0));
    watch.place = stored + unstored.length;
    watch.endedAt = new Date().toISOString();
    for (const other of this.running) {
      other.seen = other.seen.flatMap((change) => {
        if (!taken.has(nameOf(change))) return change;
        const unknown = { uncovered: WENT_TO_ANOTHER };
        return other.taskKey === watch.taskKey ? [] : { ...change, before: unknown, after: unknown };
      });
    }
    if (!hasNews(watch)) this.drop(watch);
    if (next) this.journal.watches.push(next);
    await this.save();
    for (const each of [...unstored, watch]) await this.storeChanges(each);
  }

  private async storeChanges(watch: Watch): Promise<void> {
    if (hasNews(watch)) await this.store.putChanges(watch.taskKey, watch.place ?? 0, this.changesOf(watch));
  }

  private changesOf(watch: Watch): CallChanges {
    const {
      step,
      cause,
      seen,
      reverted,
      takenBack,
      heads,
      uncertain,
      failure,
      endedAt: at = new Date().toISOString(),
    } = watch;
    const files = seen.map(({ path, before, after }) => ({ path, before, after }));
    return { step, cause, at, prefix: this.prefix, files, reverted, takenBack, heads, uncertain, failure };
  }

  private drop(watch: Watch): void {
    this.journal.watches = this.journal.watches.filter(({ id }) => id !== watch.id);
  }

  private async save(): Promise<void> {
    clearInterval(this.heartbeat);
    const beat = () => void writeFile(`${this.files}.alive`, "1").catch(() => {});
    if (this.running.length > 0) this.heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    await writeJson(`${this.files}.json`, this.journal);
  }
}

export const hasNews = ({ cause, seen, failure, reverted, takenBack, heads, isNobodys }: Watch): boolean =>
  !isNobodys &&
  (seen.length > 0 ||
    cause === "fork" ||
    cause === "save" ||
    (failure ?? reverted ?? takenBack) !== undefined ||
    !isDeepStrictEqual(heads?.before, heads?.after));
