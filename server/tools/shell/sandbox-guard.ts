import { watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isEnvFileName, isInside } from "@/server/tools/workspace/file-access";
import { identityOf, type CoveredFiles } from "./covered-files";
import { findEnvFilesAndRepositories } from "./sandbox-paths";

/** The pause after a search is `PAUSE_FACTOR` times as long as the search, within these bounds. */
const PAUSE_MS = { least: 1000, most: 10_000 };
const PAUSE_FACTOR = 20;

export type Breach = "key_file" | "file_replaced";

/** A sandbox is fixed when it is made. This finds out when that of a background process no longer covers what it should. */
export class SandboxGuard {
  /** Looks until `signal` aborts. */
  constructor(
    private readonly covered: CoveredFiles,
    private readonly top: string,
    private readonly signal: AbortSignal,
    private readonly onBreach: (breach: Breach) => void,
  ) {
    void this.keepLooking();
  }

  async look(): Promise<void> {
    // A search fails only if it is stopped, or if the folder has gone, which the second test finds.
    const found = await findEnvFilesAndRepositories(this.top, this.signal).catch(() => null);
    if (this.signal.aborted) return;
    if (found?.keyFiles.some((path) => this.isNewKeyFile(path))) this.onBreach("key_file");
    else if (Object.keys(this.covered.protected).some((path) => this.isReplaced(path))) this.onBreach("file_replaced");
  }

  private isNewKeyFile(path: string): boolean {
    const now = identityOf(path);
    const before = this.covered.hidden[path];
    if (!now || now.isEmpty || !isInside(this.top, path)) return false;
    return now.id !== before?.id || before.isEmpty;
  }

  private isReplaced(path: string): boolean {
    const before = this.covered.protected[path];
    return before !== undefined && identityOf(path)?.id !== before.id;
  }

  private async keepLooking(): Promise<void> {
    const { signal } = this;
    const matters = (name: string) => isEnvFileName(name) || this.isReplaced(join(this.top, name));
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
