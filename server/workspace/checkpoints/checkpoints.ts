import { join } from "node:path";
import { digestOf, namesIn, readJson, type Trash } from "@/server/workspace/data-files";
import type { WorkspaceDeps } from "@/server/workspace/deps";
import { Repository } from "@/server/workspace/git/repository";
import { NO_CHECKPOINT } from "./checkpointer";
import { idsIn } from "./file-change";
import { CheckpointStore } from "./store";
import { WatchedFolder, type Journal } from "./watched-folder";

/** Finds the store of each workspace, and each folder that tasks work in. */
export class Checkpoints {
  readonly home: string;
  private readonly stores = new Map<string, CheckpointStore>();
  /** By the start of the names of their files. */
  private readonly folders = new Map<string, WatchedFolder>();
  /** How many calls are using each store. A store in use is not deleted. */
  private readonly users = new Map<CheckpointStore, number>();
  /** The stores with a tidying that has yet to begin. Tasks wait while one runs, so that one does for all who ask. */
  private readonly toTidy = new Set<CheckpointStore>();

  constructor(
    private readonly deps: WorkspaceDeps,
    private readonly trash: Trash,
  ) {
    this.home = join(deps.dataFolder, "checkpoints");
  }

  get allStores(): CheckpointStore[] {
    return namesIn(this.home).map((name) => this.storeNamed(name));
  }

  storeOf(workspace: string): CheckpointStore {
    return this.storeNamed(digestOf(workspace));
  }

  /** Gives a folder, and the way to say that it is no longer in use. `checkoutTop` is for a folder in a checkout. */
  async open(
    workspace: string,
    folder: string,
    checkoutTop?: string,
  ): Promise<{ watched: WatchedFolder; close: () => void }> {
    const store = this.storeOf(workspace);
    const files = filesOf(store, folder);
    const countUsers = (change: number) => void this.users.set(store, (this.users.get(store) ?? 0) + change);
    // Counted under the lock, so that it comes before a deletion of the whole store or after it.
    await store.lock.shared(undefined, async () => countUsers(1));
    const known = this.load(store, files);
    if (known) return { watched: known, close: () => countUsers(-1) };
    const top = checkoutTop ?? (await Repository.at(folder, this.deps).catch(() => null))?.facts.top ?? folder;
    const place = { workspace, folder, top, isCheckout: checkoutTop !== undefined };
    const journal = { place, latest: NO_CHECKPOINT, checkpoints: 0, watches: [] };
    const watched = this.folders.get(files) ?? new WatchedFolder(journal, store, files, this.deps);
    this.folders.set(files, watched);
    return { watched, close: () => countUsers(-1) };
  }

  /** Every folder that has a journal in a store. */
  foldersIn(store: CheckpointStore): WatchedFolder[] {
    for (const file of store.journals) this.load(store, file.replace(/\.json$/, ""));
    return [...this.folders.values()].filter((folder) => folder.store === store);
  }

  /** The folders of a working tree in which a call is running that may change any file. */
  foldersWithCommands(top: string): WatchedFolder[] {
    return [...this.folders.values()].filter(({ journal, hasCommand }) => hasCommand && journal.place.top === top);
  }

  /** For a checkout that has been removed. Its tasks' changes stay. */
  forgetFolder(workspace: string, folder: string): void {
    const store = this.storeOf(workspace);
    const files = filesOf(store, folder);
    this.load(store, files)?.deleteFiles();
    this.folders.delete(files);
  }

  /** Deletes what no task's changes need, and the whole store once it has no task's. */
  async tidy(store: CheckpointStore, signal: AbortSignal): Promise<void> {
    if (this.toTidy.has(store)) return;
    this.toTidy.add(store);
    await store.lock.alone(signal, async () => {
      this.toTidy.delete(store);
      const journals = this.foldersIn(store).map(({ journal }) => journal);
      if (store.taskKeys.length > 0 || this.users.get(store)) {
        const needed = journals.map(({ latest, watches }) => ({
          tree: latest.tree,
          ids: watches.flatMap(({ seen }) => idsIn(seen)),
        }));
        return store.deleteUnused(needed, signal);
      }
      for (const { place } of journals) this.folders.delete(filesOf(store, place.folder));
      await store.deleteAll(this.trash);
    });
  }

  private load(store: CheckpointStore, files: string): WatchedFolder | undefined {
    const journal = this.folders.has(files) ? null : (readJson(`${files}.json`) as Journal | null);
    if (journal) this.folders.set(files, new WatchedFolder(journal, store, files, this.deps));
    return this.folders.get(files);
  }

  private storeNamed(name: string): CheckpointStore {
    const store =
      this.stores.get(name) ?? new CheckpointStore(join(this.home, name), () => this.deps.settings.config.childEnv);
    this.stores.set(name, store);
    return store;
  }
}

const filesOf = (store: CheckpointStore, folder: string): string => join(store.folder, "folders", digestOf(folder));
