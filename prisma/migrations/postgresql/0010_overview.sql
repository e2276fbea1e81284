-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "openFailure" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "unmerged" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "ReadMark" (
    "account" TEXT COLLATE "C" NOT NULL,
    "taskId" TEXT COLLATE "C" NOT NULL,
    "step" INTEGER NOT NULL DEFAULT 0,
    "unreadSince" TEXT COLLATE "C",

    CONSTRAINT "ReadMark_pkey" PRIMARY KEY ("taskId","account")
);

-- CreateIndex
CREATE INDEX "ReadMark_account_unreadSince_idx" ON "ReadMark"("account", "unreadSince");

-- CreateIndex
CREATE INDEX "Task_unmerged_idx" ON "Task"("unmerged");

-- CreateIndex
CREATE INDEX "Task_openFailure_idx" ON "Task"("openFailure");

-- AddForeignKey
ALTER TABLE "ReadMark" ADD CONSTRAINT "ReadMark_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- The states are matched as text. A quotation mark inside a text is escaped, so only a field can match.
UPDATE "Task" SET "openFailure" = true
WHERE status = 'failed' AND NOT archived AND (path = '' OR state LIKE '%"continuedByPersonAt":"%');
UPDATE "Task" SET unmerged = true
WHERE NOT live AND (state LIKE '%"status":"unmerged"%' OR state LIKE '%"status":"conflicts"%');

-- A state in format 1 gets these fields as it is read.
UPDATE "Task"
SET state = '{"failureDismissed":false,"highlights":{"plan":null,"message":null,"subjects":[]},' || substr(state, 2)
WHERE version = 2;
