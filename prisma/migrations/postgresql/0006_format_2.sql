-- The states that are already stored have format 1.
ALTER TABLE "Task" ADD COLUMN "version" INTEGER NOT NULL DEFAULT 1;

-- For the messages that are already here, the log says who withdrew or hurried each.
-- The events are matched as text, because PostgreSQL's JSON functions refuse one whose text has a NUL.
UPDATE "Message" SET "withdrawnBy" = (
  SELECT substring(data FROM ',"by":(\{.*\})\}$') FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND strpos(data, '"type":"message.withdrawn","id":"' || "Message".id || '"') > 0
  LIMIT 1
) WHERE status = 'withdrawn' AND "withdrawnBy" IS NULL;
UPDATE "Message" SET "hurriedBy" = (
  SELECT substring(data FROM ',"by":(\{.*\})\}$') FROM "Event"
  WHERE "taskId" = "Message"."taskId" AND strpos(data, '"type":"message.edited","id":"' || "Message".id || '"') > 0
    AND strpos(data, ',"when":"now"') > 0
  ORDER BY seq DESC LIMIT 1
) WHERE "when" = 'now' AND "hurriedBy" IS NULL;
