import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { changesOf, checkoutOf, patchOf } from "@/test/support/git";
import { postOnce } from "@/test/support/kills";
import type { Request } from "@/test/support/model";
import { noopCall, type ScriptedTask } from "@/test/support/rig";
import type { Edit } from "./edits";
import { isPersons, marksIn, marksOnDisk, marksOnSide, pathsIn, type Marks } from "./marks";
import type { World } from "./world";

type Agent = {
  task: ScriptedTask;
  isolated: boolean;
  /** The call that it makes when it is next continued. */
  next?: Edit;
  hasRenamed: boolean;
  /** It makes no call in the step that it takes again. */
  isRewound?: boolean;
};

const assertNone = (marks: Iterable<string>, what: string) => assert.deepEqual([...marks], [], what);

/** Random turns of a person and of four agents in one repository, with the checks that follow each turn. */
export class Play {
  /** How often each kind of turn has changed something. */
  readonly counts = { calls: 0, reverts: 0, rewinds: 0, undos: 0, merges: 0, discards: 0 };
  private readonly agents: Agent[] = [];
  /** The marks that the agents' calls have removed. */
  private takenByCalls: Marks = new Set();

  constructor(private readonly world: World) {}

  async run(turns: number): Promise<void> {
    const { world } = this;
    for (const isolated of [false, false, false, true]) await this.addAgent(isolated);
    for (let turn = 0; turn < turns; turn += 1) {
      while (!world.dice.oneIn(2)) world.personActs();
      const kind = world.dice.below(14);
      // Most merges would be refused for uncommitted files.
      if (kind < 2) world.repo.commit();
      const { gitState } = world;
      const hasMerged = kind < 3 && (await this.merge());
      if (kind >= 3) await (kind < 6 ? this.revert() : kind < 8 ? this.rewind() : this.call());
      if (!hasMerged) assert.deepEqual(world.gitState, gitState, "only a merge changes the index, the stash or a ref");
    }
    for (const agent of this.agents) await this.checkClaims(agent);
    world.repo.git("fsck", "--strict");
  }

  private async addAgent(isolated: boolean): Promise<void> {
    const script = ({ items }: Request) => {
      const asked = items.findLastIndex((item) => item.kind === "user" && item.text.includes("Go on."));
      const results = items.slice(asked).filter(({ kind }) => kind === "result");
      // A range of steps has the revert that came just before it, so a step that does nothing comes between.
      const call = agent.next && !agent.isRewound && [noopCall, agent.next.call][results.length];
      return call ? { calls: [call] } : { text: "Done." };
    };
    const { rig } = this.world;
    const agent: Agent = { task: rig.plan(script), isolated, hasRenamed: false };
    this.agents.push(agent);
    await rig.ok("POST", "/tasks", {
      agent: "worker",
      prompt: agent.task.prompt,
      ...(isolated && { isolation: "worktree" }),
    });
    await agent.task.reach("completed");
  }

  /** Some of the agents each make a call, all at once. */
  private async call(): Promise<void> {
    const { rig, repo, dice, edits, story } = this.world;
    const acting = this.agents.filter(({ isolated }) => !dice.oneIn(isolated ? 4 : 2));
    const sharing = acting.filter(({ isolated }) => !isolated);
    const inFolder: Edit[] = [];
    const firstSteps = new Map<Agent, number>();
    for (const agent of acting) {
      const checkout = agent.isolated ? await checkoutOf(agent.task, rig.folder) : null;
      const folder = checkout && existsSync(checkout.path) ? checkout : repo;
      agent.next = agent.isolated
        ? edits.byAgent(folder, [], true)
        : edits.byAgent(repo, inFolder, sharing.length === 1);
      agent.isRewound = false;
      agent.hasRenamed ||= agent.next.paths.length > 1;
      if (!agent.isolated) inFolder.push(agent.next);
      firstSteps.set(agent, (await agent.task.task()).step + 2);
      story.push(`${agent.task.key} calls ${JSON.stringify(agent.next.call)}`);
    }
    const paths = inFolder.flatMap((edit) => edit.paths);
    const message = { id: `turn${story.length}`, text: "Go on." };
    const work = () =>
      Promise.all(acting.map(({ task }) => task.control("continue", message).then(() => task.reach("completed"))));
    const { removed, seen, wasKilled } = await this.world.perhapsKilling(paths, work, work);
    this.takenByCalls = this.takenByCalls.union(removed);

    let patches = "";
    for (const agent of sharing) {
      const range = `?from=${firstSteps.get(agent)}`;
      const { files } = await changesOf(agent.task, range);
      // A file that is gone has no time, so who deleted it during a crash cannot be told.
      const claimed = files.filter(({ status, uncertain }) => !(wasKilled && uncertain && status === "deleted"));
      assertNone(
        claimed.map(({ path }) => path).filter((path) => !paths.includes(path)),
        "a task claims no other file",
      );
      patches += await patchOf(agent.task, range);
    }
    const taken = marksOnSide("-", patches);
    const named = new Set(inFolder.map(({ replaces }) => replaces));
    assertNone(removed.difference(named).difference(taken), "what a call removed unasked is in a patch");
    assertNone(
      [...marksOnSide("+", patches).difference(taken)].filter(isPersons),
      "a task claims nothing of the person's",
    );
    for (const agent of acting) await this.checkWrite(agent, seen, wasKilled ? null : patches);
  }

