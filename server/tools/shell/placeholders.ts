import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";

const LIST_NAME = /^placeholders-\d+\.json$/;

/** People save a key file while commands run, so its placeholder is a file that they can write. */
const needsFile = (path: string): boolean => basename(path) === ".env";

function statsOf(path: string) {
  try {
    return lstatSync(path);
  } catch {
    return null;
  }
}

/**
 * The sandbox can only protect a path that exists. So a placeholder stands at each missing one, for as long as any
 * command needs it. It is an empty folder, because git shows none of those. The library's own placeholders are files,
 * and stay until no command runs anywhere.
 */
export class Placeholders {
  /** How many commands need each. */
  private readonly users = new Map<string, number>();
  private readonly list: string;

  /** Lists the placeholders in a file in `folder`, for `removeLeftPlaceholders`. */
  constructor(folder: string) {
    this.list = join(folder, `placeholders-${process.pid}.json`);
  }

  /** Gives the paths to protect in place of these, and a function to call once the command has ended. */
  hold(paths: string[]): { paths: string[]; release: () => void } {
    const covers = [...new Set(paths.map((path) => this.coverOf(path)))];
    const held = covers.filter((path) => this.users.has(path) || canMake(path));
    for (const path of held) this.users.set(path, (this.users.get(path) ?? 0) + 1);
    const release = () => this.release(held);
    const missing = held.filter((path) => !statsOf(path));
    try {
      if (missing.length > 0) this.save();
    } catch (error) {
      release();
      throw error;
    }
    for (const path of missing) make(path);
    return { paths: covers, release };
  }

  /** The path itself, or the placeholder or the first missing folder on the way to it. */
  private coverOf(path: string): string {
    const parent = dirname(path);
    return parent !== path && !statsOf(path) && (this.users.has(parent) || !statsOf(parent))
      ? this.coverOf(parent)
      : path;
  }

  private release(held: string[]): void {
    for (const path of held) {
      const others = (this.users.get(path) ?? 1) - 1;
      if (others > 0) this.users.set(path, others);
      else if (this.users.delete(path)) removeIfEmpty(path);
    }
    // A list that still names a removed placeholder only has the next start look for it.
    if (held.length > 0 && this.users.size === 0) rmSync(this.list, { force: true });
  }

  private save(): void {
    writeFileAtomic.sync(this.list, JSON.stringify([...this.users.keys()]), { fsync: false });
  }
}

/** A path behind a link is left to the library, which works out where it leads. */
function canMake(path: string): boolean {
  const parent = dirname(path);
  return !statsOf(path) && statsOf(parent)?.isDirectory() === true && realpathSync(parent) === parent;
}

function make(path: string): void {
  try {
    if (needsFile(path)) writeFileSync(path, "", { flag: "wx", mode: 0o600 });
    else mkdirSync(path);
  } catch {
    // Either someone has just made it, or the library deals with a folder that cannot be written.
  }
}

function removeIfEmpty(path: string): void {
  try {
    const stats = lstatSync(path);
    if (stats.isDirectory()) rmdirSync(path);
    else if (needsFile(path) && stats.isFile() && stats.size === 0) rmSync(path);
  } catch {
    // It has gone, or someone has put something in it.
  }
}

/** Removes the placeholders of a command runner that was killed. Call it only while none runs in `folder`. */
export function removeLeftPlaceholders(folder: string): void {
  for (const name of statsOf(folder) ? readdirSync(folder) : []) {
    if (!LIST_NAME.test(name)) continue;
    const list = join(folder, name);
    try {
      for (const path of JSON.parse(readFileSync(list, "utf8")) as string[]) removeIfEmpty(path);
    } catch {
      // The runner has just removed the list itself, or a power cut has left it empty.
    }
    rmSync(list, { force: true });
  }
}
