-- AlterTable
ALTER TABLE "Message" ADD COLUMN "attachments" TEXT;

-- CreateTable
CREATE TABLE "Attachment" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "account" TEXT,
    "at" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "forModel" BLOB,
    "data" BLOB NOT NULL
);

-- CreateTable
CREATE TABLE "AttachmentUse" (
    "attachmentId" TEXT NOT NULL,
    "taskId" TEXT NOT NULL,

    PRIMARY KEY ("attachmentId", "taskId"),
    CONSTRAINT "AttachmentUse_attachmentId_fkey" FOREIGN KEY ("attachmentId") REFERENCES "Attachment" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "AttachmentUse_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE INDEX "AttachmentUse_taskId_idx" ON "AttachmentUse"("taskId");
