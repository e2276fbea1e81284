-- CreateTable
CREATE TABLE "Presence" (
    "taskId" TEXT NOT NULL PRIMARY KEY,
    "by" TEXT NOT NULL,
    CONSTRAINT "Presence_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);
