import { join, resolve } from "node:path";
import { command, configOption, dataOption } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";
import { loadSettings } from "@/server/cli/settings";
import { count } from "@/server/core/text";

export const migrateData = command(
  "migrate-data",
  "Copy a SQLite installation into the PostgreSQL database in TILLER_DATABASE_URL",
  `
Stop the server first. The database must be empty, and the SQLite file is left as it is.

Example:
  TILLER_DATABASE_URL=postgresql://tiller@localhost/tiller tiller migrate-data`,
)
  .addOption(dataOption())
  .addOption(configOption())
  .action(async (flags: Format & { data: string; config?: string }) => {
    const { databaseUrl } = (await loadSettings({ configFile: flags.config })).config;
    if (!databaseUrl) throw new Error("Set TILLER_DATABASE_URL to the PostgreSQL database that is to get the data.");
    const { moveToPostgres } = await import("@/server/store/move");
    const rows = await moveToPostgres(
      resolve(flags.data),
      databaseUrl,
      join(import.meta.dirname, "../prisma/migrations"),
    );
    const copied = `${count(rows.Task ?? 0, "task")} and ${count(rows.Event ?? 0, "event")}`;
    show(
      flags,
      { rows },
      `Copied ${copied}, with all that goes with them. Serve with TILLER_DATABASE_URL set from now on.`,
    );
  });
