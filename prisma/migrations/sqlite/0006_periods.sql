-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Task" (
    "position" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "rootId" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "name" TEXT,
    "seq" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "live" BOOLEAN NOT NULL,
    "active" BOOLEAN NOT NULL,
    "archived" BOOLEAN NOT NULL,
    "privateTo" TEXT,
    "deadline" TEXT,
    "host" TEXT,
    "hostGone" BOOLEAN NOT NULL DEFAULT false,
    "indexed" INTEGER NOT NULL DEFAULT 0,
    "unindexed" BOOLEAN NOT NULL,
    "updatedAt" TEXT NOT NULL,
    "period" INTEGER NOT NULL DEFAULT 0,
    "tokens" REAL NOT NULL,
    "costUsd" REAL,
    "state" TEXT NOT NULL,
    "size" INTEGER NOT NULL
);
INSERT INTO "new_Task" ("active", "archived", "costUsd", "deadline", "host", "hostGone", "id", "indexed", "live", "name", "path", "position", "privateTo", "rootId", "seq", "size", "state", "status", "tokens", "unindexed", "updatedAt") SELECT "active", "archived", "costUsd", "deadline", "host", "hostGone", "id", "indexed", "live", "name", "path", "position", "privateTo", "rootId", "seq", "size", "state", "status", "tokens", "unindexed", "updatedAt" FROM "Task";
DROP TABLE "Task";
ALTER TABLE "new_Task" RENAME TO "Task";
CREATE UNIQUE INDEX "Task_id_key" ON "Task"("id");
CREATE INDEX "Task_rootId_idx" ON "Task"("rootId");
CREATE INDEX "Task_status_idx" ON "Task"("status");
CREATE INDEX "Task_live_rootId_idx" ON "Task"("live", "rootId");
CREATE INDEX "Task_active_idx" ON "Task"("active");
CREATE INDEX "Task_deadline_idx" ON "Task"("deadline");
CREATE INDEX "Task_path_live_archived_period_idx" ON "Task"("path", "live", "archived", "period");
CREATE INDEX "Task_unindexed_idx" ON "Task"("unindexed");
CREATE INDEX "Task_host_idx" ON "Task"("host");
CREATE INDEX "Task_period_idx" ON "Task"("period");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

UPDATE "Task" SET "period" = unixepoch("updatedAt") / 10;
