import { resolve } from "node:path";
import { command, configOption, dataOption } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";
import { loadSettings } from "@/server/cli/settings";

export const backup = command(
  "backup",
  "Copy the data to a new folder, even while the server runs",
  `
To restore a backup, serve with --data set to its folder.

Example:
  tiller backup ~/backups/tiller-monday`,
)
  .argument("<destination>", "a folder that is new or empty")
  .addOption(dataOption())
  .addOption(configOption())
  .action(async (given: string, flags: Format & { data: string; config?: string }) => {
    const { config } = await loadSettings({ configFile: flags.config });
    // A SQLite file that was left behind by a move would pass for a backup.
    if (config.databaseUrl)
      throw new Error("TILLER_DATABASE_URL is set, so the data is in PostgreSQL. Back it up with pg_dump.");
    const destination = resolve(given);
    const { backUp } = await import("@/server/store/backup");
    const { backUpChanges } = await import("@/server/workspace/backup");
    backUp(resolve(flags.data), destination, backUpChanges);
    show(flags, { destination }, `Backed up to ${destination}`);
  });