  /** `patches` are those of the turn in the shared folder. They are null if a kill may have left something out. */
  private async checkWrite({ task, next, isolated }: Agent, seen: Marks, patches: string | null): Promise<void> {
    const { rig, repo } = this.world;
    const { branch } = await task.task();
    const saved = marksIn(branch ? repo.textOn(branch) : "");
    if (isolated && branch)
      assert.deepEqual(saved, marksOnDisk(await checkoutOf(task, rig.folder)), "the branch has all of the checkout");
    const result = (await task.events()).findLast((event) => event.type === "call.finished");
    if (!next?.adds || result?.outcome !== "ok") return;
    this.counts.calls += 1;
    assert.ok((isolated ? saved : seen).has(next.adds), `${next.adds} was written`);
    if (isolated) assert.ok(!seen.has(next.adds), "an isolated task leaves the person's folder alone");
    else assert.ok(patches === null || marksOnSide("+", patches).has(next.adds), `${next.adds} is in a patch`);
  }

  private async revert(): Promise<void> {
    const { repo, dice, edits, story } = this.world;
    const agent = dice.pick(this.agents.filter(({ next }) => next));
    if (!agent) return;
    const { task, hasRenamed } = agent;
    await this.checkClaims(agent);
    const paths = (await changesOf(task)).files.map(({ path }) => path);
    if (paths.length === 0) return;
    // Half of a rename is a deletion, and that is then what the person asks for.
    const latest = paths.find((path) => agent.next?.paths.includes(path));
    const chosen = hasRenamed || dice.oneIn(4) ? undefined : [latest ?? dice.pick(paths) ?? ""];
    if (dice.oneIn(2)) story.push(`The person ${edits.byPerson(repo, chosen ?? paths)}`);
    story.push(`The person reverts ${chosen?.join() ?? "all"} of ${task.key}`);
    const { status, removed } = await this.post(task, "revert", paths, { paths: chosen });
    assertNone([...removed].filter(isPersons), "a revert removes nothing of the person's");
    if (status === 200) this.counts.reverts += 1;

    // What it took back can still be had from the patch of some steps.
    let missing = removed;
    for (const { task: other } of missing.size > 0 ? this.agents : []) {
      for (let { step } = await other.task(); step > 0 && missing.size > 0; step -= 1)
        missing = missing.difference(marksIn(await patchOf(other, `?from=${step}&to=${step + 1}`)));
    }
    assertNone(missing, "what a revert removed is in a patch");
  }

