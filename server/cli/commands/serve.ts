import { join, resolve } from "node:path";
import { styleText } from "node:util";
import { InvalidArgumentError, Option } from "commander";
import manifest from "@/package.json" with { type: "json" };
import { command, configOption, dataOption } from "@/server/cli/input";
import { announce } from "@/server/cli/local-server";
import { exitWith, type Format } from "@/server/cli/output";
import { loadSettings } from "@/server/cli/settings";
import { jsonLine } from "@/server/core/plain-text";

type Flags = Format & { port: number; host: string; data: string; config?: string; workspace?: string; dev?: true };

export const serve = command(
  "serve",
  "Run the dashboard, the API and the agents",
  `
Examples:
  tiller
  tiller serve --port 8080 --data ~/tiller-data --workspace ~/code/shop`,
)
  .option("--port <number>", "the port to listen on", toPort, 4747)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .addOption(dataOption())
  .addOption(configOption())
  .option("--workspace <folder>", "the folder that agents work in (default: the configuration's, or this one)")
  .addOption(new Option("--dev").hideHelp())
  .action(runServer);

function toPort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("A port is a number up to 65535.");
  return Number(text);
}

async function runServer({ port, host, config, workspace, dev, json, ...flags }: Flags): Promise<void> {
  const settings = await loadSettings({ configFile: config, workspace });
  const root = join(import.meta.dirname, "..");
  const data = resolve(flags.data);
  const main = await import("@/server/main");
  const { url, signInLink, localToken, stop } = await main.serve(settings, {
    root,
    data,
    host,
    port,
    dev: dev ?? false,
  });
  // A server with no sign-in link serves no API either.
  const withdraw = signInLink ? announce(data, { url, token: localToken }) : undefined;

  // A limit on file size then fails a write, as a full disk does, instead of killing the server.
  process.on("SIGXFSZ", () => {});
  let stopping: Promise<void> | undefined;
  for (const signal of ["SIGINT", "SIGTERM"])
    process.on(
      signal,
      () =>
        void (stopping ??= stop()
          .finally(withdraw)
          .then(() => process.exit(0), exitWith)),
    );

  const { workspaces, defaultModel } = settings.config;
  if (json) return console.log(jsonLine({ url, signInLink, workspace: workspaces[0], model: defaultModel }));
  const { unreadConfigFile } = await import("@/server/config/ignored");
  const notes = unreadConfigFile(settings.config).map(({ file, text }) => `\n${file}: ${text}\n`);
  console.log(`
Tiller ${manifest.version} is running at ${url}

  Sign in    ${signInLink ? styleText("bold", signInLink) : "on a server that serves the web"}
  Workspace  ${workspaces[0]}
  Model      ${defaultModel ?? "none yet: set one up in the dashboard, or run the demo"}
${notes.join("")}
The link works once. Ctrl-C stops the server, and tasks carry on at the next start.`);
}
