-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "privateTo" TEXT COLLATE "C";

-- AlterTable
ALTER TABLE "PushSubscription" ADD COLUMN     "account" TEXT COLLATE "C" NOT NULL DEFAULT 'owner';

-- AlterTable
ALTER TABLE "User" ADD COLUMN     "role" TEXT COLLATE "C" NOT NULL DEFAULT 'viewer';

-- CreateTable
CREATE TABLE "Deed" (
    "id" SERIAL NOT NULL,
    "at" TEXT COLLATE "C" NOT NULL,
    "action" TEXT COLLATE "C" NOT NULL,
    "by" TEXT COLLATE "C" NOT NULL,
    "taskId" TEXT COLLATE "C",
    "rootId" TEXT COLLATE "C",
    "task" TEXT COLLATE "C",
    "detail" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Deed_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Link" (
    "id" TEXT COLLATE "C" NOT NULL,
    "digest" TEXT COLLATE "C" NOT NULL,
    "role" TEXT COLLATE "C",
    "account" TEXT COLLATE "C",
    "maker" TEXT COLLATE "C" NOT NULL,
    "expiresAt" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "Link_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Deed_rootId_idx" ON "Deed"("rootId");

-- CreateIndex
CREATE UNIQUE INDEX "Link_digest_key" ON "Link"("digest");
-- Until now there was one account, with a random id. It is the built-in owner.
UPDATE "User" SET "id" = 'owner', "role" = 'owner';
UPDATE "Session" SET "userId" = 'owner';
UPDATE "Apikey" SET "referenceId" = 'owner';
