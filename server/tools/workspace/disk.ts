import { hash, randomUUID } from "node:crypto";
import { lstatSync, readFileSync, realpathSync, renameSync, type Stats } from "node:fs";
import { open, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pRetry from "p-retry";
import { lock } from "proper-lockfile";
import { ToolError } from "@/server/tools/tool-error";

/** Longer than the ten seconds after which the lock of a server that died is taken over. */
const LOCK_WAIT_MS = 30_000;

const isLocked = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ELOCKED";

/**
 * Does the work while no other task's file tool can change the file. The lock is an empty folder beside the file, so it
 * also works between servers that share a workspace.
 */
export async function whileLocked<T>(real: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  // Some file systems treat names that differ only in case or Unicode form as one file, so those share a lock.
  const name = hash("sha1", basename(real).normalize().toLowerCase()).slice(0, 16);
  const lockfilePath = join(dirname(real), `.tiller-${name}.lock`);
  // A lock that is lost is no reason to stop: `replaceFile` still notices what another writer did.
  const options = { lockfilePath, realpath: false, onCompromised() {} };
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
 */
export async function replaceFile(
  real: string,
  before: { bytes: Buffer; stats: Stats } | null,
  bytes: Buffer,
): Promise<boolean> {
  const folder = dirname(real);
  const temporary = join(folder, `.tiller-${randomUUID()}.tmp`);
  try {
    await writeNew(temporary, bytes, before?.stats);
    // The comparison comes after the slow part, and nothing is awaited between it and the rename.
    if (realpathSync.native(folder) !== folder || !hasContent(real, before?.bytes)) return false;
    renameSync(temporary, real);
  } finally {
    await rm(temporary, { force: true });
  }
  // The file is in place by now, and some file systems cannot sync a folder.
  await syncFolder(folder).catch(() => {});
  return true;
}

async function writeNew(path: string, bytes: Buffer, like: Stats | undefined): Promise<void> {
  const file = await open(path, "wx", like?.mode);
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
