import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { execa } from "execa";
import { expect, test } from "vitest";
import type { Changes, Patch } from "@/server/core/changes";
import type { Task } from "@/server/core/shapes";
import { upload } from "@/test/support/attachments";
import { write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { ROOT } from "@/test/support/process";
import { ask, noopCall, type Rig } from "@/test/support/rig";
import { Person } from "@/test/support/team";
import { ownRig } from "@/test/support/use-rig";

const tiller = (rig: Rig, ...args: string[]) =>
  execa(process.execPath, [join(ROOT, "bin/tiller.js"), ...args], { cwd: rig.folder, extendEnv: false, reject: false });

async function replaceData(rig: Rig, fill: (folder: string) => void): Promise<void> {
  await rig.server.stop();
  const folder = join(rig.folder, ".tiller");
  rmSync(folder, { recursive: true });
  fill(folder);
  await rig.server.start();
}

test("a backup taken under load restores to a server that carries on, with its tokens and search", async () => {
  const rig = await ownRig();
  let ending = false;
  const busy = await rig.start(() => (ending ? {} : { calls: [noopCall], chunkDelayMs: 5 }));
  const asking = await rig.start([{ text: "About the wombat.", calls: [ask("Go?")] }]);
  await asking.question();
  await asking.control("messages", { attachments: [await upload(rig, "a.txt", "Queued before the backup.")] });
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Kept" });
  expect(await rig.list("/search?q=wombat")).toHaveLength(1);

  expect((await tiller(rig, "backup", "copy")).exitCode).toBe(0);
  expect(await tiller(rig, "backup", "copy")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("is not empty"),
  });
  expect(await tiller(rig, "backup", "--data", "absent", "other")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no database"),
  });
  await asking.send("Sent after the backup.");
  await replaceData(rig, (folder) => renameSync(join(rig.folder, "copy"), folder));

  ending = true;
  await asking.answer({ text: "Go." });
  const last = await asking.last();
  expect([last.count("Queued before the backup."), last.count("Sent after the backup.")]).toEqual([1, 0]);
  await busy.reach("completed");
  expect(await rig.list("/search?q=wombat")).toHaveLength(1);
  expect((await fetch(`${rig.server.url}/api/tasks`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(
    200,
  );
});

test("a backup that is served from its own folder shows the tasks' changes, and continues and merges a branch", async () => {
  const config = () => ({ workspace: "code", permissions: { allow: ["write_file"] } });
  const rig = await ownRig({ config, files: { "code/a.txt": "one\n" } });
  new Folder(join(rig.folder, "code")).commit();
  const shared = await rig.start([{ calls: [write("shared.txt", "in the folder\n")] }]);
  const isolated = await rig.start(
    [{ calls: [write("first.txt", "1\n")] }, {}, { calls: [write("second.txt", "2\n")] }],
    {
      isolation: "worktree",
    },
  );
  for (const task of [shared, isolated]) await task.reach("completed");
  expect((await tiller(rig, "backup", "copy")).exitCode).toBe(0);
  await rig.server.stop();
  rmSync(join(rig.folder, ".tiller"), { recursive: true });
  await rig.server.start("--data", "copy");

  expect((await rig.ok<Patch>("GET", await shared.path("/patch"))).patch).toContain("+in the folder");
  expect(await rig.ok<Changes>("GET", await isolated.path("/changes"))).toMatchObject({
    files: [{ path: "first.txt", steps: [1] }],
    merge: { into: "main" },
  });
  await isolated.control("continue", { text: "More." });
  await isolated.reach("completed");
  await isolated.control("merge");
  await shared.control("revert");
  expect(readdirSync(join(rig.folder, "code")).toSorted()).toEqual([".git", "a.txt", "first.txt", "second.txt"]);
});

test("nothing is deleted by default, and retention deletes only old runs that have ended and are not archived", async () => {
  const rig = await ownRig();
  const child = rig.plan([{}, { calls: [ask("Again?")] }]);
  const old = await rig.start();
  const archived = await rig.start();
  const live = await rig.start([{ calls: [ask("Go?")] }]);
  const continued = await rig.start([{ calls: [child.spawn("sync")] }]);
  for (const task of [old, archived, continued]) await task.reach("completed");
  await archived.control("archive");
  await child.control("continue", { text: "More." });
  await Promise.all([child.question(), live.question()]);
  const ids = async () => (await rig.list<Task>("/tasks")).map(({ id }) => id);
  const all = await ids();

  for (const days of [undefined, 1, 1e-9]) {
    expect(await ids()).toEqual(all);
    rig.write("tiller.yaml", JSON.stringify({ retention_days: days }));
    await rig.restart("SIGTERM");
  }
  await until("the sweep", async () => (await ids()).length < all.length);
  await rig.restart("SIGTERM");
  expect(await ids()).toEqual(all.slice(1));
});

test("a token from before there were accounts acts as the built-in owner", async () => {
  const rig = await ownRig();
  const token = "tiller_dummy";
  const now = new Date().toISOString();
  await replaceData(rig, (folder) => {
    mkdirSync(folder);
    const old = new Sqlite(join(folder, "tiller.db"));
    for (const name of ["0001_init", "0002_search"])
      old.exec(readFileSync(join(ROOT, `prisma/migrations/sqlite/${name}.sql`), "utf8"));
    old.exec(`
      PRAGMA user_version = 2;
      INSERT INTO User VALUES ('random', 'Owner', 'owner@tiller.invalid', 0, NULL, '${now}', '${now}');
      INSERT INTO Session (id, token, userId, expiresAt, createdAt, updatedAt) VALUES ('s', 's', 'random', '${now}', '${now}', '${now}');
      INSERT INTO Apikey (id, configId, name, referenceId, key, createdAt, updatedAt)
      VALUES ('k', 'default', 'Old', 'random', '${hash("sha256", token, "base64url")}', '${now}', '${now}')`);
    old.close();
  });
  expect(await new Person(rig, "", token).ok("GET", "/me")).toMatchObject({ id: "owner", role: "owner", alone: true });
});
