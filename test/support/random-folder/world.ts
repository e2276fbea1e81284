import assert from "node:assert/strict";
import { globSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { arm, untilAllDead } from "@/test/support/kills";
import type { Rig } from "@/test/support/rig";
import type { Dice } from "./dice";
import { Edits } from "./edits";
import { marksOnDisk, type Marks } from "./marks";

const KILL_POINTS = [
  "after record",
  "after record",
  "before git update-index",
  "after git read-tree -u",
  "before rename",
];

/** Tiller takes what changes this soon after a crash for the last work of a command that was running. */
const DYING_MS = 2100;

/** What became of the person's folder while Tiller did something. */
export type Outcome = {
  /** The marks that left it, other than by the person's hand. */
  removed: Marks;
  /** The marks that it had at some moment. */
  seen: Marks;
  wasKilled: boolean;
};

/** A person's repository, and a server that works in it and is sometimes killed. */
export class World {
  readonly repo: Folder;
  readonly edits: Edits;
  /** What has happened, to be shown if a check fails. */
  readonly story: string[] = [];
  kills = 0;

  constructor(
    readonly rig: Rig,
    readonly dice: Dice,
  ) {
    this.repo = new Folder(join(rig.folder, "repo"));
    this.edits = new Edits(dice);
    for (let files = 0; files < 5; files += 1) this.edits.create(this.repo);
    this.repo.commit();
    this.edits.create(this.repo);
    this.repo.git("stash", "--include-untracked");
    this.repo.git("tag", "start");
  }

  /** The person's index, stash and refs. Only a merge may change them. */
  get gitState(): string[] {
    const refs = this.repo.git("for-each-ref").replaceAll(/^.*refs\/heads\/tiller\/.*\n/gm, "");
    return [this.repo.git("ls-files", "--stage"), this.repo.git("stash", "list"), refs];
  }

  personActs(): void {
    const { repo, dice } = this;
    const kind = dice.below(6);
    if (kind === 0) repo.git("add", "--all");
    if (kind === 1 || kind === 2) repo.commit();
    this.story.push(`The person ${["stages", "commits", "commits"][kind] ?? this.edits.byPerson(repo)}`);
  }

  /**
   * Has Tiller do something to some paths, and may kill it midway. The person then changes a file while it is down.
   * `work` may fail for that kill, and `afterKill` runs once the server is up again.
   */
  async perhapsKilling(
    paths: string[],
    work: () => Promise<unknown>,
    afterKill?: () => Promise<unknown>,
  ): Promise<Outcome> {
    const { rig, repo, dice } = this;
    const point = dice.oneIn(4) ? `${dice.pick(KILL_POINTS)} #${1 + dice.below(3)}` : null;
    const before = marksOnDisk(repo);
    if (point) arm(rig, point);
    const failure = await work().then(
      () => null,
      (error: unknown) => error,
    );
    // The server deletes this file as it kills itself.
    const wasKilled = point !== null && !takeBack(join(rig.folder, "armed"));
    if (!wasKilled) {
      assert.ifError(failure);
      const after = marksOnDisk(repo);
      return { removed: before.difference(after), seen: before.union(after), wasKilled };
    }

    this.kills += 1;
    await until("the kill", () => !rig.server.isRunning);
    const diedAt = Date.now();
    await untilAllDead(rig);
    await until("an edit to count as the person's", () => Date.now() - diedAt > DYING_MS);
    const whenDown = marksOnDisk(repo);
    this.story.push(`Tiller is killed ${point}, and the person ${this.edits.byPerson(repo, paths)}`);
    const edited = marksOnDisk(repo);
    await rig.server.start();
    await afterKill?.();
    assert.deepEqual(globSync("**/.tiller-*", { cwd: repo.path }), [], "a killed write leaves nothing behind");
    const after = marksOnDisk(repo);
    const removed = before.difference(whenDown).union(edited.difference(after)).difference(after);
    return { removed, seen: before.union(whenDown).union(after), wasKilled };
  }
}

/** Deletes a file, and says whether it was there. */
function takeBack(file: string): boolean {
  try {
    unlinkSync(file);
    return true;
  } catch {
    return false;
  }
}
