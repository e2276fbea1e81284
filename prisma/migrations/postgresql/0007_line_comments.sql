-- AlterTable
ALTER TABLE "Message" ADD COLUMN     "comments" TEXT COLLATE "C";
