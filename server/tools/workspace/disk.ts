import { hash, randomUUID } from "node:crypto";
import { channel } from "node:diagnostics_channel";
import {
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import { open } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pRetry from "p-retry";
import { lock } from "proper-lockfile";
import { ToolError } from "@/server/tools/tool-error";
import { isPlaceholder } from "./autorun";

/** Longer than the ten seconds after which the lock of a server that died is taken over. */
const LOCK_WAIT_MS = 30_000;

/** Announced once a file's new bytes are on disk beside it. Only the crash tests listen, and kill the process there. */
const FAULT_POINT = channel("tiller:before-rename");

/** The path of a folder that is beside a file only while a file tool writes that. */
function beside(real: string, kind: "lock" | "tmp"): string {
  // Some file systems treat names that differ only in case or Unicode form as one file, so those share a lock.
  const name = hash("sha1", basename(real).normalize().toLowerCase()).slice(0, 16);
  return join(dirname(real), `.tiller-${name}.${kind}`);
}

/** Whether a path is the temporary folder of a write, or is inside one. */
export const isTemporary = (path: string): boolean => /(^|\/)\.tiller-[\w-]+\.tmp(\/|$)/.test(path);

/** Deletes what a write of this file left beside it when its server died. */
export function removeLeftovers(real: string): void {
  for (const kind of ["tmp", "lock"] as const) removeFolder(beside(real, kind));
}

function removeFolder(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // The folder above has become a file or read-only. That must not fail a write that is done, or a server's start.
  }
}

const isLocked = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ELOCKED";

/**
 * Does the work while no other task's file tool can change the file. The lock is an empty folder beside the file, so it
 * also works between servers that share a workspace.
 */
export async function whileLocked<T>(real: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  // A lock that is lost is no reason to stop: `replaceFile` still notices what another writer did.
  const options = { lockfilePath: beside(real, "lock"), realpath: false, onCompromised() {} };
  const retryOptions = {
    retries: Infinity,
    maxRetryTime: LOCK_WAIT_MS,
    minTimeout: 5,
    maxTimeout: 100,
    randomize: true,
  };
  const take = () => {
    // The signal is not given to pRetry, which would leak a lock that it acquired just as the signal aborted.
    signal.throwIfAborted();
    return lock(real, options);
  };
  const release = await pRetry(take, { ...retryOptions, shouldRetry: ({ error }) => isLocked(error) }).catch(
    (cause: unknown) => {
      if (!isLocked(cause)) throw cause;
      throw new ToolError("Nothing was written: other tasks kept the file locked. Try again.", { cause });
    },
  );
  try {
    return await work();
  } finally {
    await release().catch(() => {});
  }
}

/**
 * Replaces a file atomically, keeping its mode and owner. A dangling link is replaced, not followed. It returns false
 * and changes nothing if the file no longer matches `before`, as can happen since people and commands take no lock.
 * Call it inside `whileLocked`. `newMode` is for a file that did not exist.
 */
export async function replaceFile(
  real: string,
  before: { bytes: Buffer; stats: Stats } | null,
  bytes: Buffer,
  newMode?: number,
): Promise<boolean> {
  const folder = beside(real, "tmp");
  const temporary = join(folder, `${randomUUID()}.tmp`);
  removeFolder(folder);
  mkdirSync(folder);
  try {
    // So a `git add --all` takes in nothing of it: neither during the write, nor while a killed server is down.
    writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" });
    await writeNew(temporary, bytes, before?.stats, newMode);
    FAULT_POINT.publish(real);
    // The comparison comes after the slow part, and nothing is awaited between it and the rename.
    if (realpathSync.native(folder) !== folder) return false;
    if (!before && isPlaceholder(real)) rmdirSync(real);
    if (!hasContent(real, before?.bytes)) return false;
    renameSync(temporary, real);
  } catch (error) {
    // Something has deleted the temporary folder meanwhile, as `git clean -x` does.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  } finally {
    removeFolder(folder);
  }
  // The file is in place by now, and some file systems cannot sync a folder.
  await syncFolder(dirname(real)).catch(() => {});
  return true;
}

async function writeNew(path: string, bytes: Buffer, like: Stats | undefined, newMode?: number): Promise<void> {
  const file = await open(path, "wx", like?.mode ?? newMode);
  try {
    await file.writeFile(bytes);
    if (like) {
      // Only root may give a file to another user, and some file systems have neither owners nor modes.
      await file.chown(like.uid, like.gid).catch(() => {});
      await file.chmod(like.mode).catch(() => {});
    }
    await file.sync();
  } finally {
    await file.close();
  }
}

function hasContent(real: string, bytes: Buffer | undefined): boolean {
  const stats = lstatSync(real, { throwIfNoEntry: false });
  if (!bytes) return !stats || stats.isSymbolicLink();
  return stats?.isFile() === true && stats.size === bytes.length && readFileSync(real).equals(bytes);
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
