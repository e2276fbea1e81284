import { resolve } from "node:path";
import { command, dataOption } from "@/server/cli/input";
import { show, type Format } from "@/server/cli/output";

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
  .action(async (given: string, flags: Format & { data: string }) => {
    const destination = resolve(given);
    (await import("@/server/store/backup")).backUp(resolve(flags.data), destination);
    show(flags, { destination }, `Backed up to ${destination}`);
  });