  /** Takes an agent back a few steps, and may undo that at once. */
  private async rewind(): Promise<void> {
    const { rig, repo, dice, edits, story } = this.world;
    const agent = dice.pick(this.agents.filter(({ next }) => next));
    if (!agent) return;
    const { task, isolated } = agent;
    const paths = agent.next?.paths ?? [];
    const step = Math.max(1, (await task.task()).step - 1 - dice.below(5));
    const folder = isolated ? await checkoutOf(task, rig.folder) : repo;
    if (dice.oneIn(2)) story.push(`The person ${edits.byPerson(repo, paths)}`);
    const files = () => pathsIn(folder).map((path) => [path, folder.text(path)]);
    const before = files();
    agent.isRewound = true;

    const goBack = async (target: object) => {
      story.push(`The person rewinds ${task.key} with ${JSON.stringify(target)}`);
      const outcome = await this.post(task, "rewind", paths, target);
      // Going back can bring again the moment after a call that had removed a line of the person's.
      const lost = [...outcome.removed.difference(this.takenByCalls)].filter(isPersons);
      assertNone(isolated ? outcome.removed : lost, "a rewind removes nothing of the person's");
      return outcome.status === 200 && !outcome.wasKilled;
    };
    if (!(await goBack({ step }))) return;
    this.counts.rewinds += 1;
    if (dice.oneIn(2) || !(await goBack({ undo: true }))) return;
    this.counts.undos += 1;
    if (before.length > 0) assert.deepEqual(files(), before, "an undo brings every byte back");
  }

  /** Merges or discards the isolated task's work, and says whether the person's branch moved. */
  private async merge(): Promise<boolean> {
    const { repo, dice, story } = this.world;
    const task = this.agents.find(({ isolated }) => isolated)?.task;
    const changes = task && (await changesOf(task));
    if (!task || !changes?.merge) return false;
    const verb = (changes.merge.conflicts.length > 0 && dice.oneIn(2)) || dice.oneIn(6) ? "discard" : "merge";
    const patch = await patchOf(task);
    const staged = () => (["+", "-"] as const).map((side) => marksOnSide(side, repo.git("diff", "--cached")));
    const before = { tip: repo.git("rev-parse", "main"), staged: staged(), stash: repo.git("stash", "list") };
    const committed = marksIn(repo.textOn("main"));
    story.push(`The person asks for a ${verb}`);
    const paths = changes.files.map(({ path }) => path);
    const { status, removed } = await this.post(task, verb, paths, verb === "merge" ? { squash: dice.oneIn(2) } : {});

    assert.deepEqual([staged(), repo.git("stash", "list")], [before.staged, before.stash], "what was staged stays");
    const taken = marksOnSide("-", patch);
    const added = marksOnSide("+", patch).difference(taken);
    const mayGo = committed.intersection(taken).union(status === null ? added : new Set());
    assertNone(removed.difference(mayGo), "a merge removes only what is committed, and what its patch showed");
    const { branch } = await task.task();
    const kept = marksIn(repo.textOn("main", ...(branch ? [branch] : [])));
    if (verb === "merge") assertNone(added.difference(kept), "the work is merged, or still on its branch");
    if (status === 200) this.counts[`${verb}s`] += 1;
    return verb === "merge" && repo.git("rev-parse", "main") !== before.tip;
  }

  private async post(task: ScriptedTask, verb: string, paths: string[], body: object) {
    const { rig, repo, story } = this.world;
    const path = await task.path(`/${verb}`);
    const before = marksOnDisk(repo);
    const reply: { status: number | null } = { status: null };
    // A rewind starts the task again, and is carried out after a kill.
    const rest = () => task.reach("completed");
    const work = async () => {
      reply.status = await postOnce(rig, path, body);
      await rest();
    };
    const outcome = await this.world.perhapsKilling(paths, work, rest);
    story.push(`That gives ${reply.status}`);
    assert.ok(outcome.wasKilled || [200, 400, 409].includes(reply.status ?? 0), "it is done, or refused");
    if (!outcome.wasKilled && reply.status !== 200)
      assert.deepEqual(marksOnDisk(repo), before, "a refusal changes nothing");
    return { ...outcome, ...reply };
  }

  /** Checks all of a task's changes, between which the person has edited the same files. */
  private async checkClaims({ task }: Agent): Promise<void> {
    const row = await task.task();
    const { files } = await changesOf(task);
    assert.equal(row.changes?.files ?? 0, files.length, "the row counts the changed files");
    for (const { path } of files.filter(({ status }) => status === "modified")) {
      const patch = await patchOf(task, `?path=${path}`);
      const added = marksOnSide("+", patch).difference(marksOnSide("-", patch));
      assertNone([...added].filter(isPersons), `${task.key} claims nothing of the person's in ${path}`);
    }
  }
}
