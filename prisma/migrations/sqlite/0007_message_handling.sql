-- AlterTable
ALTER TABLE "Message" ADD COLUMN "answerTo" TEXT;
ALTER TABLE "Message" ADD COLUMN "hurriedBy" TEXT;
ALTER TABLE "Message" ADD COLUMN "withdrawnBy" TEXT;
