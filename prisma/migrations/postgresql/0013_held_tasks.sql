-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "heldForToday" BOOLEAN;

-- CreateIndex
CREATE INDEX "Task_heldForToday_idx" ON "Task"("heldForToday");
