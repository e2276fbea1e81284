import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Changes } from "@/server/core/changes";
import type { TaskEvent } from "@/server/core/events";
import type { Task } from "@/server/core/shapes";
import { totalOf } from "@/server/core/spend";
import { addUsageKeepingCost } from "@/server/core/usage";
import { NOTES } from "@/server/core/wording";
import { openPostgres } from "@/server/store/postgres";
import { openSqlite } from "@/server/store/sqlite";
import { Store } from "@/server/store/store";
import { changedFiles, Folder } from "@/test/support/git";
import { checkInvariants, checkStateReplays } from "@/test/support/invariants";
import { ROOT } from "@/test/support/process";
import { CASES } from "@/test/support/releases/cases";
import * as fixtures from "@/test/support/releases/fixture";
import { Rig, ScriptedTask } from "@/test/support/rig";
import { spendOf, totalSpend } from "@/test/support/spend";
import { Person } from "@/test/support/team";
import type { Item } from "@/test/support/wire/format";

/** The fields that docs/api.md calls stable. One that a release did not have yet is not compared. */
const STABLE = {
  task: "id parentId rootId agent name prompt status result earlierResults error branch driver can account private limits usage",
  message: "id taskId text when status step reason author withdrawnBy hurriedBy answerTo",
  question: "id taskId kind to text status choices proposal",
};

const pick = (value: object, fields: string) =>
  Object.fromEntries(Object.entries(value).filter(([field]) => fields.split(" ").includes(field)));

const stablePartOf = ({ task, messages, questions }: fixtures.TaskRecord) => ({
  task: pick(task, STABLE.task),
  messages: messages.map((message) => pick(message, STABLE.message)),
  questions: questions.map((question) => pick(question, STABLE.question)),
});

/** What a later version tells the model as a task goes on, where 0.1.0 said nothing. It only ever ends a request. */
const NEWER_NOTES = [NOTES.standAlone];

function withoutNewerNotes(items: Item[]): Item[] {
  const last = items.at(-1);
  if (last?.kind !== "user") return items;
  const text = NEWER_NOTES.reduce((rest, note) => rest.replace(`\n\n${note}`, ""), last.text);
  return [...items.slice(0, -1), { ...last, text }];
}

const historiesIn = ({ requests }: fixtures.Observed) =>
  Object.entries(requests).map(([key, list]) => [
    key,
    list.map(({ system, tools, items }) => ({ system, tools, items: withoutNewerNotes(items) })),
  ]);

type OldEvent = {
  seq: number;
  at: string;
  failure?: boolean;
  reason?: string | null;
  external?: { can: object; driver?: string };
};

function asServedToday(event: OldEvent): object {
  // Release 0.1.0 logged the failure of a task with an open worktree as a kind of cancel.
  if (event.failure) return { seq: event.seq, at: event.at, type: "failure.detected", error: event.reason };
  if (!event.external) return event;
  const { driver: name, ...external } = event.external;
  return { ...event, driver: { name }, external };
}

async function newRig(): Promise<Rig> {
  const rig = new Rig();
  await rig.chooseDatabase();
  return rig;
}

