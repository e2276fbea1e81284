-- AlterTable
ALTER TABLE "Deed" ADD COLUMN "about" TEXT;
ALTER TABLE "Deed" ADD COLUMN "email" TEXT;
ALTER TABLE "Deed" ADD COLUMN "messageId" TEXT;

-- Earlier entries showed their account's present address, so they keep that one.
UPDATE "Deed" SET "email" = (
    SELECT "User"."email" FROM "User"
    WHERE "Deed"."by" LIKE '%"id":"' || "User"."id" || '"%' AND "User"."email" <> 'owner@tiller.invalid'
    LIMIT 1
);
