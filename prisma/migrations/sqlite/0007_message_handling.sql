-- AlterTable
ALTER TABLE "Message" ADD COLUMN "answerTo" TEXT;
ALTER TABLE "Message" ADD COLUMN "hurriedBy" TEXT;
ALTER TABLE "Message" ADD COLUMN "withdrawnBy" TEXT;

-- For the messages that are already here, the log says who withdrew or hurried each.
UPDATE "Message" SET "withdrawnBy" = (
  SELECT data -> 'by' FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND data ->> 'type' = 'message.withdrawn' AND data ->> 'id' = "Message".id
) WHERE status = 'withdrawn';
UPDATE "Message" SET "hurriedBy" = (
  SELECT data -> 'by' FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND data ->> 'type' = 'message.edited' AND data ->> 'id' = "Message".id
    AND data ->> 'when' = 'now'
  ORDER BY seq DESC LIMIT 1
) WHERE "when" = 'now';
