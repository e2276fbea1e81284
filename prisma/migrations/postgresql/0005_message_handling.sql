-- AlterTable
ALTER TABLE "Message" ADD COLUMN     "answerTo" TEXT COLLATE "C",
ADD COLUMN     "hurriedBy" TEXT COLLATE "C",
ADD COLUMN     "withdrawnBy" TEXT COLLATE "C";
