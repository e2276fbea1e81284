-- CreateTable
CREATE TABLE "Spend" (
    "day" TEXT COLLATE "C" NOT NULL,
    "id" TEXT COLLATE "C" NOT NULL,
    "model" TEXT COLLATE "C" NOT NULL,
    "agent" TEXT COLLATE "C" NOT NULL,
    "account" TEXT COLLATE "C" NOT NULL,
    "workspace" TEXT COLLATE "C" NOT NULL,
    "privateTo" TEXT COLLATE "C",
    "costUsd" DOUBLE PRECISION NOT NULL,
    "estimatedCostUsd" DOUBLE PRECISION NOT NULL,
    "inputTokens" DOUBLE PRECISION NOT NULL,
    "cachedTokens" DOUBLE PRECISION NOT NULL,
    "outputTokens" DOUBLE PRECISION NOT NULL,
    "unpricedTokens" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Spend_pkey" PRIMARY KEY ("day","id")
);

-- CreateTable
CREATE TABLE "SpendBacklog" (
    "taskId" TEXT COLLATE "C" NOT NULL,
    "upTo" INTEGER NOT NULL,

    CONSTRAINT "SpendBacklog_pkey" PRIMARY KEY ("taskId")
);

-- CreateTable
CREATE TABLE "CountedUsage" (
    "id" TEXT COLLATE "C" NOT NULL,

    CONSTRAINT "CountedUsage_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "RaisedLimit" (
    "day" TEXT COLLATE "C" NOT NULL,
    "limitUsd" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "RaisedLimit_pkey" PRIMARY KEY ("day")
);

-- The usage that is already stored is counted by the server, since a day depends on its time zone.
INSERT INTO "SpendBacklog" SELECT id, seq FROM "Task" WHERE tokens > 0 OR "costUsd" > 0;
