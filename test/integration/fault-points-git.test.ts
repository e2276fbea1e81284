import { globSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { COMMITTED, GIT_STORIES } from "@/test/support/git-stories";
import { arm, isArmed, linesIn, reviving, TRIES_ALL, WITH_FAULT_POINTS } from "@/test/support/kills";
import { Rig } from "@/test/support/rig";
import { RUNS_ALL } from "@/test/support/thorough";

/**
 * The points just after something lasting is written. A kill at any other leaves the same behind as a kill at the last
 * of these. The commits of a task's own steps are left to `fault-points.test.ts`.
 */
const AFTER_A_WRITE =
  /^after (record|git (update-ref|index-pack|read-tree -u)|files\.|worktree\.|rewind\.|task\.(continued|rewound))/;

/** After this point, a story saves a checkout just as the first story does. */
const LAST_POINT: Record<string, string> = { "a fork": "after files.changed #1" };

/** `name` has the number of times that the point has been passed by then. `file` is the record that was written. */
type Point = { name: string; file?: string };

function numbered(names: string[], records: string[]): Point[] {
  return names.map((name, at) => {
    const times = names.slice(0, at + 1).filter((other) => other === name).length;
    return { name: `${name} #${times}`, file: name === "after record" ? records[times - 1] : undefined };
  });
}

/** Where one record is written several times in a row, this keeps the last, on which the next write relies. */
function usualPoints(points: Point[], last?: string): Point[] {
  const end = points.findIndex(({ name }) => name === last) + 1 || points.length;
  const writes = points.slice(0, end).filter(({ name }) => AFTER_A_WRITE.test(name));
  return writes.filter(({ file }, at) => !file || file !== writes[at + 1]?.file);
}

/** Plays a story, with a kill at a point if one is given. It gives the points that the story passed. */
async function play(rig: Rig, repo: Folder, name: string, own: string, point?: string): Promise<Point[]> {
  repo.at(own).put(COMMITTED);
  repo.git("add", own);
  repo.git("commit", "--message", "Begin a play", "--", own);
  const ownWork = () => [repo.git("status", "--porcelain"), repo.git("diff", "HEAD"), repo.git("stash", "list")];
  const before = ownWork();
  let passed: Point[] = [];

  async function killable<T>(work: () => Promise<T>): Promise<T> {
    const { child } = rig.server;
    const [points, records] = [linesIn(rig, "points").length, linesIn(rig, "records").length];
    if (point) arm(rig, point);
    const result = await work();
    passed = numbered(linesIn(rig, "points").slice(points), linesIn(rig, "records").slice(records));
    // The story's last point can come just after what it waits for.
    if (point) await until("the kill", () => !isArmed(rig) && rig.server.child !== child);
    await rig.server.revive();
    return result;
  }

  await reviving(rig, async () => GIT_STORIES[name]?.({ rig, repo, own, killable }));
  expect(ownWork(), "the person's uncommitted work").toEqual(before);
  expect(repo.git("branch", "--format=%(refname:short)"), "the branches").toBe("main");
  const locks = ["repo/.git/**/*.lock", ".tiller/{checkpoints,git,worktrees}/**/*.lock"];
  expect(globSync(locks, { cwd: rig.folder }), "the locks").toEqual([]);
  return passed;
}

vi.setConfig({ maxConcurrency: 2 });

test.concurrent.for(Object.keys(GIT_STORIES))(
  "killed at each step of %s, Tiller loses no work and says what is so",
  { timeout: TRIES_ALL ? 3_600_000 : undefined },
  async (name, { onTestFinished }) => {
    const rig = new Rig({
      env: WITH_FAULT_POINTS,
      config: () => ({ workspace: "repo", permissions: { allow: ["write_file", "edit_file", "shell"] } }),
      files: { "repo/staged.txt": "committed\n", "repo/unstaged.txt": "committed\n" },
    });
    onTestFinished(() => rig.close());
    (await rig.open()).supervise();
    const repo = new Folder(join(rig.folder, "repo")).commit();
    repo.put({ "staged.txt": "stashed\n" }).git("stash");
    repo.put({ "staged.txt": "staged\n", "unstaged.txt": "unstaged\n", "untracked.txt": "" }).git("add", "staged.txt");

    // A folder's first checkpoint takes steps that later ones do not.
    await play(rig, repo, name, "first");
    const passed = await play(rig, repo, name, "second");
    const all = (TRIES_ALL ? passed : usualPoints(passed, LAST_POINT[name])).map((point) => point.name);
    expect(all.length).toBeGreaterThan(3);
    const points = all.filter((_, at) => TRIES_ALL || RUNS_ALL || at % 5 === 2);
    for (const [at, point] of points.entries())
      await play(rig, repo, name, `play${at}`, point).catch((cause: unknown) => {
        throw new Error(`The story went wrong when killed ${point}.`, { cause });
      });
    repo.git("fsck", "--strict");
    console.log(`Killed at ${points.length} points of ${name}.`);
  },
);
