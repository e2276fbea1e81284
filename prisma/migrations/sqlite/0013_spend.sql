-- CreateTable
CREATE TABLE "Spend" (
    "day" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "model" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "account" TEXT NOT NULL,
    "workspace" TEXT NOT NULL,
    "privateTo" TEXT,
    "costUsd" REAL NOT NULL,
    "estimatedCostUsd" REAL NOT NULL,
    "inputTokens" REAL NOT NULL,
    "cachedTokens" REAL NOT NULL,
    "outputTokens" REAL NOT NULL,
    "unpricedTokens" REAL NOT NULL,

    PRIMARY KEY ("day", "id")
);

-- CreateTable
CREATE TABLE "SpendBacklog" (
    "taskId" TEXT NOT NULL PRIMARY KEY,
    "upTo" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "CountedUsage" (
    "id" TEXT NOT NULL PRIMARY KEY
);

-- CreateTable
CREATE TABLE "RaisedLimit" (
    "day" TEXT NOT NULL PRIMARY KEY,
    "limitUsd" REAL NOT NULL
);

-- The usage that is already stored is counted by the server, since a day depends on its time zone.
INSERT INTO "SpendBacklog" SELECT id, seq FROM "Task" WHERE tokens > 0 OR "costUsd" > 0;