describe.each(readdirSync(fixtures.FIXTURES))("an installation that release %s wrote", (release) => {
  test("has states that equal a replay of their logs", async ({ onTestFinished }) => {
    const rig = await newRig();
    onTestFinished(() => rig.close());
    const { beforeKill } = await fixtures.restore(release, rig);
    const url = rig.server.env.TILLER_DATABASE_URL;
    const database = url
      ? await openPostgres(url, join(ROOT, "prisma/migrations/postgresql"))
      : openSqlite(join(rig.folder, ".tiller"), join(ROOT, "prisma/migrations/sqlite"));
    onTestFinished(() => database.close());
    const store = new Store(database);
    for (const id of Object.keys(beforeKill.tasks))
      checkStateReplays(id, await store.events(id, 0), await store.state(id));
  });

  test("keeps the work of a worktree that was half removed, or that git has forgotten", async ({ onTestFinished }) => {
    const rig = await newRig();
    onTestFinished(() => rig.close());
    await fixtures.restore(release, rig);
    const home = new Folder(rig.folder, rig.folder);
    home.at(".tiller/worktrees/failing").commit().remove(".git", "before.txt");
    home.remove("repo/.git/worktrees/cancelling");
    await rig.server.start();
    for (const [id, status] of [
      ["failing", "failed"],
      ["cancelling", "cancelled"],
    ] as const) {
      const task = Object.assign(new ScriptedTask(rig, id), { knownId: id });
      expect([(await task.reach(status)).branch, await changedFiles(task)]).toEqual([
        `tiller/${id}`,
        ["added before.txt"],
      ]);
    }
    expect(fixtures.git(rig, "worktree", "list")).not.toContain("failing");
  });

  // These share a server, and each leaves it as the next one needs it.
  describe("once this version serves it", () => {
    let rig: Rig;
    let fixture: fixtures.Fixture;
    beforeAll(async () => {
      rig = await newRig();
      fixture = await fixtures.restore(release, rig);
      await rig.server.start();
    });
    afterAll(() => rig.close());

    test("gives every event, and every stable field, that the release gave", async () => {
      const { tasks, events, replies } = fixture.beforeKill;
      const now = await fixtures.observe(rig);
      expect(Object.keys(now.tasks)).toEqual(Object.keys(tasks));
      for (const [id, record] of Object.entries(tasks)) {
        const logged = (events[id] ?? []).map(asServedToday);
        expect((await rig.list(`/tasks/${id}/events`)).slice(0, logged.length), id).toMatchObject(logged);
        const { rootId, status } = record.task;
        const goesOnByItself = ["running", "cancelling"].includes(status) && !CASES[rootId]?.carryOn;
        if (!goesOnByItself) expect(now.tasks[id], id).toMatchObject(stablePartOf(record));
      }
      for (const [path, reply] of Object.entries(replies)) expect(await rig.ok("GET", path), path).toMatchObject(reply);
    });

    test("shows what the release had spent, once", async () => {
      const stored = Object.values(fixture.beforeKill.tasks).map(({ task }) => task.usage.inputTokens);
      expect((await totalSpend(rig)).inputTokens).toBeGreaterThanOrEqual(stored.reduce((sum, each) => sum + each));
      // Tasks are still at work, so the two totals are read until no commit falls between them.
      const isInStep = async () => {
        const tasks = await rig.list<Task>("/tasks");
        const { items } = await spendOf(rig, "by=agent");
        return [...Map.groupBy(tasks, ({ agent }) => agent)].every(
          ([agent, own]) =>
            own.reduce((sum, { usage }) => sum + usage.inputTokens, 0) ===
            totalOf(items.filter(({ key }) => key === agent)).inputTokens,
        );
      };
      await expect.poll(isInStep, { timeout: 20_000 }).toBe(true);
    });

    test("lets people in with their passwords, sessions, tokens and invitations", async () => {
      const { password, emails, cookie, token, invitation } = fixture.credentials;
      for (const [role, email] of Object.entries(emails)) {
        const person = new Person(rig);
        await person.ok("POST", "/login", { email, password });
        expect(await person.ok("GET", "/me")).toMatchObject({ email, role });
        expect(await person.status("GET", "/tasks/private"), role).toBe(role === "viewer" ? 404 : 200);
      }
      const session = await fetch(`${rig.server.url}/api/me`, { headers: { cookie } });
      expect(await session.json()).toMatchObject({ email: emails.operator });
      expect(await new Person(rig, "", token).ok("GET", "/me")).toMatchObject({ email: emails.owner });
      const invited = new Person(rig, "Invited");
      await invited.ok("POST", "/login/join", {
        token: invitation,
        name: invited.name,
        email: invited.email,
        password,
      });
      expect(await invited.ok("GET", "/me")).toMatchObject({ role: "operator" });
    });

    test("carries every live task on to the end that the release gave it, with the same requests", async () => {
      const expected = await fixtures.readCarriedOn(release, rig);
      const actual = await fixtures.carryOn(rig, fixture);
      expect(historiesIn(actual)).toEqual(historiesIn(expected));
      for (const [id, record] of Object.entries(expected.tasks)) {
        // Release 0.1.0 did not count a request that a kill had cut off.
        const { usage } = record.task;
        for (const event of await rig.list<TaskEvent>(`/tasks/${id}/events`))
          if (event.type === "request.charged") addUsageKeepingCost(usage, event.usage);
        if (usage.costUsd) usage.costUsd = expect.closeTo(usage.costUsd, 9);
        expect(actual.tasks[id], id).toMatchObject(stablePartOf(record));
        if (record.task.parentId === null) await checkInvariants(rig, id);
      }
    });

    test("puts the uncommitted work of each worktree on its branch, from where it can be merged", async () => {
      for (const id of ["worktree", "cancelling", "failing"])
        expect(fixtures.git(rig, "show", `tiller/${id}:before.txt`), id).toBe("Uncommitted.\n");
      expect(fixtures.git(rig, "ls-tree", "--name-only", "tiller/worktree")).toBe(
        "after.txt\nbefore.txt\ncommitted.txt\n",
      );
      const { files, merge } = await rig.ok<Changes>("GET", "/tasks/worktree/changes");
      expect([files.map(({ path }) => path), merge?.conflicts]).toEqual([["after.txt", "before.txt"], []]);
      expect((await rig.ok<Changes>("GET", "/tasks/private/changes")).skipped).toMatchObject([{ path: "." }]);
      await rig.ok("POST", "/tasks/worktree/merge", {});
      expect(fixtures.git(rig, "show", "HEAD:before.txt")).toBe("Uncommitted.\n");
      expect(fixtures.git(rig, "worktree", "list").trim().split("\n")).toHaveLength(1);
    });
  });
});
