-- AlterTable
ALTER TABLE "Message" ADD COLUMN     "attachments" TEXT COLLATE "C";

-- CreateTable
CREATE TABLE "Attachment" (
    "id" TEXT COLLATE "C" NOT NULL,
    "account" TEXT COLLATE "C",
    "at" TEXT COLLATE "C" NOT NULL,
    "description" TEXT COLLATE "C" NOT NULL,
    "forModel" BYTEA,
    "data" BYTEA NOT NULL,

    CONSTRAINT "Attachment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AttachmentUse" (
    "attachmentId" TEXT COLLATE "C" NOT NULL,
    "taskId" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "AttachmentUse_pkey" PRIMARY KEY ("attachmentId","taskId")
);

-- CreateIndex
CREATE INDEX "AttachmentUse_taskId_idx" ON "AttachmentUse"("taskId");

-- AddForeignKey
ALTER TABLE "AttachmentUse" ADD CONSTRAINT "AttachmentUse_attachmentId_fkey" FOREIGN KEY ("attachmentId") REFERENCES "Attachment"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttachmentUse" ADD CONSTRAINT "AttachmentUse_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task"("id") ON DELETE CASCADE ON UPDATE CASCADE;
