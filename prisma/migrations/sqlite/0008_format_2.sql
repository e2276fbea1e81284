-- The states that are already stored have format 1.
ALTER TABLE "Task" ADD COLUMN "version" INTEGER NOT NULL DEFAULT 1;

-- For the messages that are already here, the log says who withdrew or hurried each.
-- The events are matched as text, because SQLite's JSON functions refuse one that is nested very deeply.
UPDATE "Message" SET "withdrawnBy" = (
  SELECT data -> 'by' FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND instr(data, '"type":"message.withdrawn","id":"' || "Message".id || '"') > 0
  LIMIT 1
) WHERE status = 'withdrawn' AND "withdrawnBy" IS NULL;
UPDATE "Message" SET "hurriedBy" = (
  SELECT data -> 'by' FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND instr(data, '"type":"message.edited","id":"' || "Message".id || '"') > 0
    AND instr(data, ',"when":"now"') > 0
  ORDER BY seq DESC LIMIT 1
) WHERE "when" = 'now' AND "hurriedBy" IS NULL;
