-- AlterTable
ALTER TABLE "Task" ADD COLUMN "privateTo" TEXT;

-- CreateTable
CREATE TABLE "Deed" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "at" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "by" TEXT NOT NULL,
    "taskId" TEXT,
    "rootId" TEXT,
    "task" TEXT,
    "detail" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Link" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "digest" TEXT NOT NULL,
    "role" TEXT,
    "account" TEXT,
    "maker" TEXT NOT NULL,
    "expiresAt" TEXT NOT NULL
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_PushSubscription" (
    "endpoint" TEXT NOT NULL PRIMARY KEY,
    "p256dh" TEXT NOT NULL,
    "auth" TEXT NOT NULL,
    "account" TEXT NOT NULL DEFAULT 'owner'
);
INSERT INTO "new_PushSubscription" ("auth", "endpoint", "p256dh") SELECT "auth", "endpoint", "p256dh" FROM "PushSubscription";
DROP TABLE "PushSubscription";
ALTER TABLE "new_PushSubscription" RENAME TO "PushSubscription";
CREATE TABLE "new_User" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "emailVerified" BOOLEAN NOT NULL,
    "image" TEXT,
    "role" TEXT NOT NULL DEFAULT 'viewer',
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);
INSERT INTO "new_User" ("createdAt", "email", "emailVerified", "id", "image", "name", "updatedAt") SELECT "createdAt", "email", "emailVerified", "id", "image", "name", "updatedAt" FROM "User";
DROP TABLE "User";
ALTER TABLE "new_User" RENAME TO "User";
CREATE UNIQUE INDEX "User_email_key" ON "User"("email");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "Deed_rootId_idx" ON "Deed"("rootId");

-- CreateIndex
CREATE UNIQUE INDEX "Link_digest_key" ON "Link"("digest");
-- Until now there was one account, with a random id. It is the built-in owner.
UPDATE "User" SET "id" = 'owner', "role" = 'owner';
UPDATE "Session" SET "userId" = 'owner';
UPDATE "Apikey" SET "referenceId" = 'owner';
