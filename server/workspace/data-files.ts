import { hash, randomUUID } from "node:crypto";
import { channel } from "node:diagnostics_channel";
import { existsSync, lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import writeFileAtomic from "write-file-atomic";
import type { TaskState } from "@/server/core/state";

// The files and folders that this module keeps in the data folder.

/** A short name for any text, such as a path. */
export const digestOf = (text: string): string => hash("sha256", text).slice(0, 16);

/** Names a task's files. It has the time of the task's start, since an id can be used again once its run is deleted. */
export const keyOf = ({ id, createdAt }: TaskState): string => `${id}.${Date.parse(createdAt).toString(36)}`;

export const taskIdIn = (key: string): string => key.split(".")[0] ?? "";

/** Empty if there is no such folder, which another process may have just removed. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

/** What is at a path, without following a link there. Null if nothing is, or if the way to it is closed. */
export function statsOf(path: string): Stats | null {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) ?? null;
  } catch {
    return null;
  }
}

/** A text that differs whenever the file does. */
export const stampOf = (stats: Stats | null): string => (stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : "");

export const readJson = (file: string): unknown => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : null);

/** Announced with the path of each record that is written. Only the crash tests listen, and kill the process there. */
const RECORD_WRITTEN = channel("tiller:after-record");

export async function writeJson(file: string, value: unknown): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFileAtomic(file, JSON.stringify(value));
  RECORD_WRITTEN.publish(file);
}

/** Removes folders at once by a rename, and has another process delete their files. */
export class Trash {
  constructor(
    private readonly folder: string,
    private readonly PATH: () => string,
  ) {}

  async put(path: string): Promise<void> {
    if (!statsOf(path)) return;
    const place = join(this.folder, randomUUID());
    await mkdir(this.folder, { recursive: true });
    await rename(path, place);
    void this.delete(place);
  }

  /** Deletes what an earlier process left. */
  empty(): void {
    for (const name of namesIn(this.folder)) void this.delete(join(this.folder, name));
  }

  private async delete(path: string): Promise<void> {
    // Some package managers make their folders read-only.
    const script = 'rm -rf "$1" || { find "$1" -type d -exec chmod u+rwx {} \\; ; rm -rf "$1"; }';
    const options = { env: { PATH: this.PATH() }, extendEnv: false, stdio: "ignore", reject: false } as const;
    await execa("sh", ["-c", script, "sh", path], options);
  }
}
