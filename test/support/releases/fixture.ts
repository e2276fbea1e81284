// A release's fixture is an installation that the release itself wrote, and a record of what it did when it opened
// that installation again. `test/long/make-fixture.ts` writes one, and `test/server/upgrade.test.ts` opens each.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TaskEvent } from "@/server/core/events";
import type { Message, Question, Task } from "@/server/core/shapes";
import { until } from "@/test/support/gate";
import type { PastRequest } from "@/test/support/model";
import { ROOT } from "@/test/support/process";
import { hasEnded, ScriptedTask, type Rig } from "@/test/support/rig";
import { CASES } from "./cases";
import { dumpDatabase, fromPortable, loadDatabase, toPortable, writeFiles, type Files } from "./snapshot";

export const FIXTURES = join(ROOT, "test/fixtures");

/** How long the server has been stopped when it opens a fixture. It is longer than the fixture's back-off. */
export const DOWNTIME_SECONDS = 300;

export type TaskRecord = { task: Task; messages: Message[]; questions: Question[] };

/** What the API and the model have seen so far. Tasks are by id, and requests by script key. */
export type Observed = { tasks: Record<string, TaskRecord>; requests: Record<string, PastRequest[]> };

export type Fixture = {
  commit: string;
  killedAt: string;
  /** Made for this fixture, and good for nothing else. */
  credentials: { password: string; emails: Record<string, string>; cookie: string; token: string; invitation: string };
  files: Files;
  beforeKill: Observed & { events: Record<string, TaskEvent[]>; replies: Record<string, object> };
};

const pathOf = (release: string, rig: Rig, extension: string): string =>
  join(FIXTURES, release, `${rig.server.env.TILLER_DATABASE_URL ? "postgresql" : "sqlite"}.${extension}`);

/** Indented to this depth, and on one line below it: a line for each file, event and request. */
function toJson(value: unknown, depth = 4, indent = ""): string {
  if (depth === 0 || typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const lines = Object.entries(value).map(
    ([key, each]) => `\n${indent} ${isList ? "" : `${JSON.stringify(key)}: `}${toJson(each, depth - 1, `${indent} `)}`,
  );
  return isList ? `[${lines.join()}]` : `{${lines.join()}}`;
}

async function save(release: string, rig: Rig, extension: string, text: string): Promise<void> {
  mkdirSync(join(FIXTURES, release), { recursive: true });
  writeFileSync(pathOf(release, rig, extension), await toPortable(rig, `${text.trimEnd()}\n`));
}

/** The rig's server must have been killed. */
export async function saveInstallation(release: string, rig: Rig, fixture: Fixture): Promise<void> {
  await save(release, rig, "json", toJson(fixture));
  await save(release, rig, "sql", await dumpDatabase(rig));
}

/** Keeps the release's own result of `carryOn`, for later versions to match. */
export const saveCarriedOn = (release: string, rig: Rig, observed: Observed): Promise<void> =>
  save(release, rig, "carried-on.json", toJson(observed, 3));

export async function readCarriedOn(release: string, rig: Rig): Promise<Observed> {
  return JSON.parse(await fromPortable(rig, readFileSync(pathOf(release, rig, "carried-on.json"), "utf8"))) as Observed;
}

/** Fills the folder, the database and the model's memory of a rig whose server has not started. */
export async function restore(release: string, rig: Rig): Promise<Fixture> {
  const record = readFileSync(pathOf(release, rig, "json"), "utf8");
  const { killedAt } = JSON.parse(record) as Fixture;
  const shift = Math.round((Date.now() - Date.parse(killedAt)) / 1000) - DOWNTIME_SECONDS;
  const fixture = JSON.parse(await fromPortable(rig, record, shift)) as Fixture;
  writeFiles(rig, fixture.files);
  await loadDatabase(rig, await fromPortable(rig, readFileSync(pathOf(release, rig, "sql"), "utf8"), shift));
  for (const [key, requests] of Object.entries(fixture.beforeKill.requests)) rig.model.recall(key, requests);
  return fixture;
}

/** With `earlier`, the requests are only those made since then. */
export async function observe(rig: Rig, earlier?: Observed): Promise<Observed> {
  const questions = await rig.list<Question>("/questions");
  const observed: Observed = { tasks: {}, requests: {} };
  for (const task of await rig.list<Task>("/tasks")) {
    const messages = await rig.list<Message>(`/tasks/${task.id}/messages`);
    observed.tasks[task.id] = { task, messages, questions: questions.filter(({ taskId }) => taskId === task.id) };
    const key = /^\[(.+?)\]/.exec(task.prompt)?.[1] ?? "";
    observed.requests[key] = rig.model
      .requests(key)
      .slice(earlier?.requests[key]?.length ?? 0)
      .map(({ system, tools, items, signature }) => ({ system, tools, items, signature }));
  }
  return observed;
}

/** Brings every task of a restored fixture to its end. */
export async function carryOn(rig: Rig, { beforeKill }: Fixture): Promise<Observed> {
  for (const id of Object.keys(beforeKill.tasks)) await CASES[id]?.carryOn?.(new ScriptedTask(rig, id), rig);
  await until("every task to end", async () => (await rig.list<Task>("/tasks")).every(hasEnded), 100);
  return observe(rig, beforeKill);
}

export const git = (rig: Rig, ...args: string[]): string =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], {
    cwd: join(rig.folder, "repo"),
    env: { PATH: process.env.PATH } as unknown as NodeJS.ProcessEnv,
    encoding: "utf8",
  });
