-- AlterTable
ALTER TABLE "Message" ADD COLUMN "standing" BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE "Message" ADD COLUMN "original" TEXT;
