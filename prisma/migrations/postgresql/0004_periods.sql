-- DropIndex
DROP INDEX "Task_path_live_archived_updatedAt_idx";

-- DropIndex
DROP INDEX "Task_updatedAt_idx";

-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "period" INTEGER NOT NULL DEFAULT 0;

-- CreateIndex
CREATE INDEX "Task_path_live_archived_period_idx" ON "Task"("path", "live", "archived", "period");

-- CreateIndex
CREATE INDEX "Task_period_idx" ON "Task"("period");

UPDATE "Task" SET "period" = floor(extract(epoch FROM "updatedAt"::timestamptz) / 10);
