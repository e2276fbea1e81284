import { join, resolve } from "node:path";
import { styleText } from "node:util";
import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "@/package.json" with { type: "json" };
import { processSources } from "@/server/config/process";
import { errorText } from "@/server/core/refusal";

type Flags = { port: number; host: string; data: string; config?: string; workspace?: string; dev?: true };

function toPort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("A port is a number up to 65535.");
  return Number(text);
}

async function runServer({ port, host, data, config, workspace, dev }: Flags): Promise<void> {
  const { Settings } = await import("@/server/config/settings");
  const settings = new Settings({ ...processSources(), configFile: config, workspace });
  const { serve } = await import("@/server/main");
  const root = join(import.meta.dirname, "..");
  const { url, signInLink, stop } = await serve(settings, { root, data: resolve(data), host, port, dev: dev ?? false });

  const { workspaces, defaultModel } = settings.config;
  console.log(`
Tiller ${manifest.version} is running at ${url}

  Sign in    ${signInLink ? styleText("bold", signInLink) : "on a server that serves the web"}
  Workspace  ${workspaces[0]}
  Model      ${defaultModel ?? "none yet: the demo needs no key"}

The link works once. Ctrl-C stops the server, and tasks carry on at the next start.`);

  // A limit on file size then fails a write, as a full disk does, instead of killing the server.
  process.on("SIGXFSZ", () => {});
  let stopping: Promise<void> | undefined;
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(signal, () => void (stopping ??= stop().then(() => process.exit(0), exitWith)));
}

function exitWith(error: unknown): never {
  console.error(`tiller: ${errorText(error)}`);
  process.exit(1);
}

const dataOption = new Option("--data <folder>", "where tasks are stored").default(".tiller");
const program = new Command("tiller").description(manifest.description).version(manifest.version);
program
  .command("serve", { isDefault: true })
  .description("Run the dashboard, the API and the agents")
  .option("--port <number>", "the port to listen on", toPort, 4747)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .addOption(dataOption)
  .option("--config <file>", "the configuration (default: tiller.yaml, if there is one)")
  .option("--workspace <folder>", "the folder that agents work in (default: the configuration's, or this one)")
  .addOption(new Option("--dev").hideHelp())
  .action(runServer);

program
  .command("backup")
  .description(
    "Copy the data to a new folder, even while the server runs. To restore it, serve with --data set to that folder",
  )
  .argument("<destination>", "a folder that is new or empty")
  .addOption(dataOption)
  .action(async (destination: string, { data }: Pick<Flags, "data">) => {
    (await import("@/server/store/backup")).backUp(resolve(data), resolve(destination));
    console.log(`Backed up to ${resolve(destination)}`);
  });

await program.parseAsync().catch(exitWith);
