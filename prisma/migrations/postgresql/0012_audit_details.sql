-- AlterTable
ALTER TABLE "Deed" ADD COLUMN     "about" TEXT COLLATE "C",
ADD COLUMN     "email" TEXT COLLATE "C",
ADD COLUMN     "messageId" TEXT COLLATE "C";

-- Earlier entries showed their account's present address, so they keep that one.
UPDATE "Deed" SET "email" = (
    SELECT "User"."email" FROM "User"
    WHERE "Deed"."by" LIKE '%"id":"' || "User"."id" || '"%' AND "User"."email" <> 'owner@tiller.invalid'
    LIMIT 1
);
