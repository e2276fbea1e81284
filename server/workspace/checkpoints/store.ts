import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { LRUCache } from "lru-cache";
import { namesIn, readJson, writeJson, type Trash } from "@/server/workspace/data-files";
import { Git, NO_CONFIGURATION, nulSeparated, type GitSetting } from "@/server/workspace/git/git";
import { Lock } from "@/server/workspace/lock";
import { idsIn, type CallChanges } from "./file-change";

/** Has git store each file's exact bytes, whatever a `.gitattributes` says. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n";

/** Git would pass over a name such as `git~1`, which only Windows takes for `.git`. */
const SETTINGS: GitSetting[] = [
  ["core.compression", "1"],
  ["core.protectNTFS", "false"],
];

/** A store has grown once it has taken in this much since it was last packed. */
const GROWTH = { objects: 2000, kibibytes: 256 * 1024 };

const MODES: Record<string, string> = { blob: "100644", tree: "040000" };

const CACHED_FILE_CHANGES = 200_000;

/**
 * The checkpoints of one workspace and of its checkouts: a git folder of Tiller's own, with two more folders in it.
 * `folders` has an index and a journal for each folder that tasks work in, and `tasks` a file for each call's changes.
 */
export class CheckpointStore {
  /** All who write objects share it. Only `tidy` takes it alone. */
  readonly lock = new Lock();
  /** Counts the times that unused objects were deleted. Whoever keeps the id of one compares this first. */
  generation = 0;
  private readonly recent = new LRUCache<string, CallChanges[]>({
    maxSize: CACHED_FILE_CHANGES,
    sizeCalculation: (calls) => calls.reduce((sum, { files }) => sum + files.length + 1, 1),
  });

  constructor(
    readonly folder: string,
    private readonly env: () => Record<string, string>,
  ) {}

  git(signal?: AbortSignal): Git {
    const env = { ...this.env(), ...NO_CONFIGURATION, GIT_DIR: this.folder };
    return new Git({ cwd: this.folder, env, settings: SETTINGS, signal });
  }

  /** Makes the git folder, unless it is there. */
  create(): void {
    if (existsSync(join(this.folder, "HEAD"))) return;
    for (const name of ["objects/pack", "refs", "info", "folders"])
      mkdirSync(join(this.folder, name), { recursive: true });
    writeFileSync(join(this.folder, "info/attributes"), ATTRIBUTES);
    writeFileSync(join(this.folder, "config"), "[core]\nrepositoryformatversion = 0\nbare = true\n");
    writeFileSync(join(this.folder, "HEAD"), "ref: refs/heads/none\n");
  }

  /** Whether it has yet to take in a large number of files. */
  get isNew(): boolean {
    return namesIn(join(this.folder, "objects/pack")).length === 0;
  }

  /** Every checkpoint adds objects, also for what people and other programs changed, which no task's changes need. */
  async hasGrown(signal: AbortSignal): Promise<boolean> {
    const counted = (await this.git(signal).ask(["count-objects"])) ?? "";
    const [objects = 0, kibibytes = 0] = counted.match(/\d+/g)?.map(Number) ?? [];
    return objects > GROWTH.objects || kibibytes > GROWTH.kibibytes;
  }

  get journals(): string[] {
    const folder = join(this.folder, "folders");
    return namesIn(folder).flatMap((name) => (name.endsWith(".json") ? join(folder, name) : []));
  }

  /** The keys of the tasks that have changes here. */
  get taskKeys(): string[] {
    return namesIn(join(this.folder, "tasks"));
  }

  folderOfTask(key: string): string {
    return join(this.folder, "tasks", key);
  }

  /** A task's changes, the oldest first. */
  changesOf(key: string): CallChanges[] {
    const known = this.recent.get(key);
    if (known) return known;
    const folder = this.folderOfTask(key);
    const calls = namesIn(folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => Number(basename(name, ".json")))
      .toSorted((a, b) => a - b)
      .map((place) => readJson(join(folder, `${place}.json`)) as CallChanges);
    this.recent.set(key, calls);
    return calls;
  }

  /** Stores a call's changes at a place in the task's list. Doing so again, after a crash, changes nothing. */
  async putChanges(key: string, place: number, changes: CallChanges): Promise<void> {
    const earlier = this.changesOf(key);
    await writeJson(join(this.folderOfTask(key), `${place}.json`), changes);
    this.recent.set(key, earlier.toSpliced(place, 1, changes));
  }

  forgetTask(key: string): void {
    rmSync(this.folderOfTask(key), { recursive: true, force: true });
    this.recent.delete(key);
  }

  /** Deletes every object that no task's changes and no journal need. Call it with the lock taken alone. */
  async deleteUnused(journals: { tree: string | null; ids: string[] }[], signal: AbortSignal): Promise<void> {
    this.generation += 1;
    const git = this.git(signal);
    const blobs = new Set([
      ...this.taskKeys.flatMap((key) => this.changesOf(key).flatMap(({ files }) => idsIn(files))),
      ...journals.flatMap(({ ids }) => ids),
    ]);
    const trees = new Set(journals.flatMap(({ tree }) => tree ?? []));
    // A damaged store may have lost some, and git would then refuse to go on.
    const wanted = [...blobs, ...trees].map((id) => `${id}\n`).join("");
    const found = await git.text(["cat-file", "--batch-check=%(objecttype) %(objectname)", "--buffer"], wanted);
    const lines = found.split("\n").flatMap((line) => {
      const [type = "", id] = line.split(" ");
      return type in MODES ? `${MODES[type]} ${line}\t${id}` : [];
    });
    const kept = await git.text(["mktree", "-z"], nulSeparated(lines));
    writeFileSync(join(this.folder, "refs/kept"), `${kept}\n`);
    await git.text(["repack", "-a", "-d", "-q", "-n", "--window=0", "--no-write-bitmap-index"]);
    await git.text(["prune", "--expire=now"]);
  }

  /** Call it with the lock taken alone. */
  async deleteAll(trash: Trash): Promise<void> {
    this.generation += 1;
    this.recent.clear();
    await trash.put(this.folder);
  }
}
