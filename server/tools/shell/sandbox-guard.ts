import { lstatSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isEnvFileName, isInside } from "@/server/tools/workspace/file-access";
import type { SandboxPaths } from "./protocol";
import { findEnvFilesAndRepositories } from "./sandbox-paths";

/** The pause after a search is `PAUSE_FACTOR` times as long as the search, within these bounds. */
const PAUSE_MS = { least: 1000, most: 10_000 };
const PAUSE_FACTOR = 20;

export type Breach = "key_file" | "file_replaced";

/** The sandbox covers a file, and not its name. So this differs once another file has the name. */
function identityOf(path: string): { inode: number; isEmpty: boolean } | null {
  try {
    const { ino, size } = lstatSync(path);
    return { inode: ino, isEmpty: size === 0 };
  } catch {
    return null;
  }
}

/** A sandbox is fixed when it is made. This finds out when that of a background process no longer covers what it should. */
export class SandboxGuard {
  private readonly hidden: Map<string, ReturnType<typeof identityOf>>;
  private readonly protectedInodes: [path: string, inode: number][];

  /** Looks until `signal` aborts. */
  constructor(
    { hide, protect }: SandboxPaths,
    private readonly top: string,
    private readonly signal: AbortSignal,
    private readonly onBreach: (breach: Breach) => void,
  ) {
    this.hidden = new Map(hide.map((path) => [path, identityOf(path)]));
    this.protectedInodes = protect.flatMap((path) => {
      const identity = identityOf(path);
      return identity ? [[path, identity.inode]] : [];
    });
    void this.keepLooking();
  }

  async look(): Promise<void> {
    // A search fails only if it is stopped, or if the folder has gone, which the second test finds.
    const found = await findEnvFilesAndRepositories(this.top, this.signal).catch(() => null);
    if (this.signal.aborted) return;
    if (found?.keyFiles.some((path) => this.isNewKeyFile(path))) this.onBreach("key_file");
    else if (this.protectedInodes.some(([path, inode]) => identityOf(path)?.inode !== inode))
      this.onBreach("file_replaced");
  }

  private isNewKeyFile(path: string): boolean {
    const now = identityOf(path);
    const before = this.hidden.get(path);
    if (!now || now.isEmpty || !isInside(this.top, path)) return false;
    return now.inode !== before?.inode || before.isEmpty;
  }

  private async keepLooking(): Promise<void> {
    const { signal } = this;
    const matters = (name: string) =>
      isEnvFileName(name) ||
      this.protectedInodes.some(([path, inode]) => path === join(this.top, name) && identityOf(path)?.inode !== inode);
    try {
      // Most of these files are at the top, where a change is found at once.
      watch(this.top, { signal }, (_, name) => name && matters(name) && void this.look()).on("error", () => {});
    } catch {
      // The system has no watcher to spare, and the searches find it a little later.
    }
    let pause = PAUSE_MS.least;
    while (await sleep(pause, true, { signal }).catch(() => false)) {
      const startedAt = performance.now();
      await this.look();
      pause = Math.min(Math.max((performance.now() - startedAt) * PAUSE_FACTOR, PAUSE_MS.least), PAUSE_MS.most);
    }
  }
}
