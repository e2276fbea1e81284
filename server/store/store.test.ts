import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { reduce } from "@/server/core/reduce";
import { initialState } from "@/server/core/state";
import { Bus } from "@/server/live/bus";
import { Ledger } from "@/server/tasks/ledger";
import { newDatabase, TEST_POSTGRES } from "@/test/support/postgres";
import { assignmentWith } from "@/test/support/pure-task";
import { openPostgres } from "./postgres";
import { openSqlite } from "./sqlite";
import { guarding, insert, update } from "./statements";
import { Store } from "./store";

const by = { kind: "person", name: "Owner" } as const;

async function openWithTask() {
  const folder = mkdtempSync(join(tmpdir(), "tiller-store-"));
  const migrations = join(folder, "migrations");
  cpSync(join(import.meta.dirname, "../../prisma/migrations/sqlite"), migrations, { recursive: true });
  const database = TEST_POSTGRES
    ? await openPostgres(
        await newDatabase(TEST_POSTGRES),
        join(import.meta.dirname, "../../prisma/migrations/postgresql"),
      )
    : openSqlite(folder, migrations);
  onTestFinished(() => database.close().then(() => rmSync(folder, { recursive: true })));
  const store = new Store(database);
  const ledger = new Ledger(store, new Bus());
  await ledger.onRun("t", async (tx) => tx.create("t", assignmentWith()));
  return { ...database, database, folder, migrations, store, ledger };
}

const send = (id: string) => ({ type: "sendMessage", id, text: id, when: "next_step", author: by }) as const;

test("two writers that do not know of each other lose nothing, and the log replays to the stored state", async () => {
  const { store, ledger } = await openWithTask();
  const other = new Ledger(store, new Bus());
  await Promise.all(
    Array.from({ length: 40 }, (_, index) => (index % 2 ? ledger : other).apply("t", send(`m${index}`))),
  );

  const [created, ...events] = await store.events("t", 0);
  expect(events.map(({ seq }) => seq)).toEqual(Array.from({ length: 40 }, (_, index) => index + 2));
  expect(await store.messagesOf("t")).toHaveLength(40);
  expect(created?.type === "task.created" && events.reduce(reduce, initialState("t", created))).toEqual(
    await store.state("t"),
  );
});

test("a lone write does not vanish with another caller's rollback", async () => {
  const { db } = await openWithTask();
  let lone: Promise<unknown> | undefined;
  const failing = db.$transaction(async (tx) => {
    lone = db.task.updateMany({ data: { name: "kept" } }).then();
    for (let turn = 0; turn < 5; turn += 1) await tx.task.count();
    throw new Error("Roll back");
  });
  await expect(failing).rejects.toThrow("Roll back");
  await lone;
  expect(await db.task.count({ where: { name: "kept" } })).toBe(1);
});

test("a commit whose outcome was lost with its connection is not made twice", async ({ skip }) => {
  skip(!TEST_POSTGRES, "SQLite has no connection to lose");
  const { database, store, ledger } = await openWithTask();
  const inRun = database.inRun.bind(database);
  database.inRun = async (...args) => {
    database.inRun = inRun;
    await inRun(...args);
    throw new Error("Connection terminated unexpectedly");
  };
  expect((await ledger.apply("t", { type: "reportProgress", text: "Once." })).error).toBeUndefined();
  expect((await store.events("t", 1)).map(({ type }) => type)).toEqual(["progress.reported"]);
});

test("of writes that share a commit, one that fails takes no other with it", async () => {
  const { database, store, ledger } = await openWithTask();
  const broken = { sql: 'INSERT INTO "Output" VALUES (?, ?, ?)', values: ["absent", 1, "x"] };
  const stale = guarding(update("Task", { name: "stale" }, { id: "t", seq: 99 }));
  const renaming = update("Task", { name: "lost" }, { id: "t" });
  const outcomes = await Promise.allSettled([
    database.write([renaming, broken]),
    database.write([renaming, stale]),
    ledger.apply("t", send("kept")),
    database.write([insert("Output", { taskId: "t", seq: 1, text: '"kept"' })]),
  ]);
  expect(outcomes).toMatchObject([{ status: "rejected" }, { value: false }, { status: "fulfilled" }, { value: true }]);
  expect([await store.output("t", 1), await database.rows('SELECT name FROM "Task"')]).toEqual([
    "kept",
    [{ name: null }],
  ]);
});

test("commits are flushed to the disk", async () => {
  const { db, database } = await openWithTask();
  if (TEST_POSTGRES) return expect(await db.$queryRaw`SHOW synchronous_commit`).toEqual([{ synchronous_commit: "on" }]);
  expect(await database.rows("PRAGMA synchronous")).toEqual([{ synchronous: 2 }]);
  expect([await db.$queryRaw`PRAGMA synchronous`, await db.$queryRaw`PRAGMA journal_mode`]).toEqual([
    [{ synchronous: 2n }],
    [{ journal_mode: "wal" }],
  ]);
});

test.skipIf(TEST_POSTGRES)(
  "a migration that rebuilds a table keeps its child rows, and an older program then refuses the file",
  async () => {
    const { folder, migrations, close } = await openWithTask();
    await close();
    const rebuild = join(migrations, "9999_rebuild.sql");
    writeFileSync(
      rebuild,
      "CREATE TABLE Copy AS SELECT * FROM Task; DROP TABLE Task; ALTER TABLE Copy RENAME TO Task; CREATE UNIQUE INDEX ById ON Task(id);",
    );
    const migrated = openSqlite(folder, migrations);
    expect(await migrated.db.event.count()).toBe(1);
    await migrated.close();
    rmSync(rebuild);
    const before = readFileSync(join(folder, "tiller.db"));
    expect(() => openSqlite(folder, migrations)).toThrow("written by a newer Tiller");
    expect(readFileSync(join(folder, "tiller.db")).equals(before)).toBe(true);
  },
);

test("an account's oldest unsent uploads make way for its new ones, and no other attachment does", async () => {
  const { store, ledger, db } = await openWithTask();
  const ids = ["sent", "another's", "old", "newer", "newest"];
  for (const [day, id] of ids.entries()) {
    const attachment = { id, name: id, mediaType: "text/plain", bytes: 10 };
    const account = id === "another's" ? "other" : "owner";
    await store.attachments.add(attachment, { account, data: Buffer.alloc(10), forModel: null });
    await db.attachment.update({ where: { id }, data: { at: `2026-01-0${day + 1}T00:00:00.000Z` } });
    if (id === "sent") await ledger.apply("t", { ...send("m"), attachments: [attachment] });
  }
  await store.attachments.limitUnsent("owner", 20);
  const left = await db.attachment.findMany({ orderBy: { at: "asc" } });
  expect(left.map(({ id }) => id)).toEqual(["sent", "another's", "newer", "newest"]);
});
