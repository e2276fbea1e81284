-- AlterTable
ALTER TABLE "Message" ADD COLUMN     "original" TEXT COLLATE "C",
ADD COLUMN     "standing" BOOLEAN NOT NULL DEFAULT false;
