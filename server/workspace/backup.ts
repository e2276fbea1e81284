import { closeSync, constants, copyFileSync, existsSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { isInside } from "@/server/tools/workspace/file-access";
import { OWN_SUFFIX, recordFileOf, type CheckoutRecord } from "./checkouts/checkout";
import { CheckpointStore } from "./checkpoints/store";
import { namesIn, readJson } from "./data-files";

/** A repack that keeps replacing files must not keep a backup going for ever. */
const MOST_PASSES = 20;

const OBJECT_FILE = /^objects\/([\da-f]{2}\/[\da-f]+|pack\/pack-[\da-f]+\.(pack|idx))$/;

/** Copies a file, and says whether it was still there. */
type CopyFile = (path: string) => boolean;

/**
 * Copies all that shows tasks' changes from one data folder to another, while a server may be using the first. Call it
 * after the database is copied, so that it has every change that the copied logs tell of.
 */
export function backUpChanges(dataFolder: string, destination: string): void {
  const copied: string[] = [];
  const copy: CopyFile = (path) => {
    const target = join(destination, path);
    mkdirSync(dirname(target), { recursive: true });
    try {
      copyFileSync(join(dataFolder, path), target, constants.COPYFILE_FICLONE);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
      throw error;
    }
    copied.push(target);
    return true;
  };
  copyCheckoutRecords(dataFolder, copy);
  for (const name of namesIn(join(dataFolder, "checkpoints")))
    copyStore(dataFolder, destination, join("checkpoints", name), copy);
  for (const file of copied.filter(existsSync)) {
    const descriptor = openSync(file, "r");
    fsyncSync(descriptor);
    closeSync(descriptor);
  }
}

/** A record leads to its task's branch, so that the work can be shown and merged without the checkout. */
function copyCheckoutRecords(dataFolder: string, copy: CopyFile): void {
  for (const name of namesIn(join(dataFolder, "worktrees")).filter((each) => each.endsWith(OWN_SUFFIX))) {
    const path = recordFileOf(join("worktrees", name.slice(0, -OWN_SUFFIX.length)));
    const record = readJson(join(dataFolder, path)) as CheckoutRecord | null;
    // The demo's repository is in the data folder, and is not backed up.
    if (record && !isInside(dataFolder, record.workspace)) copy(path);
  }
}

/** The folders' journals are left out, so a restored server starts with a new checkpoint of each folder. */
function copyStore(dataFolder: string, destination: string, store: string, copy: CopyFile): void {
  const filesUnder = (folder: string) =>
    namesIn(join(dataFolder, store, folder)).flatMap((inner) =>
      namesIn(join(dataFolder, store, folder, inner)).map((name) => join(folder, inner, name)),
    );
  const restored = new CheckpointStore(join(destination, store), () => ({}));
  restored.create();
  // A call's changes are stored after the objects that they name, and so are copied before them.
  for (const path of filesUnder("tasks")) if (path.endsWith(".json")) copy(join(store, path));

  // A repack writes its pack before it deletes what that replaces. So once no listed file has gone and no pack is new,
  // every object is there.
  const done = new Set<string>();
  const missing = () => filesUnder("objects").filter((path) => OBJECT_FILE.test(path) && !done.has(path));
  for (let pass = 1; ; pass += 1) {
    const wanted = missing();
    for (const path of wanted) if (copy(join(store, path))) done.add(path);
    if (wanted.every((path) => done.has(path)) && !missing().some((path) => path.startsWith("objects/pack/"))) break;
    if (pass === MOST_PASSES) throw new Error("The checkpoints kept changing while they were copied. Try again.");
  }
  // The objects of a run that was deleted meanwhile may have gone.
  for (const key of restored.taskKeys) if (!existsSync(join(dataFolder, store, "tasks", key))) restored.forgetTask(key);
}
